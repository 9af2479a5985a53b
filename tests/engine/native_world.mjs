// Runs a program of native_programs.mjs: first on values of the kinds that it expects, and then on others.
// The interpreter is the oracle, so what is printed includes messages and stacks.
import { gc } from "weft:debug";
import { seeded } from "../js/corpus.mjs";

// Code that has met many odd values assumes little, so a program starts again a few times.
const LIVES = 3, CALLS = 16, USUAL_CALLS = 5;
const { defineProperty, deleteProperty, getOwnPropertyDescriptor, ownKeys, setPrototypeOf } = Reflect;
const proxies = new WeakSet();

Object.assign(globalThis, { iGlobal$: 0, oGlobal$: null });

function show(value, depth) {
  if (typeof value === "string") return value.length > 60 ? `"${value.slice(0, 20)}(${value.length})${value.slice(-20)}"` : `"${value}"`;
  if (typeof value === "function") return "function";
  if (typeof value === "bigint") return `${BigInt.asIntN(64, value)}n`;
  if (typeof value !== "object" || value === null) return Object.is(value, -0) ? "-0" : String(value);
  if (proxies.has(value)) return "proxy";
  if (Error.isError(value)) return `${value.message} ${value.stack.split("\n", 4).join("")}`;
  if (!depth) return "object";
  let text = "{";
  for (const key of ownKeys(value)) text += `${String(key)}:${show(getOwnPropertyDescriptor(value, key).value, depth - 1)} `;
  return `${text}}`;
}

