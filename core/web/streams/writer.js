// WritableStreamDefaultWriter, and WritableStream's methods.
import { deferred, setLocked, toPromise, writableOf } from "native:streams";
import { Latch, defineInterface, isObject, measure, refuse } from "./common.js";

/** @typedef {import("./writable.js").Writable} Writable */

const RELEASED = "the writer has been released from its stream";
const WRONG_THIS = "Illegal invocation: not a WritableStreamDefaultWriter";

export class Writer {
  /** @type {Writable | undefined} undefined once it is released */
  stream;
  ready = new Latch();
  closed = new Latch();

  /** @param {Writable} stream */
  constructor(stream) {
    if (stream.writer) throw new TypeError("the WritableStream is locked to a writer");
    const { state, error } = stream;
    this.stream = stream;
    stream.writer = this;
    setLocked(stream.object, true);

    if (state === "erroring" || state === "errored") this.ready.reject(error);
    else if (state === "closed" || stream.closing || !stream.backpressure) this.ready.resolve();
    if (state === "errored") this.closed.reject(error);
    else if (state === "closed") this.closed.resolve();
  }

  /** @param {boolean} backpressure */
  setBackpressure(backpressure) {
    if (backpressure) this.ready = new Latch();
    else this.ready.resolve();
  }

  /**
   * @param {unknown} chunk
   * @param {import("./writable.js").WriteRequest} request
   */
  write(chunk, request) {
    const { stream } = this;
    let size = 1;
    try {
      size = measure(stream?.size, chunk);
    } catch (error) {
      stream?.fail(error);
    }
    // Measuring ran script, which may have done anything.
    if (!stream || !this.stream) return request.reject(new TypeError(RELEASED));
    if (stream.state === "errored") return request.reject(stream.error);
    if (stream.closing || stream.state === "closed") {
      return request.reject(new TypeError("cannot write: the WritableStream is closed"));
    }
    if (stream.state === "erroring") return request.reject(stream.error);
    stream.write(chunk, size, request);
  }

  release() {
    const { stream } = this;
    if (!stream) return;
    const error = new TypeError(RELEASED);
    this.ready = this.ready.reject(error);
    this.closed = this.closed.reject(error);
    stream.writer = this.stream = undefined;
    setLocked(stream.object, false);
  }
}

/** @param {unknown} value */
export function toWritable(value) {
  const stream = writableOf(value);
  if (!stream) throw new TypeError("expected a WritableStream");
  return stream;
}

export class WritableStreamDefaultWriter {
  #writer;

  /** @param {unknown} stream */
  constructor(stream) {
    this.#writer = new Writer(toWritable(stream));
  }

  get closed() {
    return isObject(this) && #writer in this ? this.#writer.closed.promise : refuse(WRONG_THIS);
  }

  get desiredSize() {
    if (!this.#writer.stream) throw new TypeError(RELEASED);
    return this.#writer.stream.desiredSize;
  }

  get ready() {
    return isObject(this) && #writer in this ? this.#writer.ready.promise : refuse(WRONG_THIS);
  }

  /** @param {unknown} [reason] */
  abort(reason = undefined) {
    if (!isObject(this) || !(#writer in this)) return refuse(WRONG_THIS);
    return this.#writer.stream?.abort(reason) ?? refuse(RELEASED);
  }

  close() {
    if (!isObject(this) || !(#writer in this)) return refuse(WRONG_THIS);
    return this.#writer.stream?.close() ?? refuse(RELEASED);
  }

  releaseLock() {
    this.#writer.release();
  }

  /** @param {unknown} [chunk] */
  write(chunk = undefined) {
    if (!isObject(this) || !(#writer in this)) return refuse(WRONG_THIS);
    const { stream } = this.#writer;
    if (stream?.shortcut && chunk instanceof Uint8Array && stream.idle && !(chunk = stream.shortcut(chunk))) return toPromise();
    const request = deferred();
    this.#writer.write(chunk, request);
    return request.promise;
  }
}
defineInterface(WritableStreamDefaultWriter);

/**
 * @param {Writable} stream
 * @param {unknown} reason
 */
export function abort(stream, reason) {
  return stream.writer ? refuse("cannot abort a WritableStream that is locked to a writer") : stream.abort(reason);
}

/** @param {Writable} stream */
export function close(stream) {
  return stream.writer ? refuse("cannot close a WritableStream that is locked to a writer") : stream.close();
}

/** @param {Writable} stream */
export function getWriter(stream) {
  return new WritableStreamDefaultWriter(stream.object);
}
