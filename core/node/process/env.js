// process.env, which holds only strings.
import { variables } from "native:process";
import { ERR_INVALID_ARG_VALUE } from "../errors.js";

const values = variables();

/** @param {string | symbol} name @param {unknown} value */
function store(name, value) {
  const descriptor = { value: `${value}`, writable: true, enumerable: true, configurable: true };
  return Reflect.defineProperty(values, `${/** @type {string} */ (name)}`, descriptor);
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
