// node:diagnostics_channel: named channels of messages, and traces made of five of them.
import { ERR_INVALID_ARG_TYPE, validateFunction } from "../errors.js";

/** @typedef {(message: any, name: string | symbol) => void} Subscriber */
/** @typedef {{ run(value: unknown, fn: () => any): any }} Store */

/** An observer's failure is reported, but does not disturb what it observes. @param {unknown} error */
function report(error) {
  queueMicrotask(() => {
    throw error;
  });
}

/** @type {Map<string | symbol, Channel>} */
const channels = new Map();

/** @type {(channel: Channel) => boolean} */
let isObserved;

export class Channel {
  /** Replaced and never changed, so that a message goes to those who were there when it was sent. @type {Subscriber[]} */
  #subscribers = [];
  /** @type {Map<Store, ((message: any) => unknown) | undefined>} */
  #stores = new Map();

  /** @param {string | symbol} name */
  constructor(name) {
    this.name = name;
    channels.set(name, this);
  }

  static {
    isObserved = (channel) => channel.#subscribers.length > 0 || channel.#stores.size > 0;
  }

  /** @param {Subscriber} subscriber */
  subscribe(subscriber) {
    validateFunction(subscriber, "subscription");
    this.#subscribers = [...this.#subscribers, subscriber];
  }

  /** @param {Subscriber} subscriber */
  unsubscribe(subscriber) {
    const at = this.#subscribers.indexOf(subscriber);
    if (at >= 0) this.#subscribers = this.#subscribers.toSpliced(at, 1);
    return at >= 0;
  }

  /** @param {Store} store @param {(message: any) => unknown} [transform] */
  bindStore(store, transform) {
    this.#stores.set(store, transform);
  }

  /** @param {Store} store */
  unbindStore(store) {
    return this.#stores.delete(store);
  }

  /** @param {unknown} message */
  publish(message) {
    const subscribers = this.#subscribers;
    for (let i = 0; i < subscribers.length; i++) {
      const subscriber = subscribers[i];
      try {
        subscriber(message, this.name);
      } catch (error) {
        report(error);
      }
    }
  }

  /** @param {unknown} message @param {Function} fn @param {unknown} [self] @param {unknown[]} args */
  runStores(message, fn, self, ...args) {
    const stores = [...this.#stores];
    /** @returns {any} */
    const enter = () => {
      const next = stores.pop();
      if (!next) {
        this.publish(message);
        return fn.apply(self, args);
      }
      const [store, transform] = next;
      let value;
      try {
        value = transform ? transform(message) : message;
      } catch (error) {
        report(error);
        return enter();
      }
      return store.run(value, enter);
    };
    return enter();
  }
}

/** @param {string | symbol} name */
export function channel(name) {
  if (typeof name !== "string" && typeof name !== "symbol") throw ERR_INVALID_ARG_TYPE("channel", ["string", "symbol"], name);
  return channels.get(name) ?? new Channel(name);
}

/** @param {string | symbol} name @param {Subscriber} subscriber */
export const subscribe = (name, subscriber) => channel(name).subscribe(subscriber);

/** @param {string | symbol} name @param {Subscriber} subscriber */
export const unsubscribe = (name, subscriber) => channel(name).unsubscribe(subscriber);

/** @param {string | symbol} name */
export const hasSubscribers = (name) => channels.has(name) && isObserved(channel(name));

const STAGES = /** @type {const} */ (["start", "end", "asyncStart", "asyncEnd", "error"]);

/** @typedef {Record<typeof STAGES[number], Channel>} Stages */
/** @typedef {Partial<Record<typeof STAGES[number], Subscriber>>} Subscribers */

/** @param {any} tracer */
const isTraced = (tracer) => STAGES.some((stage) => isObserved(tracer[stage]));

/** @param {Stages} stages @param {any} context @param {unknown} error */
function publishError(stages, context, error) {
  context.error = error;
  stages.error.publish(context);
}

/** The part of any trace that happens at once. @param {Stages} stages @param {object} context @param {() => unknown} run */
function traceCall(stages, context, run) {
  return stages.start.runStores(context, () => {
    try {
      return run();
    } catch (error) {
      publishError(stages, context, error);
      throw error;
    } finally {
      stages.end.publish(context);
    }
  });
}

export class TracingChannel {
  /** @param {string | Stages} source */
  constructor(source) {
    if (typeof source !== "string" && (typeof source !== "object" || !source)) {
      throw ERR_INVALID_ARG_TYPE("nameOrChannels", ["string", "object", "TracingChannel"], source);
    }
    for (const stage of STAGES) {
      const value = typeof source === "string" ? channel(`tracing:${source}:${stage}`) : source[stage];
      if (!(value instanceof Channel)) throw ERR_INVALID_ARG_TYPE(`nameOrChannels.${stage}`, ["Channel"], value);
      Object.defineProperty(this, stage, { value });
    }
  }

