// The engine's shortcuts must be invisible to scripts.
import { gc } from "weft:debug";
import { runScript } from "weft:sandbox";
import { assert, sleep, test } from "../harness.js";

// Runs `body` in a realm whose built-ins have not been made yet.
function inNewRealm(body) {
  const { result, error } = runScript(`(${body})()`, { sandbox: true });
  assert.equal(error?.message, undefined);
  return result;
}

// The number of microtask turns until `start`'s promise has settled.
async function turnsOf(start) {
  let turns = 0;
  let settledAt;
  const note = () => (settledAt = turns);
  start().then(note, note);
  while (settledAt === undefined) {
    await undefined;
    turns++;
  }
  return settledAt;
}

test("each way to await or return takes the standard's number of turns", async () => {
  class Sub extends Promise {}
  const thenable = { then: (resolve) => resolve() };
  const turns = [];
  for (const value of [1, {}, Promise.resolve(), thenable, Sub.resolve()]) {
    turns.push([await turnsOf(async () => void (await value)), await turnsOf(async () => value)]);
  }
  assert.equal(turns, [[1, 0], [1, 0], [1, 2], [2, 1], [3, 2]]);
});

test("resolving with a promise consults a changed species, constructor or then", () => {
  const { stdout } = runScript(`(${async () => {
    const { then } = Promise.prototype;
    const follow = (promise) => new Promise((resolve) => resolve(promise));
    await follow(Object.defineProperty(Promise.resolve(), "constructor", { get: () => console.log("own") }));
    Object.defineProperty(Promise, Symbol.species, { get: () => console.log("species") });
    await follow(Promise.resolve());
    Promise.prototype.then = function (...handlers) {
      console.log("then");
      return then.apply(this, handlers);
    };
    await follow(Promise.resolve());
  }})()`);
  assert.equal(stdout, "own\nspecies\nthen\nspecies\n");
});

test("an await throws what the promise's constructor getter throws", async () => {
  const promise = Object.defineProperty(Promise.resolve(), "constructor", { get: () => assert(false, "getter") });
  let caught;
  try {
    await promise;
  } catch (error) {
    caught = error.message;
  }
  assert.equal(caught, "getter");
});

test("a job carries any kind of value", async () => {
  for (const value of [-0, NaN, 2 ** 40, -1, 7n, 1n << 90n, "a".repeat(9000) + String(NaN), Symbol.iterator, null, false]) {
    assert(Object.is(await value, value) && Object.is(await Promise.reject(value).catch((e) => e), value));
  }
});

test("a built-in that is made late sees nothing that scripts have changed", () => {
  assert.equal(inNewRealm(() => {
    const [toString, parse] = [Array.prototype.toString, parseInt];
    Array.prototype.toString = globalThis.parseInt = globalThis.Iterator = globalThis.Uint8Array = null;
    Object.defineProperty(Object.prototype, "prototype", { get() { throw new Error("read"); } });
    Object.preventExtensions(globalThis);
    return [
      Int8Array.prototype.toString === toString,
      Number.parseInt === parse,
      new Map([[1, 2]]).keys().toArray(),
      new TextEncoder().encode("a").toHex(),
      globalThis.Uint8Array,
    ];
  }), [true, true, [1], "61", null]);
});

test("an object that the host makes meets no setter of Object.prototype", () => {
  const names = ["promise", "resolve", "reject", "async", "value", "timeOrigin", "ok", "result"];
  const trap = { __proto__: null, configurable: true, set() { throw new Error("set"); } };
  const cell = new Int32Array(new SharedArrayBuffer(4));
  const make = [
    () => new WritableStream().getWriter().closed instanceof Promise,
    () => performance.toJSON().timeOrigin === performance.timeOrigin,
    () => Atomics.waitAsync(cell, 0, 1).value,
    () => runScript("7", { sandbox: true }).result,
  ];
  let made;
  try {
    for (const name of names) Object.defineProperty(Object.prototype, name, trap);
    made = make.map((f) => f());
  } finally {
    for (const name of names) delete Object.prototype[name];
  }
  assert.equal(made, [true, true, "not-equal", 7]);
});

