// The algorithms that have a key pair: RSA, ECDSA, ECDH, and those on the Edwards and Montgomery curves.
import * as native from "native:crypto/asymmetric";
import { bitsOf, exportBytes, exportPart, importParts, importPkcs8, importSpki, kindOf, likeWorkerd, publicOf, slotsOf } from "native:crypto/key";
import { badJwk, checkJwk, decode, encode, expect } from "./jwk.js";
import { checkUsages, finishKey, hashOf, noSuchFormat } from "./keys.js";
import { bytes, fail, hash, optional, string, uint32 } from "./params.js";

/** @typedef {{ public: string[], private: string[], use: string }} Purpose */

/** @type {Purpose} */
const SIGNING = { public: ["verify"], private: ["sign"], use: "sig" };
/** @type {Purpose} */
const ENCRYPTING = { public: ["encrypt", "wrapKey"], private: ["decrypt", "unwrapKey"], use: "enc" };
/** @type {Purpose} */
const AGREEING = { public: [], private: ["deriveKey", "deriveBits"], use: "enc" };

/**
 * What differs between RSA, the NIST curves and the other curves.
 * @typedef {object} Family
 * @property {string} kty
 * @property {CryptoScheme["params"]} params
 * @property {(params: CryptoParams) => string} kind
 * @property {(params: CryptoParams) => Promise<CryptoKey>} generate
 * @property {(params: CryptoParams, key: CryptoKey) => CryptoKeyParams} describe
 * @property {(params: CryptoParams, jwk: CryptoJwk) => Uint8Array[]} fromJwk
 * @property {(key: CryptoKey, isPrivate: boolean) => CryptoJwk} toJwk
 */

/** @param {string} name @param {Family} family @param {Purpose} purpose @param {Omit<CryptoScheme, "name">} steps @returns {CryptoScheme} */
const scheme = (name, family, purpose, steps) => ({
  ...steps,
  name,
  params: { ...family.params, ...steps.params },

  async generate(params, extractable, usages) {
    checkUsages(usages, [...purpose.public, ...purpose.private], `a key for ${name}`);
    const key = await family.generate(params);
    const algorithm = family.describe(params, key);
    const usagesOf = (/** @type {string[]} */ allowed) => usages.filter((usage) => allowed.includes(usage));
    return {
      privateKey: finishKey(key, "private", algorithm, extractable, usagesOf(purpose.private)),
      publicKey: finishKey(publicOf(key), "public", algorithm, true, usagesOf(purpose.public)),
    };
  },

  importKey(format, data, params, extractable, usages) {
    const kind = family.kind(params);
    if (format === "raw" && kind === "RSA") noSuchFormat(name, format);
    const type = format === "pkcs8" || (format === "jwk" && data.d !== undefined) ? "private" : "public";
    checkUsages(usages, purpose[type], `a ${type} key for ${name}`);
    let key;
    if (format === "jwk") {
      checkJwk(data, family.kty, purpose.use, extractable, usages);
      key = importParts(kind, ...family.fromJwk(params, data));
    } else if (format === "raw") {
      key = importParts(kind, data);
    } else {
      key = format === "spki" ? importSpki(data) : importPkcs8(data);
      if (kindOf(key) !== kind) fail("DataError", `cannot import the key: it is for ${kindOf(key)}, not ${kind}`);
    }
    return finishKey(key, type, family.describe(params, key), extractable, usages);
  },

  exportKey(format, key) {
    const { type } = slotsOf(key);
    if (format === "jwk") return { kty: family.kty, ...family.toJwk(key, type === "private") };
    if (format === "raw" && family.kty === "RSA") noSuchFormat(name, format);
    if ((format === "pkcs8") !== (type === "private")) fail("InvalidAccessError", `a ${type} key has no ${format} format`);
    return format === "raw" ? exportPart(key, 0) : exportBytes(key);
  },
});

const RSA_PUBLIC = ["n", "e"];
const RSA_PRIVATE = [...RSA_PUBLIC, "d", "p", "q", "dp", "dq", "qi"];

/** @param {unknown} value @param {string} name */
function bigInteger(value, name) {
  if (!(value instanceof Uint8Array)) throw new TypeError(`${name} must be a Uint8Array`);
  return new Uint8Array(value);
}

/** @param {(bits: string) => string} algOf gives a JWK's alg from the number in its hash's name @returns {Family} */
const rsa = (algOf) => ({
  kty: "RSA",
  params: { generate: { modulusLength: uint32, publicExponent: bigInteger, hash }, importKey: { hash } },
  kind: () => "RSA",
  generate: ({ modulusLength, publicExponent }) =>
    native.generateRsa(modulusLength, publicExponent.reduce((sum, byte) => Math.min(sum * 256 + byte, 2 ** 30), 0)),
  describe: ({ name, hash }, key) => ({ name, modulusLength: bitsOf(key), publicExponent: exportPart(key, 1), hash }),
  fromJwk(params, jwk) {
    expect(jwk, "alg", algOf(params.hash.slice(4)), undefined);
    if (jwk.oth) badJwk("it has more than two primes");
    return (jwk.d === undefined ? RSA_PUBLIC : RSA_PRIVATE).map((part) => decode(jwk, part));
  },
  toJwk: (key, isPrivate) => ({
    alg: algOf(hashOf(key).slice(4)),
    ...Object.fromEntries((isPrivate ? RSA_PRIVATE : RSA_PUBLIC).map((part, i) => [part, encode(exportPart(key, i))])),
  }),
});

const CURVES = new Map([
  ["P-256", { size: 32, alg: "ES256" }],
  ["P-384", { size: 48, alg: "ES384" }],
  ["P-521", { size: 66, alg: "ES512" }],
]);
const UNCOMPRESSED = 4;

