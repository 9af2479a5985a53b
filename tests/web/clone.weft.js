import { assert, test } from "../harness.js";

const nest = (depth) => Array.from({ length: depth - 1 }).reduce((inner) => [inner], []);

test("primitives, boxes, dates and patterns come back equal", () => {
  const values = [undefined, null, true, 0, -0, -(2 ** 31), 2 ** 31, NaN, 0.1, -(10n ** 40n), "", "é", "€\ud800", "a".repeat(999) + "b".repeat(999)];
  assert.equal(structuredClone(values), values);
  for (const value of [1, "a", false, 2n]) assert.equal([typeof structuredClone(Object(value)), structuredClone(Object(value)).valueOf()], ["object", value]);
  const pattern = Object.assign(/(?<a>\/)/dgimsy, { lastIndex: 3 });
  assert.equal(structuredClone([new Date(5), new Date(NaN), pattern, /a/v]), [new Date(5), new Date(NaN), pattern, /a/v]);
  assert.equal(structuredClone(pattern).lastIndex, 0);
});

test("cycles and shared objects keep their identity", () => {
  const map = new Map();
  const value = { map, set: new Set([map]), many: Array.from({ length: 100 }, () => ({})) };
  map.set(value, value.many).set("last", value.many[99]);
  const copy = structuredClone(value);
  assert.equal([copy.map.get(copy) === copy.many, copy.set.has(copy.map), copy.map.get("last") === copy.many[99], copy.map === map], [true, true, true, false]);
});

test("arrays keep their holes and named properties", () => {
  const sparse = Object.assign([], { 2: "x", length: 2 ** 32 - 1, name: 1 });
  const copy = structuredClone(sparse);
  assert.equal([Object.entries(copy), copy.length], [[["2", "x"], ["name", 1]], 2 ** 32 - 1]);
});

test("only own enumerable strings are copied, onto a plain object", () => {
  const value = Object.create({ inherited: 1 }, { hidden: { value: 1 }, ["__proto__"]: { value: 2, enumerable: true } });
  value[Symbol.iterator] = 3;
  const copy = structuredClone(value);
  assert.equal([Reflect.ownKeys(copy), Object.getPrototypeOf(copy) === Object.prototype], [["__proto__"], true]);
});

test("any string is a key", () => {
  const value = { "": 1, 0: 2, "01": 3, 4294967295: 4, é: 5, "€": 6, "a\0b": 7 };
  assert.equal(Object.entries(structuredClone(value)), Object.entries(value));
});

test("getters run once, in order, and may change what is left", () => {
  const array = [{ get a() { array.length = 1; return {}; }, get b() { delete this.c; return {}; }, c: 1 }, 2];
  const copy = structuredClone(array);
  assert.equal([Object.keys(copy), copy.length, Object.keys(copy[0]), copy[0].a === copy[0].b], [["0"], 2, ["a", "b"], false]);
  const outer = { inner: { get a() { outer.changed = [2]; delete outer.gone; return 0; } }, changed: [1], gone: [1] };
  assert.equal(structuredClone(outer), { inner: { a: 0 }, changed: [2] });
  assert.throws(() => structuredClone({ get a() { throw new RangeError(); } }), "RangeError");
});

test("holes stay holes and elements may be getters, whatever Array.prototype holds", () => {
  const trap = () => assert(false, "an inherited accessor ran");
  const trailing = [1];
  trailing.length = 3;
  const getter = Object.defineProperty([1, 2, 3], 1, { get: () => (delete getter[2], "got") });
  const emptied = [{ get a() { delete emptied[1]; return 0; } }, [2], 3];
  const arrays = [Object.assign([], { 0: 1, 2: 3 }), trailing, Object.freeze([1, 2]), getter, emptied];
  Object.defineProperty(Array.prototype, 1, { get: trap, set: trap, configurable: true });
  let copy;
  try {
    copy = structuredClone(arrays);
  } finally {
    Array.prototype.length = 0;
  }
  assert.equal(copy.map((array) => [array.length, { ...array }]), [
    [3, { 0: 1, 2: 3 }], [3, { 0: 1 }], [2, { 0: 1, 1: 2 }], [3, { 0: 1, 1: "got" }], [3, { 0: { a: 0 }, 2: 3 }],
  ]);
});

test("script that an error or a collection's member runs may change what is left", () => {
  const hooks = [
    (change) => Object.defineProperty(new Error(), "name", { get: change }),
    (change) => Object.assign(new Error(), { message: { toString: change } }),
    (change) => new Set([{ get a() { return change(); } }]),
    (change) => Object.defineProperty([], 0, { get: change, enumerable: true }),
  ];
  for (const hook of hooks) {
    const outer = { first: null, changed: [1], gone: [1] };
    outer.first = hook(() => {
      outer.changed = [2];
      delete outer.gone;
      return "";
    });
    assert.equal(Object.entries(structuredClone(outer)).slice(1), [["changed", [2]]]);
  }
});

