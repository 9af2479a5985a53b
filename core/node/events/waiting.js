// Waiting for the events of an EventEmitter or an EventTarget, with a promise or an async iterator.
import { abortError, ERR_INVALID_ARG_TYPE, validateAbortSignal, validateInteger, validateObject } from "../errors.js";

/** Listeners that are removed together. */
class Subscriptions {
  /** @type {(() => void)[]} */
  #removals = [];

  /** @param {any} source @param {string | symbol} name @param {(...args: any[]) => void} listener */
  add(source, name, listener) {
    if (typeof source?.on === "function") {
      source.on(name, listener);
      this.#removals.push(() => source.removeListener(name, listener));
    } else if (typeof source?.addEventListener === "function") {
      source.addEventListener(name, listener);
      this.#removals.push(() => source.removeEventListener(name, listener));
    } else {
      throw ERR_INVALID_ARG_TYPE("emitter", "EventEmitter", source);
    }
  }

  /**
   * Listens for an event, and for whatever means that it will not come.
   * @param {any} source @param {string | symbol} name @param {{ signal?: AbortSignal }} options
   * @param {(...args: any[]) => void} listener @param {(error: unknown) => void} fail
   */
  watch(source, name, options, listener, fail) {
    validateObject(options, "options");
    const { signal } = options;
    validateAbortSignal(signal, "options.signal");
    if (signal?.aborted) throw abortError(undefined, { cause: signal.reason });
    this.add(source, name, listener);
    if (name !== "error" && typeof source.on === "function") this.add(source, "error", fail);
    if (signal) this.add(signal, "abort", () => fail(abortError(undefined, { cause: signal.reason })));
  }

  end() {
    for (const remove of this.#removals.splice(0)) remove();
  }
}

/** @param {any} source @param {string | symbol} name @param {{ signal?: AbortSignal }} options @returns {Promise<any[]>} */
export function once(source, name, options) {
  return new Promise((resolve, reject) => {
    const subscriptions = new Subscriptions();
    subscriptions.watch(source, name, options, (...args) => {
      subscriptions.end();
      resolve(args);
    }, (error) => {
      subscriptions.end();
      reject(error);
    });
  });
}

/** @template T */
class Queue {
  /** @type {Map<number, T>} */
  #items = new Map();
  #first = 0;

  get size() {
    return this.#items.size;
  }

  /** @param {T} item */
  push(item) {
    this.#items.set(this.#first + this.size, item);
  }

  shift() {
    const item = /** @type {T} */ (this.#items.get(this.#first));
    this.#items.delete(this.#first++);
    return item;
  }
}

const AsyncIterator = Object.getPrototypeOf(Object.getPrototypeOf(async function* () {}).prototype);

/** @param {any} source @param {string | symbol} name @param {any} options @returns {AsyncIterableIterator<any[]>} */
export function on(source, name, options) {
  validateObject(options, "options");
  const high = options.highWaterMark ?? options.highWatermark ?? Number.MAX_SAFE_INTEGER;
  const low = options.lowWaterMark ?? options.lowWatermark ?? 1;
  validateInteger(high, "options.highWaterMark", 1);
  validateInteger(low, "options.lowWaterMark", 1);

  const subscriptions = new Subscriptions();
  /** @type {Queue<unknown[]>} */
  const events = new Queue();
  /** @type {Queue<PromiseWithResolvers<IteratorResult<unknown[]>>>} */
  const readers = new Queue();
  /** @type {{ error: unknown } | undefined} */
  let failure;
  let paused = false, ended = false;

  async function end() {
    subscriptions.end();
    ended = true;
    while (readers.size) readers.shift().resolve({ value: undefined, done: true });
    return { value: undefined, done: true };
  }

  /** @param {unknown} error */
  function fail(error) {
    if (readers.size) readers.shift().reject(error);
    else failure = { error };
    end();
  }

  subscriptions.watch(source, name, options, (...value) => {
    if (readers.size) return readers.shift().resolve({ value, done: false });
    events.push(value);
    if (paused || events.size <= high) return;
    paused = true;
    source.pause();
  }, fail);
  for (const closing of options.close ?? []) subscriptions.add(source, closing, end);

  return Object.setPrototypeOf({
    next() {
      if (events.size) {
        const value = events.shift();
        if (paused && events.size < low) {
          paused = false;
          source.resume();
        }
        return Promise.resolve({ value, done: false });
      }
      if (failure) {
        const { error } = failure;
        failure = undefined;
        return Promise.reject(error);
      }
      if (ended) return end();
      const reader = Promise.withResolvers();
      readers.push(reader);
      return reader.promise;
    },
    return: end,
    /** @param {unknown} error */
    throw(error) {
      if (!(error instanceof Error)) throw ERR_INVALID_ARG_TYPE("EventEmitter.AsyncIterator", "Error", error);
      fail(error);
    },
  }, AsyncIterator);
}
