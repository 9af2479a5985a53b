// Node's coded errors, and the validators of arguments that throw them.
//
// An error is made by a plain call: `throw ERR_OUT_OF_RANGE("size", ">= 0", size)`. A module keeps the
// codes that only it uses in its own files: `throw coded(Error, "ERR_STREAM_DESTROYED", "...")`.
import { requireBuiltin } from "native:module";

/** @typedef {Error & { code: string, [detail: string]: any }} CodedError */

/** util.inspect(), which the first call loads. @param {unknown} value @param {object} [options] @returns {string} */
export const inspect = (value, options = {}) => requireBuiltin("node/util/inspect.js").inspect(value, options);

/** @this {CodedError} */
function toString() {
  return `${this.name} [${this.code}]: ${this.message}`;
}

/**
 * @param {new (message: string) => Error} Base such as TypeError
 * @param {string} code @param {string} message
 * @param {object} [details] more properties
 * @returns {CodedError}
 */
export function coded(Base, code, message, details) {
  const error = new Base(message);
  const { stack, name } = error;
  if (typeof stack === "string") {
    const frames = stack.slice(`${name}: ${message}`.length).replace(/^(\n +at (coded|ERR_\w+) .*)+/, "");
    error.stack = `${name} [${code}]: ${message}${frames}`;
  }
  Object.defineProperty(error, "toString", { value: toString, writable: true, configurable: true });
  return Object.assign(error, { code }, details);
}

/** @param {string} [message] @param {ErrorOptions} [options] such as `{ cause: signal.reason }` @returns {CodedError} */
export function abortError(message = "The operation was aborted", options = undefined) {
  return Object.assign(new Error(message, options), { code: "ABORT_ERR", name: "AbortError" });
}

/** "a", "a or b", "a, b, or c". @param {string[]} words @param {string} last */
const listed = (words, last) =>
  words.length < 3 ? words.join(` ${last} `) : `${words.slice(0, -1).join(", ")}, ${last} ${words.at(-1)}`;

/** A value as messages describe it after "Received". @param {any} value */
export function received(value) {
  if (value === null || value === undefined) return `${value}`;
  if (typeof value === "function") return `function ${value.name}`;
  if (typeof value === "object") {
    return value.constructor?.name ? `an instance of ${value.constructor.name}` : inspect(value, { depth: -1 });
  }
  if (typeof value !== "string") return `type ${typeof value} (${inspect(value)})`;
  const text = value.length > 28 ? `${value.slice(0, 25)}...` : value;
  return `type string (${text.includes("'") ? JSON.stringify(text) : `'${text}'`})`;
}

/** @param {string} name */
const role = (name) => (name.includes(".") ? "property" : "argument");

/** @param {string[]} expected names of types, of classes, or any other words */
function describeTypes(expected) {
  const isType = (/** @type {string} */ word) => /^(string|number|boolean|bigint|symbol|[fF]unction|[oO]bject)$/.test(word);
  let types = expected.filter(isType).map((word) => word.toLowerCase());
  const classes = expected.filter((word) => !isType(word) && /^[A-Z][A-Za-z\d]*$/.test(word));
  const others = expected.filter((word) => !isType(word) && !classes.includes(word));
  if (classes.length && types.includes("object")) {
    types = types.filter((word) => word !== "object");
    classes.push("Object");
  }
  const lead = others.length > 1 ? "one of " : others[0]?.toLowerCase() === others[0] ? "" : "an ";
  return [
    types.length && `${types.length > 1 ? "one of" : "of"} type ${listed(types, "or")}`,
    classes.length && `an instance of ${listed(classes, "or")}`,
    others.length && lead + listed(others, "or"),
  ].filter(Boolean).join(" or ");
}

/** @param {string} name @param {string | string[]} expected @param {unknown} value */
export function ERR_INVALID_ARG_TYPE(name, expected, value) {
  const subject = name.endsWith(" argument") ? name : `"${name}" ${role(name)}`;
  const message = `The ${subject} must be ${describeTypes([expected].flat())}. Received ${received(value)}`;
  return coded(TypeError, "ERR_INVALID_ARG_TYPE", message);
}

/** @param {string} name @param {unknown} value @param {new (message: string) => Error} [Base] */
export function ERR_INVALID_ARG_VALUE(name, value, reason = "is invalid", Base = TypeError) {
  const text = inspect(value);
  const shown = text.length > 128 ? `${text.slice(0, 128)}...` : text;
  return coded(Base, "ERR_INVALID_ARG_VALUE", `The ${role(name)} '${name}' ${reason}. Received ${shown}`);
}

/** @param {string} name @param {string} range such as ">= 0" @param {any} value */
export function ERR_OUT_OF_RANGE(name, range, value) {
  const large = (typeof value === "bigint" || Number.isInteger(value)) && (value > 2 ** 32 || value < -(2 ** 32));
  const shown = large ? inspect(value).replace(/(?<=\d)(?=(\d{3})+n?$)/g, "_") : inspect(value);
  return coded(RangeError, "ERR_OUT_OF_RANGE", `The value of "${name}" is out of range. It must be ${range}. Received ${shown}`);
}

/** @param {(string | string[])[]} names an array stands for alternatives */
export function ERR_MISSING_ARGS(...names) {
  const quoted = names.map((name) => [name].flat().map((each) => `"${each}"`).join(" or "));
  const message = `The ${listed(quoted, "and")} argument${names.length > 1 ? "s" : ""} must be specified`;
  return coded(TypeError, "ERR_MISSING_ARGS", message);
}

