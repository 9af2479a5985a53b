// Literals, copies, key lists and `instanceof` work from shapes, and give what the long way would.
/* eslint-disable no-dupe-keys -- a repeated key is among the cases */
import { gc } from "weft:debug";
import { assert, test } from "../harness.js";

// Checks `run` cold, warm, and after a collection has taken its shapes.
function always(run, expected) {
  const text = JSON.stringify(expected);
  for (let i = 0; i < 300; i++) {
    if (i === 200) gc();
    assert.equal(JSON.stringify(run()), text);
  }
}

function keysIn(object, step = () => {}) {
  const keys = [];
  for (const key in object) {
    keys.push(key);
    step(key);
  }
  return keys.join();
}

test("a literal keeps the order of its keys and of its effects", () => {
  const k = "k";
  const get = 7;
  always(() => Object.entries({ b: 1, 2: 2, a: 3, 1: 4, b: 5, c: 6 }).join(";"), "1,4;2,2;b,5;a,3;c,6");
  always(() => ({ a: 1, [k]: 2, b: 3 }), { a: 1, k: 2, b: 3 });
  always(() => ({ a: 1, get [k]() { return 2; } }), { a: 1, k: 2 });
  always(() => Object.keys({ a: 1, async *[k]() {}, b() {} }), ["a", "k", "b"]);
  always(() => ({ get, set: 1, async: 2 }), { get: 7, set: 1, async: 2 });
  always(() => ({ a: 1, __proto__: { b: 2 }, c() { return super.b; } }).c(), 2);
  always(() => ((__proto__) => Object.keys({ a: 1, __proto__ }))(null), ["a", "__proto__"]);
  always(() => Object.values({ f: () => {}, C: class {} }).map((f) => f.name), ["f", "C"]);
  always(() => {
    let n = 0;
    return { a: n++, b: { c: n++, ...{ d: n++ } }, ...{ a: n++ }, e: n++ };
  }, { a: 3, b: { c: 1, d: 2 }, e: 4 });
  always(() => ({ get k() { return 1; }, [k]: 2, m: 3, m() {}, [`${k}2`]: 4 }), { k: 2, k2: 4 });
  always(() => Object.keys({ get m() { return 1; }, m() {}, 0() {} }), ["0", "m"]);
  const wide = Object.fromEntries(Array.from({ length: 70 }, (_, i) => [`k${i}`, i]));
  always(new Function(`return ${JSON.stringify(wide)}`), wide);
});

test("a literal may be left half way, by a throw or by a generator's return", () => {
  const fail = () => { throw new RangeError("half"); };
  function* make() {
    for (const item of [[]]) return { item, b: [], c: yield };
  }
  always(() => {
    assert.throws(() => ({ a: [], b: fail() }), "RangeError");
    const [resumed, left] = [make(), make()];
    resumed.next(), left.next();
    return [resumed.next(1).value, left.return(2).value];
  }, [{ item: [], b: [], c: 1 }, 2]);
});

test("a spread copies own enumerable values into a plain object that can be changed", () => {
  const symbol = Symbol();
  class Stamp extends class { constructor(object) { return object; } } {
    #hidden = 1;
    static has = (object) => #hidden in object;
  }
  always(() => Stamp.has({ ...new Stamp({ a: 1 }) }), false);
  always(() => ({ ...{ [symbol]: 1 } })[symbol], 1);
  always(() => ({ ...Object.freeze({ a: 1 }), a: 2 }), { a: 2 });
  always(() => Object.getOwnPropertyDescriptor({ ...{ get a() { return 1; } } }, "a").value, 1);
  always(() => ({ ...Object.defineProperty({ a: 1 }, "b", { value: 2 }) }).b, undefined);
  always(() => ({ ...Object.assign(Object.create({ inherited: 1 }), { a: 1 }) }).inherited, undefined);
  always(() => ({ ..."ab", ...null, ...[7] }), { 0: 7, 1: "b" });
  always(() => ({ get a() { return 1; }, ...{ a: 2 } }), { a: 2 });
  always(() => {
    const source = { a: 1, b: 2, c: 3 };
    const { b, ...rest } = source;
    const copy = { ...source, b: b + 1 };
    delete copy.a;
    return [source, rest, copy];
  }, [{ a: 1, b: 2, c: 3 }, { a: 1, c: 3 }, { b: 3, c: 3 }]);
});

test("Object.assign calls setters, and stops at what is read-only", () => {
  always(() => Object.assign({}, JSON.parse('{"__proto__":{"a":1}}')).a, 1);
  always(() => {
    const source = { a: 1, b: 2, c: 3, d: 4 };
    return Object.assign({ set b(value) { delete source.c; source.d = 5; } }, source);
  }, { a: 1, d: 5 });
  always(() => {
    const target = Object.defineProperty({}, "b", { value: 0 });
    assert.throws(() => Object.assign(target, { a: 1, b: 2, c: 3 }), "TypeError");
    assert.throws(() => Object.assign(Object.preventExtensions({}), { a: 1 }), "TypeError");
    return target;
  }, { a: 1 });
});

