// Seeded calls of every built-in method, and of the syntax that has short paths, whose arguments and
// callbacks change the receiver meanwhile. A case can be run on values in different representations.
import { types } from "node:util";

const { apply, defineProperty, getOwnPropertyDescriptor, getPrototypeOf, ownKeys, setPrototypeOf } = Reflect;
const TypedArray = getPrototypeOf(Int8Array);
const range = (count, make) => Array.from({ length: count }, (_, i) => make(i));

// The same values, held in different ways. The first way of each has the fewest short paths.
const ARRAY_FORMS = {
  sparse: (items) => Object.assign(items, { 500: 0 }, { length: items.length }),
  inline: (items) => items.slice(),
  grown: (items) => items.reduce((array, item) => (array.push(item), array), []),
  shifted: (items) => ((items = [...range(40, String), ...items]), range(40, () => items.shift()), items),
  "filled backwards": (items) => items.reduceRight((array, item, i) => ((array[i] = item), array), []),
};
const STRING_FORMS = {
  flat: (text) => text.split("").join(""),
  rope: (text) => text.slice(0, text.length / 3) + (text.slice(text.length / 3, -1) + text.slice(-1)),
  slice: (text) => ["<", text, ">"].join("").slice(1, -1),
  wide: (text) => ["€", text].join("").slice(1),
  appended: (text) => (text.match(/[^]{1,50}/g) ?? []).reduce((all, part) => all + part, ""),
  key: (text) => Object.keys({ [text]: 0 })[0],
};
const OBJECT_FORMS = {
  "with deletions": (fields) => ((fields = { gone: 0, ...fields }), delete fields.gone, fields),
  spread: (fields) => ({ ...fields }),
  grown: (fields) => Object.assign({}, fields),
};
const TEXTS = ["", "a", "1", "length", "ab,a€b", "$1$&$`", "g", '{"a":[1,{"b":"c"}],"b":[2,3]}', "ab, ".repeat(150), "é€😀b".repeat(70)];
const PRIMITIVES = [0, 0, 1, 1, 2, 3, 5, 33, 70, -1, -2, -0, 1.5, NaN, Infinity, undefined, null, true, 1n];
const SIZES = [0, 1, 2, 3, 5, 8, 34];
const ARGUMENTS = [["convertible"], ["convertible", "primitive"], ["callback"], ["callback", "impostor", "proxy"], ["string", "array", "object", "pattern", "receiver", "function"]];
const TRAPS = ["get", "set", "has", "ownKeys", "getOwnPropertyDescriptor", "defineProperty", "deleteProperty", "getPrototypeOf"];

// Each is given the receiver, and a scene. Those that do not suit the receiver throw, which is ignored.
const CHANGES = [
  (r) => (r.length = 0),
  (r) => (r.length = 1),
  (r) => (r.length = 50),
  (r) => apply([].shift, r, []),
  (r) => apply([].pop, r, []),
  (r) => apply([].push, r, range(40, (i) => [i])),
  (r) => apply([].unshift, r, [{}, {}]),
  (r) => (r[60] = {}),
  (r) => delete r[1],
  (r) => ownKeys(r).forEach((key) => Reflect.deleteProperty(r, key)),
  (r) => ownKeys(r).forEach((key) => Reflect.set(r, key, 0)),
  (r) => range(12, (i) => (r[`p${i}`] = [i])),
  (r) => Object.freeze(r),
  (r) => Object.preventExtensions(r),
  (r) => defineProperty(r, "length", { writable: false }),
  (r) => setPrototypeOf(r, null),
  (r) => setPrototypeOf(r, { __proto__: getPrototypeOf(r), 1: "inherited", b: "inherited" }),
  (r, scene) => scene.watch(r, scene.pick([0, 1, "a", "b", "constructor", "then", "exec", "toJSON"])),
  (r, scene) => scene.drop(),
  (r, scene) => scene.again(),
  (r, scene) => scene.litter(),
];
const BUFFER_CHANGES = [
  (r) => (r.buffer ?? r).resize(0),
  (r) => (r.buffer ?? r).resize(16),
  (r) => (r.buffer ?? r).resize(1024),
  (r) => structuredClone(0, { transfer: [r.buffer ?? r] }),
];
const TABLE_CHANGES = [
  (r) => r.clear(),
  (r) => [...r.keys()].slice(0, -1).forEach((key) => r.delete(key)),
  (r) => range(40, (i) => (r.set ?? r.add).call(r, [i], {})),
  (r) => [...r.keys()].forEach((key) => (r.delete(key), (r.set ?? r.add).call(r, key, {}))),
];
const PATTERN_CHANGES = [(r) => r.compile("(x)|(y)|(a)", "y"), (r) => (r.lastIndex = 999), () => /(b)(,)?/.exec("b".repeat(40))];
const ITERATOR_CHANGES = [(r) => r.next(), (r) => r.return(), (r) => [...r], (r, scene) => scene.pick(CHANGES)(scene.source, scene)];

