// Properties and variables in native code, when what it has learned of them stops being true.
/* eslint-disable no-unused-vars, no-unused-private-class-members, no-undef -- such code is what is tested. */
import { gc } from "weft:debug";
import { assert, test } from "../harness.js";
import { fresh, hot, meets, repeat } from "./native_support.mjs";

const list = (count, make) => Array.from({ length: count }, (_, i) => make(i));

test("a read meets another shape, or no object", () => {
  meets((o) => o.x, [{ x: 1 }], [[{ y: 1, x: 2 }], 2], [[{}], undefined], [[Object.create({ x: 3 })], 3], [[{ get x() { return 4; } }], 4],
    [[new Proxy({}, { get: () => 5 })], 5], [["text"], undefined], [[7], undefined], [[null], "TypeError"]);
  meets((s) => s.at, ["text"], [[[]], Array.prototype.at], [[7], undefined], [[undefined], "TypeError"]);
});

test("one site reads and writes a few shapes, and many", () => {
  for (const count of [2, 5, 6, 40]) {
    const objects = list(count, (i) => ({ ...list(i % 3, () => 0), [`pad${i}`]: 0, ...(i & 1 ? { x: 0 } : {}) }));
    const swap = fresh((o, value) => [o.x, (o.x = value)][0]);
    let turn = 0;
    hot(swap, () => [objects[turn % count], turn++ % count]);
    assert.equal(objects.map((o) => swap(o, "new")), list(count, (i) => i));
    assert.equal(objects.map((o) => o.x), list(count, () => "new"));
  }
});

test("a change to any prototype is seen", () => {
  const changes = [
    [(top) => (top.x = 2), [2, undefined]],
    [(top) => delete top.x, [undefined, undefined]],
    [(top) => (top.absent = 3), [1, 3]],
    [(top, middle) => (middle.x = 4), [4, undefined]],
    [(top) => Object.defineProperty(top, "x", { get: () => 5 }), [5, undefined]],
    [(top, middle) => Object.setPrototypeOf(middle, { absent: 6 }), [undefined, 6]],
    [(top) => list(50, (i) => (top[`grown${i}`] = top.x = 7)), [7, undefined]],
  ];
  for (const [change, expected] of changes) {
    const top = { x: 1 }, middle = Object.create(top), object = Object.create(middle);
    const read = hot(fresh((o, between) => (o.x, between(), [o.x, o.absent])), [object, () => {}]);
    assert.equal(read(object, () => change(top, middle)), expected);
  }
});

test("a getter that is replaced is not called", () => {
  class Point { get x() { return 1; } }
  const read = hot((o) => o.x, [new Point()]);
  Object.defineProperty(Point.prototype, "x", { get: () => 2 });
  assert.equal(read(new Point()), 2);
});

test("a write respects attributes, setters and objects that cannot grow", () => {
  const write = (o) => ((o.x = 2), o.x);
  const cases = [[() => [Object.freeze({ x: 1 })], "TypeError"], [() => [Object.preventExtensions({})], "TypeError"], [() => [Object.create(Object.freeze({ x: 1 }))], "TypeError"],
    [[{ set x(value) {} }], undefined], [[1], "TypeError"]];
  meets(write, [{ x: 1 }], ...cases);
  meets(write, () => [{}], ...cases);
});

test("a setter that a prototype gains stops a property from being added", () => {
  function Point() { this.x = 1; }
  const make = hot(() => Object.keys(new Point()));
  Object.defineProperty(Point.prototype, "x", { set() {} });
  assert.equal(make(), []);
});

test("an object grows past the room that it was made with", () => {
  const grow = hot(new Function("o", `${list(20, (i) => `o.p${i} = ${i};`).join("")} return o;`), () => [{}]);
  assert.equal(Object.values(grow({})), list(20, (i) => i));
});

test("adding a property is seen through another name for the object", () => {
  const add = hot((a, b) => [b.y, (a.y = 1), b.y, (b.z = 2), a.z], () => [{ x: 0 }, { x: 0 }]), both = { x: 0 };
  assert.equal([add(both, both), both], [[undefined, 1, 1, 2, 2], { x: 0, y: 1, z: 2 }]);
});

