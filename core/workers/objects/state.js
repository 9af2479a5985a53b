// DurableObjectState: the first argument of an object's constructor.
import { requireBuiltin } from "native:module";
import { waitUntil } from "native:object";
import { makeId } from "./id.js";

/** @typedef {import("./actor.js").Actor} Actor */

const SECRET = Symbol();

/** @type {typeof import("./hibernation.js") | undefined} */
let loaded;
/** @type {() => NonNullable<typeof loaded>} */
const hibernation = () => (loaded ??= requireBuiltin("workers/objects/hibernation.js"));

const loopbacks = () => requireBuiltin("workers/services/fetcher.js").loopbacks();

/**
 * Libraries copy a state's own properties, and replace its storage with a wrapper.
 * @param {object} state
 * @param {string} name
 * @param {() => unknown} get
 */
const defineLazily = (state, name, get) =>
  Object.defineProperty(state, name, {
    get,
    set(value) {
      Object.defineProperty(state, name, { value, writable: true });
    },
    enumerable: true,
    configurable: true,
  });

export class DurableObjectState {
  #actor;

  /** @param {symbol} secret @param {Actor} actor */
  constructor(secret, actor) {
    if (secret !== SECRET) throw new TypeError("Illegal constructor");
    this.#actor = actor;
    this.id = makeId({ digits: actor.id, space: actor.space, name: actor.name });
    this.props = {};
    defineLazily(this, "storage", () => actor.store.storage);
    defineLazily(this, "exports", loopbacks);
  }

  /** @param {unknown} promise */
  waitUntil(promise) {
    waitUntil(this.#actor.handle, promise);
  }

  /** @param {() => unknown} callback */
  blockConcurrencyWhile(callback) {
    const actor = this.#actor;
    if (typeof callback !== "function")
      throw new TypeError("Failed to execute 'blockConcurrencyWhile' on 'DurableObjectState': parameter 1 is not of type 'Function'.");
    return actor.block(async () => {
      try {
        return await callback();
      } catch (error) {
        if (!actor.hasEvents && !actor.failure) reportError(error);
        // The section never ends after this, so its promise stays pending.
        return actor.reset(error);
      }
    });
  }

  /** @param {unknown} socket @param {unknown} [tags] */
  acceptWebSocket(socket, tags) {
    hibernation().acceptWebSocket(this.#actor.handle, socket, tags);
  }

  /** @param {unknown} [tag] */
  getWebSockets(tag) {
    return hibernation().getWebSockets(this.#actor.handle, tag);
  }

  /** @param {unknown} socket */
  getTags(socket) {
    return hibernation().getTags(socket);
  }

  /** @param {unknown} [pair] */
  setWebSocketAutoResponse(pair) {
    hibernation().setAutoResponse(this.#actor.handle, pair);
  }

  getWebSocketAutoResponse() {
    return hibernation().getAutoResponse(this.#actor.handle);
  }

  /** @param {unknown} socket */
  getWebSocketAutoResponseTimestamp(socket) {
    return hibernation().getAutoResponseTimestamp(socket);
  }

  /** @param {unknown} [timeout] */
  setHibernatableWebSocketEventTimeout(timeout) {
    hibernation().setEventTimeout(this.#actor.handle, timeout);
  }

  getHibernatableWebSocketEventTimeout() {
    return hibernation().getEventTimeout(this.#actor.handle);
  }

  /** @param {unknown} [reason] */
  abort(reason = "Application called abort() to reset Durable Object.") {
    this.#actor.reset(new Error(`${reason}`));
    throw this.#actor.failure;
  }

  static {
    Object.defineProperty(this.prototype, Symbol.toStringTag, { value: "DurableObjectState", configurable: true });
  }
}

/** @param {Actor} actor */
export const stateOf = (actor) => new DurableObjectState(SECRET, actor);
