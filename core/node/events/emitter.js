// EventEmitter.
//
// Packages read and write _events, _eventsCount and _maxListeners, so those are as in Node: an event
// has one function or an array of them. Only appending changes an array in place, so emit() need not copy it.
import { requireBuiltin } from "native:module";
import { coded, inspect, validateBoolean, validateFunction, validateNumber } from "../errors.js";

export const errorMonitor = Symbol("events.errorMonitor");
export const captureRejectionSymbol = Symbol.for("nodejs.rejection");
const CAPTURE = Symbol("kCapture");

/** @typedef {string | symbol} Name */
/** @typedef {((...args: any[]) => any) & { listener?: Listener }} Listener */

export let defaultMaxListeners = 10;

/** A function, since much code inherits from it with call(). @this {any} @param {{ captureRejections?: boolean }} [options] */
function EventEmitter(options) {
  /** @type {any} */ (EventEmitter).init.call(this, options);
}

/** @this {any} @param {{ captureRejections?: boolean }} [options] */
function init(options) {
  if (this._events === undefined || this._events === Object.getPrototypeOf(this)._events) clear(this);
  this._maxListeners ||= undefined;
  if (options?.captureRejections) validateBoolean(options.captureRejections, "options.captureRejections");
  this[CAPTURE] = options?.captureRejections || prototype[CAPTURE];
}

/** @param {any} emitter */
function clear(emitter) {
  emitter._events = Object.create(null);
  emitter._eventsCount = 0;
  return emitter._events;
}

/** @param {any} emitter @param {Name} name @returns {Listener[]} */
function listOf(emitter, name) {
  const found = emitter._events?.[name];
  return found === undefined ? [] : typeof found === "function" ? [found] : found;
}

/** @param {any} emitter @param {Name} type @param {number} count @param {number} limit */
function warnOfLeak(emitter, type, count, limit) {
  const message = `Possible EventEmitter memory leak detected. ${count} ${String(type)} listeners added to ` +
    `${inspect(emitter, { depth: -1 })}. MaxListeners is ${limit}. Use emitter.setMaxListeners() to increase limit`;
  const warning = Object.assign(new Error(message), { name: "MaxListenersExceededWarning", emitter, type, count });
  requireBuiltin("node/modules/process.js").default.emitWarning(warning);
}

/** @param {any} emitter @param {Name} name @param {Listener} listener @param {boolean} first */
function add(emitter, name, listener, first) {
  if (typeof listener !== "function") validateFunction(listener, "listener");
  if (emitter._events?.newListener !== undefined) emitter.emit("newListener", name, listener.listener ?? listener);
  const events = emitter._events ?? clear(emitter);
  let list = events[name];
  if (list === undefined) {
    events[name] = listener;
    emitter._eventsCount++;
    return emitter;
  }
  if (typeof list === "function") list = events[name] = first ? [listener, list] : [list, listener];
  else if (first) list = replace(events, name, [listener, ...list]);
  else list.push(listener);
  const limit = emitter._maxListeners ?? defaultMaxListeners;
  if (limit > 0 && list.length > limit && !list.warned) {
    list.warned = true;
    warnOfLeak(emitter, name, list.length, limit);
  }
  return emitter;
}

/** @param {any} events @param {Name} name @param {Listener[] & { warned?: boolean }} list */
function replace(events, name, list) {
  if (events[name].warned) list.warned = true;
  return (events[name] = list);
}

/** @param {any} emitter @param {Name} name @param {Listener} listener @returns {Listener} */
function onlyOnce(emitter, name, listener) {
  if (typeof listener !== "function") validateFunction(listener, "listener");
  let fired = false;
  /** @param {unknown[]} args */
  function onceWrapper(...args) {
    if (fired) return;
    fired = true;
    emitter.removeListener(name, onceWrapper);
    return listener.apply(emitter, args);
  }
  onceWrapper.listener = listener;
  return onceWrapper;
}

/** @param {any} emitter @param {unknown} error @param {Name} name @param {unknown[]} args */
function reportRejection(emitter, error, name, args) {
  if (typeof emitter[captureRejectionSymbol] === "function") return emitter[captureRejectionSymbol](error, name, ...args);
  // A listener of errors that itself rejects must not come back here.
  const capturing = emitter[CAPTURE];
  emitter[CAPTURE] = false;
  try {
    emitter.emit("error", error);
  } finally {
    emitter[CAPTURE] = capturing;
  }
}

/** @param {any} emitter @param {any} result a listener's @param {Name} name @param {unknown[]} args */
function watchResult(emitter, result, name, args) {
  try {
    const then = result?.then;
    if (typeof then !== "function") return;
    then.call(result, undefined, (/** @type {unknown} */ error) => {
      requireBuiltin("node/modules/process.js").default.nextTick(reportRejection, emitter, error, name, args);
    });
  } catch (error) {
    emitter.emit("error", error);
  }
}

/** @param {unknown} context what was emitted as an error */
function unhandled(context) {
  if (context instanceof Error) return context;
  let shown;
  try {
    shown = inspect(context);
  } catch {
    shown = context;
  }
  return coded(Error, "ERR_UNHANDLED_ERROR", `Unhandled error. (${shown})`, { context });
}

