// Deep equality: loose, strict, and partial, where the second value need only be part of the first.
import { compare } from "native:buffer";
import { kindOf, unproxy } from "native:console";
import { requireBuiltin } from "native:module";
import { isEnumerable, isIndex, namedKeys, ownKeys } from "./keys.js";
import { isKeyObject } from "./types.js";

/** @typedef {"loose" | "strict" | "partial"} Mode */

/** @param {unknown} value @returns {value is object} */
const isObject = (value) => typeof value === "object" && value !== null;

/** @param {any} source */
const bytesOf = (source) =>
  (ArrayBuffer.isView(source) ? new Uint8Array(source.buffer, source.byteOffset, source.byteLength) : new Uint8Array(source));

/** @param {object} object */
const tagOf = (object) => Object.prototype.toString.call(object);

/** @param {CryptoKey} key */
const partsOfKey = (key) => [key.algorithm, key.usages, requireBuiltin("node/crypto/key-object.js").KeyObject.from(key)];

class Comparison {
  /** For each object that is being compared, what with. Meeting such a pair again is no difference. @type {Map<object, object[]>} */
  #open = new Map();

  /** @param {Mode} mode @param {boolean} prototypes whether they must be the same */
  constructor(mode, prototypes) {
    this.loose = mode === "loose";
    this.partial = mode === "partial";
    this.prototypes = prototypes;
  }

  /** @param {any} a @param {any} b @returns {boolean} */
  equal(a, b) {
    if (Object.is(a, b)) return true;
    // eslint-disable-next-line eqeqeq
    if (!isObject(a) || !isObject(b)) return this.loose && !isObject(a) && !isObject(b) && a == b;
    if (this.prototypes && Object.getPrototypeOf(a) !== Object.getPrototypeOf(b)) return false;
    const kind = kindOf(Array.isArray(a) ? unproxy(a) : a);
    if (kind !== kindOf(Array.isArray(b) ? unproxy(b) : b) || tagOf(a) !== tagOf(b)) return false;

    const partners = this.#open.get(a) ?? [];
    if (partners.includes(b)) return true;
    this.#open.set(a, partners);
    partners.push(b);
    const same = this.#contents(a, b, kind) && this.#properties(a, b, kind);
    partners.pop();
    if (!partners.length) this.#open.delete(a);
    return same;
  }

  /** @param {any} a @param {any} b @param {string} kind */
  #properties(a, b, kind) {
    const indexed = kind === "Array" || (ArrayBuffer.isView(a) && kind !== "DataView");
    const [ours, theirs] = [a, b].map((object) => {
      const keys = indexed ? namedKeys(object, false) : ownKeys(object, false);
      return this.loose ? keys.filter((key) => typeof key === "string") : keys;
    });
    if (!this.partial && ours.length !== theirs.length) return false;
    for (const key of theirs) if (!isEnumerable(a, key) || !this.equal(a[key], b[key])) return false;
    return true;
  }

  /** What is not in properties. @param {any} a @param {any} b @param {string} kind @returns {boolean} */
  #contents(a, b, kind) {
    switch (kind) {
      case "Array":
        return this.partial ? this.#subsequence(Object.values(a).slice(0, a.length), b) : this.#elements(a, b);
      case "Date":
        return Object.is(+new Date(a), +new Date(b));
      case "RegExp":
        return a.source === b.source && a.flags === b.flags && a.lastIndex === b.lastIndex;
      case "Number":
      case "String":
      case "Boolean":
      case "Symbol":
      case "BigInt": {
        const { valueOf } = globalThis[kind].prototype;
        return Object.is(Reflect.apply(valueOf, a, []), Reflect.apply(valueOf, b, []));
      }
      case "Map":
      case "Set":
        return this.#members(a, b, kind === "Map");
      case "WeakMap":
      case "WeakSet":
      case "Promise":
        return false;
      case "Platform":
        if (a instanceof URL) return a.href === b.href;
        if (a instanceof CryptoKey) return b instanceof CryptoKey && this.equal(partsOfKey(a), partsOfKey(b));
        return typeof a.entries !== "function" || this.equal([...a.entries()], [...b.entries()]);
    }
    if (ArrayBuffer.isView(a) || kind.endsWith("ArrayBuffer")) {
      const listOf = (/** @type {any} */ source) => (kind.endsWith("Array") ? source : bytesOf(source));
      if (this.partial) return this.#subsequence(listOf(a), listOf(b));
      if (this.loose && kind.startsWith("Float")) return this.#elements(a, b);
      return compare(bytesOf(a), 0, undefined, bytesOf(b)) === 0;
    }
    if (kind === "Error" || a instanceof Error) {
      return ["name", "message", "cause", "errors"].every((key) =>
        (this.partial && (b[key] === undefined || b[key] === "")) || this.equal(a[key], b[key]));
    }
    return !isKeyObject(a) || a.equals(b);
  }

  /** @param {any} a @param {any} b */
  #elements(a, b) {
    if (a.length !== b.length) return false;
    for (let i = 0; i < a.length; i++) {
      if ((a[i] !== undefined && b[i] !== undefined) || (Object.hasOwn(a, i) && Object.hasOwn(b, i))) {
        if (!this.equal(a[i], b[i])) return false;
      } else {
        // Holes may number billions, so from the first one only the keys are walked.
        const [ours, theirs] = [a, b].map((list) => Object.keys(list).filter(isIndex).slice(i));
        return ours.length === theirs.length && ours.every((key) => Object.hasOwn(b, key) && this.equal(a[key], b[key]));
      }
    }
    return true;
  }

  /** @param {ArrayLike<unknown>} whole @param {unknown[]} part */
  #subsequence(whole, part) {
    let at = 0;
    return part.length <= whole.length && part.every((item) => {
      while (at < whole.length && !this.equal(whole[at], item)) at++;
      return at++ < whole.length;
    });
  }

  /** Pairs each entry of `b` with its own one of `a`. @param {any} a @param {any} b @param {boolean} map */
  #members(a, b, map) {
    if (this.partial ? a.size < b.size : a.size !== b.size) return false;
    const spare = new Map(a.entries());
    const unmatched = [];
    for (const [key, value] of b.entries()) {
      if (spare.has(key) && (!map || this.equal(spare.get(key), value))) spare.delete(key);
      else if (isObject(key) || this.loose) unmatched.push([key, value]);
      else return false;
    }
    return unmatched.every(([key, value]) => {
      for (const [ourKey, ourValue] of spare) {
        if (this.equal(ourKey, key) && (!map || this.equal(ourValue, value))) return spare.delete(ourKey);
      }
      return false;
    });
  }
}

/** @param {unknown} a @param {unknown} b @param {Mode} mode */
export const isDeepEqual = (a, b, mode, prototypes = mode === "strict") => new Comparison(mode, prototypes).equal(a, b);
