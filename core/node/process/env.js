// process.env, which holds only strings.
import { variables } from "native:process";
import { ERR_INVALID_ARG_VALUE } from "../errors.js";

/** Other bindings are instances of classes, or functions. @param {unknown} value */
function isJson(value) {
  if (typeof value !== "object") return typeof value === "number" || typeof value === "boolean";
  return !value || Array.isArray(value) || Object.getPrototypeOf(value) === Object.prototype;
}

/** @type {Record<string, string>} */
const values = {};

/** @param {string | symbol} name @param {unknown} value */
function store(name, value) {
  const descriptor = { value: `${value}`, writable: true, enumerable: true, configurable: true };
  return Reflect.defineProperty(values, `${/** @type {string} */ (name)}`, descriptor);
}

for (const [name, value] of Object.entries(variables() ?? {})) {
  if (typeof value === "string") store(name, value);
  else if (isJson(value)) store(name, JSON.stringify(value));
}

export const env = new Proxy(values, {
  set: (_, name, value) => store(name, value),
  defineProperty(_, name, descriptor) {
    if (!descriptor.configurable || !descriptor.writable || !descriptor.enumerable) {
      throw ERR_INVALID_ARG_VALUE("descriptor", descriptor, "must be of a configurable, writable and enumerable value");
    }
    return store(name, descriptor.value);
  },
});