test("a built-in is the same whether its global or one of its objects comes first", () => {
  assert.equal(inNewRealm(() => {
    const thrown = (body) => {
      try {
        return body();
      } catch (error) {
        return error;
      }
    };
    const values = [/a/, 1, true, 1n, Symbol.iterator, thrown(() => null.a), thrown(() => atob("!"))];
    const constructors = values.map((value) => value.constructor);
    return [RegExp, Number, Boolean, BigInt, Symbol, TypeError, DOMException].map((each, i) => each === constructors[i]);
  }), Array(7).fill(true));
});

test("a built-in that is first needed with the stack nearly full still works", () => {
  assert.equal(inNewRealm(() => {
    (function descend() {
      try {
        descend();
      } catch {
        new Map(), new Date(), new Int8Array(), /a/.test("a"), (1).toFixed();
      }
    })();
    return [new Map([[1, 2]]).get(1), new Date(0).getTime(), Int8Array.of(300)[0], /a/.test("a")];
  }), [2, 0, 44, true]);
});

test("cycles are collected unasked, whether they die young or old", async () => {
  const cycle = () => {
    const object = { padding: Array(100).fill(0) };
    return (object.self = object);
  };
  const old = [cycle()];
  const refs = [new WeakRef(old[0])];
  gc();
  refs.push(new WeakRef(cycle()));
  old.pop();
  await sleep();
  for (let i = 0; i < 5000; i++) old.push(cycle());
  assert.equal(refs.map((ref) => ref.deref()), [undefined, undefined]);
});

test("an old object goes with the young cycle that held it, and one that is held stays whole", async () => {
  const old = [{}, { kept: null }];
  const ref = new WeakRef(old[0]);
  gc();
  (() => {
    const garbage = { held: old.shift(), shared: old[0] };
    garbage.self = garbage;
    const young = (old[0].kept = { number: 7 });
    young.self = young;
  })();
  await sleep();
  for (let i = 0; i < 3000; i++) {
    const garbage = {};
    garbage.self = garbage;
  }
  assert.equal([ref.deref(), old[0].kept.self.number], [undefined, 7]);
});

test("objects that pass through the same cached shapes stay independent", () => {
  let seed = 1;
  const random = (bound) => (seed = (seed * 48271) % 2147483647) % bound;
  for (let round = 0; round < 5000; round++) {
    const object = {};
    const model = new Map();
    for (let steps = random(12); steps > 0; steps--) {
      const key = "abcdef"[random(6)];
      if (random(8) === 0) model.delete(key), delete object[key];
      else model.set(key, (object[key] = round + steps));
    }
    if (random(4) === 0) Object.freeze(object);
    assert(JSON.stringify(Object.entries(object)) === JSON.stringify([...model]));
  }
});

test("cached shapes do not keep a class alive past a collection", async () => {
  const ref = (() => {
    class Point {
      x = 1;
      y = 2;
    }
    for (let i = 0; i < 10000; i++) new Point();
    return new WeakRef(Point.prototype);
  })();
  await sleep();
  gc();
  assert.equal(ref.deref(), undefined);
});

test("an import of an unknown type is refused by name", () =>
  assert.rejects(import("./counter.js", { with: { type: "text" } }), /^TypeError: .* of type 'text'/));

