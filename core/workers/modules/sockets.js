// cloudflare:sockets: a TCP or TLS connection as a pair of Web streams.
import { writableOf } from "native:streams";
import { connect as connectTcp } from "native:tcp";
import { createSession } from "native:tls";
import { Link } from "../../node/net/link.js";

/** @typedef {{ hostname: string, port: number, secureTransport: string, allowHalfOpen: boolean, highWaterMark: number | undefined }} Plan */

const TRANSPORTS = ["off", "on", "starttls"];
const ours = Symbol("constructed by connect()");
const encoder = new TextEncoder();

/** A promise that nobody need look at. @returns {PromiseWithResolvers<any>} */
function quietPromise() {
  const resolvers = Promise.withResolvers();
  resolvers.promise.catch(() => {});
  return resolvers;
}

/** @param {unknown} chunk */
function bytesOf(chunk) {
  if (chunk instanceof Uint8Array) return chunk;
  if (typeof chunk === "string") return encoder.encode(chunk);
  if (ArrayBuffer.isView(chunk)) return new Uint8Array(chunk.buffer, chunk.byteOffset, chunk.byteLength);
  return chunk instanceof ArrayBuffer ? new Uint8Array(chunk) : undefined;
}

const closedError = () => new TypeError("This socket has been closed.");
/** @param {Plan} plan */
const authority = ({ hostname, port }) => `${hostname.includes(":") ? `[${hostname}]` : hostname}:${port}`;
/** @param {string} hostname */
const sessionFor = (hostname) => createSession(undefined, hostname, true, new Uint8Array());

class Socket {
  #plan;
  #readable;
  #writable;
  #opened = quietPromise();
  #closed = quietPromise();
  /** @type {Link | undefined} a socket from startTls() gets it once the plain one's writes are through */
  #link;
  /** @type {((link: Link) => void)[]} */ #awaitingLink = [];
  /** @type {ReadableByteStreamController | undefined} undefined once nothing more is to be read */
  #source;
  /** @type {WritableStreamDefaultController | undefined} undefined once nothing more is to be written */
  #sink;
  // How many writes the stream has taken that are not done, and what is to follow them.
  #unwritten = 0;
  /** @type {(() => void)[]} */ #afterWrites = [];
  #closing = false;
  #upgraded = false;

