// ECDH, and diffieHellman() between two keys.
import { agree, convertPoint, publicPoint, randomScalar, sharedSecret } from "native:node/crypto/agree";
import { curveId, curveNames } from "native:node/crypto/names";
import { ERR_INVALID_ARG_VALUE, validateObject, validateString } from "../errors.js";
import { callBack, fromBigInt, output, outputCopy, toBigInt, toBytes, view } from "./common.js";
import { fail } from "./errors.js";
import { toKey } from "./key-input.js";
import { describe } from "./key-object.js";

const FORMS = new Map([["compressed", 2], ["uncompressed", 4], ["hybrid", 6]]);
const MAX_SCALAR_BYTES = 1024;

/** @param {any} format */
const toForm = (format) => FORMS.get(format || "uncompressed") ?? fail("ERR_CRYPTO_ECDH_INVALID_FORMAT", `Invalid ECDH format: ${format}`);

/** @param {unknown} name */
function toCurve(name) {
  validateString(name, "curve");
  return curveId(name) || fail("ERR_CRYPTO_INVALID_CURVE", "Invalid EC curve name");
}

/** @param {string} which @returns {never} */
const missing = (which) => fail("ERR_CRYPTO_OPERATION_FAILED", `Failed to get ECDH ${which} key`);

export class ECDH {
  #curve;
  /** @type {CryptoBytes | undefined} */
  #scalar;
  /** @type {ArrayBuffer | undefined} */
  #point;
  #mismatched = false;

  /** @param {unknown} curve */
  constructor(curve) {
    this.#curve = toCurve(curve);
  }

  /** @param {unknown} key @param {unknown} curve @param {unknown} [inputEncoding] @param {unknown} [outputEncoding] @param {unknown} [format] */
  static convertKey(key, curve, inputEncoding, outputEncoding, format) {
    const point = toBytes(key, "key", inputEncoding);
    return output(convertPoint(false, toCurve(curve), point, toForm(format)), outputEncoding);
  }

  /** @param {unknown} [encoding] @param {unknown} [format] */
  generateKeys(encoding, format) {
    return this.setPrivateKey(randomScalar(false, this.#curve)).getPublicKey(encoding, format);
  }

  /** @param {unknown} key @param {unknown} [inputEncoding] @param {unknown} [outputEncoding] */
  computeSecret(key, inputEncoding, outputEncoding) {
    const peer = toBytes(key, "key", inputEncoding);
    if (!this.#scalar || this.#mismatched) return fail("ERR_CRYPTO_INVALID_KEYPAIR", "Invalid key pair");
    return output(sharedSecret(false, this.#curve, this.#scalar, peer), outputEncoding);
  }

  /** @param {unknown} [encoding] */
  getPrivateKey(encoding) {
    return outputCopy(this.#scalar ?? missing("private"), encoding);
  }

  /** @param {unknown} [encoding] @param {unknown} [format] */
  getPublicKey(encoding, format) {
    return output(convertPoint(false, this.#curve, this.#point ?? missing("public"), toForm(format)), encoding);
  }

  /** @param {unknown} key @param {unknown} [encoding] */
  setPrivateKey(key, encoding) {
    const scalar = toBytes(key, "key", encoding);
    if (scalar.byteLength > MAX_SCALAR_BYTES) fail("ERR_CRYPTO_INVALID_KEYTYPE", "Private key is not valid for specified curve.");
    this.#point = publicPoint(false, this.#curve, scalar);
    this.#scalar = fromBigInt(toBigInt(scalar));
    this.#mismatched = false;
    return this;
  }

  /** @param {unknown} key @param {unknown} [encoding] */
  setPublicKey(key, encoding) {
    this.#point = convertPoint(false, this.#curve, toBytes(key, "key", encoding), toForm("uncompressed"));
    this.#mismatched = !!this.#scalar && !view(this.#point).equals(view(publicPoint(false, this.#curve, this.#scalar)));
    return this;
  }
}

/** @param {unknown} curve */
export const createECDH = (curve) => new ECDH(curve);

export const getCurves = () => curveNames().trim().split(" ").sort();

/** @param {any} options @param {unknown} [callback] */
export function diffieHellman(options, callback) {
  validateObject(options, "options");
  for (const name of ["privateKey", "publicKey"]) if (!options[name]) throw ERR_INVALID_ARG_VALUE(`options.${name}`, options[name]);
  const key = toKey(options.privateKey, true);
  const peer = toKey(options.publicKey, false);
  const [ours, theirs] = [describe(key).type, describe(peer).type];
  if (ours !== theirs || !["dh", "ec", "x25519", "x448"].includes(ours)) {
    fail("ERR_CRYPTO_INCOMPATIBLE_KEY", `Incompatible key types for Diffie-Hellman: ${ours} and ${theirs}`);
  }
  if (callback === undefined) return view(agree(false, key, peer));
  return callBack(callback, () => agree(true, key, peer), (secret) => [view(secret)]);
}