// What may be done to a receiver before the call, so that even a method without arguments runs script.
const DISGUISES = [
  (r, scene) => scene.watch(r, scene.pick([0, 1, 2, "a", "constructor", "flags", "message", Symbol.toStringTag])),
  (r, scene) => (Reflect.deleteProperty(r, 1), setPrototypeOf(r, scene.watch({ __proto__: getPrototypeOf(r) }, 1)), r),
  (r, scene) => (setPrototypeOf(r, scene.proxy({ __proto__: getPrototypeOf(r) })), r),
  (r, scene) => ((scene.receiver = () => r), scene.proxy(r)),
  (r, scene) => scene.pick([() => scene.impostor(), () => scene.convertible(), () => (ArrayBuffer.isView(r) ? r : Object.freeze(r))])(),
];

// For each kind of receiver: how to make one, what has its methods, and the changes that only it has.
const KINDS = {
  array: [(s) => s.array(), [Array, Array.prototype]],
  arguments: [(s) => Function("a", "b", "return arguments")(...s.items()), [Array.prototype]],
  "typed array": [(s) => new (s.pick([Uint8Array, Int32Array, Float64Array, BigInt64Array]))(s.buffer()), [TypedArray, TypedArray.prototype, Uint8Array.prototype], BUFFER_CHANGES],
  view: [(s) => new DataView(s.buffer()), [DataView.prototype], BUFFER_CHANGES],
  buffer: [(s) => s.buffer(), [ArrayBuffer, ArrayBuffer.prototype], BUFFER_CHANGES],
  string: [(s) => s.string(), [String, String.prototype]],
  pattern: [(s) => s.pattern(), [RegExp, RegExp.prototype], PATTERN_CHANGES],
  map: [(s) => new Map(s.items().map((item) => [s.item(), item])), [Map, Map.prototype], TABLE_CHANGES],
  set: [(s) => new Set(s.items()), [Set.prototype], TABLE_CHANGES],
  "weak map": [(s) => new WeakMap([[(s.source = {}), []]]), [WeakMap.prototype], [(r, s) => r.delete(s.source), (r, s) => r.set(s.source, [r])]],
  object: [(s) => s.object(), [Object, Object.prototype, Reflect, JSON]],
  function: [(s) => s.function(), [Function.prototype, Reflect]],
  promise: [(s) => Promise.resolve(s.item()), [Promise, Promise.prototype]],
  error: [(s) => new RangeError(s.string(), { cause: s.item() }), [Error, Error.prototype]],
  iterator: [(s) => s.iterator(), [Iterator, Iterator.prototype], ITERATOR_CHANGES],
};

