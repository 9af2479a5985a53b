// SubtleCrypto's methods. The binding turns what they return or throw into a promise.
import { slotsOf } from "native:crypto/key";
import { digest as digestWith } from "native:crypto/symmetric";
import { parseJwk, serializeJwk, toJwk } from "./jwk.js";
import { schemes as pairSchemes } from "./pairs.js";
import { bytes, fail, hash, isObject, nameOf, toFormat, toUsages, upperCase } from "./params.js";
import { schemes as secretSchemes } from "./secret.js";

const ENCRYPT = 1;
const DECRYPT = 0;

/** By name, as spelled and in upper case. `params` says which of its steps each has. @type {Map<string, Required<CryptoScheme>>} */
const schemes = new Map();
for (const each of /** @type {Required<CryptoScheme>[]} */ ([...secretSchemes, ...pairSchemes]))
  schemes.set(each.name, each).set(each.name.toUpperCase(), each);

/** @param {any} algorithm @param {string} operation @param {string} method */
function normalize(algorithm, operation, method) {
  const name = nameOf(algorithm);
  const scheme = schemes.get(name) ?? schemes.get(upperCase(name));
  const members = scheme?.params[operation];
  if (!members) return fail("NotSupportedError", `${method}() does not support the algorithm '${name}'`);
  /** @type {any} */
  const params = { name: scheme.name, scheme };
  const given = isObject(algorithm) ? algorithm : {};
  for (const member in members) params[member] = members[member](given[member], member);
  return /** @type {CryptoParams & { scheme: Required<CryptoScheme> }} */ (params);
}

/** Normalises an algorithm, and checks that `key` may be used with it. @param {unknown} algorithm @param {string} operation @param {CryptoKey} key @param {string} usage */
function prepare(algorithm, operation, key, usage) {
  const slots = slotsOf(key);
  return checkKey(normalize(algorithm, operation, usage), slots, usage);
}

/** @param {ReturnType<typeof normalize>} params @param {CryptoKeySlots} slots @param {string} usage */
function checkKey(params, { algorithm, usages }, usage) {
  if (algorithm.name !== params.name) fail("InvalidAccessError", `the key is for ${algorithm.name}, not ${params.name}`);
  if (!usages.includes(usage)) fail("InvalidAccessError", `the key's usages do not include '${usage}'`);
  return params;
}

/** @param {unknown} algorithm @param {unknown} data */
export function digest(algorithm, data) {
  const input = bytes(data, "the data");
  const name = nameOf(algorithm);
  return digestWith(upperCase(name) === "MD5" ? name : hash(name, "the algorithm"), input);
}

/** @param {number} direction @param {string} usage */
const cipher = (direction, usage) => (/** @type {unknown} */ algorithm, /** @type {CryptoKey} */ key, /** @type {unknown} */ data) => {
  const input = bytes(data, "the data");
  const params = prepare(algorithm, "cipher", key, usage);
  return params.scheme.cipher(direction, params, key, input);
};

export const encrypt = cipher(ENCRYPT, "encrypt");
export const decrypt = cipher(DECRYPT, "decrypt");

/** @param {unknown} algorithm @param {CryptoKey} key @param {unknown} data */
export function sign(algorithm, key, data) {
  const input = bytes(data, "the data");
  const params = prepare(algorithm, "sign", key, "sign");
  return params.scheme.sign(params, key, input);
}

/** @param {unknown} algorithm @param {CryptoKey} key @param {unknown} signature @param {unknown} data */
export function verify(algorithm, key, signature, data) {
  const claimed = bytes(signature, "the signature");
  const input = bytes(data, "the data");
  const params = prepare(algorithm, "sign", key, "verify");
  return params.scheme.verify(params, key, input, claimed);
}

/** @param {unknown} algorithm @param {unknown} extractable @param {unknown} keyUsages */
export function generateKey(algorithm, extractable, keyUsages) {
  const usages = toUsages(keyUsages);
  const params = normalize(algorithm, "generate", "generateKey");
  return params.scheme.generate(params, !!extractable, usages);
}