test("changed prototypes make no difference", () => {
  const { set, [Symbol.iterator]: iterator } = Map.prototype;
  const value = new Map([[1, 2]]);
  Map.prototype.set = Map.prototype[Symbol.iterator] = undefined;
  const copy = structuredClone(value);
  Object.assign(Map.prototype, { set, [Symbol.iterator]: iterator });
  assert.equal(copy, value);
});

test("errors keep their standard type, message, stack and cause", () => {
  const error = Object.assign(new URIError("m", { cause: [1] }), { extra: 1 });
  const copy = structuredClone(error);
  assert.equal([copy instanceof URIError, copy.message, copy.stack, copy.cause, copy.extra], [true, "m", error.stack, [1], undefined]);
  const other = structuredClone(Object.assign(new TypeError(), { name: "Custom" }));
  assert.equal([other.constructor === Error, Object.hasOwn(other, "message")], [true, false]);
  const exception = structuredClone(new DOMException("m", "AbortError"));
  assert.equal([exception instanceof DOMException, exception.name, exception.message, exception.code], [true, "AbortError", "m", 20]);
});

test("views share their copied buffer, and follow it if they did", () => {
  const buffer = new ArrayBuffer(8, { maxByteLength: 16 });
  const [following, fixed, view] = structuredClone([new Uint16Array(buffer, 2), new Uint8Array(buffer, 1, 2), new DataView(buffer)]);
  following.buffer.resize(16);
  assert.equal([following.length, fixed.length, fixed.byteOffset, view.byteLength, fixed.buffer === view.buffer, buffer.byteLength], [7, 2, 1, 16, true, 8]);
  assert.equal(structuredClone(new ArrayBuffer(0, { maxByteLength: 0 })).resizable, true);
});

test("a transferred buffer is detached, and can be resized and transferred again", () => {
  let bytes = new Uint8Array(new ArrayBuffer(3, { maxByteLength: 100 })).fill(7);
  for (const size of [50, 0, 4]) {
    const { buffer } = bytes;
    bytes = structuredClone(bytes, { transfer: [buffer] });
    assert.equal([buffer.detached, bytes[0]], [true, size === 4 ? undefined : 7]);
    bytes.buffer.resize(size);
  }
  assert.equal(bytes.buffer.transfer(6), new ArrayBuffer(6));
});

test("what cannot be cloned says what it is", () => {
  const detached = new ArrayBuffer(1);
  const view = new Uint8Array(detached);
  detached.transfer();
  const cases = [[() => {}, "function"], [Symbol(), "symbol"], [new WeakMap(), "WeakMap"], [Promise.resolve(), "Promise"], [new Proxy({}, {}), "Proxy"],
    [new EventTarget(), "EventTarget"], [detached, "detached"], [view, "detached"], [new MessageChannel().port1, "transfer list"]];
  for (const [value, word] of cases) assert.throws(() => structuredClone([value]), new RegExp(`^DataCloneError: .*${word}`));
});

test("a failed clone transfers nothing", () => {
  const [buffer, late] = [new ArrayBuffer(1), new ArrayBuffer(1)];
  for (const [value, other] of [[() => {}, late], [0, buffer], [0, {}], [0, new SharedArrayBuffer(1)], [{ get a() { return late.transfer(); } }, late]]) {
    assert.throws(() => structuredClone(value, { transfer: [buffer, other] }), "DataCloneError");
  }
  assert.throws(() => structuredClone(0, { transfer: [1] }), "TypeError");
  assert.equal(buffer.detached, false);
});

test("objects may nest 1000 deep, however little stack is left", () => {
  assert.equal(JSON.stringify(structuredClone(nest(1000))).length, 2000);
  assert.throws(() => structuredClone(nest(1001)), /DataCloneError: .*1000/);
  const deep = nest(1000);
  const recurse = () => {
    try {
      return recurse();
    } catch {
      return structuredClone(deep);
    }
  };
  assert.equal(recurse().length, 1);
});

test("random graphs come back equal", () => {
  let seed = 1;
  const random = (below) => (seed = (seed * 48271) % 2147483647) % below;
  const make = (depth) => {
    const items = () => Array.from({ length: random(5) }, () => make(depth - 1));
    const makers = [() => random(1e9) - 5e8, () => random(99) / 7, () => String.fromCharCode(random(600)).repeat(random(200)), () => BigInt(seed) ** 3n,
      () => new Float64Array(random(40)).fill(seed), items, () => ({ ...items() }), () => new Set(items()), () => new Map(items().entries())];
    return makers[random(depth ? makers.length : 5)]();
  };
  for (let i = 0; i < 500; i++) {
    const value = make(4);
    assert.equal(structuredClone(value), value);
  }
});
