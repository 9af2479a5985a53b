// Iterating a ReadableStream with `for await`.
import { deferred, react, toPromise } from "native:streams";
import { defineInterface, isObject, refuse, toDictionary } from "./common.js";
import { Reader } from "./readable.js";

const WRONG_THIS = "Illegal invocation: not a ReadableStream's iterator";
const END = {};

class StreamIterator {
  #reader;
  #preventCancel;
  #finished = false;
  /** @type {Promise<unknown> | undefined} the latest call, which the next must wait for */
  #ongoing;

  /**
   * @param {Reader} reader
   * @param {boolean} preventCancel
   */
  constructor(reader, preventCancel) {
    this.#reader = reader;
    this.#preventCancel = preventCancel;
  }

  /** @param {() => Promise<unknown>} steps */
  #inTurn(steps) {
    return this.#ongoing ? react(this.#ongoing, steps, steps) : steps();
  }

  #read() {
    if (this.#finished) return toPromise({ value: undefined, done: true });
    const reader = this.#reader;
    const { promise, resolve, reject } = deferred();
    reader.read({
      chunk: resolve,
      close: () => (reader.release(), resolve(END)),
      error: (error) => (reader.release(), reject(error)),
    });
    return react(
      promise,
      (value) => {
        this.#ongoing = undefined;
        if (value !== END) return { value, done: false };
        this.#finished = true;
        return { value: undefined, done: true };
      },
      (error) => {
        this.#ongoing = undefined;
        this.#finished = true;
        throw error;
      },
    );
  }

  /** @param {unknown} reason */
  #stop(reason) {
    if (this.#finished) return toPromise();
    this.#finished = true;
    const result = this.#preventCancel ? toPromise() : this.#reader.cancel(reason);
    this.#reader.release();
    return result;
  }

  next() {
    if (!isObject(this) || !(#reader in this)) return refuse(WRONG_THIS);
    return (this.#ongoing = this.#inTurn(() => this.#read()));
  }

  /** @param {unknown} value */
  return(value) {
    if (!isObject(this) || !(#reader in this)) return refuse(WRONG_THIS);
    this.#ongoing = this.#inTurn(() => this.#stop(value));
    return react(this.#ongoing, () => ({ value, done: true }));
  }
}

defineInterface({ prototype: StreamIterator.prototype, name: "ReadableStream AsyncIterator" });
Reflect.deleteProperty(StreamIterator.prototype, "constructor");
Object.setPrototypeOf(
  StreamIterator.prototype,
  Object.getPrototypeOf(Object.getPrototypeOf(async function* () {}).prototype),
);

/**
 * ReadableStream's method.
 * @param {import("./readable.js").Readable} stream
 * @param {unknown} options
 */
export function values(stream, options) {
  const { preventCancel } = toDictionary(options, "the iterator's options");
  return new StreamIterator(new Reader(stream), !!preventCancel);
}
