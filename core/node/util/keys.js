// Lists of an object's own keys, for showing and comparing it.
import { keysAfterElements } from "native:node-util";

const { propertyIsEnumerable } = Object.prototype;

/** @param {string | symbol} key */
export const isIndex = (key) => typeof key === "string" && /^(0|[1-9]\d{0,9})$/.test(key) && +key < 2 ** 32 - 1;

/** @param {object} object @param {string | symbol} key */
export const isEnumerable = (object, key) => propertyIsEnumerable.call(object, key);

/** Names and then symbols. @param {object} object @param {boolean} hidden those too that are not enumerable */
export function ownKeys(object, hidden) {
  if (hidden) return Reflect.ownKeys(object);
  return [...Object.keys(object), ...Object.getOwnPropertySymbols(object).filter((key) => isEnumerable(object, key))];
}

/** The same, less the indexes of an array. @param {object} object @param {boolean} hidden */
export const namedKeys = (object, hidden) => keysAfterElements(object, hidden).filter((key) => !isIndex(key));
