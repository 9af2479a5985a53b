// OutgoingMessage: headers, and a body that is written piece by piece.
//
// What is written in one turn goes together. If end() comes in the first, the body is sent whole; if
// not, it becomes a stream. A subclass sends in _dispatch(body), and says by _hasBody whether it may have one.
import { requireBuiltin } from "native:module";
import { ERR_INVALID_ARG_TYPE, ERR_METHOD_NOT_IMPLEMENTED, coded, validateString } from "../errors.js";
import { Buffer } from "../modules/buffer.js";
import process from "../modules/process.js";
import { Stream } from "../modules/stream.js";
import { toPairs, validateHeaderName, validateHeaderValue } from "./fields.js";
import { inherit } from "./inherit.js";

const HIGH_WATER_MARK = 64 * 1024;
export const FIELDS = Symbol("fields");
const BODY = Symbol("body");

/** @typedef {(error?: Error | null) => void} Callback */

class Body {
  /** @type {Uint8Array[]} */
  chunks = [];
  /** @type {Callback[]} */
  callbacks = [];
  /** @type {WritableStreamDefaultWriter | undefined} */
  writer;
  /** Bytes that have been written and not yet taken. */
  waiting = 0;
  written = 0;
  corks = 0;
  dispatched = false;
  busy = false;
  needsDrain = false;
  finished = false;
}

/** @param {string} action */
export const headersSent = (action) =>
  coded(Error, "ERR_HTTP_HEADERS_SENT", `Cannot ${action} headers after they are sent to the client`);

/** @param {string} method */
const destroyed = (method) => coded(Error, "ERR_STREAM_DESTROYED", `Cannot call ${method} after a stream was destroyed`);

/** @param {any} message @returns {[string, string][]} */
export function headerPairs(message) {
  /** @type {[string, string][]} */
  const pairs = [];
  for (const [key, [name, value]] of message[FIELDS]) {
    if (!Array.isArray(value)) pairs.push([name, `${value}`]);
    else if (key === "cookie") pairs.push([name, value.join("; ")]);
    else for (const each of value) pairs.push([name, `${each}`]);
  }
  return pairs;
}

/** @param {any} message */
function statedLength(message) {
  const length = Number(message[FIELDS].get("content-length")?.[1]);
  return Number.isSafeInteger(length) && length >= 0 ? length : undefined;
}

/** @param {any} message */
function finish(message) {
  if (message.destroyed) return;
  message[BODY].finished = true;
  message.emit("prefinish");
  message.emit("finish");
}

/** @param {any} message */
function startStream(message) {
  const { FixedLengthStream, IdentityTransformStream } = requireBuiltin("web/streams/identity.js");
  const length = statedLength(message);
  const { readable, writable } = length === undefined ? new IdentityTransformStream() : new FixedLengthStream(length);
  const writer = (message[BODY].writer = writable.getWriter());
  writer.closed.then(() => finish(message), () => message._bodyFailed());
  return readable;
}

/** Sends what has been written. One write is under way at a time. @param {any} message */
function flush(message) {
  /** @type {Body} */
  const body = message[BODY];
  const { chunks, callbacks } = body;
  body.busy = false;
  if (message.destroyed || body.corks) return;
  const bytes = chunks.length === 1 ? chunks[0] : Buffer.concat(chunks);
  body.chunks = [];
  body.callbacks = [];

  const taken = () => {
    body.waiting -= bytes.length;
    message.socket?._touch?.();
    const more = body.chunks.length || body.callbacks.length;
    const ends = message.finished && !more;
    body.busy = ends;
    for (const callback of callbacks) callback(null);
    if (ends) return void (body.writer ? body.writer.close().catch(() => {}) : finish(message));
    if (more) return flush(message);
    if (!body.needsDrain || body.waiting) return;
    body.needsDrain = false;
    message.emit("drain");
  };

  body.busy = true;
  if (!body.dispatched) {
    body.dispatched = true;
    const whole = message.finished && (statedLength(message) ?? bytes.length) === bytes.length;
    message._dispatch(!message._hasBody ? null : whole ? bytes : startStream(message));
  }
  if (!body.writer || !bytes.length) return void process.nextTick(taken);
  body.writer.write(bytes).then(taken, () => callbacks.forEach((callback) => callback(destroyed("write"))));
}

