// node:https. The host ends TLS for a function, so a server here is node:http's.
import { SecureAgent as Agent, secureGlobalAgent as globalAgent } from "../http/agent.js";
import { ClientRequest, toOptions } from "../http/client.js";
import { Server, createServer } from "./http.js";

export { Agent, Server, createServer, globalAgent };

/** @param {any[]} args */
export function request(...args) {
  const [options, callback] = toOptions(args);
  return new ClientRequest({ ...options, _defaultAgent: globalAgent }, callback);
}

/** @param {any[]} args */
export const get = (...args) => request(...args).end();

export default { Agent, Server, createServer, get, globalAgent, request };
