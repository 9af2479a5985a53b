// util.types: what a value is to the engine, whatever its prototype claims.
import { isAnyArrayBuffer, isBytes } from "native:buffer";
import { kindOf } from "native:console";
import { requireBuiltin } from "native:module";
import { isProxy } from "native:node-util";

/** @param {string[]} kinds the engine's names for classes @returns {(value: unknown) => boolean} */
const is = (...kinds) => (value) => kinds.includes(kindOf(value));

export { isAnyArrayBuffer, isBytes as isUint8Array, isProxy };
export const isArgumentsObject = is("Arguments");
export const isArrayBuffer = is("ArrayBuffer");
export const isArrayBufferView = ArrayBuffer.isView;
export const isAsyncFunction = is("AsyncFunction", "AsyncGeneratorFunction");
export const isBigInt64Array = is("BigInt64Array");
export const isBigIntObject = is("BigInt");
export const isBigUint64Array = is("BigUint64Array");
export const isBooleanObject = is("Boolean");
export const isBoxedPrimitive = is("Number", "String", "Boolean", "BigInt", "Symbol");
export const isDataView = is("DataView");
export const isDate = is("Date");
/** Only an addon could make one. */
export const isExternal = is();
export const isFloat16Array = is("Float16Array");
export const isFloat32Array = is("Float32Array");
export const isFloat64Array = is("Float64Array");
export const isGeneratorFunction = is("GeneratorFunction", "AsyncGeneratorFunction");
export const isGeneratorObject = is("Generator", "AsyncGenerator");
export const isInt8Array = is("Int8Array");
export const isInt16Array = is("Int16Array");
export const isInt32Array = is("Int32Array");
export const isMap = is("Map");
export const isMapIterator = is("Map Iterator");
export const isNativeError = is("Error", "DOMException");
export const isNumberObject = is("Number");
export const isPromise = is("Promise");
export const isRegExp = is("RegExp");
export const isSet = is("Set");
export const isSetIterator = is("Set Iterator");
export const isSharedArrayBuffer = is("SharedArrayBuffer");
export const isStringObject = is("String");
export const isSymbolObject = is("Symbol");
export const isUint8ClampedArray = is("Uint8ClampedArray");
export const isUint16Array = is("Uint16Array");
export const isUint32Array = is("Uint32Array");
export const isWeakMap = is("WeakMap");
export const isWeakSet = is("WeakSet");

/** @param {unknown} value */
export const isTypedArray = (value) => ArrayBuffer.isView(value) && !isDataView(value);

/** @param {unknown} value */
export const isCryptoKey = (value) => kindOf(value) === "Platform" && value instanceof CryptoKey;

/** @param {unknown} value */
export const isEventTarget = (value) => kindOf(value) === "Platform" && value instanceof EventTarget;

/** The tag is asked first, which spares loading node:crypto for any other value. @param {any} value @returns {boolean} */
export function isKeyObject(value) {
  return value?.[Symbol.toStringTag] === "KeyObject" && value instanceof requireBuiltin("node/crypto/key-object.js").KeyObject;
}

/** @param {any} value */
export function isModuleNamespaceObject(value) {
  if (kindOf(value) !== "Object" || isProxy(value) || Object.getPrototypeOf(value) || Object.isExtensible(value)) return false;
  return Object.getOwnPropertyDescriptor(value, Symbol.toStringTag)?.value === "Module";
}
