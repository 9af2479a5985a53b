// Implements ReadableStreamDefaultReader.
import { deferred, load, readableOf } from "native:streams";
import { defineInterface, isObject, refuse, toDictionary } from "./common.js";
import { RELEASED, Reader } from "./readable.js";

const WRONG_THIS = "Illegal invocation: not a ReadableStreamDefaultReader";

/** A read whose result is for a script. */
export class PromisedRead {
  result = deferred();

  /** @param {unknown} value */
  chunk(value) {
    this.result.resolve({ value, done: false });
  }

  /** @param {unknown} [value] */
  close(value) {
    this.result.resolve({ value, done: true });
  }

  /** @param {unknown} error */
  error(error) {
    this.result.reject(error);
  }
}

/** @param {unknown} value */
export function toReadable(value) {
  const stream = readableOf(value);
  if (!stream) throw new TypeError("expected a ReadableStream");
  return stream;
}

export class ReadableStreamDefaultReader {
  #reader;

  /** @param {unknown} stream */
  constructor(stream) {
    this.#reader = new Reader(toReadable(stream));
  }

  read() {
    if (!isObject(this) || !(#reader in this)) return refuse(WRONG_THIS);
    if (!this.#reader.stream) return refuse(RELEASED);
    const request = new PromisedRead();
    this.#reader.read(request);
    return request.result.promise;
  }

  releaseLock() {
    this.#reader.release();
  }

  get closed() {
    return isObject(this) && #reader in this ? this.#reader.closed.promise : refuse(WRONG_THIS);
  }

  /** @param {unknown} [reason] */
  cancel(reason = undefined) {
    return isObject(this) && #reader in this ? this.#reader.cancel(reason) : refuse(WRONG_THIS);
  }
}
defineInterface(ReadableStreamDefaultReader);

/**
 * ReadableStream's method.
 * @param {import("./readable.js").Readable} stream
 * @param {unknown} options
 */
export function getReader(stream, options) {
  const { mode } = toDictionary(options, "getReader's options");
  if (mode === undefined) return new ReadableStreamDefaultReader(stream.object);
  if (`${mode}` !== "byob") throw new TypeError("a reader's mode must be 'byob'");
  return new (load("web/streams/byob-reader.js", "ReadableStreamBYOBReader"))(stream.object);
}
