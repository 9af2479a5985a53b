// Nanoseconds for one use of each idiom that bundled libraries lean on. Prints one JSON object.
const WORDS = Array.from({ length: 48 }, (_, i) => `attribute${i}`);
const pick = new Function("name", `switch (name) { ${WORDS.map((w, i) => `case "${w}": return ${i};`).join(" ")} }`);
const bytes = new Uint8Array(4096);
/** @type {{ id: number, name: string, [key: string]: unknown }} */
const record = { id: 1, name: "tea", price: 2.5, tags: [], stock: 3, open: true };
const list = [1, 2, 3, 4, 5, 6, 7, 8];
const shapes = [{ a: 1, v: 1 }, { b: 1, v: 2 }, { c: 1, v: 3 }, { d: 1, v: 4 }];
const text = "Some *plain* text with an <b>element</b> & an entity in it. ".repeat(4);
const table = new Map(WORDS.map((w, i) => [w, i]));
const dictionary = Object.fromEntries(table);
const SPECIAL = /["'&<>]/g;

class Base {
  #count = 0;
  /** @param {number} x */
  constructor(x) { this.x = x; this.y = 0; }
  get double() { return this.x * 2; }
  bump() { return ++this.#count; }
}
class Derived extends Base {
  label = "";
  /** @param {number} x */
  constructor(x) { super(x); this.z = 1; }
}
const derived = new Derived(1);
/** @type {(a: number, b: number) => number} */
const add = (a, b) => a + b;
/** @type {(...values: number[]) => number} */
const rest = (...values) => values.length;
function* count() { for (let i = 0; i < 8; i++) yield i; }

/** @type {Record<string, (i: number) => unknown>} */
const idioms = {
  call: (i) => add(i, 1),
  method: () => derived.bump(),
  getter: () => derived.double,
  construct: (i) => new Derived(i).z,
  polymorphicField: (i) => shapes[i & 3].v,
  global: (i) => Math.max(i, 1),
  closure: (i) => (() => i)(),
  literal: (i) => ({ i, j: 1, k: null }).j,
  spreadObject: (i) => ({ ...record, i }).id,
  spreadCall: () => rest(...list),
  destructure: () => { const [a, b] = list; return a + b; },
  forOf: () => { let n = 0; for (const v of list) n += v; return n; },
  forIn: () => { let n = 0; for (const k in record) if (record[k]) n++; return n; },
  entries: () => Object.entries(record).length,
  map: () => list.map((v) => v + 1).length,
  generator: () => { let n = 0; for (const v of count()) n += v; return n; },
  stringSwitch: (i) => pick(WORDS[i % 48]),
  keyedLoad: (i) => dictionary[WORDS[i % 48]],
  mapGet: (i) => table.get(WORDS[i % 48]),
  typedArray: (i) => (bytes[i & 4095] = bytes[(i + 1) & 4095] + bytes.length),
  charCodes: () => { let n = 0; for (let i = 0; i < 32; i++) n += text.charCodeAt(i); return n; },
  template: (i) => `<li id="${i}">${record.name}</li>`.length,
  append: () => { let s = ""; for (let i = 0; i < 32; i++) s += text; return s.charCodeAt(99); },
  replace: () => text.replace(SPECIAL, (c) => `&#${c.charCodeAt(0)};`).length,
  newRegExp: () => new RegExp("[\\p{L}\\p{N}]+", "u").test("tea"),
  throwCatch: () => { try { throw new Error("no"); } catch { return 1; } },
};

/** @type {Record<string, number>} */
const result = {};
for (const [name, idiom] of Object.entries(idioms)) {
  // A loop of its own for each, so that a compiler sees one callee.
  const loop = new Function("f", "n", `let kept; for (let i = 0; i < n; i++) kept = f(i); return kept; // ${name}`);
  let best = Infinity;
  for (let n = 256, spent = 0; spent < 150; ) {
    const start = performance.now();
    /** @type {any} */ (globalThis).kept = loop(idiom, n);
    const ms = performance.now() - start;
    spent += ms;
    if (ms < 2) n *= 2;
    else best = Math.min(best, (ms * 1e6) / n);
  }
  result[`${name}_ns`] = +best.toFixed(1);
}
console.log(JSON.stringify(result));
