// generateKey() and generateKeyPair().
import * as native from "native:node/crypto/generate";
import { curveId } from "native:node/crypto/names";
import { groupPrime } from "native:node/crypto/numbers";
import { ERR_INVALID_ARG_TYPE, ERR_INVALID_ARG_VALUE, validateInt32, validateInteger, validateObject, validateOneOf, validateString, validateUint32 } from "../errors.js";
import { BINARY, callBack, isBytes, toBytes, toDigest } from "./common.js";
import { groupNumber } from "./dh.js";
import { fail } from "./errors.js";
import { createSecretKey, exporter, newKeyObject } from "./key-object.js";
import { fill } from "./random.js";

const MAX_HMAC_BITS = 65536;

/** @param {unknown} type @param {any} options */
export function generateKeySync(type, options) {
  validateString(type, "type");
  validateObject(options, "options");
  if (type === "hmac") validateInteger(options.length, "options.length", 8, MAX_HMAC_BITS);
  else if (type === "aes") validateOneOf(options.length, "options.length", [128, 192, 256]);
  else throw ERR_INVALID_ARG_VALUE("type", type, "must be a supported key type");
  return createSecretKey(fill(new Uint8Array(options.length >> 3)));
}

/** @param {unknown} type @param {unknown} options @param {unknown} callback */
export function generateKey(type, options, callback) {
  const key = generateKeySync(type, options);
  callBack(callback, () => key);
}

/** @typedef {(later: boolean) => any} Search gives the private key, or if `later` a promise of it */

/** @param {any} options @param {boolean} pss @returns {Search} */
function rsa(options, pss) {
  const { modulusLength } = options;
  const publicExponent = options.publicExponent ?? 65537;
  validateUint32(modulusLength, "options.modulusLength");
  validateUint32(publicExponent, "options.publicExponent");
  const hashIn = (/** @type {string} */ name, /** @type {string} */ older) => {
    const hash = pss ? (options[name] ?? options[older]) : undefined;
    return hash === undefined ? hash : toDigest(hash, `options.${name}`);
  };
  const hash = hashIn("hashAlgorithm", "hash");
  const maskHash = hashIn("mgf1HashAlgorithm", "mgf1Hash");
  const saltLength = pss ? options.saltLength : undefined;
  if (saltLength !== undefined) validateInt32(saltLength, "options.saltLength", 0);
  const maskName = maskHash ? toBytes(maskHash, "") : undefined;
  return (later) => native.generateRsa(later, modulusLength, publicExponent, +pss, hash, maskName, saltLength ?? -1);
}

/** @param {any} options @returns {Search} */
function dsa({ modulusLength, divisorLength }) {
  validateUint32(modulusLength, "options.modulusLength");
  if (divisorLength != null) validateInt32(divisorLength, "options.divisorLength", 0);
  return (later) => native.generateDsa(later, modulusLength, divisorLength ?? 0);
}

/** @param {any} options @returns {Search} */
function ec({ namedCurve, paramEncoding }) {
  validateString(namedCurve, "options.namedCurve");
  validateOneOf(paramEncoding ?? "named", "options.paramEncoding", ["named", "explicit"]);
  const curve = curveId(namedCurve) || fail("ERR_CRYPTO_INVALID_CURVE", "Invalid EC curve name");
  return (later) => native.generateEc(later, curve, +(paramEncoding === "explicit"));
}

/** @param {any} options @returns {Search} */
function dh(options) {
  const { prime, primeLength } = options;
  const group = options.group ?? options.groupName;
  const given = Object.entries({ group, prime, primeLength }).filter(([, value]) => value != null).map(([name]) => name);
  if (group != null && options.generator != null) given.push("generator");
  if (!given.length) fail("ERR_MISSING_OPTION", "At least one of the group, prime, or primeLength options is required");
  if (given[1]) fail("ERR_INCOMPATIBLE_OPTION_PAIR", `Option "${given[0]}" cannot be used in combination with option "${given[1]}"`);
  if (group != null) validateString(group, "options.group");
  if (prime != null && !isBytes(prime)) throw ERR_INVALID_ARG_TYPE("options.prime", BINARY, prime);
  if (primeLength != null) validateInt32(primeLength, "options.primeLength", 0);
  const generator = options.generator ?? 2;
  validateInt32(generator, "options.generator", 2);
  const modulus = group == null ? (prime ?? undefined) : groupPrime(false, groupNumber(group));
  return (later) => native.generateDh(later, modulus, generator, primeLength ?? 0);
}

/** @type {Map<string, (options: unknown) => Search>} */
const WITH_OPTIONS = new Map([
  ["rsa", (/** @type {unknown} */ options) => rsa(options, false)],
  ["rsa-pss", (/** @type {unknown} */ options) => rsa(options, true)],
  ["dsa", dsa],
  ["ec", ec],
  ["dh", dh],
]);
const CURVES = new Map([["ed25519", "Ed25519"], ["ed448", "Ed448"], ["x25519", "X25519"], ["x448", "X448"]]);

/** @param {unknown} type @param {any} options */
function prepare(type, options) {
  validateString(type, "type");
  const curve = CURVES.get(type);
  const searchWith = WITH_OPTIONS.get(type);
  if (!curve && !searchWith) throw ERR_INVALID_ARG_VALUE("type", type, "must be a supported key type");
  if (options !== undefined || searchWith) validateObject(options, "options");

  /** @param {string} name @param {boolean} isPrivate @returns {(handle: CryptoKey) => unknown} */
  const encoder = (name, isPrivate) =>
    options?.[name] != null
      ? exporter(options[name], `options.${name}`, isPrivate, type)
      : (handle) => newKeyObject(isPrivate ? "private" : "public", handle);
  const encoders = [encoder("publicKeyEncoding", false), encoder("privateKeyEncoding", true)];
  /** @type {Search} */
  const search = searchWith?.(options) ?? ((later) => native.generateOnCurve(later, `${curve}`));
  return { search, encode: (/** @type {CryptoKey} */ handle) => encoders.map((each) => each(handle)) };
}

/** @param {unknown} type @param {unknown} [options] */
export function generateKeyPairSync(type, options) {
  const { search, encode } = prepare(type, options);
  const [publicKey, privateKey] = encode(search(false));
  return { publicKey, privateKey };
}

/** @param {unknown} type @param {unknown} options @param {unknown} [callback] */
export function generateKeyPair(type, options, callback) {
  if (typeof options === "function") [options, callback] = [undefined, options];
  const { search, encode } = prepare(type, options);
  callBack(callback, () => search(true), encode);
}