/** @param {string} expected @param {string} name the function's @param {unknown} value */
export function ERR_INVALID_RETURN_VALUE(expected, name, value) {
  const message = `Expected ${expected} to be returned from the "${name}" function but got ${received(value)}.`;
  return coded(TypeError, "ERR_INVALID_RETURN_VALUE", message);
}

/** @param {string} type */
export const ERR_INVALID_THIS = (type) => coded(TypeError, "ERR_INVALID_THIS", `Value of "this" must be of type ${type}`);

/** @param {string} reason @param {new (message: string) => Error} [Base] */
export const ERR_INVALID_STATE = (reason, Base = Error) => coded(Base, "ERR_INVALID_STATE", `Invalid state: ${reason}`);

/** @param {unknown} encoding */
export const ERR_UNKNOWN_ENCODING = (encoding) =>
  coded(TypeError, "ERR_UNKNOWN_ENCODING", `Unknown encoding: ${typeof encoding === "string" ? encoding : inspect(encoding)}`);

/** @param {string} name */
export const ERR_METHOD_NOT_IMPLEMENTED = (name) =>
  coded(Error, "ERR_METHOD_NOT_IMPLEMENTED", `The ${name} method is not implemented`);

/** @param {string} [name] */
export function ERR_BUFFER_OUT_OF_BOUNDS(name) {
  const message = name ? `"${name}" is outside of buffer bounds` : "Attempt to access memory outside buffer bounds";
  return coded(RangeError, "ERR_BUFFER_OUT_OF_BOUNDS", message);
}

export const ERR_ILLEGAL_CONSTRUCTOR = () => coded(TypeError, "ERR_ILLEGAL_CONSTRUCTOR", "Illegal constructor");

/** @param {unknown} value @param {string} name @returns {asserts value is string} */
export function validateString(value, name) {
  if (typeof value !== "string") throw ERR_INVALID_ARG_TYPE(name, "string", value);
}

/** @param {unknown} value @param {string} name @returns {asserts value is boolean} */
export function validateBoolean(value, name) {
  if (typeof value !== "boolean") throw ERR_INVALID_ARG_TYPE(name, "boolean", value);
}

/** @param {unknown} value @param {string} name */
export function validateFunction(value, name) {
  if (typeof value !== "function") throw ERR_INVALID_ARG_TYPE(name, "Function", value);
}

/** Neither null, an array nor a function. @param {unknown} value @param {string} name */
export function validateObject(value, name) {
  if (typeof value !== "object" || !value || Array.isArray(value)) throw ERR_INVALID_ARG_TYPE(name, "Object", value);
}

/** @param {unknown} value @param {string} name @returns {asserts value is any[]} */
export function validateArray(value, name, minLength = 0) {
  if (!Array.isArray(value)) throw ERR_INVALID_ARG_TYPE(name, "Array", value);
  if (value.length < minLength) throw ERR_INVALID_ARG_VALUE(name, value, `must have a length of at least ${minLength}`);
}

/**
 * NaN passes only if there are no bounds.
 * @param {unknown} value @param {string} name @param {number} [min] @param {number} [max]
 * @returns {asserts value is number}
 */
export function validateNumber(value, name, min, max) {
  if (typeof value !== "number") throw ERR_INVALID_ARG_TYPE(name, "number", value);
  if ((min === undefined || value >= min) && (max === undefined || value <= max)) return;
  const bounds = [min !== undefined && `>= ${min}`, max !== undefined && `<= ${max}`];
  throw ERR_OUT_OF_RANGE(name, bounds.filter(Boolean).join(" && "), value);
}

/** @param {unknown} value @param {string} name @returns {asserts value is number} */
export function validateInteger(value, name, min = Number.MIN_SAFE_INTEGER, max = Number.MAX_SAFE_INTEGER) {
  if (typeof value !== "number") throw ERR_INVALID_ARG_TYPE(name, "number", value);
  if (!Number.isInteger(value)) throw ERR_OUT_OF_RANGE(name, "an integer", value);
  if (value < min || value > max) throw ERR_OUT_OF_RANGE(name, `>= ${min} && <= ${max}`, value);
}

/** @param {unknown} value @param {string} name @returns {asserts value is number} */
export function validateInt32(value, name, min = -(2 ** 31), max = 2 ** 31 - 1) {
  validateInteger(value, name, min, max);
}

/** @param {unknown} value @param {string} name @returns {asserts value is number} */
export function validateUint32(value, name, positive = false) {
  validateInteger(value, name, positive ? 1 : 0, 2 ** 32 - 1);
}

/** @param {unknown} value @param {string} name @param {readonly unknown[]} allowed */
export function validateOneOf(value, name, allowed) {
  if (allowed.includes(value)) return;
  const words = allowed.map((each) => (typeof each === "string" ? `'${each}'` : String(each)));
  throw ERR_INVALID_ARG_VALUE(name, value, `must be one of: ${words.join(", ")}`);
}

/** Any view of an ArrayBuffer. @param {unknown} value @returns {asserts value is ArrayBufferView} */
export function validateBuffer(value, name = "buffer") {
  if (!ArrayBuffer.isView(value)) throw ERR_INVALID_ARG_TYPE(name, ["Buffer", "TypedArray", "DataView"], value);
}

/** Undefined passes. @param {unknown} signal @param {string} name */
export function validateAbortSignal(signal, name) {
  if (signal !== undefined && (typeof signal !== "object" || !signal || !("aborted" in signal))) {
    throw ERR_INVALID_ARG_TYPE(name, "AbortSignal", signal);
  }
}