// `r` is the only reference to the receiver, and `a`, `b` and `c` are arguments.
const SYNTAX = [
  "[...r]", "[a, ...r, ...b]", "[...a]", "Math.max(...r)", "((...rest) => rest)(...r, ...a)", "new Array(0, ...r, 0)", "({ ...r })", "({ a, ...r, [b]: c })",
  "{ const [x, y = +a, ...z] = r; return [x, y, z]; }", "{ const { a: x = +a, [b]: y, ...z } = r; return [x, y, z]; }", "[r[a], r[b]] = r",
  "{ const all = []; for (const x of r) all.push(x, +a); return all; }", "{ for (const x of r) if (+a) return x; }",
  "{ const all = []; for (const [x, y] of r) all.push(x, `${a}`, y); return all; }",
  "{ const all = []; for (const key in r) all.push(key, +a, r[key]); return all; }", "[...(function* () { yield* r; yield* a; })()]",
  "r += a", "r = r + a + b", "r.a += a", "r[0] += a", "r[a] += b", "r[a]++", "r[a] ??= b", "{ let x = r; x += a; x += x; x += b; return [x, r]; }",
  "`${r}${a}${r}${b}`", "[r < a, r == a, a >= r, r * a, a | r]", "r[a]", "r[a] = b", "r[1] = a", "r[r.length] = a", "r.length = a", "r.b = a",
  "[r.a, +a, r.a, r.b, r.length, r[0]]", "delete r[a]", "a in r", "a instanceof r", "r instanceof a", "r[a](b)", "r(a, b)", "new r(a, b)",
  "{ switch (r) { case 'a': return 1; case '': return 2; case 'g': return 3; case 1: return 4; case `${a}`: return 5; case '1': return 6; } }",
  "{ with (r) return [a, +c, b, length]; }", "new (class extends r { x = +a; #y = b; [c] = this.#y; })(a)",
  "(async () => [await r, await a])()", "(async () => { const all = []; for await (const x of r) all.push(x, +a); return all; })()",
  "JSON.stringify([r, a, r], b, c)", "JSON.stringify(r)", "JSON.parse(JSON.stringify(r), function (k, v) { change(this); return v; })",
  "new Map(r)", "new Set(r)", "new Uint8Array(r, a, b)", "new DataView(r, a, b)", "new RegExp(r, a)", "new AggregateError(r, a, b)",
  "'ab, ab'.replace(r, a)", "'ab, ab'.split(r, a)", "[...'ab, ab'.matchAll(r)]", "Array.of.apply(a, r)",
].map((code) => `let r; return [(value) => (r = value), () => r, (a, b, c, change) => ${code}];`);

// Everything in a scene follows from its seed. `form` picks only the representations.
class Scene {
  log = [];
  changesLeft = 5;
  depth = 0;

  constructor(seed, form) {
    this.state = Math.imul(seed + 1, 0x9e3779b1) | 1;
    this.form = form;
  }

  below(limit) {
    this.state ^= this.state << 13;
    this.state ^= this.state >>> 17;
    this.state ^= this.state << 5;
    return (this.state >>> 4) % limit;
  }

  pick(choices) {
    return choices[this.below(choices.length)];
  }

  held(forms, value) {
    const all = Object.values(forms);
    return all[this.form % all.length](value);
  }

  // Every callback comes here.
  meddle(event, receiver = this.receiver()) {
    if (this.log.push(event) > 300) throw new EvalError("enough");
    if (!this.changesLeft || this.below(3) === 0) return;
    this.changesLeft--;
    if (this.below(12) === 0) throw new EvalError(event);
    try {
      this.pick(this.ownChanges && this.below(3) ? this.ownChanges : CHANGES)(receiver, this);
    } catch (error) {
      this.log.push(error.name);
    }
  }

  litter() {
    for (let i = 0; i < 8; i++) {
      const cycle = { bytes: "x".repeat(60_000) };
      cycle.self = cycle;
    }
  }

  hook(event, make) {
    return () => (this.meddle(event), make());
  }

  watch(object, key) {
    const value = this.item();
    defineProperty(object, key, { get: this.hook("get", () => value), set: this.hook("set", () => {}), enumerable: true, configurable: true });
    return object;
  }

  string() {
    return this.held(STRING_FORMS, this.pick(TEXTS));
  }

  primitive() {
    return this.below(4) ? this.pick(PRIMITIVES) : this.string();
  }

