// node:assert: the checks, in their loose and strict forms.
import { requireBuiltin } from "native:module";
import { AssertionError, raise } from "../assert/error.js";
import { doesNotReject, doesNotThrow, rejects, throws } from "../assert/throwing.js";
import { ERR_INVALID_ARG_TYPE, ERR_MISSING_ARGS, inspect } from "../errors.js";

export { AssertionError, doesNotReject, doesNotThrow, rejects, throws };

/** @typedef {(actual: any, expected: any) => boolean} Test */

/** @param {string} name @param {Test} holds @returns {(actual: unknown, expected: unknown, message?: string | Error) => void} */
function comparison(name, holds, operator = name) {
  /** @param {unknown} actual @param {unknown} expected @param {unknown} [message] */
  function check(actual, expected, message) {
    if (arguments.length < 2) throw ERR_MISSING_ARGS("actual", "expected");
    if (!holds(actual, expected)) raise({ actual, expected, message, operator, stackStartFn: check });
  }
  return Object.defineProperty(check, "name", { value: name });
}

/** @type {Test} */
// eslint-disable-next-line eqeqeq
const loosely = (a, b) => a == b || (a !== a && b !== b);

/** @param {import("../util/equal.js").Mode} mode @returns {Test} */
const deeply = (mode) => (a, b) => requireBuiltin("node/util/equal.js").isDeepEqual(a, b, mode);

/** @param {Test} test @returns {Test} */
const not = (test) => (a, b) => !test(a, b);

export const equal = comparison("equal", loosely, "==");
export const notEqual = comparison("notEqual", not(loosely), "!=");
export const strictEqual = comparison("strictEqual", Object.is);
export const notStrictEqual = comparison("notStrictEqual", not(Object.is));
export const deepEqual = comparison("deepEqual", deeply("loose"));
export const notDeepEqual = comparison("notDeepEqual", not(deeply("loose")));
export const deepStrictEqual = comparison("deepStrictEqual", deeply("strict"));
export const notDeepStrictEqual = comparison("notDeepStrictEqual", not(deeply("strict")));
export const partialDeepStrictEqual = comparison("partialDeepStrictEqual", deeply("partial"));

/** The module and its strict form are such functions too, each with its own properties. */
function truthCheck() {
  /** @param {unknown} value @param {unknown} [message] */
  return function ok(value, message) {
    if (value) return;
    const usual = arguments.length ? undefined : "No value argument passed to `assert.ok()`";
    raise({ actual: value, expected: true, message, operator: "==", stackStartFn: ok }, usual);
  };
}

/** @param {unknown} [message] @returns {never} */
export function fail(message) {
  raise({ message, operator: "fail", stackStartFn: fail }, "Failed");
}

/** @param {any} value */
export function ifError(value) {
  if (value === null || value === undefined) return;
  const text = typeof value.message === "string" ? value.message || value.constructor?.name : inspect(value);
  raise({ actual: value, expected: null, operator: "ifError", stackStartFn: ifError, message: `ifError got unwanted exception: ${text}` });
}

/** @param {Function} stackStartFn @param {boolean} wanted @param {unknown} text @param {unknown} pattern @param {unknown} message */
function checkMatch(stackStartFn, wanted, text, pattern, message) {
  if (!(pattern instanceof RegExp)) throw ERR_INVALID_ARG_TYPE("regexp", "RegExp", pattern);
  if (typeof text === "string" && pattern.test(text) === wanted) return;
  const usual = typeof text === "string"
    ? `The input ${wanted ? "did not match" : "was expected to not match"} the regular expression ${inspect(pattern)}. Input:\n\n${inspect(text)}\n`
    : `The "string" argument must be of type string. Received type ${typeof text} (${inspect(text)})`;
  raise({ actual: text, expected: pattern, message, operator: stackStartFn.name, stackStartFn }, usual);
}

/** @param {string} text @param {RegExp} pattern @param {unknown} [message] */
export function match(text, pattern, message) {
  checkMatch(match, true, text, pattern, message);
}

/** @param {string} text @param {RegExp} pattern @param {unknown} [message] */
export function doesNotMatch(text, pattern, message) {
  checkMatch(doesNotMatch, false, text, pattern, message);
}

export const ok = truthCheck();
export const strict = truthCheck();

const members = {
  AssertionError, ok, strict, fail, equal, notEqual, strictEqual, notStrictEqual, deepEqual, notDeepEqual, deepStrictEqual,
  notDeepStrictEqual, partialDeepStrictEqual, throws, rejects, doesNotThrow, doesNotReject, ifError, match, doesNotMatch,
};

Object.assign(strict, members, {
  equal: strictEqual, notEqual: notStrictEqual, deepEqual: deepStrictEqual, notDeepEqual: notDeepStrictEqual,
});

export default Object.assign(ok, members);
