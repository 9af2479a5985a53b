// Elements, strings and tests of values in native code, at the edges of what it does by itself.
/* eslint-disable no-sparse-arrays, eqeqeq, no-duplicate-case -- such code is what is tested. */
import { assert, test } from "../harness.js";
import { fresh, hot, meets } from "./native_support.mjs";

const rope = (left, right) => left.repeat(600) + right.repeat(600);

test("an index may be out of bounds, a hole, or no integer", () => {
  const odd = Object.assign([1, 2], { "-1": "minus", 0.5: "half", 4294967296: "far" });
  for (const usual of [[[1, 2], 1], [[1, 2], 5]]) {
    meets((a, i) => a[i], usual, [[odd, 2], undefined], [[odd, -1], "minus"], [[odd, 0.5], "half"], [[odd, 2 ** 32], "far"], [[odd, -0], 1], [[odd, "1"], 2],
      [[Object.setPrototypeOf([1, , 3], [7, 8]), 1], 8], [["ab", 1], "b"], [[null, 0], "TypeError"]);
  }
  meets((a, i) => a[i * 0.5], [[1, 2], 2], [[odd, 1], "half"], [[odd, NaN], undefined], [[odd, 2 ** 33], "far"]);
});

test("a store may append, leave a hole, or be refused", () => {
  meets((a, i) => ((a[i] = 9), a), () => [[1, 2], 1], [() => [[1], 1], [1, 9]], [() => [[1], 2], [1, , 9]], [[Object.freeze([1]), 0], "TypeError"],
    [[Object.preventExtensions([1]), 1], "TypeError"], [[Object.defineProperty([1], 0, { writable: false }), 0], "TypeError"]);
});

test("each kind of typed array converts what it stores", () => {
  const stored = [
    [Int8Array, -56, -1, 0], [Uint8Array, 200, 255, 0], [Uint8ClampedArray, 200, 0, 255], [Int16Array, 200, -1, 0], [Uint16Array, 200, 65535, 0],
    [Int32Array, 200, -1, 0], [Uint32Array, 200, 2 ** 32 - 1, 0], [Float32Array, 200, -1.5, Infinity], [Float64Array, 200, -1.5, 1e300],
  ];
  for (const [Type, ...results] of stored) {
    const cells = new Type(3);
    meets((a, x) => ((a[1] = x), [a[0], a[1], a[2]]), [cells, 1], ...[200, -1.5, 1e300].map((x, i) => [[cells, x], [0, results[i], 0]]));
  }
});

test("a typed array may be another kind, or lose its memory", () => {
  const swap = (a, i, x) => [a[i], (a[i] = x), a[i], a.length];
  const usual = [new Uint8Array(4), 0, 0], detached = new Uint8Array(4), immutable = new Uint8Array(new ArrayBuffer(4).transferToImmutable());
  detached.buffer.transfer();
  meets(swap, usual, [[detached, 0, 1], [undefined, 1, undefined, 0]], [[usual[0], 4, 1], [undefined, 1, undefined, 4]], [[usual[0], -1, 1], [undefined, 1, undefined, 4]],
    [() => [new Int16Array(1), 0, -1], [0, -1, -1, 1]], [[new BigInt64Array(1), 0, 1], "TypeError"]);
  const store = hot(fresh((a) => void (a[0] = 1)), usual);
  try {
    store(immutable);
  } catch {}
  assert.equal(immutable[0], 0);
});

test("a buffer may shrink or grow between two uses, or during one", () => {
  const buffer = new ArrayBuffer(8, { maxByteLength: 16 }), cells = new Uint8Array(buffer);
  const around = hot((a, between) => [a[7], between(), a[7], a.length], [cells, () => {}]);
  assert.equal(around(cells, () => buffer.resize(4)), [0, undefined, undefined, 4]);
  assert.equal(around(cells, () => buffer.resize(16)), [undefined, undefined, 0, 16]);
  const store = hot((a, x) => ((a[7] = x), a[7]), [cells, 1]);
  assert.equal(store(cells, { valueOf: () => (buffer.resize(0), 2) }), undefined);
});

test("push() meets arrays that it cannot simply append to", () => {
  const push = (a) => [a.push(9), a[a.length - 1]];
  meets(push, () => [[1]], [() => [new Array(3)], [4, 9]], [() => [Object.assign([1], { x: 1 })], [2, 9]], [() => [{ length: 1, push: Array.prototype.push }], [2, 9]],
    [[Object.freeze([1])], "TypeError"], [[Object.preventExtensions([1])], "TypeError"], [[Object.defineProperty([1], "length", { writable: false })], "TypeError"]);
});

