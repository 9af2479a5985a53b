// Errors that cross from one function to another. No stack does, as that shows the thrower's files.

/** @typedef {[name: string, message: string, properties: [key: string, value: unknown, enumerable: boolean][], isDom: boolean]} Description */

// The properties by which a caller decides whether to try again.
const FLAGS = ["retryable", "overloaded", "durableObjectReset"];

const CLASSES = new Map([EvalError, RangeError, ReferenceError, SyntaxError, TypeError, URIError].map((type) => [type.name, type]));

/** @param {object} error @param {string} key @param {unknown} value @param {boolean} enumerable */
const define = (error, key, value, enumerable) => Reflect.defineProperty(error, key, { value, enumerable, writable: true, configurable: true });

/** @param {unknown} value @returns {value is Error} */
export const isError = (value) => value instanceof Error;

/**
 * @param {Error} error
 * @param {boolean} [primitivesOnly] leave out the properties that may not be cloneable
 * @returns {Description}
 */
export function describeError(error, primitivesOnly = false) {
  /** @type {Description[2]} */
  const properties = [];
  for (const key of Object.getOwnPropertyNames(error)) {
    const { value, enumerable = false, get } = Reflect.getOwnPropertyDescriptor(error, key) ?? {};
    if (get || key === "stack" || key === "message" || key === "name") continue;
    if (!primitivesOnly || (Object(value) !== value && typeof value !== "symbol")) properties.push([key, value, enumerable]);
  }
  return [String(error.name), String(error.message), properties, error instanceof DOMException];
}

/** @param {Description} description */
export function reviveError([name, message, properties, isDom]) {
  const type = CLASSES.get(name) ?? Error;
  const error = isDom ? new DOMException(message, name) : name === "AggregateError" ? new AggregateError([], message) : new type(message);
  if (error.name !== name) define(error, "name", name, false);
  for (const [key, value, enumerable] of properties) define(error, key, value, enumerable);
  return error;
}

/**
 * What the caller's promise rejects with when the callee has thrown `thrown`.
 * @param {unknown} thrown
 */
export function asRemote(thrown) {
  const error = Object(thrown) === thrown ? /** @type {object} */ (thrown) : new Error(String(thrown));
  define(error, "remote", true, true);
  return error;
}

/** For call_address.thrown. @param {any} thrown */
export function summarize(thrown) {
  if (!isError(thrown)) return `Error\t\n${String(thrown)}`;
  const flags = FLAGS.filter((flag) => Reflect.get(thrown, flag) === true);
  return `${String(thrown.name).replaceAll("\n", " ").replaceAll("\t", " ")}\t${flags.join(" ")}\n${thrown.message}`;
}

/** @param {string} summary */
export function reviveSummary(summary) {
  const [head] = summary.split("\n", 1);
  const [name, given = ""] = head.split("\t");
  const flags = FLAGS.filter((flag) => given.split(" ").includes(flag));
  return reviveError([name, summary.slice(head.length + 1), flags.map((flag) => [flag, true, true]), false]);
}

/** @param {string} summary */
export const thrownByHandler = (summary) => asRemote(reviveSummary(summary));

/** @param {string} cause why the host could not make a call, or finish it; for a Durable Object, a summary */
export const failedCall = (cause) => (cause.startsWith("Error\t") ? thrownByHandler(cause) : new Error(cause));
