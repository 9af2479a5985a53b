// node:async_hooks. The engine carries the context; there are no hooks and no identifiers, as on workerd.
import { callInContext, currentContext } from "native:context";
import { ERR_METHOD_NOT_IMPLEMENTED, validateFunction, validateObject, validateString } from "../errors.js";

/**
 * @template {(...args: any[]) => any} F
 * @param {import("native:context").Context} context @param {F} callback @param {unknown} [self]
 * @returns {F}
 */
function bound(context, callback, self) {
  validateFunction(callback, "fn");
  /** @this {unknown} @param {any[]} args */
  function wrapper(...args) {
    return callInContext(context, callback, self === undefined ? this : self, ...args);
  }
  return /** @type {any} */ (Object.defineProperty(wrapper, "length", { value: callback.length }));
}

export class AsyncLocalStorage {
  #name;
  #defaultValue;

  /** @param {{ name?: unknown, defaultValue?: unknown }} [options] */
  constructor(options = {}) {
    validateObject(options, "options");
    this.#name = options.name === undefined ? "" : `${options.name}`;
    this.#defaultValue = options.defaultValue;
  }

  /** @template {(...args: any[]) => any} F @param {F} callback */
  static bind(callback) {
    return bound(currentContext(), callback);
  }

  static snapshot() {
    return bound(currentContext(), (/** @type {Function} */ callback, /** @type {unknown[]} */ ...args) => callback(...args));
  }

  get name() {
    return this.#name;
  }

  getStore() {
    const context = currentContext();
    return context?.has(this) ? context.get(this) : this.#defaultValue;
  }

  /** @template T @param {unknown} store @param {(...args: any[]) => T} callback @param {unknown[]} args */
  run(store, callback, ...args) {
    validateFunction(callback, "callback");
    return callInContext(new Map(currentContext()).set(this, store), callback, undefined, ...args);
  }

  /** @template T @param {(...args: any[]) => T} callback @param {unknown[]} args */
  exit(callback, ...args) {
    return this.run(undefined, callback, ...args);
  }

  // Nothing would take such a store away again, so the next request could find it.
  enterWith() {
    throw ERR_METHOD_NOT_IMPLEMENTED("asyncLocalStorage.enterWith()");
  }

  disable() {
    throw ERR_METHOD_NOT_IMPLEMENTED("asyncLocalStorage.disable()");
  }
}

export class AsyncResource {
  #context = currentContext();

  /** @param {string} [type] */
  constructor(type = "") {
    validateString(type, "type");
  }

  /** @template {(...args: any[]) => any} F @param {F} callback @param {string} [type] @param {unknown} [self] */
  static bind(callback, type, self) {
    return new AsyncResource(type ?? "").bind(callback, self);
  }

  /** @template {(...args: any[]) => any} F @param {F} callback @param {unknown} [self] */
  bind(callback, self) {
    return Object.assign(bound(this.#context, callback, self), { asyncResource: this });
  }

  /** @template T @param {(...args: any[]) => T} callback @param {unknown} [self] @param {unknown[]} args */
  runInAsyncScope(callback, self, ...args) {
    return callInContext(this.#context, callback, self, ...args);
  }

  emitDestroy() {
    return this;
  }

  asyncId() {
    return 0;
  }

  triggerAsyncId() {
    return 0;
  }
}

class AsyncHook {
  enable() {
    return this;
  }

  disable() {
    return this;
  }
}

export const createHook = () => new AsyncHook();
export const executionAsyncId = () => 0;
export const triggerAsyncId = () => 0;
export const executionAsyncResource = () => Object.create(null);
export const asyncWrapProviders = Object.freeze({ __proto__: null, NONE: 0 });

export default {
  AsyncLocalStorage, AsyncResource, asyncWrapProviders, createHook, executionAsyncId, executionAsyncResource, triggerAsyncId,
};
