// Agent. fetch() pools the connections, so an agent only keeps its options for those who read them.
import { EventEmitter } from "../modules/events.js";
import { inherit } from "./inherit.js";

export const Agent = inherit(
  /** @this {any} @param {any} [options] @returns {any} */
  function Agent(options) {
    if (!(this instanceof Agent)) return Reflect.construct(Agent, [options]);
    EventEmitter.call(/** @type {any} */ (this));
    Object.assign(this, {
      options: { __proto__: null, ...options },
      defaultPort: options?.defaultPort ?? 80,
      protocol: options?.protocol ?? "http:",
      keepAlive: Boolean(options?.keepAlive),
      keepAliveMsecs: options?.keepAliveMsecs || 1000,
      maxSockets: options?.maxSockets || Infinity,
      maxFreeSockets: options?.maxFreeSockets || 256,
      maxTotalSockets: options?.maxTotalSockets ?? Infinity,
      scheduling: options?.scheduling ?? "lifo",
      totalSocketCount: 0,
      requests: Object.create(null),
      sockets: Object.create(null),
      freeSockets: Object.create(null),
    });
  },
  EventEmitter,
  {
    /** @param {{ host?: string, port?: number, localAddress?: string, family?: number, socketPath?: string }} [options] */
    getName({ host, port, localAddress, family, socketPath } = {}) {
      const optional = [(family === 4 || family === 6) && family, socketPath].filter(Boolean);
      return [host || "localhost", port || "", localAddress || "", ...optional].join(":");
    },
    destroy() {},
  },
);
Agent.defaultMaxSockets = Infinity;

export const SecureAgent = inherit(
  /** @this {any} @param {any} [options] @returns {any} */
  function Secure(options) {
    if (!(this instanceof Secure)) return Reflect.construct(Secure, [options]);
    Agent.call(this, { defaultPort: 443, protocol: "https:", ...options });
  },
  Agent,
  {},
);
Object.defineProperty(SecureAgent, "name", { value: "Agent" });

export const globalAgent = new Agent({ keepAlive: true });
export const secureGlobalAgent = new SecureAgent({ keepAlive: true });
