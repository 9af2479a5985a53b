// IncomingMessage: a Request or a Response as a Node stream.
import { coded } from "../errors.js";
import { Buffer } from "../modules/buffer.js";
import { Readable } from "../modules/stream.js";
import { gather } from "./fields.js";
import { inherit } from "./inherit.js";

const SOURCE = Symbol("source");
const READER = Symbol("reader");

/** @param {string} message */
export const connectionReset = (message) => coded(Error, "ECONNRESET", message);

/** A property that is made when it is first read, and may be replaced. @param {(message: any) => unknown} make */
function lazy(make) {
  const key = Symbol();
  return {
    configurable: true,
    /** @this {any} */
    get() {
      return (this[key] ??= make(this));
    },
    /** @this {any} @param {unknown} value */
    set(value) {
      this[key] = value;
    },
  };
}

export const IncomingMessage = inherit(
  /** @this {any} @param {any} [socket] */
  function IncomingMessage(socket) {
    /** @type {any} */ (Readable).call(this, { highWaterMark: socket?.readableHighWaterMark });
    this.socket = socket;
    this.httpVersionMajor = this.httpVersionMinor = 1;
    this.httpVersion = "1.1";
    this.complete = this.aborted = this.upgrade = false;
    // By these node:stream knows a server's request, and gives it up without cutting off the response.
    this._consuming = this._dumped = false;
    this.url = "";
    this.method = this.statusCode = this.statusMessage = null;
  },
  Readable,
  {
    get connection() {
      return this.socket;
    },
    set connection(socket) {
      this.socket = socket;
    },

    /** @param {number} ms @param {Function} [callback] */
    setTimeout(ms, callback) {
      if (callback) this.on("timeout", callback);
      this.socket?.setTimeout(ms);
      return this;
    },

    _read() {
      this._consuming = true;
      // Whoever made this message without a source pushes its bytes.
      if (!this[SOURCE]) return;
      if (!this._dumped) this[READER] ??= this[SOURCE].body?.getReader();
      if (!this[READER]) return void this.push(null);
      this[READER].read().then(
        (/** @type {ReadableStreamReadResult<Uint8Array>} */ { done, value }) => {
          if (this.destroyed) return;
          this.socket?._touch?.();
          this.complete = done;
          if (done) this.push(null);
          else if (value.length) this.push(Buffer.from(value.buffer, value.byteOffset, value.length));
          else this._read();
        },
        () => this.destroy(connectionReset("aborted")),
      );
    },

    /** If nobody has begun to read the body, it is dropped, so that 'end' and 'close' still come. */
    _dump() {
      if (this._consuming || this.readableFlowing) return;
      this._dumped = this.complete = true;
      this.resume();
    },

    /** @param {Error | null} error @param {(error: Error | null) => void} callback */
    _destroy(error, callback) {
      if (!this.readableEnded && !this._dumped && this[SOURCE]) {
        this.aborted = true;
        this.emit("aborted");
        (this[READER] ?? this[SOURCE].body)?.cancel().catch(() => {});
        this.socket?.destroy(error ?? undefined);
      }
      // As in Node, a peer that goes away is no uncaught error.
      callback(this.listenerCount("error") ? error : null);
    },
  },
);

Object.defineProperties(IncomingMessage.prototype, {
  rawHeaders: lazy(() => []),
  headers: lazy((message) => gather(message.rawHeaders, false)),
  headersDistinct: lazy((message) => gather(message.rawHeaders, true)),
  rawTrailers: lazy(() => []),
  trailers: lazy(() => ({})),
  trailersDistinct: lazy(() => ({})),
});

/** Gives `message` the headers and the body of `source`. @param {any} message @param {Request | Response} source */
export function receive(message, source) {
  const raw = message.rawHeaders;
  source.headers.forEach((value, name) => raw.push(name, value));
  message[SOURCE] = source;
  message.complete = !source.body;
}
