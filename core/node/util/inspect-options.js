// The function util.inspect and its settings. The walk that does the work is loaded by the first call.
import { requireBuiltin } from "native:module";
import { validateObject } from "../errors.js";

/** @type {Record<string, any>} */
export const defaultOptions = Object.seal({
  showHidden: false, depth: 2, colors: false, customInspect: true, showProxy: false, maxArrayLength: 100,
  maxStringLength: 10000, breakLength: 80, compact: 3, sorted: false, getters: false, numericSeparator: false,
});

/**
 * @param {unknown} value
 * @param {any} [options] or else, as of old, whether to show hidden properties
 * @param {any[]} older the depth, and whether to use colours
 * @returns {string}
 */
export function inspect(value, options, ...older) {
  const given = typeof options === "boolean" ? { showHidden: options } : { ...options };
  if (older[0] !== undefined && !("depth" in given)) given.depth = older[0];
  if (older[1] !== undefined && !("colors" in given)) given.colors = older[1];
  return new (requireBuiltin("node/util/inspect.js").Walk)(given).show(value);
}

inspect.custom = Symbol.for("nodejs.util.inspect.custom");

Object.defineProperty(inspect, "defaultOptions", {
  get: () => defaultOptions,
  set(options) {
    validateObject(options, "options");
    Object.assign(defaultOptions, options);
  },
});

for (const table of ["colors", "styles"]) {
  Object.defineProperty(inspect, table, {
    enumerable: true,
    configurable: true,
    get: () => requireBuiltin("node/util/colors.js")[table],
    set(entries) {
      Object.assign(requireBuiltin("node/util/colors.js")[table], entries);
    },
  });
}
