// node:repl. A function has no terminal.
import { builtinModules } from "./module.js";
import { unsupportedIn } from "../unsupported.js";

export const { REPLServer, Recoverable, start, writer } = unsupportedIn("repl");

export { builtinModules, builtinModules as _builtinLibs };
export const REPL_MODE_SLOPPY = Symbol("repl-sloppy"), REPL_MODE_STRICT = Symbol("repl-strict");

export default {
  builtinModules, REPL_MODE_SLOPPY, REPL_MODE_STRICT, REPLServer, Recoverable, start, writer,
};
