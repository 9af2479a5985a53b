// AssertionError. What words a comparison is loaded by the first one that fails.
import { requireBuiltin } from "native:module";
import { validateObject } from "../errors.js";

/**
 * @typedef {object} Failure
 * @property {unknown} [message]
 * @property {unknown} [actual]
 * @property {unknown} [expected]
 * @property {string} [operator]
 * @property {Function} [stackStartFn] the stack starts with the caller of this
 */

/** @param {unknown} actual @param {unknown} expected @param {string | undefined} operator @returns {string} */
export const describeFailure = (actual, expected, operator) =>
  requireBuiltin("node/assert/messages.js").describeFailure(actual, expected, operator);

export class AssertionError extends Error {
  /** @param {Failure} options */
  constructor(options) {
    validateObject(options, "options");
    const { message, actual, expected, operator, stackStartFn = new.target } = options;
    super(message === undefined || message === null ? describeFailure(actual, expected, operator) : String(message));
    // The stack names the code, as that of any of Node's errors does.
    Object.defineProperty(this, "name", { value: "AssertionError [ERR_ASSERTION]", writable: true, configurable: true });
    /** @type {any} */ (Error).captureStackTrace(this, stackStartFn);
    this.name = "AssertionError";
    this.generatedMessage = !message;
    this.code = "ERR_ASSERTION";
    this.actual = actual;
    this.expected = expected;
    this.operator = operator;
  }

  toString() {
    return `${this.name} [${this.code}]: ${this.message}`;
  }
}

/** Throws the caller's message if it is an error, and else an AssertionError. @param {Failure} failure @param {string} [usual] @returns {never} */
export function raise(failure, usual) {
  if (failure.message instanceof Error) throw failure.message;
  const error = new AssertionError({ ...failure, message: failure.message ?? usual });
  error.generatedMessage = !failure.message;
  throw error;
}
