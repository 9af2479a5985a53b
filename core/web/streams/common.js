// What all streams are made of: queues, promises, and WebIDL's conversions.
import { deferred, later, markHandled, react, rejected, toPromise } from "native:streams";

/**
 * What one of a stream's algorithms returns. Undefined stands for a fulfilled promise, and is cheaper.
 * @typedef {Promise<any> | void} Outcome
 * @typedef {{ highWaterMark: number, size?: Function }} Strategy
 */

/** Lets these modules, and no script, construct controllers. */
export const INTERNAL = {};

const { apply } = Reflect;

export function noop() {}

/** @template T */
export class Queue {
  /**
   * @typedef {{ value: T, size: number, next: Link | undefined }} Link
   * @type {Link | undefined}
   */
  #head;
  /** @type {Link | undefined} */
  #tail;
  length = 0;
  totalSize = 0;

  /** @param {T} value */
  push(value, size = 0) {
    const link = { value, size, next: undefined };
    if (this.#tail) this.#tail.next = link;
    else this.#head = link;
    this.#tail = link;
    this.length++;
    this.totalSize += size;
  }

  /** It must not be empty, here and in shift(). */
  peek() {
    return /** @type {Link} */ (this.#head).value;
  }

  shift() {
    const link = /** @type {Link} */ (this.#head);
    this.#head = link.next;
    if (--this.length === 0) this.#tail = undefined;
    // Rounding can take the total below zero.
    this.totalSize = this.totalSize > link.size ? this.totalSize - link.size : 0;
    return link.value;
  }

  /**
   * @param {T} value
   * @param {number} size
   */
  replaceFirst(value, size) {
    const link = /** @type {Link} */ (this.#head);
    this.totalSize += size - link.size;
    link.value = value;
    link.size = size;
  }

  clear() {
    this.#head = this.#tail = undefined;
    this.length = this.totalSize = 0;
  }
}

/** A promise such as `closed`, which is made only if it is asked for, and counts as handled. */
export class Latch {
  pending = true;
  #failed = false;
  /** @type {unknown} */
  #reason;
  /** @type {import("native:streams").Deferred | undefined} */
  #made;

  get promise() {
    if (!this.#made) {
      this.#made = deferred();
      markHandled(this.#made.promise);
      if (this.#failed) this.#made.reject(this.#reason);
      else if (!this.pending) this.#made.resolve();
    }
    return this.#made.promise;
  }

  resolve() {
    this.pending = false;
    this.#made?.resolve();
    return this;
  }

  /**
   * @param {unknown} reason
   * @returns {Latch} this one if it was pending, or else a new one
   */
  reject(reason) {
    if (!this.pending) return new Latch().reject(reason);
    this.pending = false;
    this.#failed = true;
    this.#reason = reason;
    this.#made?.reject(reason);
    return this;
  }
}

/**
 * WebIDL's "a promise resolved with", which always makes a new promise.
 * @param {unknown} value
 * @returns {Outcome}
 */
export function outcomeOf(value) {
  if (!isObject(value)) return undefined;
  const { promise, resolve } = deferred();
  resolve(value);
  return promise;
}

/**
 * Calls a callback, if there is one, as an algorithm: what it throws becomes a rejection.
 * @param {Function | undefined} callback
 * @param {unknown} self
 * @param {unknown[]} args
 * @returns {Outcome}
 */
export function invoke(callback, self, ...args) {
  try {
    return callback && outcomeOf(apply(callback, self, args));
  } catch (error) {
    return rejected(error);
  }
}

/**
 * @param {Outcome} outcome
 * @param {() => void} fulfilled
 * @param {(reason: any) => void} failed
 */
export function upon(outcome, fulfilled, failed) {
  if (outcome) react(outcome, fulfilled, failed);
  else later(fulfilled);
}

/**
 * @param {Outcome} outcome
 * @param {(() => unknown) | undefined} fulfilled
 * @param {(reason: any) => unknown} [failed]
 */
export function chain(outcome, fulfilled, failed) {
  return react(outcome ?? toPromise(), fulfilled, failed);
}

/** @param {string} message */
export function refuse(message) {
  return rejected(new TypeError(message));
}

/**
 * @param {unknown} value
 * @returns {value is Record<any, any>}
 */
export function isObject(value) {
  return typeof value === "object" ? value !== null : typeof value === "function";
}

/** @type {Record<string, any>} */
const EMPTY = { __proto__: null };

/**
 * @param {unknown} value
 * @param {string} what
 */
export function toDictionary(value, what) {
  if (value === undefined || value === null) return EMPTY;
  if (!isObject(value)) throw new TypeError(`${what} must be an object`);
  return value;
}

/**
 * An underlying source, sink or transformer, which unlike a dictionary cannot be null.
 * @param {unknown} value
 * @param {string} what
 */
export function toUnderlying(value, what) {
  return toDictionary(value === null ? false : value, what);
}

/**
 * @param {Record<string, any>} dictionary
 * @param {string} name
 * @returns {Function | undefined}
 */
export function callbackOf(dictionary, name) {
  const value = dictionary[name];
  if (value !== undefined && typeof value !== "function") throw new TypeError(`${name} must be a function`);
  return value;
}

/**
 * WebIDL's `[EnforceRange] unsigned long long`.
 * @param {any} value
 * @param {string} what
 */
export function toCount(value, what) {
  const number = +value;
  if (!(number > -1 && number < 2 ** 53)) throw new TypeError(`${what} must be from 0 to 2^53 - 1`);
  return number - (number % 1);
}

/**
 * @param {unknown} value
 * @returns {Partial<Strategy>}
 */
export function toStrategy(value) {
  const strategy = toDictionary(value, "a queuing strategy");
  const mark = strategy.highWaterMark;
  return { highWaterMark: mark === undefined ? mark : +mark, size: callbackOf(strategy, "size") };
}

/**
 * @param {Partial<Strategy>} strategy
 * @param {number} usual its high-water mark if it has none
 * @returns {Strategy}
 */
export function completeStrategy({ highWaterMark, size }, usual) {
  highWaterMark ??= usual;
  if (!(highWaterMark >= 0)) throw new RangeError("highWaterMark must be a number that is not negative");
  return { highWaterMark, size };
}

/**
 * @param {Function | undefined} size
 * @param {unknown} chunk
 */
export function measure(size, chunk) {
  return size ? +size(chunk) : 1;
}

/** @param {number} size */
export function checkSize(size) {
  if (!(size >= 0 && size < Infinity)) throw new RangeError("a chunk's size must be finite and not negative");
  return size;
}

/** @param {unknown} key */
export function checkInternal(key) {
  if (key !== INTERNAL) throw new TypeError("Illegal constructor");
}

/**
 * Gives a class the property attributes of a WebIDL interface.
 * @param {{ prototype: object, name: string }} constructor
 */
export function defineInterface({ prototype, name }) {
  const keys = Object.getOwnPropertyNames(prototype);
  const enumerable = { __proto__: null, enumerable: true };
  const tag = { __proto__: null, value: name, configurable: true };
  for (let i = 0; i < keys.length; i++) {
    if (keys[i] !== "constructor") Object.defineProperty(prototype, keys[i], enumerable);
  }
  Object.defineProperty(prototype, Symbol.toStringTag, tag);
}
