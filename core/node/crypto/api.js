// The members of node:crypto. Most importers use a few of them, so each part is loaded by its first use.
import { lazyModule } from "../lazy.js";
import { unsupported } from "../unsupported.js";
import { fail } from "./errors.js";

export { constants } from "./constants.js";
export { CryptoKey, getRandomValues, randomUUID, subtle, webcrypto } from "./web.js";

/** @param {string} file @returns {Record<string, any>} with a stand-in under any name; a class's starts with a capital */
function part(file) {
  const module = lazyModule(`node/crypto/${file}.js`);
  return new Proxy({}, { get: (_, /** @type {string} */ name) => (name < "a" ? module.class(name) : module.function(name)) });
}

export const { Cipheriv, createCipheriv, createDecipheriv, Decipheriv, getCipherInfo, getCiphers } = part("cipher");
export const { createDiffieHellman, DiffieHellman, DiffieHellmanGroup, getDiffieHellman } = part("dh");
export const { createECDH, diffieHellman, ECDH, getCurves } = part("ecdh");
export const { generateKey, generateKeyPair, generateKeyPairSync, generateKeySync } = part("generate");
export const { createHash, createHmac, getHashes, Hash, hash, Hmac } = part("hash");
export const { hkdf, hkdfSync, pbkdf2, pbkdf2Sync, scrypt, scryptSync } = part("kdf");
export const { createPrivateKey, createPublicKey } = part("key-input");
export const { createSecretKey, KeyObject, PrivateKeyObject, PublicKeyObject, SecretKeyObject } = part("key-object");
export const { checkPrime, checkPrimeSync, generatePrime, generatePrimeSync } = part("primes");
export const { randomBytes, randomFill, randomFillSync, randomInt, timingSafeEqual } = part("random");
export const { privateDecrypt, privateEncrypt, publicDecrypt, publicEncrypt } = part("rsa");
export const { createSign, createVerify, Sign, sign, Verify, verify } = part("sign");
export const { Certificate, X509Certificate } = part("x509");
export { getDiffieHellman as createDiffieHellmanGroup, randomBytes as prng, randomBytes as pseudoRandomBytes, randomBytes as rng };

Object.defineProperty(generateKeyPair, Symbol.for("nodejs.util.promisify.custom"), {
  value: (/** @type {unknown} */ type, /** @type {unknown} */ options) =>
    new Promise((resolve, reject) => {
      /** @type {NodeCallback} */
      const settle = (error, publicKey, privateKey) => (error ? reject(error) : resolve({ publicKey, privateKey }));
      generateKeyPair(type, options, settle);
    }),
});

export const fips = false;
export const getFips = () => 0;
export const secureHeapUsed = () => ({ total: 0, used: 0, utilization: 0, min: 0 });

/** @param {unknown} on */
export function setFips(on) {
  if (on) fail("ERR_CRYPTO_OPERATION_FAILED", "FIPS mode is not available");
}

export const setEngine = unsupported("setEngine");

// Node 22 removed these, which derive a key weakly from a password. Older packages still import them.
export const createCipher = unsupported("createCipher");
export const createDecipher = unsupported("createDecipher");
export const Cipher = unsupported("Cipher");
export const Decipher = unsupported("Decipher");
