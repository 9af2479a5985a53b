// An object starts with its properties and elements inside it, and they move out when they outgrow it.
import { runScript } from "weft:sandbox";
import { assert, test } from "../harness.js";

const range = (count) => Array.from({ length: count }, (_, i) => i);
const SIZES = [0, 1, 2, 3, 4, 5, 8, 9, 31, 32, 33, 100];

const MAKERS = {
  literal: () => ({}),
  bare: () => Object.create(null),
  instance: () => new (class {})(),
  array: () => [1, 2],
  function: () => function () {},
  builtIn: () => Math.max.bind(null),
  error: () => new Error("e"),
  date: () => new Date(0),
  promise: () => Promise.resolve(),
  map: () => new Map([[1, 2]]),
  bytes: () => new Uint8Array(2),
  match: () => /a/.exec("a"),
  host: () => new URL("https://example.com/"),
};

test("an object of any class keeps its properties as they are added and deleted", () => {
  for (const make of Object.values(MAKERS))
    for (const size of SIZES) {
      const object = make();
      const before = Object.getOwnPropertyDescriptors(object);
      for (const i of range(size)) object["p" + i] = [i];
      for (const i of range(size)) if (i % 5) delete object["p" + i];
      for (const i of range(size)) object["q" + i] = i;
      for (const i of range(size)) assert.equal([object["p" + i], object["q" + i]], [i % 5 ? undefined : [i], i]);
      for (const [key, { value }] of Object.entries(before)) if (value !== undefined) assert(object[key] === value);
    }
});

test("an array keeps its elements and its length as it grows, gains a property and becomes sparse", () => {
  for (const size of SIZES) {
    const array = new Function(`return [${range(size).map((i) => `{ i: ${i} }`)}]`)();
    for (const i of range(6)) array.push({ i: size + i });
    const wanted = range(size + 6);
    const short = array.slice(0, 2);
    for (const each of [array, short]) {
      each.name = "a";
      each[1000] = { i: -1 };
    }
    assert.equal([array.length, array.name, array.flatMap((each) => each.i)], [1001, "a", [...wanted, -1]]);
    assert.equal([short.length, short.name, short.flatMap((each) => each.i)], [1001, "a", [0, 1, -1]]);
  }
});

test("an array that is made with a length has only holes, however much room it is given", () => {
  class Sub extends Array {}
  for (const length of [0, 1, 32, 33, 65536, 65537, 2 ** 31 - 1, 2 ** 32 - 1])
    for (const array of [Array(length), new Array(length), new Sub(length)]) {
      assert.equal([array.length, 0 in array, array[0], Object.keys(array)], [length, false, undefined, []]);
      array[0] = "a";
      array[2] = "c";
      assert.equal([array.length, Object.entries(array).join()], [Math.max(length, 3), "0,a,2,c"]);
    }
  assert.throws(() => new Array(-1), "RangeError");
  assert.equal([new Sub(1) instanceof Sub, new Array("2"), new Array()], [true, ["2"], []]);
});

test("a hole shows an element of Object.prototype, whichever realm put it there", () => {
  const give = (prototype) => Object.defineProperty(prototype, 1, { value: "inherited" });
  assert.equal(runScript(`Object.prototype[1] = "inherited"; Array(3)[1]`).result, "inherited");
  assert.equal(runScript("give(Object.prototype); Array(3)[1]", { globals: { give } }).result, "inherited");
});

test("a property changes between a value and a pair of accessors, in one object alone", () => {
  const make = (value) => ({
    get x() {
      return value;
    },
  });
  const [a, b] = [make(1), make(2)];
  let stored;
  Object.defineProperty(a, "x", { set: (value) => { stored = value; } });
  a.x = 5;
  assert.equal([a.x, stored, b.x, Object.getOwnPropertyDescriptor(b, "x").set], [1, 5, 2, undefined]);
  Object.defineProperty(a, "x", { value: 3 });
  assert.equal([a.x, b.x], [3, 2]);
  Object.defineProperty(a, "x", { get: () => 4 });
  assert.equal([a.x, b.x], [4, 2]);
});

test("the weak references to one object do not depend on those to others", () => {
  const keys = range(500).map((i) => ({ i }));
  const refs = keys.map((key) => new WeakRef(key));
  const [first, second] = [new WeakMap(), new WeakMap()];
  const registry = new FinalizationRegistry(() => {});
  for (const key of keys) {
    first.set(key, [key.i]).set({}, key);
    second.set(key, key);
    if (key.i % 3 === 0) registry.register(key, key.i, key);
  }
  for (const key of keys) if (key.i % 2) first.delete(key);
  for (const key of keys) {
    assert.equal([first.get(key), registry.unregister(key)], [key.i % 2 ? undefined : [key.i], key.i % 3 === 0]);
    assert(second.get(key) === key && refs[key.i].deref() === key);
  }
});

test("shortening a sparse array removes every element past its end, however many there are", () => {
  for (const count of [7, 8, 20, 41, 300]) {
    const array = [];
    for (let i = count; i > 0; i--) array[1000 * i] = i;
    array.name = "kept";
    array.length = 1001;
    assert.equal(Object.keys(array), ["1000", "name"]);
  }
});