  convertible() {
    const primitive = () => this.primitive();
    return { valueOf: this.hook("valueOf", primitive), toString: this.hook("toString", primitive), toJSON: this.hook("toJSON", primitive) };
  }

  item() {
    return this[this.pick(["primitive", "primitive", "convertible", "pair"])]();
  }

  pair() {
    return this.held(ARRAY_FORMS, [this.primitive(), this.convertible()]);
  }

  items() {
    return range(this.pick(SIZES), () => this.item());
  }

  array() {
    const array = this.held(ARRAY_FORMS, this.items());
    if (this.below(10) === 0) array.constructor = { [Symbol.species]: this.species() };
    return array;
  }

  object() {
    const object = this.held(OBJECT_FORMS, Object.fromEntries(["a", "b", "value", "0", "raw"].slice(0, 1 + this.below(5)).map((key) => [key, this.item()])));
    return this.below(2) ? object : Object.assign(this.watch(object, this.pick(["a", "b", "enumerable"])), { length: 2, z: this.item() });
  }

  buffer() {
    const buffer = new ArrayBuffer(this.pick(SIZES) * 8, this.below(4) ? { maxByteLength: 1024 } : undefined);
    new Uint8Array(buffer).forEach((_, i, bytes) => (bytes[i] = i % 7));
    return buffer;
  }

  pattern() {
    const pattern = new RegExp(this.pick(["a", "(?<x>a)(b)?", "", "[^,]+", "(?<=b)\\W"]), this.pick(["", "g", "g", "y", "dgu", "gi"]));
    if (this.below(3) === 0) pattern.lastIndex = this.convertible();
    return pattern;
  }

  iterator() {
    const scene = this;
    this.source = this.array();
    return this.pick([
      () => this.source.values(),
      () => this.source.entries(),
      () => new Set(this.source).values(),
      () => this.source.values().map(this.callback()),
      function* () {
        for (const item of scene.source) yield (scene.meddle("yield"), item);
      },
    ])();
  }

  callback() {
    return this.hook("call", () => this.item());
  }

  species() {
    const make = this.hook("new", () => (this.below(2) ? this.receiver() : []));
    return function () {
      return make();
    };
  }

  // Nothing has called these yet.
  function() {
    return this.pick([
      () => this.species(),
      () => this.callback().bind(this.item(), ...this.items()),
      () => Function("hook", "return function f(a, b) { hook(); return [a, b, ...arguments]; }")(this.callback()),
      () => Function("hook", "return class { a = hook(); static b() {} }")(this.callback()),
    ])();
  }

  proxy(target = this[this.pick(["array", "object"])]()) {
    const traps = TRAPS.map((trap) => [trap, (...all) => (this.meddle(trap), Reflect[trap](...all))]);
    return new Proxy(target, Object.fromEntries(traps));
  }

  // It passes for an iterable, a set and a promise.
  impostor() {
    const iterate = this.hook("iterate", () => {
      const items = this.items();
      return { next: this.hook("next", () => ({ done: !items.length, value: items.pop() })), return: this.hook("return", () => ({})) };
    });
    const then = (resolve) => (this.meddle("then"), resolve(this.item()));
    return { [Symbol.iterator]: iterate, keys: iterate, has: this.callback(), size: this.pick(SIZES), then };
  }

  argument() {
    return this[this.pick(this.pick(ARGUMENTS))]();
  }
}

// It runs no getter and no conversion. Of a proxy it runs the traps.
function show(value, depth = 3) {
  if (typeof value === "string") return JSON.stringify(value);
  if (Object(value) !== value) return Object.is(value, -0) ? "-0" : String(value);
  if (!depth || typeof value === "function") return typeof value;
  if (Error.isError(value)) return "error";
  if (Array.isArray(value) && ownKeys(value).some((key) => typeof key === "string" && String(key >>> 0) === key && key >= value.length && key < 2 ** 32 - 1))
    throw new Error("an array has an element past its length");
  const inside = (each) => show(each, depth - 1);
  const fields = ownKeys(value).map((key) => {
    const { value: field, get, writable, enumerable, configurable } = getOwnPropertyDescriptor(value, key);
    return `${String(key)}${get ? "" : +writable}${+enumerable}${+configurable}:${inside(field)}`;
  });
  if (types.isMap(value) || types.isSet(value))
    fields.push(...Array.from(apply((types.isMap(value) ? Map : Set).prototype.entries, value, []), inside));
  return `{${fields}}`;
}

