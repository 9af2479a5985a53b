// pbkdf2(), scrypt() and hkdf(). As on workerd, the callback hears of an unknown hash or a limit.
import * as native from "native:node/crypto/kdf";
import { hashSize } from "native:node/crypto/names";
import { MAX_LENGTH } from "../buffer/methods.js";
import { ERR_OUT_OF_RANGE, validateInt32, validateInteger, validateString, validateUint32 } from "../errors.js";
import { callBack, toBytes, toDigest, toSecret, view } from "./common.js";
import { fail } from "./errors.js";

const MAX_BLOCKS = 255;
const MAX_INFO = 1024;

/** @typedef {(later: boolean) => any} Derivation gives an ArrayBuffer, or if `later` perhaps a promise of one */

/** @param {ArrayBuffer} bytes */
const asBuffer = (bytes) => [view(bytes)];

/** @param {string} digest @param {number} length */
function checkLength(digest, length) {
  const most = MAX_BLOCKS * hashSize(toDigest(digest, "digest"));
  if (length > most) fail("ERR_CRYPTO_INVALID_KEYLEN", `Invalid key length: it is over ${most} bytes`);
}

/** @param {unknown} password @param {unknown} salt @param {unknown} iterations @param {unknown} keylen @param {unknown} digest @returns {Derivation} */
function preparePbkdf2(password, salt, iterations, keylen, digest) {
  validateString(digest, "digest");
  const secret = toBytes(password, "password");
  const seasoning = toBytes(salt, "salt");
  validateInt32(iterations, "iterations", 1);
  validateInt32(keylen, "keylen", 0);
  return (later) => {
    checkLength(digest, keylen);
    return native.pbkdf2(later, secret, digest, seasoning, keylen, iterations);
  };
}

/** @param {unknown} password @param {unknown} salt @param {unknown} iterations @param {unknown} keylen @param {unknown} digest @param {unknown} callback */
export function pbkdf2(password, salt, iterations, keylen, digest, callback) {
  const derive = preparePbkdf2(password, salt, iterations, keylen, typeof digest === "function" ? undefined : digest);
  callBack(callback, () => derive(true), asBuffer);
}

/** @param {unknown} password @param {unknown} salt @param {unknown} iterations @param {unknown} keylen @param {unknown} digest */
export const pbkdf2Sync = (password, salt, iterations, keylen, digest) =>
  view(preparePbkdf2(password, salt, iterations, keylen, digest)(false));

/** One that has two names. Zero stands for the default. @param {any} options @param {string} short @param {string} long @param {number} usual */
function scryptOption(options, short, long, usual) {
  if (options?.[short] !== undefined && options[long] !== undefined) {
    fail("ERR_INCOMPATIBLE_OPTION_PAIR", `Option "${short}" cannot be used in combination with option "${long}"`);
  }
  const name = options?.[short] === undefined ? long : short;
  const value = options?.[name];
  if (value !== undefined) validateUint32(value, name);
  return value || usual;
}

/** @param {unknown} password @param {unknown} salt @param {unknown} keylen @param {any} options @returns {Derivation} */
function prepareScrypt(password, salt, keylen, options) {
  const secret = toBytes(password, "password");
  const seasoning = toBytes(salt, "salt");
  validateInt32(keylen, "keylen", 0);
  const N = scryptOption(options, "N", "cost", 16384);
  const r = scryptOption(options, "r", "blockSize", 8);
  const p = scryptOption(options, "p", "parallelization", 1);
  if (options?.maxmem !== undefined) validateInteger(options.maxmem, "maxmem", 0);
  const maxmem = options?.maxmem || 32 << 20;
  const refuse = (/** @type {string} */ why) => fail("ERR_CRYPTO_INVALID_SCRYPT_PARAMS", `Invalid scrypt params: ${why}`);
  return (later) => {
    if (N < 2 || N & (N - 1) || N >= 2 ** (16 * r)) refuse("N must be a power of 2, over 1 and under 2^(16 r)");
    if (128 * r * (N + p + 2) > maxmem) refuse(`memory limit exceeded; maxmem must be at least ${128 * r * (N + p + 2)}`);
    return native.scrypt(later, secret, seasoning, keylen, N, r, p);
  };
}

/** @param {unknown} password @param {unknown} salt @param {unknown} keylen @param {unknown} options @param {unknown} [callback] */
export function scrypt(password, salt, keylen, options, callback) {
  const derive = prepareScrypt(password, salt, keylen, callback === undefined ? undefined : options);
  callBack(callback === undefined ? options : callback, () => derive(true), asBuffer);
}

/** @param {unknown} password @param {unknown} salt @param {unknown} keylen @param {unknown} [options] */
export const scryptSync = (password, salt, keylen, options) => view(prepareScrypt(password, salt, keylen, options)(false));

/** @param {unknown} digest @param {unknown} ikm @param {unknown} salt @param {unknown} info @param {unknown} length @returns {Derivation} */
function prepareHkdf(digest, ikm, salt, info, length) {
  validateString(digest, "digest");
  const secret = toSecret(ikm, "ikm");
  const seasoning = toBytes(salt, "salt");
  const context = toBytes(info, "info");
  validateInteger(length, "length", 0, MAX_LENGTH);
  if (context.byteLength > MAX_INFO) throw ERR_OUT_OF_RANGE("info", `no longer than ${MAX_INFO} bytes`, context.byteLength);
  return (later) => {
    checkLength(digest, length);
    return native.hkdf(later, secret, digest, seasoning, context, length);
  };
}

/** @param {unknown} digest @param {unknown} ikm @param {unknown} salt @param {unknown} info @param {unknown} length @param {unknown} callback */
export function hkdf(digest, ikm, salt, info, length, callback) {
  const derive = prepareHkdf(digest, ikm, salt, info, length);
  callBack(callback, () => derive(true));
}

/** @param {unknown} digest @param {unknown} ikm @param {unknown} salt @param {unknown} info @param {unknown} length @returns {ArrayBuffer} */
export const hkdfSync = (digest, ikm, salt, info, length) => prepareHkdf(digest, ikm, salt, info, length)(false);
