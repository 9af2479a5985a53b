// The parts of node:util that wrap functions and classes.
import { requireBuiltin } from "native:module";
import { coded, ERR_INVALID_ARG_TYPE, validateFunction, validateString } from "../errors.js";

const PROMISIFIED = Symbol.for("nodejs.util.promisify.custom");

export const getProcess = () => requireBuiltin("node/modules/process.js").default;

/** @param {Function} fn @param {Function} promisified */
const markPromisified = (fn, promisified) => Object.defineProperty(fn, PROMISIFIED, { value: promisified, configurable: true });

/** @param {any} original @returns {(...args: any[]) => Promise<any>} */
export function promisify(original) {
  validateFunction(original, "original");
  const custom = original[PROMISIFIED];
  if (custom) {
    validateFunction(custom, "util.promisify.custom");
    markPromisified(custom, custom);
    return custom;
  }
  /** @this {unknown} @param {unknown[]} args */
  function promisified(...args) {
    return new Promise((resolve, reject) => {
      original.call(this, ...args, (/** @type {unknown} */ error, /** @type {unknown} */ value) => (error ? reject(error) : resolve(value)));
    });
  }
  Object.setPrototypeOf(promisified, Object.getPrototypeOf(original));
  markPromisified(promisified, promisified);
  return Object.defineProperties(promisified, Object.getOwnPropertyDescriptors(original));
}
promisify.custom = PROMISIFIED;

/** @param {(...args: any[]) => PromiseLike<unknown>} original */
export function callbackify(original) {
  validateFunction(original, "original");
  /** @this {unknown} @param {any[]} args */
  function callbackified(...args) {
    const callback = args.pop();
    validateFunction(callback, "last argument");
    // What the callback throws is uncaught, and does not reject a promise that nobody holds.
    const answer = (/** @type {unknown[]} */ ...results) => getProcess().nextTick(() => callback.apply(this, results));
    original.apply(this, args).then((value) => answer(null, value), (reason) => {
      answer(reason || coded(Error, "ERR_FALSY_VALUE_REJECTION", "Promise was rejected with falsy value", { reason }));
    });
  }
  /** @type {PropertyDescriptorMap} */
  const properties = Object.getOwnPropertyDescriptors(original);
  if (typeof properties.length?.value === "number") properties.length.value++;
  if (typeof properties.name?.value === "string") properties.name.value += "Callbackified";
  return Object.defineProperties(callbackified, properties);
}

/** @param {Function} child @param {Function} parent */
export function inherits(child, parent) {
  if (child === undefined || child === null) throw ERR_INVALID_ARG_TYPE("ctor", "Function", child);
  if (parent === undefined || parent === null) throw ERR_INVALID_ARG_TYPE("superCtor", "Function", parent);
  if (parent.prototype === undefined) throw ERR_INVALID_ARG_TYPE("superCtor.prototype", "Object", undefined);
  Object.defineProperty(child, "super_", { value: parent, writable: true, configurable: true });
  Object.setPrototypeOf(child.prototype, parent.prototype);
}

/** @type {Set<string>} */
const warnedCodes = new Set();

/** @param {Function} fn @param {string} message @param {string} [code] warns once, however many functions have it */
export function deprecate(fn, message, code) {
  if (code !== undefined) validateString(code, "code");
  let warned = false;
  /** @this {unknown} @param {unknown[]} args */
  function deprecated(...args) {
    if (!warned && !getProcess().noDeprecation) {
      warned = true;
      if (code === undefined || !warnedCodes.has(code)) getProcess().emitWarning(message, "DeprecationWarning", code);
      if (code !== undefined) warnedCodes.add(code);
    }
    return new.target ? Reflect.construct(fn, args, new.target) : fn.apply(this, args);
  }
  Object.setPrototypeOf(deprecated, fn);
  if (fn.prototype) deprecated.prototype = fn.prototype;
  return Object.defineProperty(deprecated, "length", { value: fn.length });
}

/** @param {string} section in upper case */
function isDebugged(section) {
  const list = String(getProcess().env.NODE_DEBUG ?? "").toUpperCase().split(/[\s,]+/);
  return list.some((pattern) => pattern && new RegExp(`^${pattern.split("*").map(RegExp.escape).join(".*")}$`).test(section));
}

/** A logger that is silent unless NODE_DEBUG names its section. @param {string} section @param {(log: Function) => void} [onFirstUse] */
export function debuglog(section, onFirstUse) {
  const name = String(section).toUpperCase();
  /** @type {boolean | undefined} */
  let enabled;
  const isEnabled = () => (enabled ??= isDebugged(name));
  /** @param {unknown[]} values */
  function log(...values) {
    const callback = onFirstUse;
    onFirstUse = undefined;
    if (typeof callback === "function") callback(log);
    if (!isEnabled()) return;
    console.error("%s %s: %s", name, getProcess().pid, requireBuiltin("node/util/format.js").formatValues({}, values));
  }
  return Object.defineProperty(log, "enabled", { get: isEnabled, enumerable: true, configurable: true });
}