/** @param {string} name */
const curveOf = (name) =>
  CURVES.get(name) ?? fail("NotSupportedError", `the curve '${name}' is not one of ${[...CURVES.keys()].join(", ")}`);

/** @type {Family} */
const ec = {
  kty: "EC",
  params: { generate: { namedCurve: string }, importKey: { namedCurve: string } },
  kind: ({ namedCurve }) => curveOf(namedCurve) && namedCurve,
  generate: (params) => native.generateOnCurve(ec.kind(params)),
  describe: ({ name, namedCurve }) => ({ name, namedCurve }),
  fromJwk({ name, namedCurve }, jwk) {
    const { size, alg } = curveOf(namedCurve);
    expect(jwk, "crv", namedCurve);
    if (name === "ECDSA") expect(jwk, "alg", alg, undefined);
    const [x, y, ...d] = (jwk.d === undefined ? ["x", "y"] : ["x", "y", "d"]).map((part) => {
      const number = decode(jwk, part);
      return number.length === size ? number : badJwk(`its ${part} has ${number.length} bytes, not ${size}`);
    });
    const point = new Uint8Array(1 + 2 * size);
    point[0] = UNCOMPRESSED;
    point.set(x, 1);
    point.set(y, 1 + size);
    return [point, ...d];
  },
  toJwk(key, isPrivate) {
    const point = exportPart(key, 0);
    const middle = (point.length + 1) / 2;
    const jwk = { crv: kindOf(key), x: encode(point.subarray(1, middle)), y: encode(point.subarray(middle)) };
    return isPrivate ? { ...jwk, d: encode(exportPart(key, 1)) } : jwk;
  },
};

/** @param {string} curve @param {boolean} signs @returns {Family} */
const okp = (curve, signs) => ({
  kty: "OKP",
  params: { generate: {}, importKey: {} },
  kind: () => curve,
  generate: () => native.generateOnCurve(curve),
  describe: ({ name }) => ({ name }),
  fromJwk(_, jwk) {
    expect(jwk, "crv", curve);
    if (signs) expect(jwk, "alg", curve, "EdDSA", undefined);
    return (jwk.d === undefined ? ["x"] : ["x", "d"]).map((part) => decode(jwk, part));
  },
  toJwk: (key, isPrivate) => ({
    ...(signs && { alg: likeWorkerd() ? "EdDSA" : curve }),
    crv: curve,
    x: encode(exportPart(key, 0)),
    ...(isPrivate && { d: encode(exportPart(key, 1)) }),
  }),
});

/** @type {Omit<CryptoScheme, "name">} */
const agreement = {
  params: { derive: { public: (key) => slotsOf(key) && key } },
  derive({ name, public: peer }, key, length) {
    const { type, algorithm } = slotsOf(peer);
    if (type !== "public") fail("InvalidAccessError", `the algorithm's public is a ${type} key`);
    if (algorithm.name !== name) fail("InvalidAccessError", `the public key is for ${algorithm.name}, not ${name}`);
    if (algorithm.namedCurve !== slotsOf(key).algorithm.namedCurve) fail("InvalidAccessError", "the keys' curves differ");
    return native.agree(key, peer, length === null ? -1 : Math.min(length, 2 ** 30));
  },
};

/** @param {CryptoParams} params @param {CryptoKey} key */
const withoutContext = ({ context }, key) =>
  context?.byteLength ? fail("NotSupportedError", "Ed448's context must be empty") : key;

/** @param {string} name @param {string} curve */
const eddsa = (name, curve = name) =>
  scheme(name, okp(curve, true), SIGNING, {
    params: { sign: curve === "Ed448" ? { context: optional(bytes) } : {} },
    sign: (params, key, data) => native.eddsaSign(withoutContext(params, key), data),
    verify: (params, key, data, signature) => native.eddsaVerify(withoutContext(params, key), data, signature),
  });

const oaepParams = { label: optional(bytes) };

export const schemes = [
  scheme("RSASSA-PKCS1-v1_5", rsa((bits) => `RS${bits}`), SIGNING, {
    params: { sign: {} },
    sign: (_, key, data) => native.pkcs1Sign(key, hashOf(key), data),
    verify: (_, key, data, signature) => native.pkcs1Verify(key, hashOf(key), data, signature),
  }),
  scheme("RSA-PSS", rsa((bits) => `PS${bits}`), SIGNING, {
    params: { sign: { saltLength: uint32 } },
    sign: ({ saltLength }, key, data) => native.pssSign(key, hashOf(key), saltLength, data),
    verify: ({ saltLength }, key, data, signature) => native.pssVerify(key, hashOf(key), saltLength, data, signature),
  }),
  scheme("RSA-OAEP", rsa((bits) => (bits === "1" ? "RSA-OAEP" : `RSA-OAEP-${bits}`)), ENCRYPTING, {
    params: { cipher: oaepParams, wrap: oaepParams },
    cipher: (encrypt, { label }, key, data) => native.rsaOaep(encrypt, key, hashOf(key), data, label),
  }),
  scheme("ECDSA", ec, SIGNING, {
    params: { sign: { hash } },
    sign: (params, key, data) => native.ecdsaSign(key, params.hash, data),
    verify: (params, key, data, signature) => native.ecdsaVerify(key, params.hash, data, signature),
  }),
  scheme("ECDH", ec, AGREEING, agreement),
  scheme("X25519", okp("X25519", false), AGREEING, agreement),
  scheme("X448", okp("X448", false), AGREEING, agreement),
  eddsa("Ed25519"),
  eddsa("Ed448"),
  // workerd's name from before Ed25519 was standard.
  eddsa("NODE-ED25519", "Ed25519"),
];
