// Stand-ins for the parts of Node.js that a function cannot have.
import { ERR_METHOD_NOT_IMPLEMENTED } from "./errors.js";

/**
 * A function, or a class, that throws with its name when it is called.
 * @param {string} name such as "child_process.spawn"
 * @returns {any}
 */
export function unsupported(name) {
  function refuse() {
    throw ERR_METHOD_NOT_IMPLEMENTED(name);
  }
  return Object.defineProperty(refuse, "name", { value: name.slice(name.lastIndexOf(".") + 1) });
}

/**
 * An object that has such a function under any name, to take a module's exports from.
 * @param {string} module
 * @returns {Record<string, any>}
 */
export const unsupportedIn = (module) => new Proxy({}, { get: (_, name) => unsupported(`${module}.${String(name)}`) });