/** @param {unknown} algorithm @param {CryptoKey} key @param {number | null} length */
export function deriveBits(algorithm, key, length = null) {
  const bits = length === null ? null : length >>> 0;
  const params = prepare(algorithm, "derive", key, "deriveBits");
  return params.scheme.derive(params, key, bits);
}

/** @param {unknown} algorithm @param {CryptoKey} key @param {unknown} keyType @param {unknown} extractable @param {unknown} keyUsages */
export async function deriveKey(algorithm, key, keyType, extractable, keyUsages) {
  const slots = slotsOf(key);
  const usages = toUsages(keyUsages);
  const params = normalize(algorithm, "derive", "deriveKey");
  const made = normalize(keyType, "importKey", "deriveKey");
  const sized = normalize(keyType, "keyLength", "deriveKey");
  checkKey(params, slots, "deriveKey");
  const length = sized.scheme.keyLength(sized);
  const secret = await params.scheme.derive(params, key, length);
  return made.scheme.importKey("raw", secret, made, !!extractable, usages);
}

/** @param {unknown} keyFormat @param {unknown} keyData @param {unknown} algorithm @param {unknown} extractable @param {unknown} keyUsages */
export function importKey(keyFormat, keyData, algorithm, extractable, keyUsages) {
  const format = toFormat(keyFormat);
  const usages = toUsages(keyUsages);
  const params = normalize(algorithm, "importKey", "importKey");
  const data = format === "jwk" ? toJwk(keyData) : bytes(keyData, "the key");
  return params.scheme.importKey(format, data, params, !!extractable, usages);
}

/** @param {unknown} keyFormat @param {CryptoKey} key @returns {any} an ArrayBuffer or a JWK */
export function exportKey(keyFormat, key) {
  const format = toFormat(keyFormat);
  const { algorithm, extractable, usages } = slotsOf(key);
  const scheme = schemes.get(algorithm.name);
  if (!scheme?.exportKey) return fail("NotSupportedError", `a key for ${algorithm.name} cannot be exported`);
  if (!extractable) fail("InvalidAccessError", "the key is not extractable");
  const exported = scheme.exportKey(format, key);
  return format === "jwk" ? { ...exported, key_ops: [...usages], ext: true } : exported.buffer;
}

/** @param {unknown} keyFormat @param {CryptoKey} key @param {CryptoKey} wrappingKey @param {unknown} algorithm */
export function wrapKey(keyFormat, key, wrappingKey, algorithm) {
  const format = toFormat(keyFormat);
  slotsOf(key);
  const params = prepare(algorithm, "wrap", wrappingKey, "wrapKey");
  const exported = exportKey(format, key);
  const data = format === "jwk" ? serializeJwk(exported, params.name === "AES-KW" ? 8 : 1) : exported;
  return params.scheme.cipher(ENCRYPT, params, wrappingKey, data);
}

/**
 * @param {unknown} keyFormat @param {unknown} wrapped @param {CryptoKey} unwrappingKey @param {unknown} algorithm
 * @param {unknown} keyAlgorithm @param {unknown} extractable @param {unknown} keyUsages
 */
export async function unwrapKey(keyFormat, wrapped, unwrappingKey, algorithm, keyAlgorithm, extractable, keyUsages) {
  const format = toFormat(keyFormat);
  const input = bytes(wrapped, "the wrapped key");
  const slots = slotsOf(unwrappingKey);
  const usages = toUsages(keyUsages);
  const params = normalize(algorithm, "wrap", "unwrapKey");
  const made = normalize(keyAlgorithm, "importKey", "unwrapKey");
  checkKey(params, slots, "unwrapKey");
  const data = await params.scheme.cipher(DECRYPT, params, unwrappingKey, input);
  return made.scheme.importKey(format, format === "jwk" ? parseJwk(data) : data, made, !!extractable, usages);
}
