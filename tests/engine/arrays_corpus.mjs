// The short paths for elements, iteration and the methods of arrays cannot be told from the long ones.
const show = (v) => {
  if (Array.isArray(v)) return `${v.constructor?.name}(${v.length})[${Object.keys(v).map((k) => `${k}:${show(v[k])}`)}]`;
  if (ArrayBuffer.isView(v)) return `${v.constructor.name}[${Array.prototype.join.call(v)}]`;
  return Object.is(v, -0) ? "-0" : String(v);
};

function outcome(f, ...values) {
  try {
    return show(f(...values));
  } catch (error) {
    return error.name;
  }
}

class Derived extends Array {}
const ARRAYS = {
  empty: () => [],
  packed: () => [1, "a", NaN, 0, undefined, 2.5],
  long: () => Array.from({ length: 40 }, (_, i) => i),
  unfilled: () => Object.assign(new Array(4), [1]),
  sparse: () => Object.assign([], { 0: 1, 3: 2 }),
  frozen: () => Object.freeze([1, 2]),
  closed: () => Object.preventExtensions([1, 2]),
  derived: () => Derived.of(1, 2),
  "own constructor": () => Object.assign([1, 2], { constructor: Derived }),
  "not spreadable": () => Object.assign([1, 2], { [Symbol.isConcatSpreadable]: false }),
  "fixed length": () => Object.defineProperty([1], "length", { writable: false }),
  inheriting: () => Object.setPrototypeOf([1], [7, 8, 9]),
};
const USES = ["a.push(5)", "a.push(5, 6)", "a.pop()", "a.shift()", "a.slice()", "a.slice(1, -1)", "a.slice(-9, 1.5)",
  "a.splice(1)", "a.splice(1, 1)", "a.splice(-1, 0, 8, 9)", "a.splice(0, -1, 8)", "a.concat(a, 3, [4], {})", "[0].concat(a)",
  "a.fill(3)", "a.fill(3, 2)", "a.indexOf(undefined)", "a.indexOf(-0, -4)", "a.includes(NaN)", "a.includes(undefined)",
  "a.indexOf(5 / 2)", "a.map((v) => [v])", "a.filter((v) => (a.pop(), v))", "a.reduce((s, v) => s + v, '')", "Array.from(a)",
  "Array.from(a, (v, i) => (a.length = 2, i))", "[0, ...a, 0]", "[a[1], a[2], a[-1], a[99], a[2 / 2], a[-0]]", "a[a.length] = 1",
  "a[1] = 2", "[, x, ...a] = a", "[...(function* () { yield* a })()]", "x = []; for (const v of a) x.push(v, a.pop()); x"];

// Runs `use` until its caches are full, and then again under each patch.
function* patched(use, patches) {
  for (const [object, key, descriptor] of patches) {
    for (let i = 0; i < 100; i++) use();
    const before = Object.getOwnPropertyDescriptor(object, key);
    if (before && "value" in descriptor) object[key] = descriptor.value;
    else Object.defineProperty(object, key, { configurable: true, ...descriptor });
    let result;
    try {
      result = use();
    } catch (error) {
      result = error.name;
    }
    if (before) Object.defineProperty(object, key, before);
    else delete object[key];
    yield `${String(key)}: ${show(result)}`;
  }
}

const arrayIterator = Object.getPrototypeOf([].values());
const TYPES = [Int8Array, Uint8Array, Uint8ClampedArray, Int16Array, Uint16Array, Int32Array, Uint32Array, Float32Array, Float64Array];

