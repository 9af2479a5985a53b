// The algorithms that have a secret key: HMAC, AES, HKDF and PBKDF2.
import { randomFill } from "native:crypto";
import { bitsOf, exportBytes, importSecret } from "native:crypto/key";
import { aesCbc, aesCtr, aesGcm, aesKw, hkdf, hmacSign, hmacVerify, pbkdf2 } from "native:crypto/symmetric";
import { checkJwk, decode, encode, expect } from "./jwk.js";
import { checkUsages, finishKey, hashOf, noSuchFormat } from "./keys.js";
import { bytes, fail, hash, optional, uint8, uint16, uint32 } from "./params.js";

const MAX_HMAC_BITS = 65536 * 8;
const SIGNING = ["sign", "verify"];
const WRAPPING = ["wrapKey", "unwrapKey"];
const DERIVING = ["deriveKey", "deriveBits"];

/**
 * @param {string} name @param {string} format @param {any} data @param {string} use
 * @param {boolean} extractable @param {string[]} usages
 */
function read(name, format, data, use, extractable, usages) {
  if (format === "raw") return importSecret(data);
  if (format !== "jwk") noSuchFormat(name, format);
  checkJwk(data, "oct", use, extractable, usages);
  return importSecret(decode(data, "k"));
}

/** @param {string} name @param {string} format @param {CryptoKey} key @param {string} alg */
function write(name, format, key, alg) {
  if (format === "raw") return exportBytes(key);
  return format === "jwk" ? { kty: "oct", alg, k: encode(exportBytes(key)) } : noSuchFormat(name, format);
}

/** @param {CryptoParams} params @param {() => never} refuse */
function hmacBits({ hash, length }, refuse) {
  if (length === undefined) return hash === "SHA-1" || hash === "SHA-256" ? 512 : 1024;
  return length && length <= MAX_HMAC_BITS ? length : refuse();
}

/** A key of the first `length` bits of `secret`. @param {Uint8Array} secret @param {number} length */
function truncated(secret, length) {
  if (length % 8) secret[secret.length - 1] &= 0xff00 >> length % 8;
  return importSecret(secret);
}

const BAD_HMAC_LENGTH = `an HMAC key's length must be from 1 to ${MAX_HMAC_BITS}`;
const hmacParams = { hash, length: optional(uint32) };

/** @type {CryptoScheme} */
const hmac = {
  name: "HMAC",
  params: { sign: {}, generate: hmacParams, importKey: hmacParams, keyLength: hmacParams },
  sign: (_, key, data) => hmacSign(key, hashOf(key), data),
  verify: (_, key, data, signature) => hmacVerify(key, hashOf(key), data, signature),
  keyLength: (params) =>
    hmacBits(params, () => {
      throw new TypeError(BAD_HMAC_LENGTH);
    }),
  generate(params, extractable, usages) {
    checkUsages(usages, SIGNING, "an HMAC key");
    const length = hmacBits(params, () => fail("OperationError", BAD_HMAC_LENGTH));
    const key = truncated(randomFill(new Uint8Array(Math.ceil(length / 8))), length);
    return finishKey(key, "secret", { name: "HMAC", hash: params.hash, length }, extractable, usages);
  },
  importKey(format, data, params, extractable, usages) {
    checkUsages(usages, SIGNING, "an HMAC key");
    let key = read("HMAC", format, data, "sig", extractable, usages);
    if (format === "jwk") expect(data, "alg", `HS${params.hash.slice(4)}`, undefined);
    const bits = bitsOf(key);
    const length = params.length ?? bits;
    if (!bits) fail("DataError", "an HMAC key must not be empty");
    if (length > bits || length <= bits - 8) fail("DataError", `the key has ${bits} bits, not ${length}`);
    if (length < bits) key = truncated(exportBytes(key), length);
    return finishKey(key, "secret", { name: "HMAC", hash: params.hash, length }, extractable, usages);
  },
  exportKey: (format, key) => write("HMAC", format, key, `HS${hashOf(key).slice(4)}`),
};

