// Built-in modules, as require() and process.getBuiltinModule() give them.
import { hasModule } from "native:builtins";
import { require } from "native:module";

/** @param {unknown} id */
export const isBuiltin = (id) => typeof id === "string" && /^(node:|[^:]*$)/.test(id) && hasModule(id);

/** One of Node's gives its default export, and another its namespace. @param {string} id */
export function builtinOf(id) {
  if (!hasModule(id)) return undefined;
  return isBuiltin(id) ? require(id).default : require(id);
}