export default {
  *"each use of each kind of array"() {
    for (const use of USES) {
      const f = new Function("a", `"use strict"; let x; ${use.replace(/[^;]*$/, "return $&")}`);
      for (const [name, make] of Object.entries(ARRAYS)) {
        const array = make();
        // V8 and the language disagree on what is left after a failure to change the length.
        const result = outcome(f, array);
        yield `${use}, ${name}: ${result} ${result === "TypeError" ? "" : show(array)}`;
      }
    }
  },

  *"iteration follows a patched iterator"() {
    let closed = "";
    const close = { value() { closed += `<${this.next().value}>`; return {}; } };
    const patches = [
      [Array.prototype, Symbol.iterator, { value: () => "xyz"[Symbol.iterator]() }],
      [Array.prototype, Symbol.iterator, { get: () => Array.prototype.keys }],
      [arrayIterator, "next", { value: () => ({ done: true }) }],
      [arrayIterator, "return", close],
      [Object.getPrototypeOf(arrayIterator), "return", close],
      [Object.prototype, "return", close],
    ];
    for (const use of [
      () => { for (const v of [1, 2, 3]) return v; },
      () => { for (const v of [1, 2, 3]) if (v > 1) break; },
      () => { try { for (const v of [1, 2, 3]) throw v; } catch (v) { return v; } },
      () => { const [a, b] = [1, 2, 3].slice(); return `${a}${b}`; },
      () => [0, ...[1, 2].slice()],
      () => Array.from([1, 2]),
    ]) {
      yield* patched(use, patches);
      yield closed;
    }
  },

  *"a patch in mid-loop is seen only by the closing"() {
    const { next } = arrayIterator;
    let seen = "";
    for (const v of [1, 2, 3, 4]) {
      seen += v;
      arrayIterator.next = null;
      arrayIterator.return = function () { seen += next.call(this).value; return {}; };
      if (v === 2) break;
    }
    arrayIterator.next = next;
    delete arrayIterator.return;
    yield seen;
  },

  *"methods follow a patched species"() {
    for (const use of [() => [1].slice(), () => [1].map(String), () => [1].concat([2]), () => [1].splice(0)]) {
      yield* patched(use, [
        [Array.prototype, "constructor", { value: Derived }],
        [Array, Symbol.species, { get: () => Derived }],
        [Object.prototype, Symbol.isConcatSpreadable, { value: false }],
      ]);
    }
    yield* patched(() => Uint8Array.of(1, 2).subarray(1), [
      [Uint8Array.prototype, "constructor", { value: Int8Array }],
      [Uint8Array, Symbol.species, { value: Int8Array }],
    ]);
  },

  *"an element of Array.prototype is inherited"() {
    Array.prototype.push("inherited");
    const results = [[][0], new Array(1).pop(), ...new Array(1)];
    Array.prototype.length = 0;
    yield String(results);
  },

  *"a queue keeps its order"() {
    const queue = [];
    let next = 0, sum = 0;
    for (let round = 0; round < 60; round++) {
      for (let i = 0; i < 50 + round; i++) queue.push({ n: next++ });
      for (let i = 0; i < (round * 37) % 90; i++) sum = (sum * 31 + (queue.shift()?.n ?? 0)) | 0;
      if (round % 7 === 0) queue.unshift({ n: -round });
      if (round % 25 === 24) queue.length = 45;
      yield `${sum} ${queue.length} ${queue[0]?.n} ${queue.at(-1)?.n}`;
    }
    delete queue[3];
    yield String(queue.map((item) => item.n));
  },

  *"an array that is filled backwards"() {
    for (const spoil of [() => {}, (a) => (a.x = 1), (a) => Object.defineProperty(a, 3, { writable: false }), (a) => delete a[3]]) {
      const array = new Array(4);
      for (let i = 4; i--; ) {
        array[i] = `v${i}`;
        if (i === 2) spoil(array);
      }
      array.push(1);
      yield `${Reflect.set(array, 3, 0)} ${show(array)}`;
    }
  },

  *"typed arrays convert what is stored, within their bounds"() {
    for (const Type of TYPES) {
      const array = new Type(2);
      for (const value of [1, -1, 300, 1.5, -0, 2 ** 32 + 5, 2 ** 70, NaN, "3", null]) {
        array[1] = array[2] = array[-1] = value;
        yield show([array[1], array[2], array[-1], array[0.5], array[4 / 4]]);
      }
      for (const offset of [undefined, 1, 2, -1]) yield outcome(() => (array.set(Type.of(9), offset), array));
    }
    const bytes = Uint8Array.of(1, 2, 3, 4, 5, 6, 7, 8);
    new Uint16Array(bytes.buffer).set(bytes.subarray(0, 4));
    yield show(bytes);

    const buffer = new ArrayBuffer(8, { maxByteLength: 8 });
    const [fixed, tracking] = [new Uint8Array(buffer, 0, 8), new Int32Array(buffer)];
    buffer.resize(4);
    fixed[0] = tracking[1] = 1;
    yield show([fixed[0], tracking[0], tracking[1], fixed.byteLength, tracking.byteLength, outcome(() => fixed.set(bytes))]);
  },

  *"the short cuts of Math"() {
    const values = [0, -0, 3, -3, 2.5, -0.5, 2 ** 31, 2 ** 31 - 0.5, NaN, "4", undefined];
    for (const a of values) {
      yield show([Math.floor(a), Math.max(a), ...values.flatMap((b) => [Math.min(a, b), Math.max(a, b), Math.imul(a, b), Math.max(a, b, 1)])]);
    }
  },
};
