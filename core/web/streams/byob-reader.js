// Implements ReadableStreamBYOBReader.
import { rejected } from "native:streams";
import { checkNotEmpty, toView, typeOf } from "./byte-controller.js";
import { defineInterface, isObject, refuse, toCount, toDictionary } from "./common.js";
import { PromisedRead, toReadable } from "./default-reader.js";
import { RELEASED, Reader } from "./readable.js";

const WRONG_THIS = "Illegal invocation: not a ReadableStreamBYOBReader";

export class ReadableStreamBYOBReader {
  #reader;

  /** @param {unknown} stream */
  constructor(stream) {
    this.#reader = new Reader(toReadable(stream), true);
  }

  /**
   * @param {unknown} view
   * @param {unknown} [options]
   */
  read(view, options = undefined) {
    try {
      const reader = this.#reader;
      const into = toView(view);
      const { min = 1 } = toDictionary(options, "read's options");
      const minimum = toCount(min, "min");
      checkNotEmpty(into);
      if (minimum === 0) throw new TypeError("min must be more than 0");
      if (minimum * (typeOf(into).BYTES_PER_ELEMENT ?? 1) > into.byteLength) {
        throw new RangeError("min must not be more than the view's length");
      }
      const controller = reader.stream?.controller;
      if (!controller?.isBytes) throw new TypeError(RELEASED);

      const request = new PromisedRead();
      controller.readInto(into, minimum, request);
      return request.result.promise;
    } catch (error) {
      return rejected(error);
    }
  }

  /**
   * workerd's older spelling of read(view, { min }).
   * @param {unknown} min
   * @param {unknown} view
   */
  readAtLeast(min, view) {
    return this.read(view, { min });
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
defineInterface(ReadableStreamBYOBReader);
