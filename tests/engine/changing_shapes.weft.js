// Two families of objects undergo the same random changes. One is used through caches, and the
// other through descriptors and Reflect, which have none.
import { gc } from "weft:debug";
import { assert, test } from "../harness.js";

const KEYS = ["a", "b", "c", "d", "e"];
const SIZE = 8;

function search(object, key) {
  for (let link = object; link; link = Object.getPrototypeOf(link)) {
    const found = Object.getOwnPropertyDescriptor(link, key);
    if (found) return found.get ? found.get.call(object) : found.value;
  }
}

function listKeys(object) {
  const seen = new Map();
  for (let link = object; link; link = Object.getPrototypeOf(link))
    for (const key of Object.getOwnPropertyNames(link))
      if (!seen.has(key)) seen.set(key, Object.getOwnPropertyDescriptor(link, key).enumerable);
  return [...seen.keys()].filter((key) => seen.get(key)).join();
}

function run(seed) {
  const random = (n) => (seed = (Math.imul(seed, 1103515245) + 12345) >>> 0, (seed >>> 12) % n);
  const reads = KEYS.map((key) => new Function("o", `return o.${key}`));
  const writes = KEYS.map((key) => new Function("o", "v", `o.${key} = v`));
  const families = [[], []];
  for (const family of families) for (let i = 0; i < SIZE; i++) family.push(Object.create(family[i >> 1] ?? null));
  const [cached, plain] = families;

  for (let step = 0; step < 500; step++) {
    const [at, other, k] = [random(SIZE), random(SIZE), random(KEYS.length)];
    const key = KEYS[k];
    const change = [
      (family) => Reflect.deleteProperty(family[at], key),
      (family) => Reflect.setPrototypeOf(family[at], family[other]),
      (family) => Reflect.defineProperty(family[at], key, { get: () => step, set() {}, configurable: true }),
      (family) => Reflect.defineProperty(family[at], key, { value: step, writable: step % 2, configurable: true }),
      (family) => (family[at] = Object.create(family[other])),
      (family) => (family[at] = { ...family[other] }),
      (family) => step % 4 || Object.freeze(family[at]),
    ][random(12)];
    if (change) families.forEach(change);
    if (step % 200 === 0) gc();

    // The stores add to new heirs, and then to a member of the family.
    for (let i = 0; i < 12; i++) {
      const [heir, twin] = families.map((family) => (i < 11 ? Object.create(family[other]) : family[other]));
      writes[k](heir, step);
      Reflect.set(twin, key, step);
      assert(Object.hasOwn(heir, key) === Object.hasOwn(twin, key), `store at step ${step}`);
    }
    for (let i = 0; i < SIZE; i++) {
      const expected = search(plain[i], key);
      for (let n = 0; n < 4; n++) assert(reads[k](cached[i]) === expected, `read at step ${step}`);
    }
    const expected = listKeys(plain[other]);
    for (let n = 0; n < 3; n++) {
      const keys = [];
      for (const each in cached[other]) keys.push(each);
      assert.equal(keys.join(), expected);
    }
  }
}

test("caches agree with a search while objects and their prototypes change", () => {
  for (let seed = 1; seed <= 6; seed++) run(seed);
});
