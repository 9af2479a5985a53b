// A cache of a property gives what a search would, whatever has changed since it was filled.
import { gc } from "weft:debug";
import { assert, sleep, test } from "../harness.js";

// A function with sites of its own.
const fresh = (body) => new Function("o", "v", `"use strict"; ${body}`);

function warm(run) {
  for (let i = 0; i < 600; i++) run(i);
}

function warmed(body, make) {
  const f = fresh(body);
  warm((i) => f(make(), i));
  return f;
}

function chain(length) {
  const links = [{}];
  while (links.length < length) links.unshift(Object.create(links[0]));
  return links;
}

test("a read follows each change to each link of the chain", () => {
  const changes = [
    [(link) => (link.x = "added"), "added"],
    [(link) => Object.defineProperty(link, "x", { get: () => "getter" }), "getter"],
    [(link) => Object.setPrototypeOf(link, { x: "moved" }), "moved"],
    [(link) => Object.setPrototypeOf(link, new Proxy({}, { get: () => "trap" })), "trap"],
  ];
  for (const [change, expected] of changes) {
    for (const present of [true, false]) {
      for (let at = 0; at < 3; at++) {
        const links = chain(4);
        if (present) links[3].x = "old";
        const read = warmed("return o.x", () => links[0]);
        assert.equal(read(links[0]), present ? "old" : undefined);
        change(links[at]);
        assert.equal(read(links[0]), expected);
      }
    }
  }
});

test("a read sees a new value, a deletion, and a prototype that has grown or been compacted", () => {
  const [object, proto] = chain(2);
  for (let i = 0; i < 20; i++) proto[`before${i}`] = i;
  proto.x = 1;
  const read = warmed("return o.x", () => object);
  proto.x = 2;
  assert.equal(read(object), 2);
  for (let i = 0; i < 100; i++) proto[`after${i}`] = i;
  proto.x = 3;
  warm(() => assert.equal(read(object), 3));
  for (const key of Object.keys(proto)) if (key !== "x") delete proto[key];
  warm(() => assert.equal(read(object), 3));
  delete proto.x;
  assert.equal(read(object), undefined);
});

test("prototypes that had one shape are told apart, however long the chain", () => {
  const read = fresh("return o.x");
  const objects = [1, 2, 3].map((x) => Object.create({ x }));
  const long = chain(100);
  long[99].x = 4;
  objects.push(long[0], long[80]);
  warm(() => assert.equal(objects.map(read), [1, 2, 3, 4, 4]));
  long[90].x = 5;
  assert.equal(objects.map(read), [1, 2, 3, 5, 5]);
});

test("a site serves many shapes, before and after a collection", () => {
  const objects = Array.from({ length: 40 }, (_, i) => {
    const object = Object.fromEntries(Array.from({ length: i % 7 }, (_, j) => [`k${i}_${j}`, j]));
    if (i % 3 === 0) return Object.assign(object, { x: i });
    return Object.create(i % 3 === 1 ? { x: i } : { get x() { return i; } });
  });
  const read = fresh("return o.x");
  for (let round = 0; round < 200; round++) {
    if (round % 50 === 0) gc();
    objects.forEach((object, i) => assert(read(object) === i));
  }
});

test("an accessor is read anew, and gets the receiver", () => {
  const [object, proto] = chain(2);
  const define = (parts) => Object.defineProperty(proto, "x", { configurable: true, ...parts });
  let stored;
  define({ get() { return this; }, set(value) { stored = [this, value]; } });
  const read = warmed("return o.x", () => object);
  const write = warmed("o.x = v", () => object);
  assert(read(object) === object && stored[0] === object && stored[1] === 599);
  define({ get: () => "new", set: undefined });
  assert.equal(read(object), "new");
  assert.throws(() => write(object, 1), "TypeError");
  define({ get: undefined });
  assert.equal(read(object), undefined);
});

test("an exotic object is not taken for a plain one with the same keys", () => {
  const bare = Object.create(null);
  const proxy = new Proxy({}, { get: () => "trap", set: () => false });
  assert.equal(warmed("return o.x", () => bare)(proxy), "trap");
  assert.throws(() => warmed("o.x = v", () => Object.create(null))(proxy), "TypeError");

  class Bytes extends Uint8Array {}
  Object.defineProperty(Bytes.prototype, "Infinity", { value: "inherited" });
  const plain = Object.create(Bytes.prototype);
  assert.equal(warmed("return o.Infinity", () => plain)(new Bytes(1)), undefined);
  assert.equal(warmed("const { 0: x } = o; return x", () => plain)(Bytes.of(7)), 7);
  const length = warmed("return o.length + o.byteLength", () => new Bytes(2));
  assert.equal(length(new Bytes(3)), 6);
  assert.throws(() => length(plain), "TypeError");
  Object.defineProperty(Bytes.prototype, "length", { get: () => 100 });
  assert.equal(length(new Bytes(3)), 103);
});

