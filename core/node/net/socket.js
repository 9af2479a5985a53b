// net.Socket: a duplex stream over a link.
import { afterClose } from "native:tcp";
import { coded, validateFunction, validateNumber } from "../errors.js";
import { Buffer } from "../modules/buffer.js";
import { addAbortSignal, Duplex } from "../modules/stream.js";
import { dial, normalizeArgs, reword, targetOf, unsupported } from "./dial.js";
import { isIP } from "./ip.js";
import { Link } from "./link.js";

/** @typedef {Record<string, (...args: any[]) => any> & ThisType<any>} Methods */

/** The key of a socket's own state. */
export const STATE = Symbol("state");

/** Tells a socket what its link hears. A TLS socket has a subclass. @implements {LinkOwner} */
export class Events {
  /** @param {any} socket */
  constructor(socket) {
    this.socket = socket;
  }

  connected() {
    const { socket } = this, state = socket[STATE], { host, lookup } = state.target ?? {};
    state.remote = socket._handle.transport.remote();
    socket.connecting = false;
    applyOptions(socket);
    if (host && !lookup && !isIP(host)) socket.emit("lookup", null, state.remote.address, isIP(state.remote.address), host);
    if (socket.destroyed) return;
    socket.emit("connect");
    socket.emit("ready");
    if (!socket.isPaused()) socket.read(0);
  }

  /** @param {import("native:tls").Session} _session @returns {Error | undefined} */
  verify(_session) {
    return undefined;
  }

  secured() {}

  /** @param {ArrayBuffer} bytes */
  received(bytes) {
    const { socket } = this, state = socket[STATE], chunk = Buffer.from(bytes);
    state.bytesRead += chunk.length;
    if (state.onread) giveToReader(socket, chunk);
    else if (!socket.push(chunk)) socket._handle?.setReading(false);
  }

  ended() {
    this.socket[STATE].peerEnded = true;
    this.socket.push(null);
    this.socket.read(0);
  }

  /** @param {any} error */
  failed(error) {
    const { socket } = this, { target } = socket[STATE];
    const syscall = socket.connecting ? "connect" : error.code === "EPIPE" ? "write" : "read";
    socket.destroy(target && error.errno && !error.syscall ? reword(error, target, syscall) : error);
  }

  timedOut() {
    this.socket._onTimeout();
  }

  expired() {
    this.socket.destroy();
  }
}
/** @typedef {import("./link.js").Owner} LinkOwner */

/** The `onread` option: the user's own buffer, in place of 'data'. @param {any} socket @param {Uint8Array} chunk */
function giveToReader(socket, chunk) {
  const { buffer, callback } = socket[STATE].onread;
  for (let at = 0; at < chunk.length && !socket.destroyed;) {
    const into = typeof buffer === "function" ? buffer() : buffer, piece = chunk.subarray(at, at + into.length);
    if (!piece.length) return socket.destroy(coded(Error, "ENOBUFS", "read ENOBUFS"));
    into.set(piece);
    at += piece.length;
    if (callback.call(socket, piece.length, into) === false) socket.pause();
  }
}

/** Passes on what was set before there was a connection. @param {any} socket */
export function applyOptions(socket) {
  const { noDelay, keepAlive, referenced } = socket[STATE], transport = socket._handle?.transport;
  if (!transport) return;
  if (noDelay !== undefined) transport.setNoDelay(noDelay);
  if (keepAlive !== undefined) transport.setKeepAlive(keepAlive);
  if (socket.timeout) transport.setTimeout(socket.timeout);
  transport.setReferenced(referenced);
}

/**
 * It is a function, as older packages call it without `new` or on an object of their own.
 * @type {any}
 */
export const Socket = /** @this {any} */ function Socket(/** @type {any} */ options = {}) {
  if (!(this instanceof Socket)) return Reflect.construct(Socket, [options]);
  const self = /** @type {any} */ (this);
  const { allowHalfOpen, highWaterMark, readableHighWaterMark, writableHighWaterMark, fd, handle, onread, signal } = options ?? {};
  if (fd !== undefined || handle !== undefined) throw unsupported("A socket on an existing descriptor or handle");
  if (options?.objectMode || options?.readableObjectMode || options?.writableObjectMode) {
    throw coded(TypeError, "ERR_INVALID_ARG_VALUE", "A socket has no object mode");
  }
  self.connecting = false;
  self._handle = self._parent = self._host = self.server = null;
  self[STATE] = { bytesRead: 0, bytesSent: 0, referenced: true, onread: typeof onread?.callback === "function" && onread };
  Duplex.call(self, { allowHalfOpen: Boolean(allowHalfOpen), highWaterMark, readableHighWaterMark, writableHighWaterMark, emitClose: false });
  if (options?.noDelay) self.setNoDelay(true);
  if (options?.keepAlive) self.setKeepAlive(true, options.keepAliveInitialDelay);
  if (signal) addAbortSignal(signal, self);
  return self;
};
Object.setPrototypeOf(Socket, Duplex);
Object.setPrototypeOf(Socket.prototype, Duplex.prototype);

const closedError = () => coded(Error, "ERR_SOCKET_CLOSED", "Socket is closed");