/** @param {any} message */
function flushSoon(message) {
  if (message[BODY].busy) return;
  message[BODY].busy = true;
  process.nextTick(flush, message);
}

/** @param {any} message @param {Error} error @param {Callback} [callback] */
function refuse(message, error, callback) {
  process.nextTick(() => {
    callback?.(error);
    if (!message._closed && !message.destroyed) message.emit("error", error);
  });
  return false;
}

/** @param {any} message @param {number} length @param {boolean} ending */
function checkLength(message, length, ending) {
  const stated = message.strictContentLength && message._hasBody ? statedLength(message) : undefined;
  if (stated === undefined || (ending ? length === stated : length <= stated)) return;
  throw coded(Error, "ERR_HTTP_CONTENT_LENGTH_MISMATCH",
    `Response body's content-length of ${length} byte(s) does not match the content-length of ${stated} byte(s) set in header`);
}

/** @param {any} message @param {unknown} chunk @param {any} encoding @param {Callback} [callback] */
function append(message, chunk, encoding, callback) {
  if (chunk === null) throw coded(TypeError, "ERR_STREAM_NULL_VALUES", "May not write null values to stream");
  if (typeof chunk !== "string" && !(chunk instanceof Uint8Array)) {
    throw ERR_INVALID_ARG_TYPE("chunk", ["string", "Buffer", "Uint8Array"], chunk);
  }
  if (message.finished) return refuse(message, coded(Error, "ERR_STREAM_WRITE_AFTER_END", "write after end"), callback);
  if (message.destroyed) return refuse(message, destroyed("write"), callback);
  /** @type {Body} */
  const body = message[BODY];
  const bytes = typeof chunk === "string" ? Buffer.from(chunk, encoding ?? undefined) : chunk;
  checkLength(message, body.written + bytes.length, false);
  if (!message.headersSent) message._implicitHeader();
  if (message._hasBody) {
    body.chunks.push(bytes);
    body.written += bytes.length;
    body.waiting += bytes.length;
  }
  if (callback) body.callbacks.push(callback);
  body.needsDrain ||= body.waiting >= message.writableHighWaterMark;
  return !body.needsDrain;
}

