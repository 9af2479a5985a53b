// node:vm. As on workerd, scripts and contexts can be made, but nothing can be run.
import { unsupportedIn } from "../unsupported.js";

export const { compileFunction, measureMemory, runInContext, runInNewContext, runInThisContext } = unsupportedIn("vm");

const contexts = new WeakSet();

export const createContext = (object = {}) => (contexts.add(object), object);
export const isContext = (/** @type {object} */ object) => contexts.has(object);

export class Script {}
Object.assign(Script.prototype, { runInContext, runInNewContext, runInThisContext });

export const createScript = () => new Script();
export const constants = {
  USE_MAIN_CONTEXT_DEFAULT_LOADER: Symbol("vm_dynamic_import_main_context_default"),
  DONT_CONTEXTIFY: Symbol("vm_context_no_contextify"),
};

export default {
  Script, constants, createContext, createScript, isContext, compileFunction, measureMemory, runInContext,
  runInNewContext, runInThisContext,
};
