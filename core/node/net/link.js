// A connection that is plain or TLS, with its queue of writes. node:net and cloudflare:sockets are built on it.
/** @import { Transport } from "native:tcp" */
/** @import { Session } from "native:tls" */

// As in socket.h.
export const CONNECTED = 1, DATA = 2, END = 3, DRAINED = 4, FAILED = 5, TIMEOUT = 6, EXPIRED = 7;

// No more than this is given to the transport before it is asked whether it has room.
export const PIECE = 64 * 1024;

/**
 * @typedef {object} Owner
 * @property {() => void} connected
 * @property {(session: Session) => Error | undefined} verify why the peer is refused, if it is
 * @property {() => void} secured
 * @property {(bytes: ArrayBuffer) => void} received
 * @property {(truncated: boolean) => void} ended the peer has finished; if TLS did not say so, more may have been meant
 * @property {(error: any) => void} failed the owner closes the link
 * @property {() => void} timedOut
 * @property {() => void} expired no request has used it for too long; the owner closes the link
 *
 * @typedef {(error?: Error) => void} Done
 * @typedef {{ bytes?: Uint8Array, ends?: boolean, begin?: () => void, done?: Done }} Step
 */

/** @param {string} reason OpenSSL's */
const tlsError = (reason) =>
  Object.assign(new Error(`TLS failed: ${reason}`), {
    code: `ERR_SSL_${reason.toUpperCase().replace(/\W/g, "_")}`, library: "SSL routines", reason,
  });

const cutHandshake = () =>
  Object.assign(new Error("Client network socket disconnected before secure TLS connection was established"), { code: "ECONNRESET" });

export class Link {
  /** @type {Transport | undefined} */ transport;
  /** @type {Session | undefined} */ session;
  /** @type {Step[]} */ #steps = [];
  connected = false;
  closed = false;
  #reading = false;
  #blocked = false;
  #advancing = false;
  #ended = false;
  // From secure() until the peer has been verified. At first it waits for the plain writes before it.
  #securing = false;
  #shaking = false;

  /** @param {Owner} owner */
  constructor(owner) {
    this.owner = owner;
  }

  /** @param {(listener: import("native:tcp").Listener) => Transport} open */
  attach(open) {
    this.transport = open((event, value) => this.#hear(event, value));
    this.#updateReading();
  }

  /**
   * The short way for a small write that nothing holds up.
   * @param {Uint8Array} bytes
   * @returns {Uint8Array | undefined} unless it is done: what is still to be given to write(), if only to wait
   */
  tryWrite(bytes) {
    if (this.#steps.length || this.#blocked || this.#securing || !this.connected || this.closed || bytes.length > PIECE) return bytes;
    this.#send(bytes);
    return this.#blocked || this.closed ? new Uint8Array() : undefined;
  }

  /** `done` may be called before this returns. @param {Uint8Array} bytes @param {Done} done */
  write(bytes, done) {
    this.#add({ bytes, done });
  }

  /** Finishes sending. @param {Done} done */
  end(done) {
    this.#add({ ends: true, done });
  }

  /**
   * Goes on in TLS, after what has been written so far.
   * @param {Session} session @param {Uint8Array} [early] what the peer has sent that nobody has read
   */
  secure(session, early = new Uint8Array()) {
    this.session = session;
    this.#securing = true;
    this.#updateReading();
    this.#add({
      begin: () => {
        this.#shaking = true;
        this.#updateReading();
        if (this.#ended) this.owner.failed(cutHandshake());
        else this.#decrypt(session, early);
      },
    });
  }

  /** @param {boolean} reading */
  setReading(reading) {
    if (this.#reading === reading) return;
    this.#reading = reading;
    this.#updateReading();
  }

  /** @param {() => Error} [why] for the writes that are cut off */
  close(why) {
    if (this.closed) return;
    const steps = this.#steps.splice(0);
    this.closed = true;
    // A peer that is told of the end takes what it has for the whole.
    if (this.session && !this.#securing && !steps.length) {
      this.session.finish();
      this.#sendRecords(this.session);
    }
    this.session?.close();
    this.transport?.close();
    for (const step of steps) step.done?.(why?.());
  }

  #updateReading() {
    this.transport?.setReading(this.#securing ? this.#shaking : this.#reading);
  }

  /** @param {Step} step */
  #add(step) {
    this.#steps.push(step);
    this.#advance();
    if (this.#steps.length) this.transport?.claim();
  }

  #advance() {
    if (this.#advancing) return;
    this.#advancing = true;
    try {
      while (this.#steps.length && this.connected && !this.#blocked && !this.#shaking) this.#take(this.#steps[0]);
    } finally {
      this.#advancing = false;
    }
  }

  /** @param {Step} step */
  #take(step) {
    const { bytes } = step;
    if (bytes?.length) {
      step.bytes = bytes.subarray(PIECE);
      this.#send(bytes.subarray(0, PIECE));
    } else if (step.ends) {
      step.ends = false;
      if (this.session && !this.#securing) {
        this.session.finish();
        this.#sendRecords(this.session);
      }
      this.#blocked = !this.transport?.shutdown();
    } else {
      this.#steps.shift();
      (step.begin ?? step.done)?.();
    }
  }

  /** @param {Uint8Array} piece */
  #send(piece) {
    const { session } = this;
    if (!session || this.#securing) {
      this.#blocked = !this.transport?.write(piece);
      return;
    }
    session.encrypt(piece);
    this.#sendRecords(session);
    if (session.fault) this.owner.failed(tlsError(session.fault));
  }

  /** @param {Session} session */
  #sendRecords(session) {
    const records = session.output();
    if (records && !this.transport?.write(records)) this.#blocked = true;
  }

  /** @param {Session} session @param {ArrayBuffer | Uint8Array} bytes */
  #decrypt(session, bytes) {
    const plain = session.decrypt(bytes), completed = this.#shaking && session.ready;
    const refusal = completed ? this.owner.verify(session) : undefined;
    if (this.closed) return;
    if (refusal) return this.owner.failed(refusal);
    this.#sendRecords(session);
    if (completed) {
      this.#securing = this.#shaking = false;
      this.#updateReading();
      this.#advance();
      if (!this.closed) this.owner.secured();
    }
    if (plain && !this.closed) this.owner.received(plain);
    if (session.fault) this.owner.failed(tlsError(session.fault));
    else if (session.finished) this.#end(false);
  }

  /** @param {boolean} truncated */
  #end(truncated) {
    if (this.#ended) return;
    this.#ended = true;
    if (this.#securing) this.owner.failed(cutHandshake());
    else this.owner.ended(truncated);
  }

  /** @param {number} event @param {any} value */
  #hear(event, value) {
    if (this.closed) return;
    switch (event) {
      case DATA:
        if (!this.session) this.owner.received(value);
        else if (this.#shaking || !this.#securing) this.#decrypt(this.session, value);
        break;
      case DRAINED:
        this.#blocked = false;
        this.#advance();
        break;
      case CONNECTED:
        try {
          this.owner.connected();
        } finally {
          this.connected = true;
          this.#advance();
        }
        break;
      case END:
        this.#end(this.session !== undefined && !this.session.finished);
        break;
      case FAILED:
        this.owner.failed(value);
        break;
      case TIMEOUT:
        this.owner.timedOut();
        break;
      case EXPIRED:
        this.owner.expired();
    }
  }
}
