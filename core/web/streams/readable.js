// The state of a ReadableStream, and of a reader of either kind.
import { attach, markHandled, rejected, setDisturbed, setLocked, toPromise } from "native:streams";
import { Latch, Queue, chain, noop, refuse } from "./common.js";

/**
 * @typedef {import("./common.js").Outcome} Outcome
 *
 * @typedef {object} Source the algorithms behind a stream
 * @property {() => Outcome} pull
 * @property {(reason: any) => Outcome} cancel
 *
 * @typedef {object} ReadRequest
 * @property {(chunk: any) => void} chunk
 * @property {(view?: any) => void} close a BYOB read is given its buffer back
 * @property {(error: any) => void} error
 *
 * @typedef {import("./default-controller.js").DefaultController | import("./byte-controller.js").ByteController} Controller
 */

export class Readable {
  /** @type {"readable" | "closed" | "errored"} */
  state = "readable";
  /** @type {any} */
  error;
  /** @type {Reader | undefined} */
  reader;
  /** Set by its own constructor. */
  controller = /** @type {Controller} */ (/** @type {unknown} */ (undefined));
  object;
  #disturbed = false;

  /** @param {ReadableStream} object */
  constructor(object) {
    this.object = object;
    attach(object, this);
  }

  get waitingReads() {
    return this.reader ? this.reader.requests.length : 0;
  }

  disturb() {
    if (!this.#disturbed) setDisturbed(this.object);
    this.#disturbed = true;
  }

  /** @param {unknown} reason */
  cancel(reason) {
    this.disturb();
    if (this.state === "closed") return toPromise();
    if (this.state === "errored") return rejected(this.error);
    this.close();
    if (this.reader?.byob) this.reader.closeReads();
    return chain(this.controller.cancel(reason), noop);
  }

  close() {
    const { reader } = this;
    this.state = "closed";
    reader?.closed.resolve();
    if (reader && !reader.byob) reader.closeReads();
  }

  /** @param {unknown} error */
  fail(error) {
    this.state = "errored";
    this.error = error;
    this.reader?.closed.reject(error);
    this.reader?.failReads(error);
  }

  /** The oldest of the waiting reads, of which there must be one. */
  takeRequest() {
    return /** @type {Reader} */ (this.reader).requests.shift();
  }
}

export class Reader {
  /** @type {Readable | undefined} undefined once it is released */
  stream;
  /** @type {Queue<ReadRequest>} */
  requests = new Queue();
  closed = new Latch();
  byob;

  /** @param {Readable} stream */
  constructor(stream, byob = false) {
    if (stream.reader) throw new TypeError("the ReadableStream is locked to a reader");
    if (byob && !stream.controller.isBytes) throw new TypeError("a BYOB reader needs a stream of type 'bytes'");
    this.stream = stream;
    this.byob = byob;
    stream.reader = this;
    setLocked(stream.object, true);
    if (stream.state === "closed") this.closed.resolve();
    else if (stream.state === "errored") this.closed.reject(stream.error);
  }

  /** @param {ReadRequest} request */
  read(request) {
    const stream = /** @type {Readable} */ (this.stream);
    stream.disturb();
    if (stream.state === "readable") stream.controller.read(request);
    else if (stream.state === "closed") request.close();
    else request.error(stream.error);
  }

  /** @param {unknown} reason */
  cancel(reason) {
    return this.stream ? this.stream.cancel(reason) : refuse(RELEASED);
  }

  release() {
    const { stream } = this;
    if (!stream) return;
    const error = new TypeError(RELEASED);
    this.closed = this.closed.reject(error);
    stream.controller.release();
    stream.reader = this.stream = undefined;
    setLocked(stream.object, false);
    this.failReads(error);
  }

  closeReads() {
    const { requests } = this;
    this.requests = new Queue();
    while (requests.length) requests.shift().close();
  }

  /** @param {unknown} error */
  failReads(error) {
    const { requests } = this;
    this.requests = new Queue();
    while (requests.length) requests.shift().error(error);
  }
}

export const RELEASED = "the reader has been released from its stream";

/**
 * ReadableStream's method.
 * @param {Readable} stream
 * @param {unknown} reason
 */
export function cancel(stream, reason) {
  return stream.reader ? refuse("cannot cancel a ReadableStream that is locked to a reader") : stream.cancel(reason);
}

/**
 * @param {Readable} stream
 * @param {unknown} reason
 */
export function cancelQuietly(stream, reason) {
  markHandled(stream.cancel(reason));
}

/**
 * @param {Readable} stream
 * @param {unknown} error
 */
export function fail(stream, error) {
  stream.controller.fail(error);
}
