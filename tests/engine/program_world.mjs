// What a generated program is given: values of every kind, and ways to change them under it.
// Nothing here shows what the standard leaves open, such as the words of an error's message.

export function show(value, depth = 0) {
  if (typeof value === "string") return JSON.stringify(value);
  if (typeof value === "function") return "function";
  if (typeof value !== "object" || value === null) return `${typeof value} ${Object.is(value, -0) ? "-0" : String(value)}`;
  if (value instanceof Error) return value.name;
  if (depth > 1) return "{...}";
  return `{${Reflect.ownKeys(value).map((key) => {
    const slot = Object.getOwnPropertyDescriptor(value, key);
    return `${String(key)}: ${"value" in slot ? show(slot.value, depth + 1) : "accessor"}`;
  })}}`;
}

// Keeps strings from doubling for ever, and arrays from holding themselves.
export const small = (value) => (Array.isArray(value) || (typeof value === "string" && value.length > 40) ? value.length : value);

const PRIMITIVES = [0, 1, 2, -1, 7, -0, 0.5, NaN, Infinity, 2 ** 31 - 1, -(2 ** 31), 2 ** 32, 1e21, 3n, true, false, null, undefined,
  "", "a", "x", "7", "length", "tea time", "thé ☕", "one long string, which is more than a few characters"];
const KEYS = ["x", "y", "z", "m", "length", 0, 1, 5];

function makeWorld(log) {
  class Base {
    #hidden = 1;
    constructor(x) { this.x = x; }
    get y() { return this.#hidden++; }
    set y(value) { this.#hidden = small(value); }
    m(value) { return small(value); }
  }
  class Derived extends Base {
    z = 3;
    m(value) { return [super.m(value), this.z].length; }
  }
  const parent = { z: "inherited", m() { return this.x; } };
  const buffer = new ArrayBuffer(16);
  const objects = [
    { x: 1, y: 2 }, { x: 1, y: 2 }, { y: 1, x: 2.5 }, { z: 0, x: "s", m: (value) => value }, Object.freeze({ x: 4 }),
    new Base(1), new Base(2), new Derived(3), Object.create(parent), Object.create(Object.create(parent)),
    { get x() { return log("get"), 5; }, set x(value) { log(value); }, valueOf: () => (log("valueOf"), 6) },
    new Proxy({ x: 8 }, { get: (target, key) => (log(String(key)), target[key]), has: (_, key) => key === "y" }),
    [], [1, 2, 3], [1.5, "b", null], Object.assign(new Array(4), { 1: 9 }), new Uint8Array(buffer), new Int32Array(buffer), new Float64Array(3),
    new Map([[1, 2], ["x", 3]]), new Set([1, "a"]),
    { [Symbol.iterator]: () => ({ left: 3, next() { return { done: !this.left--, value: this.left }; }, return: () => (log("closed"), {}) }) },
  ];
  return { Base, Derived, objects, holders: [parent, Base.prototype, Derived.prototype, ...objects.slice(0, 10)] };
}

// Breaks an assumption that a warm function may have made.
function disturb({ holders }, random, log) {
  const target = holders[random(holders.length)], key = KEYS[random(4)];
  [
    () => Reflect.deleteProperty(target, key),
    () => Reflect.defineProperty(target, key, { value: random(9), writable: random(2) > 0, enumerable: random(2) > 0, configurable: true }),
    () => Reflect.defineProperty(target, key, { get: () => (log("late getter"), 1), set: log, configurable: true }),
    () => Reflect.defineProperty(target, key, { value() { return typeof this; } }),
    () => Reflect.setPrototypeOf(target, holders[random(3)]),
    () => random(3) || Object.preventExtensions(target),
  ][random(6)]();
}

// Calls it often enough to warm it up, on values that mostly repeat. Gives a line for each call.
export async function exercise(program, random, calls) {
  const lines = [];
  let seen = [];
  const log = (value) => (seen.push(show(value)), value);
  const world = makeWorld(log), any = (list) => list[random(list.length)];
  const makers = [() => any(PRIMITIVES), () => any(PRIMITIVES.slice(0, 5)), () => any(world.objects), () => any(world.objects), () => any(KEYS)];
  const args = makers.map((make) => make());
  for (let call = 0; call < calls; call++) {
    makers.forEach((make, i) => random(6) || (args[i] = make()));
    if (call > calls / 3 && !random(4)) disturb(world, random, log);
    let fuel = 24;
    try {
      log(await program({ log, tick: () => fuel-- > 0, ...world }, ...args));
    } catch (error) {
      log(error);
    }
    lines.push(seen.join(" "));
    seen = [];
  }
  return [...lines, world.objects.map((object) => show(object)).join(" ")];
}
