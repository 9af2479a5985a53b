// The state of a WritableStream, with that of its controller.
import { abort, newSignal } from "native:abort";
import { attach, call, deferred, toPromise } from "native:streams";
import {
  INTERNAL,
  Queue,
  callbackOf,
  checkInternal,
  checkSize,
  completeStrategy,
  defineInterface,
  invoke,
  outcomeOf,
  refuse,
  toStrategy,
  toUnderlying,
  upon,
} from "./common.js";

/**
 * @typedef {import("./common.js").Outcome} Outcome
 * @typedef {import("native:streams").Deferred} Deferred
 * @typedef {Pick<Deferred, "resolve" | "reject">} WriteRequest
 *
 * @typedef {object} Sink the algorithms behind a stream
 * @property {(chunk: any) => Outcome} write
 * @property {() => Outcome} close
 * @property {(reason: any) => Outcome} abort
 */

export class Writable {
  /** @type {"writable" | "erroring" | "errored" | "closed"} */
  state = "writable";
  /** @type {any} */
  error;
  /** @type {import("./writer.js").Writer | undefined} */
  writer;
  backpressure;
  object;
  /** @type {Function | undefined} */
  size;
  /**
   * A built-in sink may set this, to take bytes past the queue while that is empty.
   * @type {((bytes: Uint8Array) => Uint8Array | undefined) | undefined} gives what is left to write, unless it is done
   */
  shortcut;
  #highWaterMark;
  /** @type {Sink | undefined} dropped when the stream ends */
  #sink;
  #started = false;
  /** @type {Queue<{ chunk: unknown, request: WriteRequest }>} the first may be with the sink */
  #writes = new Queue();
  /** @type {Deferred | undefined} */
  #closeRequest;
  /** A write or the close is with the sink. */
  #busy = false;
  /** @type {{ result: Deferred, reason: unknown, wasErroring: boolean } | undefined} */
  #abortRequest;
  /** @type {AbortSignal | undefined} */
  #signal;

  /**
   * @param {WritableStream} object
   * @param {Sink} sink
   * @param {import("./common.js").Strategy} strategy
   */
  constructor(object, sink, { highWaterMark, size }) {
    this.object = object;
    this.size = size;
    this.backpressure = highWaterMark <= 0;
    this.#highWaterMark = highWaterMark;
    this.#sink = sink;
    attach(object, this);
  }

  /** @param {Outcome} outcome of the sink's start */
  start(outcome) {
    upon(
      outcome,
      () => {
        this.#started = true;
        this.#advance();
      },
      (error) => {
        this.#started = true;
        this.#sinkFailed(error);
      },
    );
  }

  get closing() {
    return this.#closeRequest !== undefined;
  }

  /** A write would go straight to the sink. */
  get idle() {
    return this.#started && !this.#writes.length && !this.#closeRequest && this.state === "writable";
  }

  get desiredSize() {
    if (this.state === "writable") return this.#highWaterMark - this.#writes.totalSize;
    return this.state === "closed" ? 0 : null;
  }

  get signal() {
    return (this.#signal ??= newSignal());
  }

  get #ended() {
    return this.state === "closed" || this.state === "errored";
  }

