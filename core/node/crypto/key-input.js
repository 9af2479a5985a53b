// The many forms in which a public or private key may be given.
import { readKey } from "native:node/crypto/key-read";
import { ERR_INVALID_ARG_TYPE, ERR_INVALID_ARG_VALUE } from "../errors.js";
import { BINARY, isBytes, toBytes, view } from "./common.js";
import { failInOpenSsl, wrongKeyType } from "./errors.js";
import { fromJwk } from "./jwk.js";
import { keyIn, newKeyObject } from "./key-object.js";

// As in key_read.c.
const PEM = 0;
export const CERTIFICATE = 3;
/** @type {Record<string, number>} */
const PUBLIC_FORMS = { __proto__: /** @type {any} */ (null), spki: 1, pkcs1: 2, pkcs8: 4, sec1: 6 };
/** @type {Record<string, number>} */
const PRIVATE_FORMS = { __proto__: /** @type {any} */ (null), pkcs8: 4, pkcs1: 5, sec1: 6 };

const MAX_REMEMBERED = 8;
const MAX_REMEMBERED_LENGTH = 16384;

// Programs pass the same PEM with every request, and reading it costs more than most signatures.
/** @type {Map<string, CryptoKey>[]} */
const remembered = [new Map(), new Map()];

/** @param {string} text @param {CryptoBytes | undefined} passphrase @param {boolean} isPrivate */
function fromPem(text, passphrase, isPrivate) {
  const keys = passphrase || text.length > MAX_REMEMBERED_LENGTH ? undefined : remembered[+isPrivate];
  let key = keys?.get(text);
  if (key) return key;
  // Libraries try every HMAC secret as a private key first, so this failure must be cheap.
  if (!text.includes("-----BEGIN ")) failInOpenSsl("error:1E08010C:DECODER routines::unsupported", "DECODER routines", "unsupported");
  const unindented = text.replace(/^[ \t]+/gm, "");
  key = readKey(false, toBytes(unindented, "key"), passphrase, PEM, +isPrivate, passphrase ? 1 : 0);
  if (keys?.size === MAX_REMEMBERED) keys.delete(/** @type {string} */ (keys.keys().next().value));
  keys?.set(text, key);
  return key;
}

/** @param {unknown} value @returns {value is string | CryptoBytes} */
const isMaterial = (value) => typeof value === "string" || isBytes(value);

/** @param {any} options @param {boolean} isPrivate */
function fromMaterial({ key, format = "pem", type, passphrase, encoding }, isPrivate) {
  if (format !== "pem" && format !== "der") throw ERR_INVALID_ARG_VALUE("options.format", format);
  const form = (isPrivate ? PRIVATE_FORMS : PUBLIC_FORMS)[type];
  if (!form && (format === "der" || type !== undefined)) throw ERR_INVALID_ARG_VALUE("options.type", type);
  if (passphrase !== undefined && !isMaterial(passphrase)) throw ERR_INVALID_ARG_VALUE("options.passphrase", passphrase);
  const secret = passphrase === undefined ? undefined : toBytes(passphrase, "key.passphrase", encoding);
  if (format === "der") return readKey(false, toBytes(key, "key", encoding), secret, form, +isPrivate, secret ? 1 : 0);
  return fromPem(typeof key === "string" && !encoding ? key : view(toBytes(key, "key", encoding)).toString(), secret, isPrivate);
}

/**
 * @param {any} input a key in any form, or options with one as their `key`
 * @param {boolean} isPrivate where a public key is wanted, a private one will do
 * @returns {CryptoKey}
 */
export function toKey(input, isPrivate) {
  if (isMaterial(input)) return fromMaterial({ key: input }, isPrivate);
  const expected = ["string", ...BINARY, "KeyObject", "CryptoKey"];
  if (typeof input !== "object" || !input) throw ERR_INVALID_ARG_TYPE("key", expected, input);
  const held = keyIn(input) ?? keyIn(input.key);
  if (held) {
    const suits = held.type === "private" || (held.type === "public" && !isPrivate);
    return suits ? held.handle : wrongKeyType(held.type, isPrivate ? "private" : "private or public");
  }
  if (input.format === "jwk") return fromJwk(input.key, isPrivate);
  if (!isMaterial(input.key)) throw ERR_INVALID_ARG_TYPE("key.key", expected, input.key);
  return fromMaterial(input, isPrivate);
}

/** @param {any} input */
export function createPublicKey(input) {
  const held = keyIn(input) ?? keyIn(input?.key);
  if (held && held.type !== "private") wrongKeyType(held.type, "private");
  return newKeyObject("public", toKey(input, false));
}

/** @param {any} input */
export function createPrivateKey(input) {
  if (keyIn(input) ?? keyIn(input?.key)) throw ERR_INVALID_ARG_TYPE("key", ["string", ...BINARY], input);
  return newKeyObject("private", toKey(input, true));
}