test("a string's methods can be replaced, and its length is its own", () => {
  const call = warmed("return o.trim()", () => " a ");
  const { trim } = String.prototype;
  String.prototype.trim = () => "replaced";
  const result = call(" a ");
  String.prototype.trim = trim;
  assert.equal(result, "replaced");
  assert.equal(warmed("const { length } = o; return length", () => String.prototype)("abc"), 3);
});

test("one site reads from objects and from each kind of primitive", () => {
  const read = fresh("return o.constructor");
  const values = ["a", 1, true, {}, [], 1n, Symbol(), String.prototype, Number.prototype];
  const expected = [String, Number, Boolean, Object, Array, BigInt, Symbol, String, Number];
  warm(() => assert(values.every((value, i) => read(value) === expected[i])));
  Object.defineProperty(Number.prototype, "self", { get: fresh("return this"), configurable: true });
  assert.equal(warmed("return o.self", () => 1)(2), 2);
  delete Number.prototype.self;
});

test("objects that were changed alike share a shape, and stay apart", () => {
  const proto = { b: "inherited" };
  const changes = [
    [(object) => delete object.a, [undefined, 2, 3, 4]],
    [(object) => delete object.c, [1, 2, undefined, 4]],
    [(object) => delete object.b && Object.setPrototypeOf(object, proto), [1, "inherited", 3, 4]],
    [(object) => delete object.c && delete object.b && delete object.a, [undefined, undefined, undefined, 4]],
    [Object.freeze, [1, 2, 3, undefined]],
    [Object.seal, [1, 2, 3, undefined]],
  ];
  const kept = [];
  for (let i = 0; i < 1200; i++) {
    const [change, expected] = changes[i % changes.length];
    const object = { a: 1, b: 2, c: 3 };
    change(object);
    Reflect.set(object, "d", 4);
    assert.equal([object.a, object.b, object.c, object.d], expected);
    assert.equal(Object.isFrozen(object), change === Object.freeze);
    kept[i % 12] = object;
  }
  kept[0].a = 5;
  assert.equal([kept[0], kept[6]].map(Object.keys), [["b", "c", "d", "a"], ["b", "c", "d"]]);
});

test("a store stops at a property that has become read-only", () => {
  const object = { x: 0 };
  const write = warmed("o.x = v", () => object);
  Object.freeze(object);
  assert.throws(() => write(object, -1), "TypeError");
  assert.equal(object.x, 599);
  assert.equal(warmed("o.length = 1; return o", () => [1, 2])([3, 4]), [3]);
});

test("adding a property heeds extensibility, and what prototypes gain", () => {
  const [, proto, top] = chain(3);
  const make = () => Object.create(proto);
  const add = warmed("o.x = v; o.y = v; return o", make);
  assert.throws(() => add(Object.preventExtensions(make())), "TypeError");
  gc();
  assert.equal(add(make(), 1), { x: 1, y: 1 });
  warm(() => add(make()));
  Object.defineProperty(top, "y", { set() {}, configurable: true });
  assert.equal(add(make(), 1), { x: 1 });
  warm(() => add(make()));
  Object.defineProperty(top, "x", { value: 0 });
  assert.throws(() => add(make()), "TypeError");
});

test("a class's field is defined, not assigned, on whatever its base returns", () => {
  class Base {
    constructor(object) { return object; }
  }
  class Stamp extends Base {
    x = 1;
    #secret = 2;
    static read = (object) => object.#secret++;
  }
  const proto = { set x(value) { throw new Error("assigned"); } };
  warm(() => assert.equal(Stamp.read(new Stamp(Object.create(proto))), 2));
  assert.throws(() => new Stamp(Object.preventExtensions(Object.create(proto))), "TypeError");
  assert.throws(() => new Stamp(new Stamp(Object.create(proto))), /already exists/);
  assert.throws(() => Stamp.read({ a: 1, b: 2 }), /does not exist/);
  assert.throws(() => Stamp.read(1), "TypeError");
});