/** @param {number} bits @param {string} error */
const aesBits = (bits, error) =>
  bits === 128 || bits === 192 || bits === 256 ? bits : fail(error, `an AES key has 128, 192 or 256 bits, not ${bits}`);

/** @param {string} mode @param {CryptoScheme["params"][string]} members @param {CryptoScheme["cipher"]} cipher @returns {CryptoScheme} */
function aes(mode, members, cipher) {
  const name = `AES-${mode}`;
  const allowed = mode === "KW" ? WRAPPING : ["encrypt", "decrypt", ...WRAPPING];
  const sized = { length: uint16 };
  return {
    name,
    params: { ...(mode !== "KW" && { cipher: members }), wrap: members, generate: sized, importKey: {}, keyLength: sized },
    cipher,
    keyLength: ({ length }) => aesBits(length, "OperationError"),
    generate({ length }, extractable, usages) {
      checkUsages(usages, allowed, `an ${name} key`);
      const key = importSecret(randomFill(new Uint8Array(aesBits(length, "OperationError") / 8)));
      return finishKey(key, "secret", { name, length }, extractable, usages);
    },
    importKey(format, data, _, extractable, usages) {
      checkUsages(usages, allowed, `an ${name} key`);
      const key = read(name, format, data, "enc", extractable, usages);
      const length = aesBits(bitsOf(key), "DataError");
      if (format === "jwk") expect(data, "alg", `A${length}${mode}`, undefined);
      return finishKey(key, "secret", { name, length }, extractable, usages);
    },
    exportKey: (format, key) => write(name, format, key, `A${bitsOf(key)}${mode}`),
  };
}

const TAG_BITS = [32, 64, 96, 104, 112, 120, 128];

/** @param {number} bits */
const tagBytes = (bits = 128) =>
  TAG_BITS.includes(bits) ? bits / 8 : fail("OperationError", `tagLength must be one of ${TAG_BITS.join(", ")}`);

/**
 * @param {string} name @param {CryptoScheme["params"][string]} members
 * @param {(params: CryptoParams, key: CryptoKey, bytes: number) => Computed<ArrayBuffer>} derive
 * @returns {CryptoScheme}
 */
const derivation = (name, members, derive) => ({
  name,
  params: { derive: members, importKey: {}, keyLength: {} },
  keyLength: () => null,
  derive: (params, key, length) =>
    length === null || length % 8
      ? fail("OperationError", `${name} needs a length that is a multiple of 8`)
      : derive(params, key, length / 8),
  importKey(format, data, _, extractable, usages) {
    if (format !== "raw") noSuchFormat(name, format);
    checkUsages(usages, DERIVING, `a key for ${name}`);
    if (extractable) fail("SyntaxError", `a key for ${name} cannot be extractable`);
    return finishKey(importSecret(data), "secret", { name }, false, usages);
  },
});

export const schemes = [
  hmac,
  aes("CBC", { iv: bytes }, (encrypt, { iv }, key, data) => aesCbc(encrypt, key, data, iv)),
  aes("CTR", { counter: bytes, length: uint8 }, (encrypt, { counter, length }, key, data) =>
    aesCtr(encrypt, key, data, counter, length),
  ),
  aes("GCM", { additionalData: optional(bytes), iv: bytes, tagLength: optional(uint8) }, (encrypt, params, key, data) =>
    aesGcm(encrypt, key, data, params.iv, params.additionalData, tagBytes(params.tagLength)),
  ),
  aes("KW", {}, (encrypt, _, key, data) => aesKw(encrypt, key, data)),
  derivation("HKDF", { hash, info: bytes, salt: bytes }, (params, key, size) =>
    hkdf(key, params.hash, params.salt, params.info, size),
  ),
  derivation("PBKDF2", { hash, iterations: uint32, salt: bytes }, (params, key, size) =>
    pbkdf2(key, params.hash, params.salt, size, params.iterations),
  ),
];
