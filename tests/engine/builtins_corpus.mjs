// Each short path of a built-in function is taken, and then missed by a little in each way.
function show(v) {
  if (Array.isArray(v)) return `${v.constructor?.name}(${v.length})[${Object.keys(v).map((k) => `${k}:${show(v[k])}`)}]`;
  if (v instanceof DataView) return `${v.constructor.name}@${v.byteOffset}+${v.byteLength}`;
  if (ArrayBuffer.isView(v)) return `${v.constructor.name}@${v.byteOffset}/${v.buffer.byteLength}[${v.join()}]`;
  if (v instanceof Map || v instanceof Set) return show([...v]);
  if (typeof v === "string") return JSON.stringify(v);
  if (v && typeof v === "object") return show(Reflect.ownKeys(v).map((k) => [k, v[k]]));
  return Object.is(v, -0) ? "-0" : String(v);
}

function outcome(f, ...values) {
  try {
    return show(f(...values));
  } catch (error) {
    return error.name;
  }
}

// Every use on every sample. A use is the text of an expression in `a`, which may add to `log`.
function* table(samples, uses, rounds = 1) {
  for (const use of uses) {
    const f = new Function("a", "log", `return [${use}, log]`);
    for (let round = 1; round < rounds; round++) outcome(f, samples[0](), []);
    for (const [i, make] of samples.entries()) yield `${use} of ${i}: ${outcome(f, make(), [])}`;
  }
}

const constants = (values) => values.map((value) => () => value);
const random = (seed) => (limit) => ((seed = (Math.imul(seed, 1103515245) + 12345) | 0) >>> 8) % limit;
class Derived extends Array {}
class Bytes extends Uint8Array {}
const resizable = (size) => new ArrayBuffer(size, { maxByteLength: 64 });
const detach = (view) => (structuredClone(view.buffer, { transfer: [view.buffer] }), view);
const shrink = (view, size) => (view.buffer.resize(size), view);

