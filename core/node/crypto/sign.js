// Sign, Verify, sign() and verify().
import { startHash } from "native:node/crypto/hash";
import { hashSize } from "native:node/crypto/names";
import * as native from "native:node/crypto/sign";
import { ERR_INVALID_ARG_TYPE, ERR_INVALID_ARG_VALUE, validateString } from "../errors.js";
import { BINARY, callBack, isBytes, output, toBytes, toChunk, toDigest, view } from "./common.js";
import { fail } from "./errors.js";
import { toKey } from "./key-input.js";
import { LazyWritable } from "./lazy-stream.js";

// As in sign.c.
const DEFAULT_PADDING = 0;
const DEFAULT_SALT_LENGTH = -(2 ** 31);

/** @param {any} options @param {string} name @param {number} usual */
function intOption(options, name, usual) {
  const value = options[name];
  if (value !== undefined && value !== (value | 0)) throw ERR_INVALID_ARG_VALUE(`options.${name}`, value);
  return value ?? usual;
}

/**
 * @param {any} options a key, or options with one @param {boolean} isPrivate @param {string | undefined} hash @param {boolean} isDigest
 * @returns {import("native:node/crypto/sign").Signing}
 */
function signing(options, isPrivate, hash, isDigest) {
  if (!options && isPrivate) fail("ERR_CRYPTO_SIGN_KEY_REQUIRED", "No key provided to sign");
  const key = toKey(options, isPrivate);
  const { dsaEncoding = "der" } = options;
  if (dsaEncoding !== "der" && dsaEncoding !== "ieee-p1363") throw ERR_INVALID_ARG_VALUE("options.dsaEncoding", dsaEncoding);
  const padding = intOption(options, "padding", DEFAULT_PADDING);
  return [key, hash, +isDigest, padding, intOption(options, "saltLength", DEFAULT_SALT_LENGTH), +(dsaEncoding !== "der")];
}

/** @returns {never} */
const finished = () => fail("ERR_CRYPTO_INVALID_STATE", "Not initialised");

/** @type {(message: Message, options: unknown, isPrivate: boolean) => [...import("native:node/crypto/sign").Signing, ArrayBuffer]} */
let finish;

class Message extends LazyWritable {
  #algorithm;
  /** @type {import("native:node/crypto/hash").HashHandle | undefined} */
  #hash;

  static {
    finish = (message, options, isPrivate) => {
      const how = signing(options, isPrivate, message.#algorithm, true);
      const digest = (message.#hash ?? finished()).digest();
      message.#hash = undefined;
      return [...how, digest];
    };
  }

  /** @param {unknown} algorithm @param {unknown} [options] */
  constructor(algorithm, options) {
    super(options);
    validateString(algorithm, "algorithm");
    // OpenSSL once called SHA-1 this, when it was for DSA.
    this.#algorithm = algorithm.toLowerCase() === "dss1" ? "sha1" : algorithm;
    if (!hashSize(this.#algorithm)) fail("ERR_CRYPTO_INVALID_DIGEST", "Invalid digest");
    this.#hash = startHash(this.#algorithm);
  }

  /** @param {unknown} data @param {unknown} [encoding] */
  update(data, encoding) {
    (this.#hash ?? finished()).update(toChunk(data, encoding));
    return this;
  }

  /** @param {unknown} chunk @param {string} encoding @param {() => void} done */
  _write(chunk, encoding, done) {
    this.update(chunk, encoding);
    done();
  }
}

export class Sign extends Message {
  /** @param {unknown} key @param {unknown} [encoding] */
  sign(key, encoding) {
    return output(native.sign(false, ...finish(this, key, true)), encoding);
  }
}

export class Verify extends Message {
  /** @param {unknown} key @param {unknown} signature @param {unknown} [encoding] */
  verify(key, signature, encoding) {
    const claimed = toBytes(signature, "signature", encoding);
    return native.verify(false, ...finish(this, key, false), claimed);
  }
}

/** @param {unknown} algorithm @param {unknown} [options] */
export const createSign = (algorithm, options) => new Sign(algorithm, options);

/** @param {unknown} algorithm @param {unknown} [options] */
export const createVerify = (algorithm, options) => new Verify(algorithm, options);

/** @param {unknown} algorithm */
const toOptionalDigest = (algorithm) => (algorithm == null ? undefined : toDigest(algorithm, "algorithm"));

/** @param {unknown} algorithm @param {unknown} data @param {unknown} key @param {unknown} [callback] */
export function sign(algorithm, data, key, callback) {
  const message = toBytes(data, "data");
  const how = signing(key, true, toOptionalDigest(algorithm), false);
  if (callback === undefined) return view(native.sign(false, ...how, message));
  return callBack(callback, () => native.sign(true, ...how, message), (signature) => [view(signature)]);
}

/** @param {unknown} algorithm @param {unknown} data @param {unknown} key @param {unknown} signature @param {unknown} [callback] */
export function verify(algorithm, data, key, signature, callback) {
  const message = toBytes(data, "data");
  if (!isBytes(signature)) throw ERR_INVALID_ARG_TYPE("signature", BINARY, signature);
  const how = signing(key, false, toOptionalDigest(algorithm), false);
  if (callback === undefined) return native.verify(false, ...how, message, signature);
  return callBack(callback, () => native.verify(true, ...how, message, signature));
}
