// What WebIDL asks of the interfaces in this folder.

/** Lets these modules, and no script, call a constructor. */
export const INTERNAL = {};

/** @param {unknown} key */
export function checkInternal(key) {
  if (key !== INTERNAL) throw new TypeError("Illegal constructor");
}

/** Names each class's objects, and makes its members enumerable. @param {Function[]} classes */
export function defineInterfaces(...classes) {
  for (const { name, prototype } of classes) {
    for (const key of Object.getOwnPropertyNames(prototype)) {
      if (key !== "constructor") Object.defineProperty(prototype, key, { enumerable: true });
    }
    Object.defineProperty(prototype, Symbol.toStringTag, { value: name, configurable: true });
  }
}

/** @param {unknown} value @param {string} what @returns {Record<string, any>} */
export function toDictionary(value, what) {
  if (value === undefined || value === null) return {};
  if (Object(value) !== value) throw new TypeError(`${what} must be an object`);
  return value;
}

/** @param {unknown} value @param {string} caller */
export function checkCallback(value, caller) {
  if (typeof value !== "function") throw new TypeError(`${caller}: the callback is not a function`);
}
