// The members of node:crypto that come from Web Crypto, taken before a polyfill can replace the globals.
import { validateBoolean, validateObject } from "../errors.js";

export const { crypto: webcrypto, CryptoKey } = globalThis;
export const { subtle } = webcrypto;

/** @param {any} array */
export const getRandomValues = (array) => webcrypto.getRandomValues(array);

/** @param {any} [options] */
export function randomUUID(options = {}) {
  validateObject(options, "options");
  if (options.disableEntropyCache !== undefined) validateBoolean(options.disableEntropyCache, "options.disableEntropyCache");
  return webcrypto.randomUUID();
}
