// KeyObject and its three kinds. Each holds a CryptoKey, which has slots only if a script made it.
import { bitsOf, exportBytes, importSecret, likeWorkerd, slotsOf } from "native:crypto/key";
import { requireBuiltin } from "native:module";
import { describeKey, sameKey, writeKey } from "native:node/crypto/key-write";
import { ERR_ILLEGAL_CONSTRUCTOR, ERR_INVALID_ARG_TYPE, ERR_INVALID_ARG_VALUE, validateObject, validateOneOf } from "../errors.js";
import { BINARY, isBytes, toBytes, view } from "./common.js";
import { fail, wrongKeyType } from "./errors.js";
import { toJwk } from "./jwk.js";
import { CryptoKey, subtle } from "./web.js";

// A script that could construct a KeyObject could export any CryptoKey.
const OURS = Symbol();

/** @typedef {{ type: "secret" | "public" | "private", handle: CryptoKey, extractable: boolean }} Key */

/** What a KeyObject or a CryptoKey holds; undefined for any other value. @type {(value: unknown) => Key | undefined} */
export let keyIn;

/** @param {CryptoKey} handle @returns {Key} */
function keyInCryptoKey(handle) {
  const { type, extractable } = slotsOf(handle);
  return { type, handle, extractable };
}

export class KeyObject {
  #key;

  static {
    keyIn = (value) => {
      if (typeof value !== "object" || !value) return undefined;
      return #key in value ? value.#key : value instanceof CryptoKey ? keyInCryptoKey(value) : undefined;
    };
    Object.defineProperty(this.prototype, Symbol.toStringTag, { value: "KeyObject", configurable: true });
  }

  /** @param {unknown} token @param {Key} key */
  constructor(token, key) {
    if (token !== OURS) throw ERR_ILLEGAL_CONSTRUCTOR();
    this.#key = key;
  }

  /** @param {unknown} key */
  static from(key) {
    if (!(key instanceof CryptoKey)) throw ERR_INVALID_ARG_TYPE("key", "CryptoKey", key);
    const { type, extractable } = slotsOf(key);
    return newKeyObject(type, key, extractable);
  }

  get type() {
    return this.#key.type;
  }

  /** As on workerd, a key that is not extractable equals no other. @param {unknown} other */
  equals(other) {
    if (!(other instanceof KeyObject)) throw ERR_INVALID_ARG_TYPE("otherKeyObject", "KeyObject", other);
    const [a, b] = [this.#key, other.#key];
    if (a.type !== b.type || !a.extractable || !b.extractable) return a === b;
    if (a.type !== "secret") return sameKey(false, a.handle, b.handle);
    return bitsOf(a.handle) === bitsOf(b.handle) && /** @type {any} */ (subtle).timingSafeEqual(exportBytes(a.handle), exportBytes(b.handle));
  }

  /** @param {unknown} algorithm @param {unknown} extractable @param {unknown} usages @returns {CryptoKey} */
  toCryptoKey(algorithm, extractable, usages) {
    const { type, handle } = toExport(this);
    const format = { secret: "raw", public: "spki", private: "pkcs8" }[type];
    const bytes = type === "secret" ? exportBytes(handle) : writeKey(false, handle, +(type === "private"), 0, 0, undefined, undefined);
    return requireBuiltin("web/crypto/subtle.js").importKey(format, bytes, algorithm, extractable, usages);
  }
}

/** @param {KeyObject} object */
const keyOf = (object) => /** @type {Key} */ (keyIn(object));

/** @param {KeyObject} object */
function toExport(object) {
  if (!keyOf(object).extractable) throw new DOMException("the key is not extractable", "InvalidAccessError");
  return keyOf(object);
}

export class SecretKeyObject extends KeyObject {
  get symmetricKeySize() {
    return bitsOf(keyOf(this).handle) / 8;
  }

