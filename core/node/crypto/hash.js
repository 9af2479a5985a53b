// Hash, Hmac and hash().
import { likeWorkerd } from "native:crypto/key";
import { startHash, startHmac } from "native:node/crypto/hash";
import { hashNames, hashSize } from "native:node/crypto/names";
import Buffer from "../buffer/buffer.js";
import { ERR_INVALID_ARG_TYPE, ERR_INVALID_ARG_VALUE, validateString, validateUint32 } from "../errors.js";
import { output, toChunk, toSecret } from "./common.js";
import { fail } from "./errors.js";
import { LazyTransform } from "./lazy-stream.js";

/** @typedef {import("native:node/crypto/hash").HashHandle} HashHandle */

const kHandle = Symbol("kHandle");
const NOTHING = new ArrayBuffer(0);

/** @returns {never} */
const finalized = () => fail("ERR_CRYPTO_HASH_FINALIZED", "Digest already called");

/** @param {any} options */
function outputLengthOf(options) {
  const length = typeof options === "object" ? options?.outputLength : undefined;
  if (length !== undefined) validateUint32(length, "options.outputLength");
  return length;
}

/** @param {unknown} algorithm @param {unknown} options */
function newHandle(algorithm, options) {
  validateString(algorithm, "algorithm");
  const handle = startHash(algorithm, outputLengthOf(options));
  if (!handle) throw new Error("Digest method not supported");
  return handle;
}

export class Hash extends LazyTransform {
  /** @type {HashHandle} */
  [kHandle] = /** @type {any} */ (undefined);
  /** What the stream has given. digest() may still be called, once. @type {ArrayBuffer | undefined} */
  #streamed;

  /** @param {unknown} algorithm or a hash to copy @param {unknown} [options] */
  constructor(algorithm, options) {
    super(options);
    this[kHandle] = algorithm instanceof Hash ? algorithm[kHandle].copy(outputLengthOf(options)) : newHandle(algorithm, options);
  }

  /** @param {unknown} [options] */
  copy(options) {
    return new Hash(this, options);
  }

  /** @param {unknown} data @param {unknown} [encoding] */
  update(data, encoding) {
    this[kHandle].update(toChunk(data, encoding));
    return this;
  }

  /** @param {unknown} [encoding] */
  digest(encoding) {
    const result = this.#streamed ?? this[kHandle].digest();
    this.#streamed = undefined;
    return output(result, encoding);
  }

  /** @param {unknown} chunk @param {string} encoding @param {() => void} done */
  _transform(chunk, encoding, done) {
    this.update(chunk, encoding);
    done();
  }

  /** @param {() => void} done */
  _flush(done) {
    this.#streamed = this[kHandle].digest();
    this.push(output(this.#streamed.slice(0)));
    done();
  }
}

export class Hmac extends LazyTransform {
  /** @type {HashHandle | undefined} */
  #handle;
  /** @type {ArrayBuffer | undefined} */
  #streamed;

  /** @param {unknown} algorithm @param {unknown} key @param {any} [options] */
  constructor(algorithm, key, options) {
    super(options);
    validateString(algorithm, "hmac");
    const encoding = options?.encoding ?? undefined;
    if (encoding !== undefined) validateString(encoding, "options.encoding");
    this.#handle =
      startHmac(algorithm, typeof key === "string" && !encoding ? key : toSecret(key, "key", encoding)) ??
      fail("ERR_CRYPTO_INVALID_DIGEST", `Invalid digest: ${algorithm} (Digest method not supported)`);
  }

  /** @param {unknown} data @param {unknown} [encoding] */
  update(data, encoding) {
    (this.#handle ?? finalized()).update(toChunk(data, encoding));
    return this;
  }

  /** A second call gives nothing, and does not throw. @param {unknown} [encoding] */
  digest(encoding) {
    const result = this.#streamed ?? this.#handle?.digest() ?? NOTHING;
    this.#handle = this.#streamed = undefined;
    return output(result, encoding);
  }

  /** @param {unknown} chunk @param {string} encoding @param {() => void} done */
  _transform(chunk, encoding, done) {
    this.update(chunk, encoding);
    done();
  }

  /** @param {() => void} done */
  _flush(done) {
    this.#streamed = this.#handle?.digest() ?? NOTHING;
    this.#handle = undefined;
    this.push(output(this.#streamed.slice(0)));
    done();
  }
}

/** @param {unknown} algorithm @param {unknown} [options] */
export const createHash = (algorithm, options) => new Hash(algorithm, options);

/** @param {unknown} algorithm @param {unknown} key @param {unknown} [options] */
export const createHmac = (algorithm, key, options) => new Hmac(algorithm, key, options);

/** @param {unknown} algorithm @param {unknown} input @param {any} [options] an encoding, or an object with one */
export function hash(algorithm, input, options) {
  validateString(algorithm, "algorithm");
  if (typeof input !== "string" && !ArrayBuffer.isView(input)) {
    throw ERR_INVALID_ARG_TYPE("input", ["string", "Buffer", "TypedArray", "DataView"], input);
  }
  const encoding = (typeof options === "object" ? options?.outputEncoding : options) ?? "hex";
  validateString(encoding, "outputEncoding");
  if (encoding !== "buffer" && !Buffer.isEncoding(encoding)) throw ERR_INVALID_ARG_VALUE("outputEncoding", encoding);
  const handle = newHandle(algorithm, options);
  handle.update(input);
  return output(handle.digest(), encoding);
}

/** On workerd every hash in the list suits HMAC, so a hosted function's list has no SHAKE. */
export const getHashes = () =>
  hashNames().split(" ").filter((name) => (likeWorkerd() ? hashSize(name) : name))
    .map((name) => (/^(SHA|MD5|SM3|BLAKE|RIPEMD)/.test(name) ? name.toLowerCase() : name)).sort();