test("for-of sees its array change, and closes other iterators", () => {
  const walk = (a, each) => { let seen = ""; for (const x of a) { seen += x; if (each(a, x)) break; } return seen; };
  meets(walk, [[1, 2, 3], () => {}], [() => [[1, 2, 3], (a) => void a.pop()], "12"], [() => [[1], (a, x) => void (x < 3 && a.push(x + 1))], "123"],
    [() => [[1, 2, 3], (a) => void delete a[1]], "1undefined3"], [[new Set("ab"), () => {}], "ab"]);
  const source = (function* () { yield* [1, 2]; })();
  assert.equal([hot(walk, [[1, 2], () => true])(source, () => true), source.next().done], ["1", true]);
});

test("charCodeAt() reads every form of string, and nothing outside it", () => {
  const wide = "é☕".repeat(300);
  for (const usual of [["abc", 1], ["abc", 3]]) {
    meets((s, i) => s.charCodeAt(i), usual, [[wide, 1], 0x2615], [[wide.slice(3), 0], 0x2615], [["xyz".repeat(300).slice(1), 1], 122], [() => [rope("a", "☕"), 600], 0x2615],
      [["a", 1], NaN], [["a", -1], NaN], [["ab", 1.5], 98], [["ab", NaN], 97], [[Object("ab"), 1], 98]);
  }
});

test("strings are equal by their characters, whatever their form", () => {
  const built = ["na", "me"].join("");
  meets((s) => [s === "name", s !== "name", s == "name"], ["other"], [[built], [true, false, true]], [["nam☕"], [false, true, false]], [[["name"]], [false, true, true]]);
  meets((a, b) => a === b, ["a", "b"], [() => [rope("a", "b"), rope("a", "b")], true], [() => [rope("a", "b"), rope("a", "c")], false], [["7", `${7}`], true]);
});

test("equality of other values goes by more than their bits", () => {
  const object = {};
  for (const usual of [[object, object], [1, 2], [null, true]]) {
    meets((a, b) => [a === b, a == b], usual, [[NaN, NaN], [false, false]], [[0, -0], [true, true]], [[2n ** 70n, 4n ** 35n], [true, true]], [[null, undefined], [false, true]], [[1, "1"], [false, true]]);
  }
});

test("every value has its truth and its type", () => {
  const values = [[0, "number"], [-0, "number"], [NaN, "number"], ["", "string"], [0n, "bigint"], [null, "object"], [undefined, "undefined"], [false, "boolean"],
    [-1, "number"], [0.5, "number"], [rope("a", "b"), "string"], [2n ** 70n, "bigint"], [Symbol.iterator, "symbol"], [new Map(), "object"], [Math.abs, "function"], [new Proxy(class {}, {}), "function"]];
  const describe = (x) => [x ? 1 : 0, typeof x, typeof x === "object", typeof x === "function", x == null];
  for (const usual of [1, "s", {}]) {
    meets(describe, [usual], ...values.map(([x, type], i) => [[x], [+(i > 7), type, type === "object", type === "function", i === 5 || i === 6]]));
  }
});

test("in, instanceof and isArray() ask proxies and hooks", () => {
  meets((o) => "x" in o, [{ x: 1 }], [[new Proxy({}, { has: () => true })], true], [[{}], false], [[1], "TypeError"]);
  meets((o, C) => o instanceof C, [[], Array], [[1, { [Symbol.hasInstance]: () => true }], true], [[new Proxy([], {}), Array], true], [[{}, Array], false], [[{}, 1], "TypeError"]);
  meets((o) => Array.isArray(o), [[]], [[new Proxy([], {})], true], [[new Uint8Array()], false], [["s"], false]);
});

test("a switch finds the first case that is strictly equal", () => {
  function choose(x) {
    switch (x) {
      case 0: return "zero";
      case -1: case 1: return "one";
      case 2147483647: return "most";
      case "a": return "letter";
      case "1": return "digit";
      case 1: return "again";
      default: return "none";
      case 5: case 6: case 7: return "few";
    }
  }
  for (const usual of [1, "a", null]) {
    meets(choose, [usual], [[-0], "zero"], [[-1], "one"], [[1], "one"], [[2147483647], "most"], [[2 ** 31 - 1], "most"], [["ba".slice(1)], "letter"], [[`${1}`], "digit"], [[6], "few"],
      [[0.5], "none"], [[true], "none"], [() => [rope("a", "a")], "none"]);
  }
});

// These come last, as they turn fast paths off for good.
test("an element of Array.prototype shows through a hole, and its setter sees a push", () => {
  const read = hot((a) => a[1], [[1]]), push = hot((a) => a.push(2), () => [[1]]), array = [1];
  let seen;
  Object.defineProperty(Array.prototype, 1, { get: () => "inherited", set(value) { seen = value; }, configurable: true });
  const results = [read(array), push(array), seen, Object.hasOwn(array, 1)];
  Array.prototype.length = 0;
  assert.equal(results, ["inherited", 2, 2, false]);
});