  /** @param {any} [options] */
  export(options = {}) {
    validateObject(options, "options");
    validateOneOf(options.format, "options.format", [undefined, "buffer", "jwk"]);
    const secret = view(exportBytes(toExport(this).handle));
    return options.format === "jwk" ? { kty: "oct", k: secret.toString("base64url"), ...(likeWorkerd() && { ext: true }) } : secret;
  }
}

/** @param {CryptoKey} handle @returns {{ type: string, details: Record<string, any> }} */
export function describe(handle) {
  const [name, bits, first, hashAlgorithm, mgf1HashAlgorithm, saltLength] = describeKey(handle).split(" ");
  const type = name.toLowerCase();
  if (type === "ec") return { type, details: { namedCurve: first } };
  if (type === "dsa") return { type, details: { modulusLength: +bits, divisorLength: +first } };
  if (!type.startsWith("rsa")) return { type, details: {} };
  const restrictions = saltLength && { hashAlgorithm, mgf1HashAlgorithm, saltLength: +saltLength };
  return { type, details: { modulusLength: +bits, publicExponent: BigInt(first), ...restrictions } };
}

/** @param {string} option @param {string} why @returns {never} */
const incompatible = (option, why) => fail("ERR_CRYPTO_INCOMPATIBLE_KEY_OPTIONS", `The selected key encoding ${option} ${why}.`);

/**
 * Checks the options of an export now, and gives what will do it.
 * @param {any} options @param {string} name theirs, in messages @param {boolean} isPrivate @param {string} keyType
 * @returns {(handle: CryptoKey) => unknown}
 */
export function exporter(options, name, isPrivate, keyType) {
  validateObject(options, name);
  const { format, type, cipher, passphrase } = options;
  if (format === "jwk") {
    if (isPrivate && passphrase !== undefined) incompatible("jwk", "does not support encryption");
    return (handle) => toJwk(handle, isPrivate, describe(handle).details.namedCurve);
  }
  if (format !== "pem" && format !== "der") throw ERR_INVALID_ARG_VALUE(`${name}.format`, format);
  if (!(isPrivate ? ["pkcs1", "pkcs8", "sec1"] : ["pkcs1", "spki"]).includes(type)) throw ERR_INVALID_ARG_VALUE(`${name}.type`, type);
  if (type === "pkcs1" && keyType !== "rsa") incompatible(type, "can only be used for RSA keys");
  if (type === "sec1" && keyType !== "ec") incompatible(type, "can only be used for EC keys");

  const isSpecific = type === "pkcs1" || type === "sec1";
  const encrypts = isPrivate && (cipher != null || passphrase !== undefined);
  if (encrypts) {
    if (typeof cipher !== "string" || !cipher) throw ERR_INVALID_ARG_VALUE(`${name}.cipher`, cipher);
    if (isSpecific && format === "der") incompatible(type, "does not support encryption");
    if (typeof passphrase !== "string" && !isBytes(passphrase)) throw ERR_INVALID_ARG_VALUE(`${name}.passphrase`, passphrase);
  }
  const method = encrypts ? toBytes(cipher, "cipher") : undefined;
  const secret = encrypts ? toBytes(passphrase, "passphrase", options.encoding) : undefined;
  return (handle) => {
    const written = view(writeKey(false, handle, +isPrivate, +isSpecific, +(format === "pem"), method, secret));
    return format === "pem" ? written.toString() : written;
  };
}

export class AsymmetricKeyObject extends KeyObject {
  /** @type {ReturnType<typeof describe> | undefined} */
  #description;

  get asymmetricKeyType() {
    return (this.#description ??= describe(keyOf(this).handle)).type;
  }

  get asymmetricKeyDetails() {
    return { ...(this.#description ??= describe(keyOf(this).handle)).details };
  }

  /** @param {unknown} options */
  export(options) {
    return exporter(options, "options", this.type === "private", this.asymmetricKeyType)(toExport(this).handle);
  }
}

export class PublicKeyObject extends AsymmetricKeyObject {}
export class PrivateKeyObject extends AsymmetricKeyObject {}

const CLASSES = { secret: SecretKeyObject, public: PublicKeyObject, private: PrivateKeyObject };

/** @param {Key["type"]} type @param {CryptoKey} handle @returns {any} */
export const newKeyObject = (type, handle, extractable = true) => new CLASSES[type](OURS, { type, handle, extractable });

/** The bytes of a secret KeyObject or CryptoKey. @param {unknown} value @param {string} name */
export function secretIn(value, name) {
  const key = keyIn(value);
  if (!key) throw ERR_INVALID_ARG_TYPE(name, [...BINARY, "KeyObject", "CryptoKey", "string"], value);
  return key.type === "secret" ? exportBytes(key.handle) : wrongKeyType(key.type, "secret");
}

/** @param {unknown} key @param {unknown} [encoding] */
export const createSecretKey = (key, encoding) => newKeyObject("secret", importSecret(toBytes(key, "key", encoding)));
