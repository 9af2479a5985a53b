// node:util. Most importers want only inherits() or promisify(), so each larger part is loaded by its first call.
import { requireBuiltin } from "native:module";
import { validateAbortSignal, validateObject } from "../errors.js";
import { lazyModule } from "../lazy.js";
import { unsupported } from "../unsupported.js";
import { callbackify, debuglog, deprecate, inherits, promisify } from "../util/functions.js";
import { inspect } from "../util/inspect-options.js";
import types from "./util/types.js";

const mime = lazyModule("node/util/mime.js");

export { callbackify, debuglog, debuglog as debug, deprecate, inherits, inspect, promisify, types };
export const MIMEParams = mime.class("MIMEParams");
export const MIMEType = mime.class("MIMEType");
export const { TextDecoder, TextEncoder } = globalThis;
export const diff = lazyModule("node/util/diff.js").function("diff");
export const getSystemErrorMap = lazyModule("node/util/system.js").function("getSystemErrorMap");
export const parseArgs = lazyModule("node/util/args.js").function("parseArgs");
export const parseEnv = lazyModule("node/util/env.js").function("parseEnv");
export const stripVTControlCharacters = lazyModule("node/util/colors.js").function("stripVTControlCharacters");
export const styleText = lazyModule("node/util/colors.js").function("styleText");

/** @param {unknown[]} values @returns {string} */
export const format = (...values) => requireBuiltin("node/util/format.js").formatValues({}, values);

/** @param {object} options @param {unknown[]} values @returns {string} */
export function formatWithOptions(options, ...values) {
  if (!Array.isArray(options)) validateObject(options, "inspectOptions");
  return requireBuiltin("node/util/format.js").formatValues(options, values);
}

/** @param {unknown} a @param {unknown} b @returns {boolean} */
export function isDeepStrictEqual(a, b, skipPrototype = false) {
  return requireBuiltin("node/util/equal.js").isDeepEqual(a, b, "strict", !skipPrototype);
}

/** @param {number} errno @returns {string} */
export const getSystemErrorName = (errno) => requireBuiltin("node/util/system.js").systemErrorText(errno, 0);

/** @param {number} errno @returns {string} */
export const getSystemErrorMessage = (errno) => requireBuiltin("node/util/system.js").systemErrorText(errno, 1);

/** @param {number | object} [count] @param {object} [options] */
export function getCallSites(count, options) {
  return requireBuiltin("node/util/system.js").callSites(getCallSites, count, options);
}

/** @param {AbortSignal} signal @param {object} resource */
export async function aborted(signal, resource) {
  validateAbortSignal(signal ?? null, "signal");
  if (Object(resource) !== resource) validateObject(resource, "resource");
  if (!signal.aborted) await new Promise((resolve) => signal.addEventListener("abort", resolve, { once: true }));
}

/** @param {unknown} text */
export const toUSVString = (text) => `${text}`.toWellFormed();

export const transferableAbortController = unsupported("transferableAbortController");
export const transferableAbortSignal = unsupported("transferableAbortSignal");
export const _errnoException = unsupported("_errnoException");
export const _exceptionWithHostPort = unsupported("_exceptionWithHostPort");

// Node has dropped the rest, but many packages still call them.

/** @param {string} type */
const isOfType = (type) => (/** @type {unknown} */ value) => typeof value === type;

export const { isArray } = Array;
export const { isDate, isRegExp } = types;
export const isBoolean = isOfType("boolean");
export const isFunction = isOfType("function");
export const isNumber = isOfType("number");
export const isString = isOfType("string");
export const isSymbol = isOfType("symbol");
export const isUndefined = isOfType("undefined");
export const isNull = (/** @type {unknown} */ value) => value === null;
export const isNullOrUndefined = (/** @type {unknown} */ value) => value === null || value === undefined;
export const isObject = (/** @type {unknown} */ value) => typeof value === "object" && value !== null;
export const isPrimitive = (/** @type {unknown} */ value) => Object(value) !== value;
export const isError = (/** @type {unknown} */ value) => types.isNativeError(value) || value instanceof Error;
export const isBuffer = (/** @type {unknown} */ value) => requireBuiltin("node/buffer/buffer.js").default.isBuffer(value);
export const _extend = (/** @type {object} */ target, /** @type {unknown} */ source) => Object.assign(target, isObject(source) ? source : {});

/** @param {unknown[]} values */
export function log(...values) {
  const [, month, day, , time] = String(new Date()).split(" ");
  console.log("%s - %s", `${+day} ${month} ${time}`, format(...values));
}

export default {
  _errnoException, _exceptionWithHostPort, _extend, aborted, callbackify, debug: debuglog, debuglog, deprecate, diff, format,
  formatWithOptions, getCallSites, getSystemErrorMap, getSystemErrorMessage, getSystemErrorName, inherits, inspect, isArray,
  isBoolean, isBuffer, isDate, isDeepStrictEqual, isError, isFunction, isNull, isNullOrUndefined, isNumber, isObject,
  isPrimitive, isRegExp, isString, isSymbol, isUndefined, log, MIMEParams, MIMEType, parseArgs, parseEnv, promisify,
  stripVTControlCharacters, styleText, TextDecoder, TextEncoder, toUSVString, transferableAbortController,
  transferableAbortSignal, types,
};
