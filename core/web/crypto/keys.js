// What every kind of key has: its slots and its usages.
import { setSlots, slotsOf } from "native:crypto/key";
import { fail } from "./params.js";

/** @param {string[]} usages @param {string[]} allowed @param {string} what */
export function checkUsages(usages, allowed, what) {
  for (let i = 0; i < usages.length; i++)
    if (!allowed.includes(usages[i])) fail("SyntaxError", `${what} cannot have the usage '${usages[i]}'`);
}

/**
 * @param {CryptoKey} key @param {CryptoKeySlots["type"]} type @param {CryptoKeyParams} algorithm
 * @param {boolean} extractable @param {string[]} usages
 */
export function finishKey(key, type, algorithm, extractable, usages) {
  if (type !== "public" && !usages.length) fail("SyntaxError", `a ${type} key needs a usage`);
  return setSlots(key, { type, extractable, algorithm, usages });
}

/** @param {CryptoKey} key */
export const hashOf = (key) => slotsOf(key).algorithm.hash;

/** @param {string} name @param {string} format @returns {never} */
export const noSuchFormat = (name, format) => fail("NotSupportedError", `${name} keys have no ${format} format`);

/** @param {CryptoKey} key */
export const copyUsages = (key) => [...slotsOf(key).usages];

/** @param {CryptoKey} key */
export function copyAlgorithm(key) {
  const { algorithm } = slotsOf(key);
  /** @type {Record<string, unknown>} */
  const copy = { ...algorithm };
  if (algorithm.hash) copy.hash = { name: algorithm.hash };
  if (algorithm.publicExponent) copy.publicExponent = new Uint8Array(algorithm.publicExponent);
  return copy;
}