test("a copy asks whether a key is still there, and enumerable, when its turn comes", () => {
  const source = () => Object.defineProperty({
    get a() {
      delete this.b;
      return Object.defineProperties(this, { c: { enumerable: false }, d: { enumerable: true } }).d;
    },
    b: 2,
    c: 3,
  }, "d", { value: 4, configurable: true });
  const rest = ({ ...others }) => others;
  for (const copy of [(from) => ({ ...from }), (from) => Object.assign({}, from), rest])
    always(() => Object.entries(copy(source())), [["a", 4], ["d", 4]]);
});

test("an object's keys follow a change that is made in place", () => {
  const object = Object.defineProperty({ a: 1 }, "a", { writable: false });
  always(() => Object.keys(object), ["a"]);
  object[0] = 2;
  always(() => Object.keys(object), ["0", "a"]);
  delete object[0];
  Object.defineProperty(object, "a", { get: () => 3 });
  always(() => Object.values(object), [3]);
});

test("for-in skips deleted keys, and does not visit added ones", () => {
  always(() => keysIn({ a: 1, b: 2, c: 3 }), "a,b,c");
  always(() => {
    const object = { a: 1, b: 2, c: 3 };
    return keysIn(object, () => (delete object.b, (object.d = 4)));
  }, "a,c");
  always(() => {
    const array = [1, 2, 3];
    return keysIn(array, () => array.pop());
  }, "0,1");
  always(() => [keysIn(null), keysIn("ab"), keysIn(1), keysIn({ b: 1, 1: 1 })], ["", "0,1", "", "1,b"]);
});

test("for-in follows the prototypes, their elements too", () => {
  const top = {};
  const object = Object.assign(Object.create(Object.create(top)), { a: 1 });
  always(() => keysIn(object), "a");
  Object.assign(top, { b: 1, a: 1, c: 1 });
  always(() => keysIn(object), "a,b,c");
  Object.defineProperty(Object.getPrototypeOf(object), "b", { value: 1 });
  always(() => keysIn(object), "a,c");
  assert.equal(keysIn(object, () => delete top.c), "a");

  const array = [];
  const heir = Object.create(array);
  always(() => keysIn(heir), "");
  array.push(1);
  assert.equal(keysIn(heir), "0");

  const bytes = Object.setPrototypeOf(new Uint8Array(2), top);
  always(() => [keysIn(Object.create(top)), keysIn(bytes)], ["b,a", "0,1,b,a"]);
});

test("for-in may be left in every way", () => {
  always(() => {
    const seen = [];
    outer: for (const a in { x: 1, y: 1, z: 1 }) {
      for (const b in { p: 1, q: 1 }) {
        try {
          if (a === "x") continue outer;
          if (a === "z") break outer;
          if (b === "q") break;
        } finally {
          seen.push(a + b);
        }
      }
    }
    for (const key in { last: 1 }) return [...seen, key];
  }, ["xp", "yp", "yq", "zp", "last"]);
});

test("instanceof follows the function's prototype, Symbol.hasInstance and proxies", () => {
  function Base() {}
  function Derived() {}
  Object.setPrototypeOf(Derived, Base);
  const object = new Derived();
  const is = (value) => value instanceof Derived;
  const proxy = new Proxy({}, { getPrototypeOf: () => object });
  always(() => [object, {}, 1, proxy, Object.create(proxy)].map(is), [true, false, false, true, true]);
  Derived.prototype = {};
  assert.equal(is(object), false);
  Derived.prototype = 1;
  assert.throws(() => is(object), "TypeError");
  Object.defineProperty(Base, Symbol.hasInstance, { value: () => true });
  assert.equal(is(1), true);
});

test("a computed key that looks like an index reaches elements", () => {
  const bytes = Uint8Array.of(5);
  always(() => {
    const array = [1];
    array["1"] = bytes["0"];
    bytes["1.5"] = 1;
    return [array, "1" in array, "1.5" in bytes, Object.hasOwn(array, "0"), Object.keys(bytes)];
  }, [[1, 5], true, false, true, ["0"]]);
});

test("a typed array takes no property whose name is a number's", () => {
  const keys = ["NaN", "Infinity", "-Infinity", "-0", "-1", "1e+21", "-", "-NaN", "Nan", "1e21"];
  always(() => {
    const bytes = new Uint8Array();
    for (const key of keys) bytes[key] = 1;
    return [Object.keys(bytes), Reflect.defineProperty(bytes, "NaN", { value: 1 })];
  }, [["-", "-NaN", "Nan", "1e21"], false]);
});

test("an instance's field may be called prototype, but a static one may not", () => {
  always(() => new (class { prototype = 1; })(), { prototype: 1 });
  assert.throws(() => new Function("class A { static prototype = 1 }"), "SyntaxError");
});

test("instances of one constructor may have any number of properties", () => {
  function Bag(count) {
    for (let i = 0; i < count; i++) this[`k${i}`] = i;
    this.last = count;
  }
  for (let i = 0; i < 400; i++) {
    const count = (i * 7) % 45;
    assert.equal(Object.values(new Bag(count)), Array.from({ length: count + 1 }, (_, j) => j));
  }
});