export default {
  *"appends of every length leave older strings as they were"() {
    const pick = random(1), letters = "abcdefghijklmnopqrstuvwxyzé0123456789".repeat(16);
    for (let round = 0; round < 60; round += 4) {
      const holder = { text: "" }, kept = [];
      let local = round % 3 ? "" : "€";
      for (let i = 0; i < 120; i++) {
        const start = pick(30), size = pick(8) ? pick(round) : pick(530);
        const piece = pick(50) ? (pick(9) ? letters.slice(start, start + size) : pick(1 << 24) - size * 9999) : "→";
        local += piece;
        holder.text += piece;
        if (!pick(40)) kept.push(local, holder.text, holder.text + "!", local + local, piece + local);
        if (!pick(60)) kept.push(`${local.charCodeAt(9)}${holder.text.indexOf("9")}${holder[local]}`);
      }
      yield* [local, holder.text, ...kept];
    }
  },

  *"a search does not see past a string's end, nor before its start"() {
    for (let size = 0; size < 44; size++) {
      const text = "abcdefgh\x80\x01ijklmnopqrstuvwxyz\xffABCDEFGHIJKLMNOP".slice(0, size - (size > 0)) + (size ? "a" : "");
      for (const c of ["a", "\0", "\x01", "\x80", "\xff", "h", "i", "š", "ab", ""])
        yield `${[-1, 0, 1, 7, 8, 9, 16, size - 1, size, 99].map((from) => text.indexOf(c, from))} ${[text.includes(c), text.startsWith(c), text.endsWith(c)]}`;
    }
  },

  *"URIs, cases and characters"() {
    const ascii = String.fromCharCode(...Array(128).keys());
    yield* table(constants(["", "plain", ascii, "é ÿ", "€😀 x", "\ud800", "a\udc00", "\ud800a", "%", "%4", "%4g", "%41%2f%2F%25x", "a%C3%A9b%e2%82%ac",
      "%F0%9F%98%80", "%C0%80", "%80", "%E0%80%80", "%ED%A0%80", "%F4%90%80%80", "%F8%80%80%80", "%C3", "%C3x", "%C3%41", "%E2%82", "€%23%41",
      `ΑΣ ${ascii}ΑΣb ßİ${ascii}`, `${ascii}ÀµÿB`, "e\u0301", 12, null]),
    ["encodeURI(a)", "encodeURIComponent(a)", "decodeURI(a)", "decodeURIComponent(a)", "a.toLowerCase()", "a.toUpperCase()", "a.split('')", "[...a]",
      "a.split('', 2)", "a.normalize()", "a.normalize('NFKD')", "a.normalize('NF')"]);
    yield* table(constants([[], [65], [65, 255], [65, 256], [-1, 1], [65.5, 66], [65601, "66"], [true, null], new Uint8Array([1, 200]), new Int16Array([300, -2])]),
      ["String.fromCharCode(...a)", "String.fromCharCode.apply(null, a)"]);
  },

  *"numbers at the start of a text"() {
    yield* table(constants(["", "-", "0", "-0", "12px", "-12.5em", "1.e2", "1.5e2", "1.5.2", "1E", "0x1f", "-0X1f", "ff", "zx", "+1", " 1", "1\x002", ".5",
      "9007199254740991", "9007199254740993", "1234567890123456.5x", "12€", "1_0", 12.5]),
    ["parseInt(a)", "parseInt(a, 10)", "parseInt(a, 16)", "parseInt(a, 2)", "parseInt(a, 0)", "parseInt(a, 37)", "parseInt(a, -10)", "parseInt(a, '16')", "parseFloat(a)", "+a"]);
    yield [9, 10, 9999999, 10000000, -1, -999999, -1000000, -2147483648, 2147483647].map((n) => `${n}|${String(n).length}`).join();
  },

  *"a fraction of 16 or 17 digits is printed and read exactly"() {
    const pick = random(3), bits = new DataView(new ArrayBuffer(8));
    for (let exponent = 1000; exponent < 1076; exponent++) {
      const numbers = [];
      for (let i = 0; i < 60; i++) {
        // Few bits make ties, and the first two are a power of two and the double below one.
        bits.setUint32(0, (exponent << 20) | (i < 2 ? -i & 0xfffff : pick(1 << 20)));
        bits.setUint32(4, i < 2 ? -i : ((pick(1 << 16) << 16) | pick(1 << 16)) << (i % 2) * pick(32));
        const n = bits.getFloat64(0), longer = n.toPrecision(19);
        numbers.push(n, +longer, JSON.parse(longer.slice(0, 18) + "51"));
      }
      yield numbers.join();
    }
    for (let power = -6; power < 16; power++) yield [-2, -1, 0, 1, 2].map((step) => +`1e${power}` * (1 + step * 2 ** -52)).join();
    yield ["562949953421312.0625", "562949953421312.1875", "562949953421312.0626", "999999999999999.9999"].map(Number).join();
  },

  *"the calendar"() {
    const pick = random(2), times = [0, -1, 8.64e15, -8.64e15, -62167219200000, -62167219200001, 253402300799999, 253402300800000, NaN];
    for (const year of [-400, -100, 1600, 1900, 2000, 2024, 2100]) times.push(Date.UTC(year, 2) - 1, Date.UTC(year, 2), Date.UTC(year, 0) - 1);
    for (let i = 0; i < 600; i++) times.push((pick(1 << 23) - (1 << 22)) * [2e9 + 1, 1e8 + 7, 1e6 + 3][i % 3]);
    for (const time of times) {
      const date = new Date(time);
      yield `${outcome(() => date.toISOString())} ${date.toUTCString()} ${[date.getUTCFullYear(), date.getUTCMonth(), date.getUTCDate(), date.getUTCDay()]}`;
    }
  },

  *"visits of elements"() {
    yield* table([() => [1, 2, 3], () => [], () => [[1], [2, [3]], 4], () => Object.assign([], { 1: 1, 3: [2] }), () => Object.assign(new Array(3), [0]),
      () => Derived.of(1, [2]), () => Object.freeze([1, 0]), () => [new Proxy([7], {}), {}], () => Array.from({ length: 40 }, (_, i) => i),
      () => Object.setPrototypeOf(Object.assign(new Array(2), [1]), [7, 8, 9]), () => new Int8Array([1, 0, -3])],
    [...["every", "some", "forEach", "map", "filter", "find", "findIndex", "findLast", "findLastIndex", "flatMap", "reduce", "reduceRight"].flatMap((name) => [
      `a.${name}(function (...v) { log.push(v.length, v[1], +this); return v[0]; }, 5)`, `a.${name}((v) => (log.push(v), a.pop?.(), !v))`,
      `a.${name}(() => { throw new RangeError(); })`, `a.${name}()`, `[].${name}.call("ab", (...v) => log.push(v[0], typeof v.at(-1)) && 0)`]),
    "a.flat()", "a.flat(0)", "a.flat(Infinity)", "a.flat() === a", "a.at(-1)", "a.at(-99)", "a.at(2)", "a.at(1.5)", "a.push(), a.push(1, 2, 3, 4, 5), a",
    "(function () { 'use strict'; arguments.length = a.length; return [].slice.call(arguments, 1); })(1, 2, 3)"], 20);
  },

  *"a visit sees what its callback does to the array"() {
    const names = ["every", "forEach", "map", "filter", "reduce", "reduceRight"];
    const visits = (name, change) => `a.${name}((v) => (log.push(v) < 3 && (${change}), 1))`;
    const ownSpecies = (a) => Object.assign(a, { constructor: { [Symbol.species]: function () { return a; } } });
    const changes = ["a.length = 0", "a.shift()", "a[5000] = 1", "delete a[2]", "Object.freeze(a)", "a.unshift(7, 8, 9)",
      "Object.defineProperty(a, 3, { get: () => (a.length = 1), configurable: true })"];
    yield* table([() => [{}, [2], "x", 4, 5], () => ownSpecies([{}, [2], "x", 4, 5])],
      [...names, "flatMap", "findLast"].flatMap((name) => changes.map((change) => `JSON.stringify(${visits(name, change)})?.slice(0, 60)`)));
    yield* table([() => new Uint8Array(resizable(12), 8), () => new Float64Array(resizable(32), 8, 3)],
      names.flatMap((name) => [0, 9, 64].map((size) => visits(name, `a.buffer.resize(${size})`))));
  },

  *"making and cutting typed arrays"() {
    const filled = (view) => view.map((_, i) => i * 37);
    yield* table([() => filled(new Uint8Array(40)), () => filled(new Int32Array(5)).subarray(1), () => filled(new Float64Array(3)), () => new Uint8ClampedArray(4),
      () => new BigInt64Array(2), () => new Bytes(4), () => new Uint8Array(0), () => detach(new Uint8Array(4)), () => new Uint16Array(resizable(8)),
      () => shrink(new Uint16Array(resizable(8), 2, 2), 4), () => Object.assign(new Uint8Array(4), { constructor: Int16Array })],
    ["a.subarray(1, -1)", "a.subarray(3, 1)", "a.subarray(99)", "a.subarray(1.5)", "a.slice(1)", "a.slice(-2, 99)", "a.slice(2, 1)", "a.set(a.subarray(0, 3), 1), a",
      "a.set(a.subarray(1, 20)), a", "a.set(a.slice(1), 1), a", "a.set(a, 1)", "a.set(a, -1)", "a.set([300, 1.5], 1), a", "a.set([1, '2', { valueOf: () => log.push(a[0]) }]), a",
      "a.set([1], -1)", "a.set([1], a.length)", "new a.constructor(3)", "new a.constructor()", "new a.constructor(-1)", "new a.constructor([1, 300, -2.5, NaN, 2 ** 70])",
      "new a.constructor([1, , '3'])", "a.constructor.from([1, 300, 0.5])", "new a.constructor(a.buffer)", "new a.constructor(a.buffer, 4, 1)", "new a.constructor(a.buffer, 1)",
      "new a.constructor(a.buffer, 8, 2 ** 31 - 1)", "new a.constructor(a.buffer, -8)", "new a.constructor(a.buffer, 48)", "new Uint32Array(a.slice(1).buffer)",
      "new DataView(a.buffer, 1)", "new DataView(a.buffer, 1, 7)", "a.byteLength", "[...a]", "Object.assign(a.subarray(1), { x: 1, y: 2 }).length",
      "((b) => (structuredClone(a.buffer, { transfer: [a.buffer] }), [b.length, b[0]]))(a.subarray(1))",
      "Array.from(a, (v, i) => (i || structuredClone(a.buffer, { transfer: [a.buffer] }), v))"], 20);
  },

  *"DataView"() {
    const bytes = () => Uint8Array.from({ length: 12 }, (_, i) => 250 - i * 17).buffer;
    yield* table([() => new DataView(bytes()), () => new DataView(bytes(), 3, 8), () => detach(new DataView(bytes())), () => shrink(new DataView(resizable(16)), 9),
      () => shrink(new DataView(resizable(16), 4, 12), 9)],
    ["a.byteLength", ...["Int8", "Uint8", "Int16", "Uint16", "Int32", "Uint32", "Float32", "Float64"].flatMap((type) => [
      ...["0", "1, true", "4, 'x'", "4, 0", "0.5"].map((rest) => `a.get${type}(${rest})`),
      ...["0, -2", "0, 4e9, true", "0, 258.5, {}", "0, '7'", "0, 2 ** 70"].map((rest) => `a.set${type}(${rest}), new Uint8Array(a.buffer)`)])], 20);
    for (const at of [-1, 4, 5, 7, 8, 2 ** 31 - 1, -(2 ** 31)]) {
      const view = new DataView(bytes(), 2, 8);
      yield ["getUint8", "getUint32", "setUint8", "setUint32"].map((name) => outcome(() => view[name](at, 1))).join();
    }
  },

  *"a DataView follows its buffer to every size"() {
    for (const length of [undefined, 4]) {
      const view = new DataView(resizable(16), 8, length);
      for (const size of [8, 4, 9, 64, 8, 12, 0]) {
        shrink(view, size);
        yield ["getUint8", "setUint8", "getFloat32"].flatMap((name) => [0, 3, 7, 50].map((at) => outcome(() => view[name](at, 1)))).join();
      }
    }
  },

  *"filling from iterables"() {
    const closing = (...values) => () => (log) => ({ [Symbol.iterator]: () => ({ next: () => ({ done: !values.length, value: values[0] }), return: () => log.push("closed") && {} }) });
    const plain = (make) => () => () => make();
    yield* table([plain(() => [["a", 1], ["__proto__", 2], [0, 3], ["a", 4]]), plain(() => [[], { 0: "k", 1: "v" }]), plain(() => new Map([[1, 2], [-0, 4]])),
      plain(() => new Set("ab").entries()), plain(() => "a😀"), plain(() => Object.assign(new Array(2), [[1]])), plain(() => new Uint8Array(2).entries()), plain(() => 5),
      plain(() => ({ [Symbol.iterator]: () => ({ next: new Set().values().next }) })), plain(() => ({ [Symbol.iterator]: () => ({ next: [].values().next }) }))],
    ["new Map(a())", "new Set(a())", "Object.fromEntries(a())", "[...a()]", "Array.from(a())", "new WeakSet(a()).has(a)",
      "new (class extends Set { add(v) { log.push(v); } })(a())", "new (class extends Set { get add() { return Map.prototype.set; } })(a())"], 20);
    for (const fill of [(items) => new Map(items), Object.fromEntries, (items) => new WeakSet(items)]) {
      const log = [];
      yield `${outcome(fill, closing(1)()(log))} ${log}`;
    }
    const size = (collection) => collection.size, borrowed = Object.setPrototypeOf(new Set([1]), Map.prototype);
    for (let i = 0; i < 100; i++) size(new Map());
    yield [new Map([[1, 2]]), new Set("ab"), borrowed, Object.create(Map.prototype)].map((collection) => outcome(size, collection)).join();
  },

  *"tags, own names and own properties"() {
    const samples = [() => ({ a: 1 }), ...constants([undefined, null, 1, "s", true, 1n, Symbol.iterator, [], () => {}, Math.abs, /a/, new Proxy([], {}), new Map()]),
      () => new Date(0), () => ({ [Symbol.toStringTag]: "Mine" }), () => Object.create({ get [Symbol.toStringTag]() { return 1; } })];
    const tags = () => table(samples, ["({}).toString.call(a)", "({}).hasOwnProperty.call(a, 'a')", "({}).hasOwnProperty.call(a)", "({}).hasOwnProperty.call(a, 0)", "Object.isFrozen(a)"]);
    yield* tags();
    for (const { prototype } of [String, Number, Object]) {
      Object.defineProperty(prototype, Symbol.toStringTag, { configurable: true, writable: true, value: "Patched" });
      const lines = [...tags()];
      delete prototype[Symbol.toStringTag];
      yield* lines;
    }
    yield* table([() => ({ b: 1, a: 2 }), () => Object.defineProperty({ b: 1 }, "hidden", { value: 1 }), () => ({ b: 1, [Symbol.iterator]: 2, 0: 3 }), () => Object.freeze({ b: 1 })],
      ["Object.getOwnPropertyNames(a)", "Reflect.ownKeys(a)", "Object.getOwnPropertySymbols(a)", "Object.isSealed(a)"]);
  },
};
