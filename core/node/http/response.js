// ServerResponse: an OutgoingMessage that becomes a Response.
import { coded } from "../errors.js";
import { Buffer } from "../modules/buffer.js";
import process from "../modules/process.js";
import { STATUS_CODES } from "../packages/http.js";
import { validateReason } from "./fields.js";
import { inherit } from "./inherit.js";
import { OutgoingMessage, headerPairs, headersSent } from "./outgoing.js";

/** A server sets this to the function that takes the Response. */
export const RESPOND = Symbol("respond");
const STATUS = Symbol("status");

/** Interim responses are not sent. @param {Function} [callback] */
function skipInterim(callback) {
  if (typeof callback === "function") process.nextTick(callback);
}

/**
 * Adapters and test tools make a response with no server, and read it from a stream that they assign.
 * @param {any} response @param {Uint8Array | ReadableStream | null} body
 */
async function writeToSocket(response, body) {
  const { socket } = response;
  socket?.write(response._header, "latin1");
  if (body instanceof ReadableStream) for await (const bytes of body) socket?.write(Buffer.from(bytes));
  else if (body?.length) socket?.write(body);
}

export const ServerResponse = inherit(
  /** @this {any} @param {any} request @param {{ highWaterMark?: number }} [options] */
  function ServerResponse(request, options) {
    OutgoingMessage.call(this, options);
    this.req = request;
    this.sendDate = true;
    this._hasBody = request?.method !== "HEAD";
  },
  OutgoingMessage,
  {
    statusCode: 200,
    statusMessage: undefined,

    /** The head as it would be on the wire, which packages read and some set. */
    get _header() {
      if (!this[STATUS]) return null;
      const lines = headerPairs(this).map(([name, value]) => `${name}: ${value}\r\n`);
      return `HTTP/1.1 ${this[STATUS].status} ${this[STATUS].statusText}\r\n${lines.join("")}\r\n`;
    },
    set _header(value) {
      Object.defineProperty(this, "_header", { value, writable: true, configurable: true });
    },

    /** @param {number} statusCode @param {any} [reason] @param {any} [fields] */
    writeHead(statusCode, reason, fields) {
      if (this._headerSent) throw headersSent("write");
      const status = statusCode | 0;
      if (status < 100 || status > 999) throw coded(RangeError, "ERR_HTTP_INVALID_STATUS_CODE", `Invalid status code: ${statusCode}`);
      if (typeof reason === "string") this.statusMessage = reason;
      else this.statusMessage ||= STATUS_CODES[status] ?? "unknown";
      validateReason(this.statusMessage);
      if (typeof reason !== "string") fields ??= reason;
      if (fields) this._mergeHeaders(fields);
      this.statusCode = status;
      if (status < 200 || status === 204 || status === 205 || status === 304) this._hasBody = false;
      this[STATUS] = { status, statusText: this.statusMessage };
      this._headerSent = true;
      return this;
    },

    _implicitHeader() {
      this.writeHead(this.statusCode);
    },

    /** @param {Uint8Array<ArrayBuffer> | ReadableStream | null} body */
    _dispatch(body) {
      if (!this[RESPOND]) return void writeToSocket(this, body).catch(() => {});
      try {
        // A middleware that sets Content-Encoding has compressed the body already.
        this[RESPOND](new Response(body, { ...this[STATUS], headers: headerPairs(this), encodeBody: "manual" }));
      } catch (error) {
        this.destroy(error);
      }
    },

    /** @param {any} socket */
    assignSocket(socket) {
      socket._httpMessage = this;
      this.socket = socket;
      this.emit("socket", socket);
    },
    /** @param {any} socket */
    detachSocket(socket) {
      socket._httpMessage = this.socket = null;
    },

    writeContinue: skipInterim,
    writeProcessing: skipInterim,
    /** @param {object} _hints @param {Function} [callback] */
    writeEarlyHints: (_hints, callback) => skipInterim(callback),
  },
);
ServerResponse.prototype.writeHeader = ServerResponse.prototype.writeHead;
