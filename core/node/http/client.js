// ClientRequest: an OutgoingMessage that becomes a fetch().
import { ERR_INVALID_ARG_TYPE, ERR_INVALID_ARG_VALUE, abortError, coded, validateNumber, validateString } from "../errors.js";
import { Buffer } from "../modules/buffer.js";
import process from "../modules/process.js";
import { validatePort } from "../net/ip.js";
import { globalAgent } from "./agent.js";
import { Connection } from "./connection.js";
import { validateHeaderName } from "./fields.js";
import { IncomingMessage, connectionReset, receive } from "./incoming.js";
import { inherit } from "./inherit.js";
import { OutgoingMessage, headerPairs } from "./outgoing.js";

const ORIGIN = Symbol("origin");
const CONTROLLER = Symbol("controller");

// A request that went ahead without one of these would reach another peer than was meant, or trust another.
const NEEDS_A_SOCKET = ["createConnection", "lookup", "socketPath", "ca", "cert", "pfx"];

/** @param {URL} url */
const optionsOf = (url) => ({
  protocol: url.protocol,
  hostname: url.hostname,
  port: url.port,
  path: url.pathname + url.search,
  auth: url.username || url.password ? `${decodeURIComponent(url.username)}:${decodeURIComponent(url.password)}` : undefined,
});

/** Sorts out `[url][, options][, callback]`. @param {any[]} args @returns {[any, Function | undefined]} */
export function toOptions(args) {
  const callback = args.find((arg) => typeof arg === "function");
  const [first, second] = args.filter((arg) => typeof arg !== "function");
  const isUrl = typeof first === "string" || first instanceof URL;
  return [isUrl ? { ...optionsOf(new URL(first)), ...second } : { ...first }, callback];
}

/** @param {any} options @param {any} agent */
function checkOptions(options, agent) {
  for (const name of NEEDS_A_SOCKET) {
    if (options[name] || agent.options?.[name]) {
      throw coded(Error, "ERR_OPTION_NOT_IMPLEMENTED", `The options.${name} option is not implemented; use node:net or node:tls`);
    }
  }
  for (const name of ["hostname", "host"]) {
    if (options[name] != null && typeof options[name] !== "string") {
      throw ERR_INVALID_ARG_TYPE(`options.${name}`, ["string", "undefined", "null"], options[name]);
    }
  }
  if (options.path && /[^!-\xff]/.test(options.path)) {
    throw coded(TypeError, "ERR_UNESCAPED_CHARACTERS", "Request path contains unescaped characters");
  }
  if (options.method != null) validateString(options.method, "options.method");
  if (options.method) validateHeaderName(options.method, "Method");
  if (options.timeout !== undefined) validateNumber(options.timeout, "timeout", 0);
}

