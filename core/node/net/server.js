// net.Server and tls.Server, which packages extend and construct, but which cannot listen.
import { coded, ERR_METHOD_NOT_IMPLEMENTED } from "../errors.js";
import { EventEmitter } from "../modules/events.js";

/** @param {string} module @param {any} [Base] @returns {any} */
export function serverClass(module, Base = EventEmitter) {
  /** @this {any} @param {any[]} args @returns {any} */
  function Server(...args) {
    if (!(this instanceof Server)) return Reflect.construct(Server, args);
    Reflect.apply(EventEmitter, this, []);
    const listener = args.find((arg) => typeof arg === "function");
    if (listener) /** @type {any} */ (this).on(module === "tls" ? "secureConnection" : "connection", listener);
  }
  Object.setPrototypeOf(Server, Base);
  Object.setPrototypeOf(Server.prototype, Base.prototype);

  /** @type {import("./socket.js").Methods} */
  const methods = {
    listen() {
      throw ERR_METHOD_NOT_IMPLEMENTED(`${module}.Server.listen()`);
    },
    close(callback) {
      if (callback) queueMicrotask(() => callback(coded(Error, "ERR_SERVER_NOT_RUNNING", "Server is not running.")));
      return this;
    },
    address: () => null,
    getConnections(callback) {
      queueMicrotask(() => callback(null, 0));
      return this;
    },
    ref() { return this; },
    unref() { return this; },
  };
  Object.assign(Server.prototype, methods, { listening: false });
  return Server;
}
