// The `env` and `exports` that any module can import, and replacing them for one chain of calls.
import { functionEnv } from "native:function";
import { requireBuiltin } from "native:module";

/** @typedef {{ env?: unknown, exports?: unknown }} Replacements */

/** @type {{ getStore(): Replacements | undefined, run<T>(store: Replacements, steps: () => T): T } | undefined} */
let replacements;

/**
 * An object that stands for whichever one is in effect each time that it is used.
 * @param {keyof Replacements} name
 * @param {() => object} original
 */
function standIn(name, original) {
  const current = () => {
    const replacement = replacements?.getStore()?.[name];
    return Object(replacement) === replacement ? /** @type {object} */ (replacement) : original();
  };
  return new Proxy({}, {
    get: (_, key) => Reflect.get(current(), key),
    set: (_, key, value) => Reflect.set(current(), key, value),
    has: (_, key) => Reflect.has(current(), key),
    ownKeys: () => Reflect.ownKeys(current()),
    deleteProperty: (_, key) => Reflect.deleteProperty(current(), key),
    // A proxy may only have configurable properties that its target lacks.
    defineProperty: (_, key, property) => Reflect.defineProperty(current(), key, { ...property, configurable: true }),
    getOwnPropertyDescriptor(_, key) {
      const property = Reflect.getOwnPropertyDescriptor(current(), key);
      return property && { ...property, configurable: true };
    },
    preventExtensions: () => false,
  });
}

const ownEnv = functionEnv() ?? {};

export const env = standIn("env", () => ownEnv);
export const exports = standIn("exports", () => requireBuiltin("workers/services/fetcher.js").loopbacks());

/**
 * @template T
 * @param {Replacements} changes
 * @param {() => T} steps
 * @returns {T}
 */
function replace(changes, steps) {
  const storage = (replacements ??= new (requireBuiltin("node/modules/async_hooks.js").AsyncLocalStorage)());
  return storage.run({ ...storage.getStore(), ...changes }, steps);
}

/** @param {unknown} env @param {() => unknown} steps */
export const withEnv = (env, steps) => replace({ env }, steps);

/** @param {unknown} exports @param {() => unknown} steps */
export const withExports = (exports, steps) => replace({ exports }, steps);

/** @param {unknown} env @param {unknown} exports @param {() => unknown} steps */
export const withEnvAndExports = (env, exports, steps) => replace({ env, exports }, steps);