  /** @this {Stages} @param {Subscribers} subscribers */
  subscribe(subscribers) {
    for (const stage of STAGES) if (subscribers[stage]) this[stage].subscribe(subscribers[stage]);
  }

  /** @this {Stages} @param {Subscribers} subscribers */
  unsubscribe(subscribers) {
    return STAGES.map((stage) => !subscribers[stage] || this[stage].unsubscribe(subscribers[stage])).every(Boolean);
  }

  /** @this {Stages} @param {Function} fn @param {any} context @param {unknown} [self] @param {unknown[]} args */
  traceSync(fn, context = {}, self, ...args) {
    if (!isTraced(this)) return fn.apply(self, args);
    return traceCall(this, context, () => (context.result = fn.apply(self, args)));
  }

  /** @this {Stages} @param {Function} fn @param {any} context @param {unknown} [self] @param {unknown[]} args */
  tracePromise(fn, context = {}, self, ...args) {
    if (!isTraced(this)) return fn.apply(self, args);
    const settled = () => {
      this.asyncStart.publish(context);
      this.asyncEnd.publish(context);
    };
    return traceCall(this, context, () => Promise.resolve(fn.apply(self, args)).then((result) => {
      context.result = result;
      settled();
      return result;
    }, (error) => {
      publishError(this, context, error);
      settled();
      throw error;
    }));
  }

  /** @this {Stages} @param {Function} fn @param {any} context @param {unknown} [self] @param {any[]} args with a callback at `position` */
  traceCallback(fn, position = -1, context = {}, self, ...args) {
    if (!isTraced(this)) return fn.apply(self, args);
    const callback = args.at(position);
    validateFunction(callback, "callback");
    const stages = this;
    /** @this {unknown} @param {unknown[]} results */
    function traced(...results) {
      if (results[0]) publishError(stages, context, results[0]);
      else context.result = results[1];
      return stages.asyncStart.runStores(context, () => {
        try {
          return callback.apply(this, results);
        } finally {
          stages.asyncEnd.publish(context);
        }
      });
    }
    return traceCall(this, context, () => fn.apply(self, args.with(position, traced)));
  }
}

/** @param {string | Stages} source */
export const tracingChannel = (source) => new TracingChannel(source);

/** @param {object} prototype @param {(self: any) => boolean} answer */
function defineHasSubscribers(prototype, answer) {
  /** @this {unknown} */
  function hasSubscribers() {
    return answer(this);
  }
  // workerd made it a method until this flag, and a project of an earlier date may call it.
  const method = /** @type {any} */ (globalThis).Cloudflare?.compatibilityFlags?.diagnostics_channel_has_subscribers_getter === false;
  const form = method ? { value: hasSubscribers, writable: true } : { get: hasSubscribers };
  Object.defineProperty(prototype, "hasSubscribers", { ...form, configurable: true });
}

defineHasSubscribers(Channel.prototype, isObserved);
defineHasSubscribers(TracingChannel.prototype, isTraced);

export default { channel, hasSubscribers, subscribe, tracingChannel, unsubscribe, Channel, TracingChannel };