/** @type {Record<Name, any>} */
const prototype = EventEmitter.prototype;

// Enumerable, since express and others mix them into their own objects.
Object.assign(prototype, /** @satisfies {ThisType<any>} */ ({
  _events: undefined,
  _eventsCount: 0,
  _maxListeners: undefined,

  /** @param {number} count */
  setMaxListeners(count) {
    validateNumber(count, "setMaxListeners", 0);
    this._maxListeners = count;
    return this;
  },

  /** @returns {number} */
  getMaxListeners() {
    return this._maxListeners ?? defaultMaxListeners;
  },

  /** @param {Name} name @param {unknown[]} args */
  emit(name, ...args) {
    const events = this._events;
    if (name === "error") {
      if (events?.[errorMonitor] !== undefined) this.emit(errorMonitor, ...args);
      if (events?.error === undefined) throw unhandled(args[0]);
    }
    const found = events?.[name];
    if (found === undefined) return false;
    if (typeof found === "function") {
      const result = found.apply(this, args);
      if (result !== undefined && this[CAPTURE]) watchResult(this, result, name, args);
      return true;
    }
    for (let i = 0, count = found.length; i < count; i++) {
      const result = found[i].apply(this, args);
      if (result !== undefined && this[CAPTURE]) watchResult(this, result, name, args);
    }
    return true;
  },

  /** @param {Name} name @param {Listener} listener @returns {any} */
  addListener(name, listener) {
    return add(this, name, listener, false);
  },

  /** @param {Name} name @param {Listener} listener @returns {any} */
  prependListener(name, listener) {
    return add(this, name, listener, true);
  },

  /** @param {Name} name @param {Listener} listener */
  once(name, listener) {
    this.on(name, onlyOnce(this, name, listener));
    return this;
  },

  /** @param {Name} name @param {Listener} listener */
  prependOnceListener(name, listener) {
    this.prependListener(name, onlyOnce(this, name, listener));
    return this;
  },

  /** @param {Name} name @param {Listener} listener */
  removeListener(name, listener) {
    if (typeof listener !== "function") validateFunction(listener, "listener");
    const events = this._events;
    const found = events?.[name];
    if (found === undefined) return this;
    if (typeof found === "function") {
      if (found !== listener && found.listener !== listener) return this;
      delete events[name];
      this._eventsCount--;
    } else {
      // What once() added is removed from the front, past all who wait with it, so the engine searches.
      let at = listener.listener ? found.lastIndexOf(listener) : -1;
      if (at < 0) at = found.length - 1;
      while (at >= 0 && found[at] !== listener && found[at].listener !== listener) at--;
      if (at < 0) return this;
      if (found.length === 2) events[name] = found[1 - at];
      else replace(events, name, found.toSpliced(at, 1));
    }
    if (events.removeListener !== undefined) this.emit("removeListener", name, listener.listener ?? listener);
    return this;
  },

  /** @param {Name} [name] */
  removeAllListeners(name) {
    const events = this._events;
    if (events === undefined) return this;
    const watched = events.removeListener !== undefined;
    if (!arguments.length) {
      if (watched) {
        for (const each of Reflect.ownKeys(events)) if (each !== "removeListener") this.removeAllListeners(each);
        this.removeAllListeners("removeListener");
      }
      clear(this);
    } else if (watched) {
      const key = /** @type {Name} */ (name);
      for (const listener of listOf(this, key).toReversed()) this.removeListener(key, listener);
    } else if (events[/** @type {Name} */ (name)] !== undefined) {
      delete events[/** @type {Name} */ (name)];
      this._eventsCount--;
    }
    return this;
  },

  /** @param {Name} name @returns {Listener[]} */
  listeners(name) {
    return listOf(this, name).map((each) => each.listener ?? each);
  },

  /** @param {Name} name @returns {Listener[]} */
  rawListeners(name) {
    return listOf(this, name).slice();
  },

  /** @param {Name} name @param {Listener} [listener] @returns {number} */
  listenerCount(name, listener) {
    if (listener) return listOf(this, name).filter((each) => each === listener || each.listener === listener).length;
    const found = this._events?.[name];
    return found === undefined ? 0 : typeof found === "function" ? 1 : found.length;
  },

  /** @returns {Name[]} */
  eventNames() {
    return this._eventsCount > 0 ? Reflect.ownKeys(this._events).filter((name) => this._events[name] !== undefined) : [];
  },
}));
prototype.on = prototype.addListener;
prototype.off = prototype.removeListener;
Object.defineProperty(prototype, CAPTURE, { value: false, writable: true });

Object.defineProperties(EventEmitter, Object.getOwnPropertyDescriptors({
  init,
  get defaultMaxListeners() {
    return defaultMaxListeners;
  },
  set defaultMaxListeners(count) {
    validateNumber(count, "defaultMaxListeners", 0);
    defaultMaxListeners = count;
  },
  get captureRejections() {
    return prototype[CAPTURE];
  },
  set captureRejections(on) {
    validateBoolean(on, "EventEmitter.captureRejections");
    prototype[CAPTURE] = on;
  },
}));

export default /** @type {import("./types.js").EventEmitterConstructor} */ (/** @type {unknown} */ (EventEmitter));
