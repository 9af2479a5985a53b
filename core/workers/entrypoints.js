// The classes that a function's exports extend, and finding the export that a call is for.
import { functionEnv, functionExports } from "native:function";

export class WorkerEntrypoint {
  /** @param {unknown} ctx @param {unknown} env */
  constructor(ctx, env) {
    this.ctx = ctx;
    this.env = env;
  }
}

export class DurableObject {
  /** @param {unknown} ctx @param {unknown} env */
  constructor(ctx, env) {
    this.ctx = ctx;
    this.env = env;
  }
}

export class WorkflowEntrypoint {
  /** @param {unknown} ctx @param {unknown} env */
  constructor(ctx, env) {
    this.ctx = ctx;
    this.env = env;
  }
}

/** @param {any} value */
const isEntrypointClass = (value) => typeof value === "function" && value.prototype instanceof WorkerEntrypoint;

/**
 * Whether a binding can call this export: it is such a class, or an object of handlers.
 * @param {unknown} value
 */
export const isEntrypoint = (value) => isEntrypointClass(value) || (typeof value === "object" && value !== null);

// An exported object without fetch() is most often data, so it does not make a module a function.
export const hasEntrypoints = () =>
  Object.values(functionExports() ?? {}).some((value) => isEntrypointClass(value) || typeof value?.fetch === "function");

/** @param {string} name */
const describe = (name) => (name === "default" ? "the default export" : `the entrypoint '${name}'`);

/**
 * The object that takes one call: a new one of an exported class, or the exported object itself.
 * @param {string} name
 * @param {unknown} ctx
 * @returns {{ object: any, isInstance: boolean }}
 */
export function enter(name, ctx) {
  const exported = functionExports()?.[name];
  if (isEntrypointClass(exported)) return { object: new exported(ctx, functionEnv()), isInstance: true };
  if (isEntrypoint(exported) || typeof exported?.fetch === "function") return { object: exported, isInstance: false };
  if (exported !== undefined) throw new TypeError(`${describe(name)} is neither an object nor a class that extends WorkerEntrypoint`);
  throw new TypeError(name === "default" ? "the function has no default export" : `the function exports no entrypoint '${name}'`);
}

/**
 * Calls a handler, such as fetch().
 * @param {string} name
 * @param {string} handler
 * @param {unknown} argument
 * @param {unknown} ctx
 */
export function handle(name, handler, argument, ctx) {
  const { object, isInstance } = enter(name, ctx);
  if (typeof object[handler] !== "function") throw new TypeError(`${describe(name)} has no ${handler}() method`);
  return isInstance ? object[handler](argument) : object[handler](argument, functionEnv(), ctx);
}
