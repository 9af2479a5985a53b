// Server. It opens no socket: its port is a name by which cloudflare:node finds it, to hand it Requests.
import { ERR_INVALID_ARG_TYPE, ERR_INVALID_ARG_VALUE, coded, validateInteger } from "../errors.js";
import { EventEmitter } from "../modules/events.js";
import process from "../modules/process.js";
import { validatePort } from "../net/ip.js";
import { Connection } from "./connection.js";
import { IncomingMessage, connectionReset, receive } from "./incoming.js";
import { inherit } from "./inherit.js";
import { RESPOND, ServerResponse } from "./response.js";

const FIRST_FREE_PORT = 49152;
const OPTIONS = Symbol("options");
const PORT = Symbol("port");
const TIMEOUTS = { requestTimeout: 300000, headersTimeout: 60000, keepAliveTimeout: 5000, connectionsCheckingInterval: 30000 };

/** @type {Map<number, any>} */
const listening = new Map();

function freePort() {
  let port = FIRST_FREE_PORT;
  while (listening.has(port)) port++;
  return port;
}

export const Server = inherit(
  /** @this {any} @param {any} [options] @param {Function} [listener] @returns {any} */
  function Server(options, listener) {
    if (!(this instanceof Server)) return Reflect.construct(Server, [options, listener]);
    const server = /** @type {any} */ (this);
    if (typeof options === "function") [listener, options] = [options, undefined];
    if (options != null && typeof options !== "object") throw ERR_INVALID_ARG_TYPE("options", "Object", options);
    EventEmitter.call(server);
    server[OPTIONS] = { IncomingMessage, ServerResponse, ...options };
    // The host's own timeouts apply to connections; these are kept for those who read them back.
    for (const [name, fallback] of Object.entries(TIMEOUTS)) validateInteger((server[name] = options?.[name] ?? fallback), name, 0);
    server.headersTimeout = options?.headersTimeout ?? Math.min(server.headersTimeout, server.requestTimeout);
    server.timeout = server.maxRequestsPerSocket = 0;
    server.maxHeadersCount = null;
    if (listener) server.on("request", listener);
  },
  EventEmitter,
  {
    get listening() {
      return this[PORT] !== undefined;
    },

    address() {
      return this.listening ? { address: "127.0.0.1", family: "IPv4", port: this[PORT] } : null;
    },

    /** @param {any[]} args */
    listen(...args) {
      if (this.listening) throw coded(Error, "ERR_SERVER_ALREADY_LISTEN", "Listen method has been called more than once without closing.");
      const callback = typeof args.at(-1) === "function" ? args.pop() : undefined;
      const options = typeof args[0] === "object" && args[0] ? args[0] : { port: args[0] };
      if (options.path) throw ERR_INVALID_ARG_VALUE("options.path", options.path, "is not supported; give a port");
      const port = validatePort(options.port ?? 0, "options.port") || freePort();
      if (callback) this.once("listening", callback);
      if (listening.has(port)) {
        const error = coded(Error, "EADDRINUSE", `listen EADDRINUSE: address already in use :::${port}`, { syscall: "listen", port });
        process.nextTick(() => this.emit("error", error));
        return this;
      }
      listening.set((this[PORT] = port), this);
      options.signal?.addEventListener("abort", () => this.close(), { once: true });
      process.nextTick(() => this.listening && this.emit("listening"));
      return this;
    },

    /** @param {(error?: Error) => void} [callback] */
    close(callback) {
      const error = this.listening ? undefined : coded(Error, "ERR_SERVER_NOT_RUNNING", "Server is not running.");
      if (callback) this.once("close", () => callback(error));
      listening.delete(this[PORT]);
      this[PORT] = undefined;
      process.nextTick(() => this.emit("close"));
      return this;
    },

    [Symbol.asyncDispose]() {
      return new Promise((resolve) => this.close(() => resolve(undefined)));
    },

    /** @param {number} ms @param {Function} [callback] */
    setTimeout(ms, callback) {
      this.timeout = ms;
      if (callback) this.on("timeout", callback);
      return this;
    },

    /** @param {(error: null, count: number) => void} callback */
    getConnections(callback) {
      process.nextTick(callback, null, 0);
      return this;
    },
    closeAllConnections() {},
    closeIdleConnections() {},
    ref() {
      return this;
    },
    unref() {
      return this;
    },
  },
);

/** @param {any} server @param {Request} request @param {any} socket */
function toMessage(server, request, socket) {
  const { url, headers } = request;
  const hostAt = url.indexOf("//") + 2, pathAt = url.indexOf("/", hostAt);
  const message = new server[OPTIONS].IncomingMessage(socket);
  message.method = request.method;
  message.url = url.slice(pathAt).split("#", 1)[0];
  receive(message, request);
  // A Request that script made lacks these, and body parsers go by them.
  if (!headers.has("host")) message.rawHeaders.push("host", url.slice(hostAt, pathAt));
  if (request.body && !headers.has("content-length") && !headers.has("transfer-encoding")) {
    message.rawHeaders.push("transfer-encoding", "chunked");
  }
  return message;
}

/**
 * Has the server at `port` answer `request`.
 * @param {number} port @param {Request & { cf?: any }} request @param {unknown} env @param {unknown} ctx
 * @returns {Promise<Response>}
 */
export function answer(port, request, env, ctx) {
  return new Promise((resolve, reject) => {
    const server = listening.get(port);
    if (!server) throw ERR_INVALID_ARG_VALUE("port", port, "has no server; call listen() with it first", Error);

    /** @param {Error} [error] */
    const cut = (error) => {
      // Node has sent what end() was given by now, so `res.end(); req.destroy()` refuses an upload.
      if (response.writableEnded && !response.destroyed && !request.signal.aborted) return;
      socket._close(Boolean(error));
      reject(error ?? new Error("the connection was destroyed before a response was sent"));
      response.destroy(error);
      message.destroy(connectionReset("aborted"));
      process.nextTick(() => response._close());
    };
    const ends = { encrypted: request.url.startsWith("https:"), remoteAddress: request.cf?.clientIp ?? "127.0.0.1", localPort: port };
    const socket = new Connection(ends, cut);
    const message = toMessage(server, request, socket);
    const response = new server[OPTIONS].ServerResponse(message, server[OPTIONS]);

    message.cloudflare = { env, ctx, cf: request.cf };
    socket.server = server;
    response.socket = socket;
    response[RESPOND] = resolve;
    response.on("finish", () => process.nextTick(() => {
      message._dump();
      response._close();
      // No other request will use it, and packages keep each connection in a set until it closes.
      socket._close(false);
    }));
    socket.on("timeout", () => {
      const heard = [message.emit("timeout", socket), response.emit("timeout", socket), server.emit("timeout", socket)];
      if (!heard.includes(true)) socket.destroy();
    });
    if (server.timeout) socket.setTimeout(server.timeout);
    // The host is about to cancel a body that it sends, and would log one that failed before that.
    const leave = () => socket.destroy(request.signal.reason);
    request.signal.addEventListener("abort", () => (response.headersSent ? setTimeout(leave) : leave()));
    server.emit("connection", socket);
    server.emit("request", message, response);
  });
}
