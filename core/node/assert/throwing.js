// The assertions about what a function throws or a promise is rejected with.
import { requireBuiltin } from "native:module";
import { coded, ERR_INVALID_ARG_TYPE, ERR_INVALID_ARG_VALUE, ERR_INVALID_RETURN_VALUE, inspect, validateFunction } from "../errors.js";
import { describeFailure, raise } from "./error.js";

/** @typedef {{ error: any } | undefined} Outcome */

/** @param {unknown} a @param {unknown} b @returns {boolean} */
const isSame = (a, b) => requireBuiltin("node/util/equal.js").isDeepEqual(a, b, "strict");

/** @param {any} value */
const isPromise = (value) => typeof value?.then === "function" && typeof value.catch === "function";

/** @param {Function} fn */
const isErrorClass = (fn) => fn === Error || Object.prototype.isPrototypeOf.call(Error, fn);

/** @param {Function} fn @returns {Outcome} */
function outcomeOf(fn) {
  validateFunction(fn, "fn");
  try {
    fn();
  } catch (error) {
    return { error };
  }
}

/** @param {any} source a promise, or a function that returns one @returns {Promise<Outcome>} */
async function settlementOf(source) {
  const promise = typeof source === "function" ? source() : source;
  if (!isPromise(promise)) {
    if (typeof source === "function") throw ERR_INVALID_RETURN_VALUE("instance of Promise", "promiseFn", promise);
    throw ERR_INVALID_ARG_TYPE("promiseFn", ["Function", "Promise"], source);
  }
  try {
    await promise;
  } catch (error) {
    return { error };
  }
}

/** @param {any} error @param {Record<string, unknown>} expected @returns {string | undefined} */
function propertyMismatch(error, expected) {
  if (typeof error !== "object" || !error) return describeFailure(error, expected, "deepStrictEqual");
  const keys = [...Object.keys(expected), ...(expected instanceof Error ? ["name", "message"] : [])];
  if (!keys.length) throw ERR_INVALID_ARG_VALUE("error", expected, "may not be an empty object");
  const fits = (/** @type {string} */ key) => typeof error[key] === "string" && expected[key] instanceof RegExp && expected[key].test(error[key]);
  const wrong = keys.filter((key) => !fits(key) && !(key in error && isSame(error[key], expected[key])));
  if (!wrong.length) return undefined;
  class Comparison {}
  /** @type {Record<string, unknown>[]} */
  const [ours, theirs] = /** @type {any[]} */ ([new Comparison(), new Comparison()]);
  for (const key of keys) {
    if (key in error) ours[key] = error[key];
    theirs[key] = wrong.includes(key) ? expected[key] : error[key];
  }
  return describeFailure(ours, theirs, "deepStrictEqual");
}

/** Why an error is not the expected one, if it is not. @param {any} error @param {any} expected @returns {string | undefined} */
function mismatch(error, expected) {
  if (expected instanceof RegExp) {
    if (expected.test(String(error))) return undefined;
    return `The input did not match the regular expression ${inspect(expected)}. Input:\n\n${inspect(String(error))}\n`;
  }
  if (typeof expected !== "function") return propertyMismatch(error, expected);
  if (expected.prototype && error instanceof expected) return undefined;
  if (isErrorClass(expected)) {
    const start = `The error is expected to be an instance of "${expected.name}". Received `;
    if (!(error instanceof Error)) return `${start}"${inspect(error, { depth: -1 })}"`;
    const name = error.constructor?.name || error.name;
    const got = name === expected.name ? "an error with identical name but a different prototype." : `"${name}"`;
    return start + got + (error.message ? `\n\nError message:\n\n${error.message}` : "");
  }
  const verdict = expected.call({}, error);
  if (verdict === true) return undefined;
  return `The ${expected.name ? `"${expected.name}" ` : ""}validation function is expected to return "true". ` +
    `Received ${inspect(verdict)}${error instanceof Error ? `\n\nCaught error:\n\n${error}` : ""}`;
}

/** @param {Function} stackStartFn @param {string} noun @param {Outcome} outcome @param {any[]} args */
function expectError(stackStartFn, noun, outcome, args) {
  let [expected, message] = args;
  const named = typeof expected === "string";
  if (named ? args.length > 1 : expected !== undefined && expected !== null && Object(expected) !== expected) {
    throw ERR_INVALID_ARG_TYPE("error", ["Object", "Error", "Function", "RegExp"], expected);
  }
  if (named) {
    if (outcome && (outcome.error?.message ?? outcome.error) === expected) {
      const what = outcome.error === expected ? "error" : "error message";
      throw coded(TypeError, "ERR_AMBIGUOUS_ARGUMENT",
        `The "error/message" argument is ambiguous. The ${what} "${expected}" is identical to the message.`);
    }
    [expected, message] = [undefined, expected];
  }
  const failure = { actual: outcome?.error, expected, operator: stackStartFn.name, stackStartFn };
  if (!outcome) {
    raise({ ...failure, message: `Missing expected ${noun}${expected?.name ? ` (${expected.name})` : ""}${message ? `: ${message}` : "."}` });
  }
  const reason = expected && mismatch(outcome.error, expected);
  if (reason) raise({ ...failure, message }, reason);
}

/** @param {Function} stackStartFn @param {string} noun @param {Outcome} outcome @param {any[]} args */
function expectNoError(stackStartFn, noun, outcome, args) {
  if (!outcome) return;
  const [expected, message] = typeof args[0] === "string" ? [undefined, args[0]] : args;
  if (expected && typeof expected !== "function" && !(expected instanceof RegExp)) {
    throw ERR_INVALID_ARG_TYPE("expected", ["Function", "RegExp"], expected);
  }
  if (expected && mismatch(outcome.error, expected)) throw outcome.error;
  const text = `Got unwanted ${noun}${message ? `: ${message}` : "."}\nActual message: "${outcome.error?.message}"`;
  raise({ actual: outcome.error, expected, operator: stackStartFn.name, stackStartFn, message: text });
}

/** @param {Function} fn @param {unknown[]} args the expected error, and a message */
export function throws(fn, ...args) {
  expectError(throws, "exception", outcomeOf(fn), args);
}

/** @param {unknown} source @param {unknown[]} args */
export async function rejects(source, ...args) {
  expectError(rejects, "rejection", await settlementOf(source), args);
}

/** @param {Function} fn @param {unknown[]} args */
export function doesNotThrow(fn, ...args) {
  expectNoError(doesNotThrow, "exception", outcomeOf(fn), args);
}

/** @param {unknown} source @param {unknown[]} args */
export async function doesNotReject(source, ...args) {
  expectNoError(doesNotReject, "rejection", await settlementOf(source), args);
}
