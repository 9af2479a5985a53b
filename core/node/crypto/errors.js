// node:crypto's own errors. errors.c calls the first two functions too.
import { coded } from "../errors.js";

const RANGE_ERRORS = /^ERR_(OUT_OF_RANGE|CRYPTO_(TIMING_SAFE_EQUAL_LENGTH|INVALID_(KEYLEN|KEYTYPE|MESSAGELEN|SCRYPT_PARAMS)))$/;
const TYPE_ERRORS =
  /^ERR_(INVALID_ARG_\w+|MISSING_\w+|INCOMPATIBLE_OPTION_PAIR|CRYPTO_(ECDH_INVALID_FORMAT|INVALID_(AUTH_TAG|CURVE|DIGEST|IV|JWK|KEY_OBJECT_TYPE)))$/;

/** @param {string} code @param {string} message @returns {never} */
export function fail(code, message) {
  throw coded(RANGE_ERRORS.test(code) ? RangeError : TYPE_ERRORS.test(code) ? TypeError : Error, code, message);
}

/** @param {string} message @param {string} [library] @param {string} [reason] @param {string} [prefix] @returns {never} */
export function failInOpenSsl(message, library, reason = "unknown", prefix = "") {
  const code = `ERR_OSSL_${prefix}${reason.toUpperCase().replaceAll(" ", "_")}`;
  throw Object.assign(new Error(message), { library, reason, code });
}

/** @param {string} name @returns {never} */
export const invalidDigest = (name) => fail("ERR_CRYPTO_INVALID_DIGEST", `Invalid digest: ${name}`);

/** @param {string} type @param {string} expected @returns {never} */
export const wrongKeyType = (type, expected) =>
  fail("ERR_CRYPTO_INVALID_KEY_OBJECT_TYPE", `Invalid key object type ${type}, expected ${expected}.`);
