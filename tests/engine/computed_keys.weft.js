// What is remembered of a computed key gives what a search would, whatever has changed since.
/* eslint-disable no-setter-return -- such code is what is tested. */
import { gc } from "weft:debug";
import { assert, test } from "../harness.js";

const get = (o, k) => o[k];
const has = (o, k) => k in o;
const put = (o, k, v) => ((o[k] = v), o);

// The objects are kept, since only a shape that is shared is remembered.
function warm(make, key) {
  const kept = [];
  for (let i = 0; i < 1500; i++) {
    const o = (kept[i & 3] = make());
    get(o, key);
    has(o, key);
    put(o, key, i);
  }
  return kept;
}

test("a read, `in` and an assignment follow each change to a prototype", () => {
  const log = [];
  const changes = [
    [(p, k) => (p[k] = "inherited"), "inherited", true, "new"],
    [(p, k) => Object.defineProperty(p, k, { value: "fixed", writable: false }), "fixed", true, TypeError],
    [(p, k) => Object.defineProperty(p, k, { get: () => "getter", set: (v) => log.push(v) }), "getter", true, "getter"],
    [(p, k) => delete p[k] && Object.setPrototypeOf(p, new Proxy({}, { get: () => "trap", has: () => true })), "trap", true, "new"],
    [(p, k) => delete p[k], undefined, false, "new"],
  ];
  for (const key of ["name", Symbol("name")]) {
    for (const isPresent of [false, true]) {
      for (const [change, value, found, after] of changes) {
        const top = isPresent ? { [key]: "old" } : {};
        const proto = Object.create(top);
        const kept = warm(() => Object.create(proto), key);
        const o = Object.create(proto);
        assert.equal([get(o, key), has(o, key)], [isPresent ? "old" : undefined, isPresent]);
        change(top, key);
        assert.equal([get(o, key), has(o, key)], [value, found]);
        if (after === TypeError) assert.throws(() => put(o, key, "new"), "TypeError");
        else assert.equal(get(put(o, key, "new"), key), after);
        assert.equal(get(kept[3], key), 1499);
      }
    }
  }
  assert.equal(log, ["new", "new", "new", "new"]);
});

test("an assignment minds what the shape does not say, and what has changed in it", () => {
  warm(() => ({ a: 1 }), "b");
  assert.throws(() => put(Object.preventExtensions({ a: 1 }), "b", 2), "TypeError");
  assert.equal(put({ a: 1 }, "b", 2), { a: 1, b: 2 });
  warm(() => ({ a: 1 }), "a");
  assert.throws(() => put(Object.freeze({ a: 1 }), "a", 2), "TypeError");
  const [array] = warm(() => [1, 2, 3], "length");
  assert.equal([array.length, put([1, 2, 3], "length", 1)], [1496, [1]]);
});

test("an object with elements answers for them, though it shares a plain object's shape", () => {
  for (const key of ["1", "1.5", "-0", "NaN"]) {
    warm(() => Object.create(Uint8Array.prototype), key);
    const bytes = put(Uint8Array.of(7, 8), key, 9);
    assert.equal([get(bytes, key), has(bytes, key)], key === "1" ? [9, true] : [undefined, false]);
  }
});

test("a key that is made after another was freed is not taken for it", () => {
  const kept = [{ a: 1 }, { a: 1 }];
  for (let round = 0; round < 6; round++) {
    const key = ["key", round].join("");
    warm(() => ({ a: 1 }), key);
    assert.equal(Object.keys(put({ a: 1 }, key, 2)), ["a", key]);
    assert.equal(has(kept[0], key), false);
    gc();
  }
});

test("filling a hole minds the length, the prototypes and whether the array is extensible", () => {
  const sparse = () => put([], 5, "five");
  assert.equal([put(sparse(), 2, 0).length, put(sparse(), 9, 0).length, get(sparse(), 2)], [6, 10, undefined]);
  assert.equal(put(sparse(), 2 ** 31 - 1, 0).length, 2 ** 31);
  assert.equal(put(put(sparse(), 2 ** 31, 0), 7, 0).length, 2 ** 31 + 1);
  assert.throws(() => put(Object.preventExtensions(sparse()), 2, 0), "TypeError");
  assert.throws(() => put(Object.defineProperty(sparse(), "length", { writable: false }), 6, 0), "TypeError");
  assert.throws(() => put(Object.defineProperty(sparse(), 5, { writable: false }), 5, 0), "TypeError");
  assert.equal(get(Object.defineProperty(sparse(), 2, { get: () => "own" }), 2), "own");
  const backwards = new Array(40);
  for (let i = 39; i >= 0; i--) put(backwards, i, i);
  assert.equal(backwards, [...backwards.keys()]);
  const log = [];
  for (const proto of [Object.prototype, Array.prototype]) {
    Object.defineProperty(proto, 1002, { get: () => "inherited", set: (v) => log.push(v), configurable: true });
    assert.equal(get(put(sparse(), 1002, "array"), 1002), "inherited");
    assert.equal(get(put(Object.create(proto), 1002, "object"), 1002), "inherited");
    delete proto[1002];
  }
  assert.equal(log, ["array", "object", "array", "object"]);
});
