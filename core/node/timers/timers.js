// Node's timers, which are the Web's behind Timeout and Immediate objects.
import { requireBuiltin } from "native:module";
import { clearTimer, holdTimer, startTimer } from "native:timers";
import { validateFunction } from "../errors.js";

/** @type {Map<number, Timeout>} those that were refreshed after script had taken their number */
const renumbered = new Map();

export class Timeout {
  #id = 0;
  #firstId = 0;
  #referenced = true;
  #closed = false;
  #args;

  /** @param {Function} callback @param {any} delay @param {unknown[]} args @param {boolean} repeats */
  constructor(callback, delay, args, repeats) {
    validateFunction(callback, "callback");
    // As on workerd, a timeout of 0 does not wait for the clock, and a very long one is not cut short.
    this._idleTimeout = Math.max(+delay || 0, Number(repeats));
    this._onTimeout = callback;
    this._repeat = repeats ? this._idleTimeout : null;
    this.#args = args;
    this.#start();
  }

  #start() {
    this.#id = startTimer(this, this._repeat !== null, this._onTimeout, this._idleTimeout, ...this.#args);
    if (!this.#referenced) holdTimer(this.#id, false);
  }

  get _destroyed() {
    return !holdTimer(this.#id, this.#referenced);
  }

  /** The timer is made anew, so that it belongs to the request which refreshes it. */
  refresh() {
    if (this.#closed) return this;
    clearTimer(this.#id);
    this.#start();
    if (this.#firstId) renumbered.set(this.#firstId, this);
    return this;
  }

  ref() {
    holdTimer(this.#id, (this.#referenced = true));
    return this;
  }

  unref() {
    holdTimer(this.#id, (this.#referenced = false));
    return this;
  }

  hasRef() {
    return this.#referenced;
  }

  close() {
    this.#closed = true;
    clearTimer(this.#id);
    if (this.#firstId) renumbered.delete(this.#firstId);
    return this;
  }

  [Symbol.toPrimitive]() {
    return (this.#firstId ||= this.#id);
  }

  [Symbol.dispose]() {
    this.close();
  }
}

export class Immediate {
  #id;
  #referenced = true;

  /** @param {Function} callback @param {unknown[]} args */
  constructor(callback, args) {
    validateFunction(callback, "callback");
    this.#id = startTimer(this, false, callback, 0, ...args);
  }

  ref() {
    this.#referenced = true;
    return this;
  }

  unref() {
    this.#referenced = false;
    return this;
  }

  hasRef() {
    return holdTimer(this.#id, this.#referenced) && this.#referenced;
  }

  [Symbol.dispose]() {
    clearTimer(this.#id);
  }
}

/** @param {Function} callback @param {unknown} [delay] @param {unknown[]} args */
export function setTimeout(callback, delay, ...args) {
  return new Timeout(callback, delay, args, false);
}

/** @param {Function} callback @param {unknown} [delay] @param {unknown[]} args */
export function setInterval(callback, delay, ...args) {
  return new Timeout(callback, delay, args, true);
}

/** @param {Function} callback @param {unknown[]} args */
export function setImmediate(callback, ...args) {
  return new Immediate(callback, args);
}

/** @param {unknown} timer a Timeout, or its number */
export function clearTimeout(timer) {
  if (timer instanceof Timeout) timer.close();
  else if (typeof timer === "number" || typeof timer === "string") {
    if (!renumbered.get(+timer)?.close()) clearTimer(+timer);
  }
}

/** @param {unknown} timer */
export function clearInterval(timer) {
  clearTimeout(timer);
}

/** @param {unknown} immediate */
export function clearImmediate(immediate) {
  if (immediate instanceof Immediate) immediate[Symbol.dispose]();
}

for (const start of [setTimeout, setImmediate]) {
  Object.defineProperty(start, Symbol.for("nodejs.util.promisify.custom"), {
    enumerable: true,
    get: () => requireBuiltin("node/modules/timers/promises.js")[start.name],
  });
}
