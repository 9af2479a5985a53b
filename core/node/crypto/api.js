// The members of node:crypto.
import { ERR_METHOD_NOT_IMPLEMENTED } from "../errors.js";
import { fail } from "./errors.js";

export { Cipheriv, createCipheriv, createDecipheriv, Decipheriv, getCipherInfo, getCiphers } from "./cipher.js";
export { constants } from "./constants.js";
export { createDiffieHellman, createDiffieHellmanGroup, DiffieHellman, DiffieHellmanGroup, getDiffieHellman } from "./dh.js";
export { createECDH, diffieHellman, ECDH, getCurves } from "./ecdh.js";
export { generateKey, generateKeyPair, generateKeyPairSync, generateKeySync } from "./generate.js";
export { createHash, createHmac, getHashes, Hash, hash, Hmac } from "./hash.js";
export { hkdf, hkdfSync, pbkdf2, pbkdf2Sync, scrypt, scryptSync } from "./kdf.js";
export { createPrivateKey, createPublicKey } from "./key-input.js";
export { createSecretKey, KeyObject, PrivateKeyObject, PublicKeyObject, SecretKeyObject } from "./key-object.js";
export {
  checkPrime, checkPrimeSync, generatePrime, generatePrimeSync, getRandomValues, randomBytes, randomBytes as prng,
  randomBytes as pseudoRandomBytes, randomBytes as rng, randomFill, randomFillSync, randomInt, randomUUID, subtle,
  timingSafeEqual, webcrypto,
} from "./random.js";
export { privateDecrypt, privateEncrypt, publicDecrypt, publicEncrypt } from "./rsa.js";
export { createSign, createVerify, Sign, sign, Verify, verify } from "./sign.js";
export { Certificate, X509Certificate } from "./x509.js";

export const { CryptoKey } = globalThis;
export const fips = false;
export const getFips = () => 0;
export const secureHeapUsed = () => ({ total: 0, used: 0, utilization: 0, min: 0 });

/** @param {unknown} on */
export function setFips(on) {
  if (on) fail("ERR_CRYPTO_OPERATION_FAILED", "FIPS mode is not available");
}

/** @param {string} name */
const absent = (name) =>
  function () {
    throw ERR_METHOD_NOT_IMPLEMENTED(name);
  };

export const setEngine = absent("setEngine");

// Node 22 removed these, which derive a key weakly from a password. Older packages still import them.
export const createCipher = absent("createCipher");
export const createDecipher = absent("createDecipher");
export const Cipher = absent("Cipher");
export const Decipher = absent("Decipher");
