// Running a function's CommonJS modules.
import { createRequire } from "../node/module/require.js";

/**
 * The `module` of each one that has begun to run, by its path as require() resolves it.
 * @type {Map<string, { exports: unknown }>}
 */
const modules = new Map();

/**
 * @param {string} path the module's
 * @param {Function} body its source, as a function
 * @returns {unknown} its exports
 */
export function run(path, body) {
  const load = createRequire(path);
  const id = load.resolve(path);
  const module = { id, filename: id, exports: {} };
  /** In a cycle, a module gets what the other has exported so far. @param {string} specifier */
  const require = (specifier) => {
    const known = modules.get(load.resolve(specifier));
    return known ? known.exports : load(specifier);
  };
  modules.set(id, module);
  try {
    body.call(module.exports, module.exports, Object.assign(require, load), module, id, id.slice(0, id.lastIndexOf("/")));
  } catch (error) {
    modules.delete(id);
    throw error;
  }
  return module.exports;
}
