// What a message has as its `socket`. weft keeps the real connection, so this one carries no bytes: it
// has the addresses, the idle timeout, and the 'close' event that packages listen for.
import { EventEmitter } from "../modules/events.js";
import process from "../modules/process.js";
import { inherit } from "./inherit.js";

/** @this {any} */
function itself() {
  return this;
}

/** @param {string | undefined} address */
const familyOf = (address) => address && (address.includes(":") ? "IPv6" : "IPv4");

export const Connection = inherit(
  /**
   * @this {any}
   * @param {{ encrypted: boolean, remoteAddress?: string, remotePort?: number, localPort?: number }} ends
   * @param {(error?: Error) => void} cut ends the exchange
   */
  function Socket(ends, cut) {
    EventEmitter.call(this);
    this.encrypted = ends.encrypted;
    this.remoteAddress = ends.remoteAddress;
    this.remotePort = ends.remotePort;
    this.localPort = ends.localPort;
    this.readable = this.writable = true;
    this.connecting = this.destroyed = false;
    this._cut = cut;
  },
  EventEmitter,
  {
    localAddress: "127.0.0.1",
    get remoteFamily() {
      return familyOf(this.remoteAddress);
    },
    address() {
      return { address: this.localAddress, family: "IPv4", port: this.localPort };
    },

    /** @param {number} ms @param {Function} [callback] */
    setTimeout(ms, callback) {
      this.timeout = ms;
      if (callback) this[ms ? "once" : "off"]("timeout", callback);
      this._touch();
      return this;
    },

    /** Something has been sent or received. */
    _touch() {
      if (this._timer) clearTimeout(this._timer);
      this._timer = this.timeout > 0 && !this.destroyed && setTimeout(() => this.emit("timeout"), this.timeout);
    },

    /** The exchange is over. @param {boolean} failed */
    _close(failed) {
      if (this.destroyed) return;
      this.destroyed = true;
      this.readable = this.writable = false;
      this._touch();
      process.nextTick(() => this.emit("close", failed));
    },

    /** @param {Error} [error] */
    destroy(error) {
      if (!this.destroyed) this._cut(error);
      return this;
    },
    end() {
      return this.destroy();
    },

    setNoDelay: itself,
    setKeepAlive: itself,
    ref: itself,
    unref: itself,
    cork: itself,
    uncork: itself,
    pause: itself,
    resume: itself,
  },
);