export const OutgoingMessage = inherit(
  /** @this {any} @param {{ highWaterMark?: number }} [options] */
  function OutgoingMessage(options) {
    /** @type {any} */ (Stream).call(this);
    this[FIELDS] = new Map();
    this[BODY] = new Body();
    this.writable = this._hasBody = this.shouldKeepAlive = true;
    this.finished = this.destroyed = this._closed = this._headerSent = this.strictContentLength = false;
    this.socket = this.errored = null;
    this.writableHighWaterMark = options?.highWaterMark ?? HIGH_WATER_MARK;
  },
  Stream,
  {
    get connection() {
      return this.socket;
    },
    set connection(socket) {
      this.socket = socket;
    },
    get headersSent() {
      return this._headerSent;
    },
    get closed() {
      return this._closed;
    },
    get writableEnded() {
      return this.finished;
    },
    get writableFinished() {
      return this[BODY].finished;
    },
    get writableLength() {
      return this[BODY].waiting;
    },
    get writableNeedDrain() {
      return !this.destroyed && !this.finished && this[BODY].needsDrain;
    },
    get writableCorked() {
      return this[BODY].corks;
    },
    writableObjectMode: false,

    /** @param {string} name @param {unknown} value */
    setHeader(name, value) {
      if (this._headerSent) throw headersSent("set");
      validateHeaderName(name);
      validateHeaderValue(name, value);
      this[FIELDS].set(name.toLowerCase(), [name, value]);
      return this;
    },

    /** @param {string} name @param {unknown} value */
    appendHeader(name, value) {
      if (this._headerSent) throw headersSent("append");
      validateHeaderName(name);
      validateHeaderValue(name, value);
      const field = this[FIELDS].get(name.toLowerCase());
      if (!field) return this.setHeader(name, value);
      field[1] = [field[1], value].flat();
      return this;
    },

    /** @param {Headers | Map<string, unknown>} headers */
    setHeaders(headers) {
      if (this._headerSent) throw headersSent("set");
      if (!(headers instanceof Headers || headers instanceof Map)) throw ERR_INVALID_ARG_TYPE("headers", ["Headers", "Map"], headers);
      for (const [name, value] of headers) {
        this.setHeader(name, name === "set-cookie" && headers instanceof Headers ? headers.getSetCookie() : value);
      }
      return this;
    },

    /** An object replaces headers one by one; an array may name one several times. @param {any} fields */
    _mergeHeaders(fields) {
      const pairs = toPairs(fields), repeats = Array.isArray(fields);
      if (repeats) for (const [name] of pairs) this.removeHeader(name);
      for (const [name, value] of pairs) if (name) this[repeats ? "appendHeader" : "setHeader"](name, value);
    },

    /** @param {string} name */
    getHeader(name) {
      validateString(name, "name");
      return this[FIELDS].get(name.toLowerCase())?.[1];
    },

    /** @param {string} name */
    hasHeader(name) {
      validateString(name, "name");
      return this[FIELDS].has(name.toLowerCase());
    },

    /** @param {string} name */
    removeHeader(name) {
      validateString(name, "name");
      if (this._headerSent) throw headersSent("remove");
      this[FIELDS].delete(name.toLowerCase());
    },

    getHeaderNames() {
      return [...this[FIELDS].keys()];
    },
    getRawHeaderNames() {
      return Array.from(this[FIELDS].values(), ([name]) => name);
    },
    getHeaders() {
      const headers = Object.create(null);
      for (const [key, [, value]] of this[FIELDS]) headers[key] = value;
      return headers;
    },

    /** Trailers are checked, and not sent. @param {any} fields */
    addTrailers(fields) {
      for (const [name, value] of toPairs(fields)) {
        validateHeaderName(name, "Trailer name");
        validateHeaderValue(name, value);
      }
    },

    _implicitHeader() {
      throw ERR_METHOD_NOT_IMPLEMENTED("_implicitHeader()");
    },
    _dispatch() {},
    _bodyFailed() {
      this.destroy();
    },

    flushHeaders() {
      if (!this.headersSent) this._implicitHeader();
      flushSoon(this);
    },

    /** @param {unknown} chunk @param {any} [encoding] @param {Callback} [callback] */
    write(chunk, encoding, callback) {
      if (typeof encoding === "function") [callback, encoding] = [encoding, undefined];
      const hasRoom = append(this, chunk, encoding, callback);
      if (!this.finished) flushSoon(this);
      return hasRoom;
    },

    /** @param {any} [chunk] @param {any} [encoding] @param {Callback} [callback] */
    end(chunk, encoding, callback) {
      if (typeof chunk === "function") [callback, chunk] = [chunk, undefined];
      else if (typeof encoding === "function") [callback, encoding] = [encoding, undefined];
      /** @type {Body} */
      const body = this[BODY];
      if (chunk) append(this, chunk, encoding, this.finished ? callback : undefined);
      if (this.finished) {
        if (chunk || !callback) return this;
        if (!body.finished) return this.once("finish", callback);
        callback(coded(Error, "ERR_STREAM_ALREADY_FINISHED", "Cannot call end after a stream was finished"));
        return this;
      }
      if (!this.headersSent) this._implicitHeader();
      checkLength(this, body.written, true);
      if (callback) this.once("finish", callback);
      this.finished = true;
      body.corks = 0;
      flushSoon(this);
      return this;
    },

    cork() {
      this[BODY].corks++;
    },
    uncork() {
      if (this[BODY].corks && !--this[BODY].corks && this.headersSent) flushSoon(this);
    },

    /** @param {number} ms @param {Function} [callback] */
    setTimeout(ms, callback) {
      if (callback) this.on("timeout", callback);
      this.socket?.setTimeout(ms);
      return this;
    },

    /** @param {Error} [error] */
    destroy(error) {
      if (this.destroyed) return this;
      /** @type {Body} */
      const body = this[BODY];
      this.destroyed = true;
      this.errored = error ?? null;
      if (!body.finished) body.writer?.abort(error ?? new Error("the message was destroyed")).catch(() => {});
      for (const callback of body.callbacks.splice(0)) process.nextTick(callback, error ?? destroyed("write"));
      this.socket?.destroy?.(error);
      return this;
    },

    /** Emits 'close', once. */
    _close() {
      if (this._closed) return;
      this.destroyed = this._closed = true;
      this.emit("close");
    },

    pipe() {
      this.emit("error", coded(Error, "ERR_STREAM_CANNOT_PIPE", "Cannot pipe, not readable"));
    },
  },
);