test("a property is added to an object that a search has just made a watched prototype", () => {
  const add = (parent, child, key) => [parent.x, child[key], child[key], (parent.y = 2), child[key]][4];
  // A shape is worth an id only if two objects have it.
  const family = (parent = { x: 1 }) => [parent, Object.create(parent), "y", Object.create(parent)];
  hot(add, () => [{ x: 1 }, { z: 1 }, "y"]);
  assert.equal(list(2000, () => add(...family())).filter((y) => y !== 2).length, 0);
});

test("code outlives the objects that it was compiled for, and collections", () => {
  const make = hot((x) => { const o = { first: x }; o.second = x; o.third = o.first; return o; }, [1]);
  gc();
  list(200, (i) => ({ [`other${i}`]: i }));
  assert.equal(make(2), { first: 2, second: 2, third: 2 });
});

test("a length is that of a string, an array, a typed array or any object", () => {
  const sparse = Object.assign([], { length: 2 ** 32 - 1 }), shadowed = Object.defineProperty(new Uint8Array(2), "length", { value: 9 });
  for (const usual of ["abc", [1], new Uint8Array(3), { length: 1 }]) {
    meets((o) => o.length, [usual], [["ab".repeat(400) + "c".repeat(400)], 1200], [[sparse], 2 ** 32 - 1], [[shadowed], 9], [[Object.create(Uint8Array.prototype)], "TypeError"], [[(a, b) => 0], 2]);
  }
});

