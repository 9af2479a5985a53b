// node:http: a client on fetch(), and a server to which cloudflare:node hands Requests.
import { validateInteger } from "../errors.js";
import { Agent, globalAgent } from "../http/agent.js";
import { ClientRequest } from "../http/client.js";
import { validateHeaderName, validateHeaderValue } from "../http/fields.js";
import { IncomingMessage } from "../http/incoming.js";
import { OutgoingMessage } from "../http/outgoing.js";
import { ServerResponse } from "../http/response.js";
import { Server } from "../http/server.js";
import { METHODS, STATUS_CODES } from "../packages/http.js";

export {
  Agent, ClientRequest, IncomingMessage, METHODS, OutgoingMessage, STATUS_CODES, Server, ServerResponse, globalAgent,
  validateHeaderName, validateHeaderValue,
};

export const maxHeaderSize = 64 * 1024;

/** @param {any[]} args */
export const createServer = (...args) => new Server(...args);

/** @param {any[]} args */
export const request = (...args) => new ClientRequest(...args);

/** @param {any[]} args */
export const get = (...args) => request(...args).end();

/** There is no pool of parsers to limit. @param {number} count */
export function setMaxIdleHTTPParsers(count) {
  validateInteger(count, "max", 1);
}

export default {
  Agent, ClientRequest, IncomingMessage, METHODS, OutgoingMessage, STATUS_CODES, Server, ServerResponse, createServer, get,
  globalAgent, maxHeaderSize, request, setMaxIdleHTTPParsers, validateHeaderName, validateHeaderValue,
};
