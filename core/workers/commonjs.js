// Running a function's CommonJS modules.
import { require as namespaceOf } from "native:module";

/**
 * The `module` of each one that has begun to run, by its path. A cycle gets what is exported so far.
 * @type {Map<string, { exports: unknown }>}
 */
const modules = new Map();

/** @param {string} path */
const urlOf = (path) => `file://${path.split("/").map(encodeURIComponent).join("/")}`;

/**
 * @param {string} path the module's
 * @param {Function} body its source, as a function
 * @returns {unknown} its exports
 */
export function run(path, body) {
  const url = new URL(urlOf(path));
  const module = { exports: {} };
  /** @param {string} specifier */
  const require = (specifier) => {
    const known = /^\.{0,2}\//.test(specifier) && modules.get(decodeURIComponent(new URL(specifier, url).pathname));
    if (known) return known.exports;
    const namespace = namespaceOf(specifier, path);
    return "default" in namespace ? namespace.default : namespace;
  };
  modules.set(path, module);
  try {
    body.call(module.exports, module.exports, require, module, path, path.slice(0, path.lastIndexOf("/")));
  } catch (error) {
    modules.delete(path);
    throw error;
  }
  return module.exports;
}