test("each evaluation of a class has private names of its own", () => {
  const make = () => class extends Object {
    #x = 1;
    constructor() { super(); }
    static read(object) { return object.#x; }
  };
  const [A, B] = [make(), make()];
  warm(() => A.read(new A()));
  const b = Reflect.construct(B, [], A);
  assert.equal(B.read(b), 1);
  assert.throws(() => A.read(b), /does not exist/);
});

test("a global follows deletion, redefinition and a later `let`", async () => {
  globalThis.cachedGlobal = 0;
  const read = warmed("return cachedGlobal", () => 0);
  const write = warmed("cachedGlobal = v", () => 0);
  const type = warmed("return typeof laterGlobal", () => 0);
  assert.equal(read(), 599);
  globalThis.laterGlobal = 1;
  assert.equal(type(), "number");
  warm(read);
  delete globalThis.cachedGlobal;
  assert.throws(read, "ReferenceError");
  assert.throws(write, "ReferenceError");
  globalThis.cachedGlobal = 1;
  for (let i = 0; i < 2000; i++) write(0, read());
  setTimeout("const cachedGlobal = 'lexical'");
  await sleep();
  for (let i = 0; i < 2000; i++) assert(read() === "lexical");
  assert.throws(write, "TypeError");
});

test("caches keep no prototype alive past a collection", async () => {
  const read = fresh("return o.x");
  const reference = (() => {
    const proto = { x: 1 };
    warm(() => read(Object.create(proto)));
    return new WeakRef(proto);
  })();
  await sleep();
  gc();
  assert.equal(reference.deref(), undefined);
});

test("a function may have more sites than its table, and a runtime more shapes than guards", () => {
  const sum = fresh(`let n = 0; ${"n += o.x + o.y;".repeat(4200)} return n`);
  for (let i = 0; i < 8; i++) assert.equal(sum(i & 1 ? { x: 1, y: 2 } : { y: 2, x: 1 }), 12600);
  const read = fresh("let n = 0; for (let i = 0; i < 10; i++) n += o.x; return n");
  const kept = Array.from({ length: 20000 }, (_, x) => ({ x, [`k${x}`]: x }));
  assert(kept.every((object) => read(object) === object.x * 10));
});

test("for-in asks a proxy about each key when its turn comes", () => {
  for (const wrap of [(proxy) => proxy, (proxy) => Object.create(proxy)]) {
    const target = Object.assign(Object.create({ shared: 0, above: 0 }), { a: 1, deleted: 2, hidden: 3, shared: 4 });
    const visited = [];
    for (const key in wrap(new Proxy(target, { has: () => false }))) {
      visited.push(key);
      delete target.deleted;
      delete target.shared;
      Object.defineProperty(target, "hidden", { enumerable: false });
    }
    assert.equal(visited, ["a", "shared", "above"]);
  }
});

test("a warm site runs a native getter for the object that it is given", () => {
  const read = (view) => [view.byteLength, view.byteOffset, view.buffer], size = (map) => map.size;
  const buffer = new ArrayBuffer(16, { maxByteLength: 32 }), view = new Uint16Array(buffer, 4), map = new Map();
  const heir = Object.create(Uint16Array.prototype);
  for (let i = 0; i < 300; i++) {
    assert.equal([...read(view), size(map.set(i))], [12, 4, buffer, i + 1]);
    assert.equal(read(new Uint16Array(i))[0], 2 * i);
  }
  assert.throws(() => read(heir), "TypeError");
  assert.throws(() => size(Object.create(Map.prototype)), "TypeError");
  buffer.resize(2);
  assert.equal(read(view), [0, 0, buffer]);
  Object.defineProperty(Uint16Array.prototype, "byteLength", { get: () => "own", configurable: true });
  assert.equal(read(view)[0], "own");
  delete Uint16Array.prototype.byteLength;
});

test("a store at a site that sees many shapes still calls setters, and minds what is frozen", () => {
  const makers = Array.from({ length: 8 }, (_, i) => () => ({ [`own${i}`]: i, ...(i & 1 && { length: 0 }) }));
  const log = [];
  const withSetter = { set length(value) { log[0] = value; } };
  const store = fresh("o.length = v; return o");
  for (let round = 0; round < 4; round++) {
    warm((i) => assert.equal(store(makers[i & 7](), i).length, i));
    warm((i) => store(i & 1 ? withSetter : makers[1](), i));
  }
  assert.equal(log, [599]);
  assert.throws(() => store(Object.preventExtensions(makers[0]()), 1), "TypeError");
  assert.throws(() => store(Object.freeze(makers[1]()), 1), "TypeError");
  assert.equal(store([1, 2, 3], 1), [1]);
  assert.throws(() => store([1], -1), "RangeError");
  assert.throws(() => store(Object.freeze([1]), 1), "TypeError");
  assert.throws(() => store(Object.seal([1]), 0), "TypeError");
});