/** @type {Methods} */
const methods = {
  connect(...args) {
    const [options, listener] = Array.isArray(args[0]) ? args[0] : normalizeArgs(args), target = targetOf(options);
    if (this._handle) return this.destroy(coded(Error, this.connecting ? "EALREADY" : "EISCONN", "connect: the socket is in use"));
    if (this.destroyed) {
      this._undestroy();
      Object.assign(this[STATE], { bytesRead: 0, bytesSent: 0, peerEnded: false, remote: undefined, local: undefined });
    }
    if (listener) this.once("connect", listener);
    this[STATE].target = target;
    this._host = isIP(target.host) ? null : target.host;
    this.connecting = true;
    this._handle = this._newLink();
    if (this._readableState.reading || this[STATE].onread) this._handle.setReading(true);
    dial(this, this._handle, target, () => applyOptions(this));
    return this;
  },

  _newLink() {
    return new Link(new Events(this));
  },

  _read() {
    this._handle?.setReading(true);
  },

  pause() {
    if (this[STATE].onread) this._handle?.setReading(false);
    return Duplex.prototype.pause.call(this);
  },

  resume() {
    if (this[STATE].onread) this._handle?.setReading(true);
    return Duplex.prototype.resume.call(this);
  },

  write(chunk, encoding, callback) {
    if (!this[STATE].peerEnded || this.allowHalfOpen || !this.writableEnded) return Duplex.prototype.write.call(this, chunk, encoding, callback);
    const error = Object.assign(new Error("This socket has been ended by the other party"), { code: "EPIPE" });
    const done = typeof encoding === "function" ? encoding : callback;
    if (typeof done === "function") queueMicrotask(() => done(error));
    this.destroy(error);
    return false;
  },

  _write(chunk, _encoding, callback) {
    if (!this._handle) return callback(closedError());
    this[STATE].bytesSent += chunk.length;
    const rest = this._handle.tryWrite(chunk);
    if (!rest) callback();
    else if (this._handle) this._handle.write(rest, callback);
    else callback(closedError());
  },

  _final(callback) {
    if (this._handle) this._handle.end(callback);
    else callback();
  },

  _destroy(error, callback) {
    const link = this._handle, { connecting } = this, { wrapped } = this[STATE];
    this._handle = null;
    this.connecting = false;
    link?.close(() => error ?? (connecting
      ? coded(Error, "ERR_SOCKET_CLOSED_BEFORE_CONNECTION", "Socket closed before the connection was established")
      : Object.assign(new Error("write ECANCELED"), { code: "ECANCELED", syscall: "write" })));
    wrapped?.destroy();
    // A socket whose link a TLS socket has taken over ends together with that one.
    this[STATE].wrapper?.destroy();
    callback(error);
    // A proxy whose server is down accepts, and then hangs up without a word.
    const lost = Boolean(error || connecting || (this[STATE].peerEnded && !this[STATE].bytesRead));
    afterClose(() => this.emit("close", Boolean(error)), lost);
  },

  destroySoon() {
    if (this.writable) this.end();
    if (this.writableFinished) this.destroy();
    else this.once("finish", this.destroy);
  },

  resetAndDestroy() {
    if (!this._handle) return this.destroy(closedError());
    if (this.connecting) return this.once("connect", () => this.resetAndDestroy());
    this._handle.transport.resetAtClose();
    return this.destroy();
  },

  setTimeout(ms, callback) {
    if (this.destroyed) return this;
    validateNumber(ms, "msecs", 0, Number.MAX_VALUE);
    if (callback !== undefined) validateFunction(callback, "callback");
    this.timeout = ms;
    transportOf(this)?.setTimeout(ms);
    if (callback) this[ms ? "once" : "removeListener"]("timeout", callback);
    return this;
  },

  _onTimeout() {
    this.emit("timeout");
    this[STATE].wrapped?.emit("timeout");
  },

  _unrefTimer() {},

  setNoDelay(on = true) {
    transportOf(this)?.setNoDelay(Boolean(on));
    this[STATE].noDelay = Boolean(on);
    return this;
  },

  setKeepAlive(on, delay = 0) {
    this[STATE].keepAlive = on ? Math.max(Math.trunc(delay / 1000) || 0, 0) : -1;
    transportOf(this)?.setKeepAlive(this[STATE].keepAlive);
    return this;
  },

  ref() {
    this[STATE].referenced = true;
    transportOf(this)?.setReferenced(true);
    return this;
  },

  unref() {
    this[STATE].referenced = false;
    transportOf(this)?.setReferenced(false);
    return this;
  },

  address() {
    return { ...(this[STATE].local ??= transportOf(this)?.local()) };
  },
};

/** @param {any} socket @returns {import("native:tcp").Transport | undefined} */
const transportOf = (socket) => (socket[STATE].wrapper ?? socket)._handle?.transport;

/** @type {Methods} */
const getters = {
  pending() {
    return !transportOf(this) || this.connecting;
  },
  readyState() {
    if (this.connecting) return "opening";
    return this.readable ? (this.writable ? "open" : "readOnly") : this.writable ? "writeOnly" : "closed";
  },
  _connecting() { return this.connecting; },
  bufferSize() { return this._handle ? this.writableLength : undefined; },
  bytesRead() { return this[STATE].bytesRead; },
  bytesWritten() {
    return this.writableBuffer.reduce((/** @type {number} */ sum, /** @type {any} */ { chunk }) => sum + chunk.length, this[STATE].bytesSent);
  },
  remoteAddress() { return this[STATE].remote?.address; },
  remoteFamily() { return this[STATE].remote?.family; },
  remotePort() { return this[STATE].remote?.port; },
  localAddress() { return this.address().address; },
  localFamily() { return this.address().family; },
  localPort() { return this.address().port; },
};

Object.assign(Socket.prototype, methods);
for (const [name, get] of Object.entries(getters)) {
  Object.defineProperty(Socket.prototype, name, {
    /** @this {any} */
    get() { return this[STATE] && get.call(this); },
    // node:http gives the socket of an incoming request its client's address.
    set(value) { Object.defineProperty(this, name, { value, writable: true, enumerable: true, configurable: true }); },
    configurable: true,
  });
}