  #dropSink() {
    const sink = this.#sink;
    this.#sink = this.size = undefined;
    return sink;
  }

  /** @param {unknown} reason */
  abort(reason) {
    if (!this.#ended) abort(this.signal, reason);
    // The signal's listeners may have ended it.
    if (this.#ended) return toPromise();
    if (this.#abortRequest) return this.#abortRequest.result.promise;

    const result = deferred();
    const wasErroring = this.state === "erroring";
    this.#abortRequest = { result, reason, wasErroring };
    this.fail(reason);
    return result.promise;
  }

  close() {
    if (this.#ended) return refuse(`cannot close: the WritableStream is ${this.state}`);
    if (this.closing) return refuse("cannot close: the WritableStream is already closing");
    const { promise } = (this.#closeRequest = deferred());
    if (this.backpressure && this.state === "writable") this.writer?.ready.resolve();
    this.#advance();
    return promise;
  }

  /**
   * @param {unknown} chunk
   * @param {number} size
   * @param {WriteRequest} request
   */
  write(chunk, size, request) {
    try {
      checkSize(size);
    } catch (error) {
      // It takes its turn among the writes that the error rejects.
      this.#writes.push({ chunk, request });
      return this.fail(error);
    }
    this.#writes.push({ chunk, request }, size);
    this.#updateBackpressure();
    this.#advance();
  }

  #updateBackpressure() {
    if (this.closing || this.state !== "writable") return;
    const backpressure = this.#highWaterMark - this.#writes.totalSize <= 0;
    if (backpressure !== this.backpressure) this.writer?.setBackpressure(backpressure);
    this.backpressure = backpressure;
  }

  #advance() {
    if (!this.#started || this.#busy) return;
    if (this.state === "erroring") {
      this.#finishErroring();
    } else if (this.#writes.length) {
      this.#busy = true;
      upon(this.#sink?.write(this.#writes.peek().chunk), this.#written, this.#writeFailed);
    } else if (this.closing) {
      this.#busy = true;
      upon(
        this.#dropSink()?.close(),
        () => this.#closed(),
        (error) => this.#closeFailed(error),
      );
    }
  }

  #written = () => {
    this.#busy = false;
    this.#writes.shift().request.resolve();
    this.#updateBackpressure();
    this.#advance();
  };

  #writeFailed = (/** @type {unknown} */ error) => {
    if (this.state === "writable") this.#dropSink();
    this.#busy = false;
    this.#writes.shift().request.reject(error);
    this.#sinkFailed(error);
  };

  #closed() {
    this.#busy = false;
    this.#closeRequest?.resolve();
    this.#abortRequest?.result.resolve();
    this.#closeRequest = this.#abortRequest = this.error = undefined;
    this.state = "closed";
    this.writer?.closed.resolve();
  }

  /** @param {unknown} error */
  #closeFailed(error) {
    this.#busy = false;
    this.#closeRequest?.reject(error);
    this.#abortRequest?.result.reject(error);
    this.#closeRequest = this.#abortRequest = undefined;
    this.#sinkFailed(error);
  }

  /** @param {unknown} error */
  #sinkFailed(error) {
    if (this.state === "writable") this.fail(error);
    else this.#finishErroring();
  }

  /**
   * Starts to error it, which finishes once the sink is idle.
   * @param {unknown} error
   */
  fail(error) {
    if (this.state !== "writable") return;
    this.state = "erroring";
    this.error = error;
    if (this.writer) this.writer.ready = this.writer.ready.reject(error);
    this.#advance();
  }

  #finishErroring() {
    const abortRequest = this.#abortRequest;
    const sink = this.#dropSink();
    this.state = "errored";
    this.#abortRequest = undefined;
    while (this.#writes.length) this.#writes.shift().request.reject(this.error);

    if (!abortRequest || abortRequest.wasErroring) {
      abortRequest?.result.reject(this.error);
      return this.#rejectClosed();
    }
    upon(
      sink?.abort(abortRequest.reason),
      () => (abortRequest.result.resolve(), this.#rejectClosed()),
      (error) => (abortRequest.result.reject(error), this.#rejectClosed()),
    );
  }

  #rejectClosed() {
    this.#closeRequest?.reject(this.error);
    this.#closeRequest = undefined;
    if (this.writer?.closed.pending) this.writer.closed.reject(this.error);
  }
}

export class WritableStreamDefaultController {
  #stream;

  /** @param {[unknown, Writable]} args */
  constructor(...args) {
    checkInternal(args[0]);
    this.#stream = args[1];
  }

  get signal() {
    return this.#stream.signal;
  }

  /** @param {unknown} [error] */
  error(error = undefined) {
    this.#stream.fail(error);
  }
}
defineInterface(WritableStreamDefaultController);

/**
 * WritableStream's constructor.
 * @param {WritableStream} object
 * @param {unknown} underlying
 * @param {unknown} givenStrategy
 */
export function construct(object, underlying, givenStrategy) {
  const members = toUnderlying(underlying, "the underlying sink");
  const strategy = toStrategy(givenStrategy);
  const onAbort = callbackOf(members, "abort");
  const close = callbackOf(members, "close");
  const start = callbackOf(members, "start");
  const { type } = members;
  const write = callbackOf(members, "write");
  if (type !== undefined) throw new RangeError("a WritableStream cannot have a type");

  /** @type {Sink} */
  const sink = {
    write: (chunk) => invoke(write, underlying, chunk, exposed),
    close: () => invoke(close, underlying),
    abort: (reason) => invoke(onAbort, underlying, reason),
  };
  const stream = new Writable(object, sink, completeStrategy(strategy, 1));
  const exposed = new WritableStreamDefaultController(INTERNAL, stream);
  stream.start(start && outcomeOf(call(start, underlying, exposed)));
}