  /** @param {symbol} key @param {Plan} plan @param {boolean} dials */
  constructor(key, plan, dials) {
    if (key !== ours) throw new TypeError("Illegal constructor");
    this.#plan = plan;
    this.#readable = new ReadableStream({
      type: "bytes",
      start: (controller) => void (this.#source = controller),
      pull: () => this.#withLink((link) => link.setReading(true)),
      cancel: () => {
        this.#source = undefined;
        if (!this.#sink) this.#shut();
      },
    });
    this.#writable = new WritableStream({
      start: (controller) => void (this.#sink = controller),
      write: (chunk) => this.#write(chunk),
      close: () => this.#finish(),
      abort: () => this.#shut(),
    }, {
      highWaterMark: plan.highWaterMark ?? 1,
      size: (chunk) => {
        this.#unwritten++;
        return plan.highWaterMark === undefined ? 1 : chunk?.byteLength ?? `${chunk}`.length;
      },
    });
    /** @type {import("../../web/streams/writable.js").Writable} */ (writableOf(this.#writable)).shortcut =
      (bytes) => (this.#link ? this.#link.tryWrite(bytes) : bytes);
    if (!dials) return;
    const link = (this.#link = new Link(this.#events()));
    if (plan.secureTransport === "on") link.secure(sessionFor(plan.hostname));
    link.attach((listener) => connectTcp(plan.hostname, plan.port, 0, listener));
  }

  get readable() { return this.#readable; }
  get writable() { return this.#writable; }
  get opened() { return this.#opened.promise; }
  get closed() { return this.#closed.promise; }
  get upgraded() { return this.#upgraded; }
  get secureTransport() { return this.#plan.secureTransport; }
  get [Symbol.toStringTag]() { return "Socket"; }

  close() {
    if (!this.#closing) {
      this.#closing = true;
      this.#onceWritten(() => this.#shut());
    }
    return this.#closed.promise.catch(() => {});
  }

  /** @param {{ expectedServerHostname?: string }} [options] */
  startTls(options) {
    const plan = this.#plan;
    if (plan.secureTransport === "on") throw new TypeError("Cannot startTls on a TLS socket.");
    if (plan.secureTransport === "off") throw new TypeError("The `secureTransport` socket option must be set to 'starttls' for startTls to be used.");
    if (this.#upgraded) throw new TypeError("startTls has already been called on this socket.");
    if (this.#closing) throw closedError();
    const link = /** @type {Link} */ (this.#link), session = sessionFor(`${options?.expectedServerHostname ?? plan.hostname}`);
    const secure = new Socket(ours, { ...plan, secureTransport: "on" }, false);
    this.#upgraded = this.#closing = true;
    link.setReading(false);
    this.#onceWritten(() => {
      if (link.closed) {
        this.#closed.promise.then(closedError, (error) => error).then((error) => secure.#adopt(link, error));
        return;
      }
      this.#link = undefined;
      this.#opened.resolve(secure.opened);
      this.#shut();
      link.owner = secure.#events();
      link.secure(session);
      secure.#adopt(link);
    });
    return secure;
  }

  /** @returns {import("../../node/net/link.js").Owner} */
  #events() {
    return {
      connected: () => this.#plan.secureTransport === "on" || this.#open(),
      verify: (session) => session.verdict(),
      secured: () => this.#open(),
      received: (bytes) => {
        this.#link?.setReading(false);
        this.#source?.enqueue(new Uint8Array(bytes));
      },
      ended: (truncated) => (truncated ? this.#shut(new Error("Network connection lost: TLS ended without a close_notify.")) : this.#end()),
      failed: ({ message, code }) => this.#shut(Object.assign(new Error(`${authority(this.#plan)}: ${message}`), { code })),
      timedOut() {},
      expired: () => this.#shut(),
    };
  }

  /** @param {Link} link @param {Error} [error] why it has closed meanwhile */
  #adopt(link, error) {
    this.#link = link;
    if (error) this.#shut(error);
    for (const use of this.#awaitingLink.splice(0)) use(link);
  }

  /** @param {(link: Link) => void} use */
  #withLink(use) {
    if (this.#link) use(this.#link);
    else this.#awaitingLink.push(use);
  }

  #open() {
    const local = this.#link?.transport?.local();
    this.#opened.resolve({
      remoteAddress: authority(this.#plan),
      localAddress: local && authority({ ...this.#plan, hostname: local.address, port: local.port }),
    });
  }

  /** @param {() => void} action */
  #onceWritten(action) {
    if (this.#unwritten && this.#sink) this.#afterWrites.push(action);
    else action();
  }

  #endWrites() {
    for (const action of this.#afterWrites.splice(0)) action();
  }

  /** @param {unknown} chunk @returns {Promise<void> | undefined} */
  #write(chunk) {
    const whole = bytesOf(chunk), bytes = whole && this.#link ? this.#link.tryWrite(whole) : whole;
    if (whole && !bytes) {
      if (!--this.#unwritten && this.#afterWrites.length) this.#endWrites();
      return undefined;
    }
    return new Promise((resolve, reject) => {
      /** @param {Error} [error] */
      const done = (error) => {
        if (error) reject(error);
        else resolve();
        if (error) this.#sink = undefined;
        if (error || !--this.#unwritten) this.#endWrites();
      };
      if (!bytes) done(new TypeError("A socket takes only bytes and strings."));
      else this.#withLink((link) => (link.closed ? done(closedError()) : link.write(bytes, done)));
    });
  }

  /** @returns {Promise<void>} */
  #finish() {
    return new Promise((resolve, reject) => {
      /** @param {Error} [error] */
      const done = (error) => {
        if (error) reject(error);
        else resolve();
        this.#sink = undefined;
        this.#endWrites();
        if (!this.#source) this.#shut();
      };
      this.#withLink((link) => (link.closed ? done() : link.end(done)));
    });
  }

  /** @param {Error} [error] */
  #endReading(error) {
    const source = this.#source;
    this.#source = undefined;
    if (error) return source?.error(error);
    source?.close();
    source?.byobRequest?.respond(0);
  }

  #end() {
    this.#endReading();
    if (this.#plan.allowHalfOpen && this.#sink) return;
    this.#onceWritten(() => {
      // The writable stream is left as it is, so that its writer may still close it.
      this.#sink = undefined;
      this.#shut();
    });
  }

  /** @param {Error} [error] */
  #shut(error) {
    const sink = this.#sink, reason = error ?? closedError();
    this.#closing = true;
    this.#sink = undefined;
    this.#withLink((link) => link.close(() => reason));
    this.#opened.reject(reason);
    if (error) this.#closed.reject(error);
    else this.#closed.resolve(undefined);
    sink?.error(reason);
    this.#endReading(error);
    this.#endWrites();
  }
}

/** @param {unknown} address */
function parseAddress(address) {
  const { hostname, port } = typeof address === "object" && address !== null ? /** @type {any} */ (address) : { hostname: undefined, port: undefined };
  const host = `${hostname}`, text = hostname === undefined ? `${address}` : `${/^[^[].*:|^:/.test(host) ? `[${host}]` : host}:${port}`;
  const url = URL.parse(`tcp://${text}`);
  if (!url || (hostname !== undefined && /[/?#@]/.test(text))) throw new TypeError("Specified address could not be parsed.");
  if (!url.hostname) throw new TypeError("Specified address is missing hostname.");
  if (!url.port) throw new TypeError("Specified address is missing port.");
  // Only a URL of a scheme that it knows has its name in Punycode.
  const name = url.hostname.includes("%") ? URL.parse(`http://${url.hostname}`)?.hostname ?? url.hostname : url.hostname;
  return { hostname: name.replace(/^\[|\]$/g, ""), port: Number(url.port) };
}

/**
 * @param {string | { hostname: string, port: number }} address
 * @param {{ secureTransport?: string, allowHalfOpen?: boolean, highWaterMark?: number | bigint }} [options]
 */
export function connect(address, options) {
  const { secureTransport = "off", allowHalfOpen, highWaterMark } = options ?? {};
  if (!TRANSPORTS.includes(secureTransport)) throw new TypeError(`Unsupported value in secureTransport socket option: ${secureTransport}`);
  const plan = { ...parseAddress(address), secureTransport, allowHalfOpen: Boolean(allowHalfOpen) };
  return new Socket(ours, { ...plan, highWaterMark: highWaterMark === undefined ? undefined : Number(highWaterMark) }, true);
}

export default { connect };
