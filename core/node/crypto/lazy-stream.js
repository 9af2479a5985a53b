// Base classes for objects that are streams, but are seldom used as such. node:stream is evaluated
// when a script first wants something of it, and an object gets a stream's state when that is first read.
import { requireBuiltin } from "native:module";

/** @param {string} name of a class in node:stream @param {string[]} states */
function lazy(name, states) {
  const streamClass = () => requireBuiltin("node/modules/stream.js").default[name];

  class LazyStream {
    #options;

    /** @param {unknown} [options] */
    constructor(options) {
      this.#options = options;
    }

    static {
      for (const state of states) {
        Object.defineProperty(this.prototype, state, {
          configurable: true,
          get() {
            if (!(#options in this)) return undefined;
            // The constructor may read a state before it has set that.
            for (const each of states) Reflect.set(this, each, undefined);
            streamClass().call(this, this.#options);
            return Reflect.get(this, state);
          },
          set(value) {
            Object.defineProperty(this, state, { value, writable: true, enumerable: true, configurable: true });
          },
        });
      }
    }
  }

  function realPrototype() {
    const { prototype } = streamClass();
    Object.setPrototypeOf(LazyStream.prototype, prototype);
    return prototype;
  }

  // Until then, this stands in the chain of prototypes. A promise asks its value for `then`.
  Object.setPrototypeOf(LazyStream.prototype, new Proxy({}, {
    get: (_, key, receiver) => (key === "then" ? undefined : Reflect.get(realPrototype(), key, receiver)),
    has: (_, key) => key in realPrototype(),
    getPrototypeOf: realPrototype,
  }));
  return LazyStream;
}

/** @typedef {new (options?: unknown) => { push(chunk: unknown): boolean }} LazyClass */
export const LazyTransform = /** @type {LazyClass} */ (/** @type {unknown} */ (lazy("Transform", ["_readableState", "_writableState"])));
export const LazyWritable = lazy("Writable", ["_writableState"]);