test("a private name belongs to one evaluation of its class", () => {
  const define = () => class { #x = 1; static step(o) { return ++o.#x; } };
  const [First, Second] = [define(), define()];
  hot(First.step, () => [new First()]);
  assert.equal([First.step(new First()), Second.step(new Second())], [2, 2]);
  assert.equal([[First, new Second()], [Second, new First()], [First, {}], [First, 1]].map(([{ step }, o]) => repeat(step, [o], 1)), list(4, () => "TypeError"));
});

test("a private field is defined only once", () => {
  class Stamp extends function (o) { return o; } { #mark = 1; }
  const stamp = hot((o) => new Stamp(o), () => [{}]);
  assert.throws(() => stamp(stamp({})), "TypeError");
});

test("a global may change, become an accessor or go", () => {
  globalThis.changing = 1;
  const step = hot(() => [changing, (changing = 1)][0]);
  changing = "other";
  list(100, (i) => (globalThis[`added${i}`] = i));
  assert.equal([step(), changing], ["other", 1]);
  Object.defineProperty(globalThis, "changing", { writable: false });
  assert.throws(step, "TypeError");
  Object.defineProperty(globalThis, "changing", { get: () => 2, set() {} });
  assert.equal(step(), 2);
  delete globalThis.changing;
  assert.throws(step, "ReferenceError");
});

test("a variable is not used before its declaration", () => {
  meets((early) => { for (let i = 0; i < 2; i++) { if (early && i) x; let x = 1; } return 1; }, [false], [[true], "ReferenceError"]);
  for (const use of ["x", "x = 2"]) {
    meets(`(early) => { const use = () => ${use}; if (early) use(); let x = 2; return use(); }`, [false], [[true], "ReferenceError"], [[false], 2]);
  }
});

test("script that runs in mid-expression may assign to a captured variable", () => {
  function sum(run) {
    let x = 1;
    const change = () => ((x = "changed"), 10);
    return [x + run(change), x + 1];
  }
  const ways = [(f) => f(), (f) => +{ valueOf: f }, (f) => Reflect.apply(f, null, [])];
  meets(sum, [() => 10], ...ways.map((way) => [[way], [11, "changed1"]]));
  meets((change) => { let x = 1; return [x + Reflect.apply(() => (change && (x = "changed"), 10), null, []), x + 1]; }, [false], [[true], [11, "changed1"]]);
});

test("a parameter follows its mapped argument", () => {
  const mapped = hot(fresh(function (a, value) { return [a + (arguments[0] = value), a + 1, ((a = 5), arguments[0])]; }, ""), [1, 2]);
  assert.equal(mapped(1, "s"), ["1s", "s1", 5]);
});

test("each turn of a loop has its own variable", () => {
  meets((step) => { const all = []; for (let i = 0; all.length < 3; i += step) all.push(() => i); return all.map((f) => f()); }, [1], [[0.5], [0, 0.5, 1]]);
});

test("a value that was read outlives the place that it was read from", () => {
  const overwrites = ["o.p, (o.p = 0)", "list[0], (list[0] = 0)", "local, (local = 0)", "captured, (captured = 0)", "o.p, (o = 0)", "o.p, delete o.p", "list[0], list.pop() && 0", "local, (local = 0.5 * n)"];
  for (const overwrite of overwrites) {
    const body = `let o = { p: [n] }, list = [[n]], local = [n], captured = [n]; (() => captured)(); for (;;) return [${overwrite}, [-1], [-2]][0];`;
    meets(`(n) => { ${body} }`, [1], [[2], [2]]);
  }
  meets((n) => ({ p: { q: [n] } }).p.q, [1], [[2], [2]]);
});

test("appending to a string leaves its other holders alone", () => {
  function append(start, piece) {
    let text = start + "-";
    const o = { text }, before = text;
    text += piece;
    o.text += piece;
    return [before, text + (text += piece), o.text];
  }
  const long = "x".repeat(600);
  meets(append, ["a", "b"], [["c", 1], ["c-", "c-1c-11", "c-1"]], [["c", long], ["c-", `c-${long}c-${long}${long}`, `c-${long}`]], [["c", Symbol.iterator], "TypeError"]);
});

test("a function may have more variables than the compiler follows", () => {
  const names = list(300, (i) => `v${i}`);
  meets(`(x) => { let ${names.map((name) => `${name} = [x]`)}; v299 = v299[0] + v0[0]; return [v299, v150]; }`, [1], [["s"], ["ss", ["s"]]]);
});

test("an append to a variable changes no other holder of its string", () => {
  let text = "";
  const append = hot((piece) => { text += piece; }, ["ab"]);
  const twice = hot((start) => { let own = start + "-"; const before = own; own += own; own += 1; return [before, own]; }, ["a"]);
  text = "x".repeat(40) + "y";
  const kept = text;
  append("z");
  append(text);
  assert.equal([kept, text], ["x".repeat(40) + "y", (kept + "z").repeat(2)]);
  assert.equal(twice("b"), ["b-", "b-b-1"]);
  text = 1;
  append(2);
  assert.equal(text, 3);
});

test("a function may have many parameters, constants and shapes", () => {
  const names = list(200, (i) => `p${i}`);
  meets(`(${names}) => ((p0 += p199), [p0, p1])`, list(200, (i) => i), [["a", "b"], ["aundefined", "b"]]);
  meets(`(x) => ${list(300, (i) => `${i}.5`).join(" * x + ")}`, [1], [[0], 299.5]);
  const objects = list(300, (i) => ({ [`own${i}`]: 0, x: i })), sum = hot(fresh(`(all) => { let o, sum = 0; ${list(300, (i) => `o = all[${i}], sum += o.x + o.x;`).join("")} return sum; }`), [objects]);
  assert.equal(sum(objects.with(299, { x: 0 })), 298 * 299);
});

test("a view's size in bytes follows its buffer", () => {
  const buffer = new ArrayBuffer(16, { maxByteLength: 32 }), cells = new Int32Array(buffer, 4);
  const sizes = hot((view) => [view.byteLength, view.byteOffset, view.buffer === buffer], [cells]);
  assert.equal([32, 0].map((size) => (buffer.resize(size), sizes(cells))), [[28, 4, true], [0, 0, true]]);
  assert.equal(sizes(new Uint8Array(3)), [3, 0, false]);
});
