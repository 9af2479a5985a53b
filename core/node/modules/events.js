// node:events: EventEmitter, and helpers that also take an EventTarget.
import { requireBuiltin } from "native:module";
import { targetListeners } from "native:node-util";
import { ERR_INVALID_ARG_TYPE, validateAbortSignal, validateFunction, validateNumber, validateString } from "../errors.js";
import EventEmitter, { captureRejectionSymbol, defaultMaxListeners, errorMonitor } from "../events/emitter.js";

export { captureRejectionSymbol, defaultMaxListeners, errorMonitor, EventEmitter };
export const { init, captureRejections } = EventEmitter;
export const usingDomains = false;

/** An EventTarget gives no warning of a leak, but remembers its limit. */
const TARGET_LIMIT = Symbol("events.maxEventTargetListeners");

/** @param {any} source @param {string | symbol} name @param {{ signal?: AbortSignal }} [options] @returns {Promise<any[]>} */
export const once = (source, name, options = {}) => requireBuiltin("node/events/waiting.js").once(source, name, options);

/** @param {any} source @param {string | symbol} name @param {object} [options] @returns {AsyncIterableIterator<any[]>} */
export const on = (source, name, options = {}) => requireBuiltin("node/events/waiting.js").on(source, name, options);

/** @param {unknown} value @param {string} name */
function needTarget(value, name) {
  if (!(value instanceof EventTarget)) throw ERR_INVALID_ARG_TYPE(name, ["EventEmitter", "EventTarget"], value);
}

/** @param {any} source @param {string | symbol} name @returns {Function[]} */
export function getEventListeners(source, name) {
  if (typeof source?.listeners === "function") return source.listeners(name);
  needTarget(source, "emitter");
  return targetListeners(source, name);
}

/** @param {any} source @param {string | symbol} name @returns {number} */
export function listenerCount(source, name) {
  return typeof source?.listenerCount === "function" ? source.listenerCount(name) : getEventListeners(source, name).length;
}

/** @param {any} source @returns {number} */
export function getMaxListeners(source) {
  if (typeof source?.getMaxListeners === "function") return source.getMaxListeners();
  needTarget(source, "emitter");
  return source[TARGET_LIMIT] ?? (source instanceof AbortSignal ? 0 : defaultMaxListeners);
}

/** @param {any[]} sources */
export function setMaxListeners(count = defaultMaxListeners, ...sources) {
  validateNumber(count, "setMaxListeners", 0);
  if (!sources.length) EventEmitter.defaultMaxListeners = count;
  for (const source of sources) {
    if (typeof source?.setMaxListeners === "function") {
      source.setMaxListeners(count);
      continue;
    }
    needTarget(source, "eventTargets");
    Object.defineProperty(source, TARGET_LIMIT, { value: count, configurable: true });
  }
}

/** @param {AbortSignal} signal @param {(event?: Event) => void} listener @returns {Disposable} */
export function addAbortListener(signal, listener) {
  validateAbortSignal(signal ?? null, "signal");
  validateFunction(listener, "listener");
  if (signal.aborted) queueMicrotask(() => listener());
  else signal.addEventListener("abort", listener, { once: true });
  return { [Symbol.dispose]: () => signal.removeEventListener("abort", listener) };
}

/** Its listeners run in the async context in which it was made. */
export class EventEmitterAsyncResource extends EventEmitter {
  #resource;

  /** @param {any} [options] or a name */
  constructor(options) {
    const { name = new.target.name, ...rest } = typeof options === "string" ? { name: options } : (options ?? {});
    if (new.target === EventEmitterAsyncResource && typeof options !== "string") validateString(options?.name, "options.name");
    super(rest);
    this.#resource = new (requireBuiltin("node/modules/async_hooks.js").AsyncResource)(name, rest);
    this.#resource.eventEmitter = this;
  }

  /** @param {string | symbol} name @param {unknown[]} args @returns {boolean} */
  emit(name, ...args) {
    return this.#resource.runInAsyncScope(super.emit, this, name, ...args);
  }

  emitDestroy() {
    this.#resource.emitDestroy();
  }

  get asyncId() {
    return this.#resource.asyncId();
  }

  get triggerAsyncId() {
    return this.#resource.triggerAsyncId();
  }

  get asyncResource() {
    return this.#resource;
  }
}

Object.assign(EventEmitter, {
  EventEmitter, EventEmitterAsyncResource, addAbortListener, captureRejectionSymbol, errorMonitor, getEventListeners,
  getMaxListeners, listenerCount, on, once, setMaxListeners, usingDomains,
});

export default EventEmitter;