test("JSON.stringify's shortcut agrees with its general path", () => {
  let seed = 1;
  const random = (bound) => (seed = (seed * 48271) % 2147483647) % bound;
  const pick = (...choices) => choices[random(choices.length)];
  const key = () => pick("a", "b", "", "é", "€", 'q"', "\n", "7", "4294967294", "1x", "toJSON", Symbol.iterator);
  const leaf = () => pick(0, -0, 1.5, -7, 1e21, NaN, true, null, undefined, "s", "\\", "\ud800", "é\x7f", new Date(0), Object(1));
  function make(depth) {
    const size = random(4);
    if (!depth || !random(4)) return leaf();
    if (random(2)) return Object.assign(Array.from({ length: size }, () => make(depth - 1)), { length: size + !random(9) });
    const object = pick({}, {}, Object.create(null), Object.create({ inherited: 1 }));
    for (let i = 0; i < size; i++) {
      Object.defineProperty(object, key(), { value: make(depth - 1), enumerable: random(9) > 0, configurable: true });
    }
    if (!random(5)) delete object.a;
    return object;
  }
  for (let round = 0; round < 3000; round++) {
    const value = make(3);
    assert.equal(JSON.stringify(value), JSON.stringify(value, (_, each) => each));
    assert.equal(Reflect.ownKeys({ ...Object(value) }), Reflect.ownKeys(Object.assign({}, value)));
  }
  const cycle = [{}];
  cycle[0].again = cycle;
  assert.throws(() => JSON.stringify(cycle), /^TypeError: circular/);
});

test("for-await closes a synchronous iterator that yields a rejected promise", async () => {
  const log = [];
  function* source() {
    try {
      yield Promise.reject("rejected");
    } finally {
      log.push("closed");
    }
  }
  try {
    for await (const value of source()) log.push(value);
  } catch (error) {
    log.push(error);
  }
  assert.equal(log, ["closed", "rejected"]);
});

test("a keyed combinator keeps the order of the keys, and counts each promise once", async () => {
  const late = sleep().then(() => 1);
  assert.equal(Object.entries(await Promise.allKeyed({ late, early: 2 })), [["late", 1], ["early", 2]]);
  class Raw extends Promise {
    static resolve = (value) => value;
  }
  const twice = { then: (fulfil, reject) => (fulfil(0), reject("again")) };
  const settled = [{ status: "fulfilled", value: 0 }, { status: "fulfilled", value: 1 }];
  assert.equal(await Raw.allSettled([twice, late]), settled);
  assert.equal(Object.values(await Raw.allSettledKeyed({ twice, late })), settled);
});

test("a pattern's flags come from whichever getters are in place", () => {
  assert.equal(inNewRealm(() => {
    const flags = [/a/dgimsuy.flags, /a/v.flags, Object.defineProperty(/a/, "global", { value: 1 }).flags];
    Object.defineProperty(RegExp.prototype, "sticky", Object.getOwnPropertyDescriptor(RegExp.prototype, "dotAll"));
    flags.push(/a/s.flags, /a/y.flags);
    Object.defineProperty(RegExp.prototype, "ignoreCase", { get: () => true });
    delete RegExp.prototype.global;
    return [...flags, /a/g.flags];
  }), ["dgimsuy", "v", "g", "sy", "", "i"]);
});

test("for-in finds keys beyond a prototype that has none", () => {
  const keys = [];
  for (const base of [{ far: 1 }, ["element"], new Proxy({ trapped: 1 }, {})]) {
    for (const key in Object.create(Object.create(base))) keys.push(key);
  }
  assert.equal(keys, ["far", "0", "trapped"]);
});

test("a loop that closes with any kind of branch can be stopped", () => {
  for (const loop of ["do; while (true)", "for (let a = 1; a; );", "let a = 0; do; while (!a)", "for (;;) 'a'.charCodeAt(0)"]) {
    assert.equal(runScript(loop, { timeoutMs: 5 }).error.name, "TimeoutError");
  }
});

test("a large block is moved and filled as if in one piece", () => {
  const size = (1 << 20) + 3;
  const numbered = () => new Uint32Array(size).map((_, i) => i);
  assert(numbered().copyWithin(5, 0).every((value, i) => value === (i < 5 ? i : i - 5)));
  assert(numbered().copyWithin(0, 5).every((value, i) => value === (i < size - 5 ? i + 5 : i)));
  assert(new Uint8Array(size).fill(7, 1, -1).every((value, i) => value === (i && i < size - 1 ? 7 : 0)));
});