/** Neither the host nor the path can change the other's meaning. @param {any} request @param {number} port */
function originOf({ protocol, host }, port) {
  if (/[/\\?#@]/.test(host)) throw ERR_INVALID_ARG_VALUE("options.host", host, "is not a host name");
  return new URL(`${protocol}//${host.includes(":") && !host.startsWith("[") ? `[${host}]` : host}:${port}`);
}

/** @param {string} path */
function checkPath(path) {
  if (!/^[/?]/.test(path)) throw ERR_INVALID_ARG_VALUE("options.path", path, "must begin with '/'");
  return path;
}

/**
 * fetch() sends no body with GET or HEAD, so a stream that was opened by flushHeaders() has to stay empty.
 * @param {any} request @param {Uint8Array<ArrayBuffer> | ReadableStream} content
 */
function bodyOf(request, content) {
  if (request.method !== "GET" && request.method !== "HEAD") return content;
  const refusal = () => coded(Error, "ERR_HTTP_BODY_NOT_ALLOWED", `A ${request.method} request cannot have a body; use POST`);
  if (content instanceof ReadableStream) content.getReader().read().then(({ done }) => done || request.destroy(refusal()), () => {});
  else if (content.length) throw refusal();
  return null;
}

/** @param {any} request @param {Uint8Array<ArrayBuffer> | ReadableStream} content */
async function send(request, content) {
  const headers = headerPairs(request), { method } = request, { signal } = request[CONTROLLER];
  // The caller gets the body as it was sent, so fetch() must not ask for a coding on its own.
  if (!request.hasHeader("accept-encoding")) headers.push(["Accept-Encoding", "identity"]);
  const init = { method, headers, body: bodyOf(request, content), redirect: "manual", encodeResponseBody: "manual", signal };
  // Proxies and signers change the path after the request has been made.
  takeResponse(request, await fetch(request[ORIGIN].origin + checkPath(request.path), /** @type {RequestInit} */ (init)));
}

/** @param {any} request @param {Error} [error] */
function cut(request, error) {
  request.socket._close(Boolean(error));
  request.destroy(error);
  request[CONTROLLER].abort();
  process.nextTick(() => {
    const cause = error ?? (request.res || request.aborted ? undefined : connectionReset("socket hang up"));
    if (cause && cause !== request.res?.errored) request.emit("error", cause);
    if (request.res && !request.res.complete) request.res.destroy(connectionReset("aborted"));
    request._close();
  });
}

/** @param {any} request @param {Response} response */
function takeResponse(request, response) {
  if (request.destroyed) return;
  const message = (request.res = new IncomingMessage(request.socket));
  message.req = request;
  message.statusCode = response.status;
  message.statusMessage = response.statusText;
  receive(message, response);
  message.on("end", () => process.nextTick(() => (request.socket._close(false), request._close())));
  request.socket._touch();
  process.nextTick(() => request.emit("response", message) || message.resume());
}

export const ClientRequest = inherit(
  /** @this {any} @param {any[]} args */
  function ClientRequest(...args) {
    const [options, callback] = toOptions(args);
    const fallback = options._defaultAgent ?? globalAgent;
    if (options.agent && typeof options.agent !== "object") {
      throw ERR_INVALID_ARG_TYPE("options.agent", ["Agent-like Object", "undefined", "false"], options.agent);
    }
    OutgoingMessage.call(this, options);
    this.agent = options.agent || fallback;
    checkOptions(options, this.agent);
    this.protocol = options.protocol || fallback.protocol;
    if (this.protocol !== fallback.protocol) {
      throw coded(TypeError, "ERR_INVALID_PROTOCOL", `Protocol "${this.protocol}" not supported. Expected "${fallback.protocol}"`);
    }
    const port = validatePort(options.port || options.defaultPort || fallback.defaultPort);
    this.host = options.hostname || options.host || "localhost";
    this.path = checkPath(options.path || "/");
    this.method = (options.method || "GET").toUpperCase();
    this.res = null;
    this.aborted = this.reusedSocket = false;
    // node:stream takes a message for a server's if its `req` lacks this.
    this.upgradeOrConnect = false;
    this[ORIGIN] = originOf(this, port);
    this[CONTROLLER] = new AbortController();

    if (options.headers) this._mergeHeaders(options.headers);
    if (this.hasHeader("host")) validateString(this.getHeader("host"), "options.headers.host");
    if (options.setHost !== false && !this.hasHeader("host")) this.setHeader("Host", this[ORIGIN].host);
    if (options.auth && !this.hasHeader("authorization")) {
      this.setHeader("Authorization", `Basic ${Buffer.from(options.auth).toString("base64")}`);
    }
    if (callback) this.once("response", callback);

    const ends = { encrypted: this.protocol === "https:", remotePort: port };
    this.socket = new Connection(ends, (/** @type {Error} */ error) => cut(this, error));
    this.socket.on("timeout", () => (this.emit("timeout"), this.res?.emit("timeout")));
    if (options.timeout) this.socket.setTimeout(options.timeout);
    if (options.signal) {
      const { signal } = options, abort = () => this.destroy(abortError(undefined, { cause: signal.reason }));
      if (signal.aborted) abort();
      signal.addEventListener("abort", abort, { signal: this[CONTROLLER].signal });
      this.once("close", () => signal.removeEventListener("abort", abort));
    }
    process.nextTick(() => {
      if (this.destroyed) return;
      this.emit("socket", this.socket);
      // fetch() does not wait for a server's leave to send a body, so neither need the caller.
      if (/100-continue/i.test(this.getHeader("expect"))) this.emit("continue");
    });
  },
  OutgoingMessage,
  {
    _implicitHeader() {
      this._headerSent = true;
    },

    /** @param {Uint8Array<ArrayBuffer> | ReadableStream} content */
    _dispatch(content) {
      send(this, content).catch((error) => this.destroy(error.cause?.code ? error.cause : error));
    },

    // The fetch fails too and says why, or the server has answered without reading it all.
    _bodyFailed() {},

    abort() {
      if (!this.aborted) process.nextTick(() => this.emit("abort"));
      this.aborted = true;
      this.destroy();
    },

    /** @param {Function} [callback] */
    clearTimeout(callback) {
      this.setTimeout(0, callback);
    },
    setNoDelay() {},
    setSocketKeepAlive() {},
  },
);
