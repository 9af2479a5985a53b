// workerd's crypto.DigestStream: the digest of all that is written, none of which is kept.
import { finishHash, startHash, updateHash } from "native:crypto/running-hash";
import { encode } from "native:text-encoder";
import { defineInterface } from "../streams/common.js";

class DigestStream extends WritableStream {
  #digest;
  #written = 0;

  /** @param {any} algorithm a name, or an object with one */
  constructor(algorithm) {
    const hash = startHash(algorithm?.name ?? algorithm);
    const { promise, resolve, reject } = Promise.withResolvers();
    super({
      write: (/** @type {unknown} */ chunk) => {
        try {
          this.#written += updateHash(hash, typeof chunk === "string" ? encode(chunk) : chunk);
        } catch (error) {
          reject(error);
          throw error;
        }
      },
      close: () => resolve(finishHash(hash)),
      abort: reject,
    });
    // The writer is told of a failure too, so nobody need be waiting here.
    promise.catch(() => {});
    this.#digest = promise;
  }

  get digest() {
    return this.#digest;
  }

  get bytesWritten() {
    return BigInt(this.#written);
  }
}
defineInterface(DigestStream);

export const digestStreamClass = () => DigestStream;