function makeWorld() {
  let effect, isInside = false, collections = 0;
  const world = { text: "", isQuiet: false };
  const log = (...values) => {
    if (!world.isQuiet) for (let i = 0; i < values.length; i++) world.text += `${show(values[i], 1)} `;
  };
  // Every getter, trap and conversion runs the program's hook, which assigns to its variables.
  function poke(value) {
    log("poke");
    if (isInside) return value;
    isInside = true;
    try {
      effect?.();
    } finally {
      isInside = false;
    }
    return value;
  }
  const same = (value) => value;
  class Base {
    #y = 2;
    constructor(x = 1, o = this) { this.x = x; this.d = 0.25; this.s = "s"; this.o = o; this.a = [1, 2, 3, 4]; }
    get y() { return this.#y; }
    set y(value) { this.#y = value; }
    m(value) { return value; }
  }
  Base.prototype.z = 5;
  class Derived extends Base {
    z = 3;
    m(value) { return super.m(value); }
  }
  function Plain(x = 2, o = this) { this.x = x; this.y = 4; this.d = 1.5; this.s = `p${x === 2}`; this.o = o; this.a = [4, 3, 2, 1]; }
  Object.assign(Plain.prototype, { z: 6, m: same });
  return Object.assign(world, {
    log, poke, same, Base, Derived, Plain,
    first: (...all) => all[0],
    hook: (body) => void (effect = body),
    accessor: (object) => defineProperty(object, "x", { get: () => poke(3), set: poke, configurable: true }),
    shrink: ({ buffer }) => (buffer.resizable ? buffer.resize(buffer.byteLength ? 0 : 32) : buffer.transfer()),
    // Enough cycles to start a collection of the young now and then. A full one takes long.
    collect() {
      for (let i = 0; i < 40; i++) new Plain();
      if (++collections % 8 === 2 && !world.isQuiet) gc();
    },
    *counter(from) { try { yield from; yield poke(1); yield 2; } finally { log("closed"); } },
    async *later(from) { try { yield from; yield 1; } finally { log("closed"); } },
  });
}

// For each kind, what makes a usual value of it, and what makes an odd one. Each call gets new objects.
function makeValues({ poke, same, accessor, Base, Derived, Plain }) {
  const constants = (...values) => values.map((value) => () => value);
  const literal = (o = new Plain()) => ({ x: 1, y: 2, d: 0.5, s: "t", o, a: [1, 2, 3, 4], m: same });
  const converts = (value) => () => ({ valueOf: () => poke(value), toString: () => poke("x") });
  const proxy = (target) => {
    const made = new Proxy(target, { get: (_, key) => poke(target[key]), set: (_, key, value) => poke(Reflect.set(target, key, value)), setPrototypeOf: () => true });
    return proxies.add(made), made;
  };
  const long = (piece) => piece.repeat(300);
  const typed = (Type) => () => Type.of(1, 200, -3, 70000.5, 2 ** 31, 5, 6, 7);
  const usual = {
    i: constants(0, 1, 2, 3, 5, 12, 100),
    d: constants(0.5, 2.75, -1.25, 1e10 + 0.5),
    s: [...constants("a", "tea time", "x", "thé ☕"), () => long("ab") + long("c"), () => long("xyz").slice(7)],
    o: [literal, literal, () => new Plain(), () => new Base(), () => new Derived(), () => Object.create(literal())],
    a: [() => [1, 2, 3, 4], () => [5, 4, 3, 2, 1, 0, 7, 8], () => [0.5, 1.5, 2, 3], () => [literal(), "s", 1, null]],
    t: [Uint8Array, Int8Array, Uint8ClampedArray, Int16Array, Uint16Array, Int32Array, Uint32Array, Uint32Array, Float32Array, Float64Array, Float64Array].map(typed),
    f: [...constants(same, poke, Math.abs, Math.floor), () => (a, b, c) => c ?? a],
    k: constants("x", "y", "w", 0),
  };
  const odd = {
    i: [...constants(-1, 7, -7, 31, 32, 2147483647, 1 << 31, 1 << 30, 2 ** 3, 65536, -0, 0.5, 2 ** 31, 2 ** 32 - 1, NaN, "3", true, undefined, 1n), converts(2)],
    d: [...constants(0, 1, -0, NaN, Infinity, -Infinity, 2 ** 31, -(2 ** 31) - 1, 2 ** 53, 2 ** 63, -(2 ** 63), 1e300, 5e-324, -0.5, null, "1.5"), converts(0.5)],
    s: [...constants("", "7", "number", 7, undefined), () => long("☕") + long("a"), () => long("é☕").slice(3), () => ["a", "b"].join(""), () => Object("ab"), converts("s")],
    o: [() => ({ y: 1, x: 2.5, o: literal() }), () => ({ ...literal(), w: 1 }), () => Object.freeze(literal()), () => Object.preventExtensions(new Plain()), () => proxy(literal()),
      () => Object.create(proxy(literal())), () => Object.assign(Object.create(null), literal()), () => Object.assign([1], literal()), () => Object.assign(() => 1, literal()),
      (o = literal()) => (accessor(o), o), (o = literal()) => (accessor(o), Object.create(o)), (o = literal()) => (delete o.y, o), ...constants(null, "str", 4)],
    a: [() => [], () => Object.assign([1], { 2: 3 }), () => new Array(4), () => Object.freeze([1, 2, 3, 4]), () => Object.preventExtensions([1, 2]), () => proxy([1, 2, 3]), typed(Int32Array),
      () => Object.defineProperty([1, 2], "length", { writable: false }), () => Object.setPrototypeOf([1], [7, 8, 9]), () => Object.assign([1, 2], { x: 1 }),
      () => (function () { return arguments; })(1, 2, 3), () => Object.defineProperty([1, 2], 1, { get: () => poke(1), set: poke }), ...constants("abcd", undefined)],
    t: [() => new Uint8Array(0), () => new Int32Array(new ArrayBuffer(32, { maxByteLength: 64 })), () => new Float64Array(new ArrayBuffer(32, { maxByteLength: 64 }), 8, 2),
      (t = new Uint8Array(8)) => (t.buffer.transfer(), t), () => new Uint8Array(new ArrayBuffer(8).transferToImmutable()), () => new BigInt64Array(4), typed(Float16Array), () => [1, 2, 3],
      () => Object.defineProperty(new Uint8Array(4), "length", { value: 2 }), () => new Uint16Array(new ArrayBuffer(16), 6)],
    f: [...constants(Base, Math.max, Math.sqrt, String, Array.isArray, same.bind(null, 1), undefined, {}), () => proxy(same), () => function* () {}, () => () => { throw new Error("thrown"); },
      () => function () { return arguments.length; }],
    k: [...constants("z", "o", "m", 1, 5, -1, 0.5, "0", "", Symbol.for("k"), null), () => "xy".slice(1), converts(0)],
  };
  usual.v = [...Object.values(usual).map((list) => list[0]), ...constants(null, undefined, true, false)];
  odd.v = [...Object.values(usual).flat(), ...odd.i, ...odd.d, ...odd.s, ...constants(2n ** 64n, 0n, Symbol.iterator)];
  return { usual, odd };
}

// Changes a prototype or a built-in. Returns what undoes that.
function disturb({ Base, Derived, Plain, poke }, random, seed) {
  const holder = [Base, Derived, Plain][random(3)].prototype, field = "xyzwm"[random(5)];
  const replace = (object, key, descriptor) => {
    const old = getOwnPropertyDescriptor(object, key);
    if (descriptor) defineProperty(object, key, { configurable: true, ...descriptor });
    else deleteProperty(object, key);
    return () => (old ? defineProperty(object, key, old) : deleteProperty(object, key));
  };
  const [owner, method] = [[String.prototype, "charCodeAt"], [Array.prototype, "push"], [Math, "floor"], [Math, "min"], [Math, "imul"], [Array, "isArray"]][random(6)];
  const changes = [
    () => replace(holder, field),
    () => replace(holder, field, { value: 9, writable: field !== "w" && field !== "z" }),
    () => replace(holder, field, { get: () => poke(8), set: poke }),
    () => replace(owner, method, { value: random(2) ? () => poke(1) : Math.max }),
    () => replace(globalThis, "iGlobal$", random(2) ? { get: () => poke(4), set() {} } : { value: 1.5, writable: true }),
    (old = Object.getPrototypeOf(holder)) => (setPrototypeOf(holder, { w: 1, z: 0.5 }), () => setPrototypeOf(holder, old)),
  ];
  // This turns fast paths off for good, so only the last of twenty programs does it.
  if (seed % 20 === 19) changes[6] = () => ((undo) => () => (undo(), (Array.prototype.length = 0)))(replace(Array.prototype, 4, { value: 44, writable: true }));
  return changes[random(changes.length)]();
}

async function finish(result, random, log) {
  const tag = result?.[Symbol.toStringTag];
  if (tag !== "Generator" && tag !== "AsyncGenerator") return log(await result);
  for (let step = {}, left = 12; !step.done && left--; log(step.value)) step = await result[random(24) ? "next" : random(2) ? "throw" : "return"](step.value);
}

async function live(source, seed, life, warmUp) {
  const random = seeded(seed * LIVES + life), any = (list) => list[random(list.length)];
  const world = makeWorld(), { usual, odd } = makeValues(world), { main, reset, state } = new Function("world", source)(world);
  // The parameters, the shared variables, and `this`.
  const kinds = [..."iidsooatfkv", ..."idsoatfkvio", "o"], first = kinds.map((kind) => any(usual[kind])), makers = [...first];
  const { toString } = Array.prototype;
  let lines = "", undo;
  // An array may come to hold itself.
  Array.prototype.toString = function () { return `array of ${this.length}`; };
  for (let call = -warmUp; call < CALLS; call++) {
    if (call >= USUAL_CALLS) {
      kinds.forEach((kind, i) => random(3) || (makers[i] = first[i]));
      for (let left = random(4), i; left--; ) (i = random(kinds.length)), (makers[i] = any((random(3) ? odd : usual)[kinds[i]]));
      if (!random(6)) undo = undo ? void undo() : disturb(world, random, seed);
    }
    // After a long warm-up, it takes many calls to be compiled again.
    for (let left = call > 0 && warmUp > CALLS && !random(8) ? 60 : 1; left--; ) {
      let values = [];
      world.isQuiet = call < 0 || left > 0;
      world.hook();
      try {
        values = makers.map((make) => make());
        reset(...values.slice(11));
        // Only the program holds its arguments, unless the call is one that shows them afterwards.
        await finish(main.apply(values[22], call & 1 ? values.slice(0, 11) : values.splice(0, 11)), random, world.log);
      } catch (error) {
        world.log(error);
      }
      world.hook();
      world.log(...state(), ...(call & 1 ? values.slice(4, 8) : []));
    }
    if (call >= 0) lines += `${seed}.${life}.${call} ${world.text}\n`;
    world.text = "";
  }
  undo?.();
  Array.prototype.toString = toString;
  return lines;
}

// Gives a line for each call, but for the first `warmUp` of each life.
export async function exercise(source, seed, warmUp) {
  let lines = "";
  for (let life = 0; life < LIVES; life++) lines += await live(source, seed, life, warmUp);
  return lines.slice(0, -1);
}
