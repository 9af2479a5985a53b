// node:test, of which a function has only the mocks of functions and methods, as on workerd.
import {
  ERR_INVALID_ARG_TYPE, ERR_INVALID_ARG_VALUE, validateBoolean, validateFunction, validateInteger, validateObject,
} from "../errors.js";

/** @typedef {{ getter?: boolean, setter?: boolean, times?: number }} Options */

/** @type {(context: MockFunctionContext, call: object) => void} */
let record;
/** @type {(context: MockFunctionContext) => Function} */
let nextImplementation;

export class MockFunctionContext {
  /** @type {object[]} */
  #calls = [];
  /** @type {Map<number, Function>} */
  #scheduled = new Map();
  #implementation;
  #original;
  #times;
  #putBack;

  /** @param {Function} original @param {Function} implementation @param {number} times @param {() => void} [putBack] */
  constructor(original, implementation, times, putBack) {
    this.#original = original;
    this.#implementation = implementation;
    this.#times = times;
    this.#putBack = putBack;
  }

  static {
    record = (context, call) => void context.#calls.push(call);
    nextImplementation = (context) => {
      const index = context.#calls.length;
      const chosen = context.#scheduled.get(index) ?? context.#implementation;
      context.#scheduled.delete(index);
      if (index + 1 === context.#times) context.restore();
      return chosen;
    };
  }

  get calls() {
    return this.#calls.slice();
  }

  callCount() {
    return this.#calls.length;
  }

  /** @param {Function} implementation */
  mockImplementation(implementation) {
    validateFunction(implementation, "implementation");
    this.#implementation = implementation;
  }

  /** @param {Function} implementation */
  mockImplementationOnce(implementation, onCall = this.#calls.length) {
    validateFunction(implementation, "implementation");
    validateInteger(onCall, "onCall", this.#calls.length);
    this.#scheduled.set(onCall, implementation);
  }

  resetCalls() {
    this.#calls = [];
  }

  restore() {
    if (this.#putBack) this.#putBack();
    else this.#implementation = this.#original;
  }
}

/** @param {Options} options */
function timesOf(options) {
  validateObject(options, "options");
  const { times = Infinity } = options;
  if (times !== Infinity) validateInteger(times, "options.times", 1);
  return times;
}

/** Any of the functions before the options may be left out. @param {any[]} args @param {number} count @returns {any[]} */
function withOptionsAt(args, count) {
  const at = args.slice(0, count).findIndex((arg) => typeof arg === "object" && arg !== null);
  return at < 0 ? args : Object.assign(args.slice(0, at), { [count]: args[at] });
}

/** @param {Function} original @param {MockFunctionContext} context */
function spy(original, context) {
  /** @param {any} call @param {(implementation: Function) => unknown} run */
  function observe(call, run) {
    try {
      call.result = run(nextImplementation(context));
      if (call.target) call.this = call.result;
      return call.result;
    } catch (error) {
      call.error = error;
      throw error;
    } finally {
      record(context, { error: undefined, result: undefined, stack: new Error(), target: undefined, this: undefined, ...call });
    }
  }
  return new Proxy(original, {
    apply: (_, self, args) => observe({ arguments: args, this: self }, (fn) => Reflect.apply(fn, self, args)),
    construct: (target, args, newTarget) => observe({ arguments: args, target }, (fn) => Reflect.construct(fn, args, newTarget)),
    get: (target, key, receiver) => (key === "mock" ? context : Reflect.get(target, key, receiver)),
  });
}

export class MockTracker {
  /** @type {MockFunctionContext[]} */
  #contexts = [];

  /** @param {any[]} args the original, its replacement, and options */
  fn(...args) {
    const [original = function () {}, implementation = original, options = {}] = withOptionsAt(args, 2);
    validateFunction(original, "original");
    validateFunction(implementation, "implementation");
    const context = new MockFunctionContext(original, implementation, timesOf(options));
    this.#contexts.push(context);
    return spy(original, context);
  }

  /** @param {any} object @param {string | symbol} name @param {any[]} args the replacement, and options */
  method(object, name, ...args) {
    const [implementation, options = {}] = withOptionsAt(args, 1);
    if (typeof name !== "string" && typeof name !== "symbol") throw ERR_INVALID_ARG_TYPE("methodName", ["string", "symbol"], name);
    if (typeof object !== "function") validateObject(object, "object");
    if (implementation !== undefined) validateFunction(implementation, "implementation");
    const times = timesOf(options);
    const { getter = false, setter = false } = options;
    validateBoolean(getter, "options.getter");
    validateBoolean(setter, "options.setter");
    if (getter && setter) throw ERR_INVALID_ARG_VALUE("options.setter", setter, "cannot be used with 'options.getter'");

    let owner = object;
    while (owner && !Object.hasOwn(owner, name)) owner = Object.getPrototypeOf(owner);
    const descriptor = owner && Object.getOwnPropertyDescriptor(owner, name);
    const part = getter ? "get" : setter ? "set" : "value";
    const original = descriptor?.[part];
    if (typeof original !== "function") throw ERR_INVALID_ARG_VALUE("methodName", original, "must be a method");
    if (owner === object && !descriptor.configurable && !descriptor.writable) throw new TypeError(`Cannot redefine property: ${String(name)}`);

    const putBack = () => void Object.defineProperty(object, name, descriptor);
    const context = new MockFunctionContext(original, implementation ?? original, times, putBack);
    const mocked = spy(original, context);
    Object.defineProperty(object, name, { ...descriptor, [part]: mocked });
    this.#contexts.push(context);
    return mocked;
  }

  /** @param {"getter" | "setter"} part @param {object} object @param {string | symbol} name @param {any[]} args */
  #accessor(part, object, name, args) {
    const [implementation, options = {}] = withOptionsAt(args, 1);
    validateObject(options, "options");
    if (options[part] === false) throw ERR_INVALID_ARG_VALUE(`options.${part}`, false, "cannot be false");
    return this.method(object, name, implementation, { [part]: true, ...options });
  }

  /** @param {object} object @param {string | symbol} name @param {any[]} args */
  getter(object, name, ...args) {
    return this.#accessor("getter", object, name, args);
  }

  /** @param {object} object @param {string | symbol} name @param {any[]} args */
  setter(object, name, ...args) {
    return this.#accessor("setter", object, name, args);
  }

  restoreAll() {
    for (const context of this.#contexts.toReversed()) context.restore();
  }

  reset() {
    this.restoreAll();
    this.#contexts = [];
  }
}

export const mock = new MockTracker();

export default { mock, MockFunctionContext, MockTracker };