const methodsOf = (holder) =>
  ownKeys(holder)
    .filter((key) => key !== "constructor" && key !== "captureStackTrace" && typeof getOwnPropertyDescriptor(holder, key).value === "function")
    .sort((a, b) => (String(a) < String(b) ? -1 : 1))
    .map((key) => ({ holder, key }));

// Each has a `name`, and either a method of a `kind` of receiver or the `source` of some syntax.
export const operations = [
  ...Object.entries(KINDS).flatMap(([kind, [, holders]]) => holders.flatMap(methodsOf).map((method) => ({ name: `${kind} ${String(method.key)}`, kind, ...method }))),
  ...SYNTAX.map((source) => ({ name: source.slice(source.indexOf("change) => ") + 11, -2), source })),
];

const warmCode = new Map();

// In the first form the code is new, so it has no caches. In the others it has seen every earlier case.
function compile(source, form) {
  if (!warmCode.has(source)) warmCode.set(source, Function(source));
  return (form ? warmCode.get(source) : Function(source))();
}

function callOf({ holder, key, kind }) {
  const method = holder[key], isStatic = !Object.hasOwn(holder, "constructor");
  let r;
  const call = (...all) => (isStatic ? apply(method, kind === "typed array" ? Uint8Array : holder, [r, ...all]) : apply(method, r, all));
  return [(value) => (r = value), () => r, call];
}

// Returns all that a script can observe of the case, as text.
export async function outcome(operation, seed, form) {
  const scene = new Scene(seed, form);
  const [set, get, call] = operation.source ? compile(operation.source, form) : callOf(operation);
  const takesAny = operation.source || [Object, Reflect, JSON, Promise, Array, Iterator, Map, TypedArray].includes(operation.holder);
  const anyKind = () => scene.pick(scene.below(2) ? ["array", "object", "string"] : Object.keys(KINDS));
  const [make, , ownChanges] = KINDS[scene.below(takesAny ? 4 : 12) < (takesAny ? 3 : 1) ? anyKind() : operation.kind ?? "array"];
  Object.assign(scene, { ownChanges, receiver: get, drop: () => set(null) });
  set(make(scene));
  if (Object(get()) === get() && scene.below(2)) set(scene.pick(DISGUISES)(get(), scene));
  const count = operation.source ? 3 : operation.holder[operation.key].length + scene.pick([-1, 0, 0, 0, 1, 1, 2]);
  const given = range(count, () => scene.argument());
  if (operation.source) given.push((holder) => scene.meddle("revive", holder));
  scene.again = () => ignoreRejection(call(...given));

  let result;
  try {
    result = call(...given);
    if (result instanceof Promise) result = await settled(result);
    else if (result instanceof Iterator) result = Iterator.prototype.take.call(result, 50).toArray();
  } catch (error) {
    result = error instanceof Error ? error.name : error;
  }
  scene.changesLeft = 0;
  const events = scene.log.join();
  scene.meddle = () => {};
  return `${events} => ${show(result)} on ${show(get())}`;
}

function ignoreRejection(value) {
  if (value instanceof Promise) apply(Promise.prototype.then, value, [null, () => {}]);
}

// A promise that a change has left pending must not hold up the run.
const settled = (promise) =>
  new Promise((resolve) => {
    const timer = setTimeout(resolve, 0, "pending");
    const finish = (state) => (value) => (clearTimeout(timer), resolve([state, value]));
    apply(Promise.prototype.then, promise, [finish("fulfilled"), finish("rejected")]);
  });
