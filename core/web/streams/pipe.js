// pipeTo() and pipeThrough().
import { addAlgorithm, isSignal, removeAlgorithm } from "native:abort";
import { deferred, later, markHandled, react, readableOf, rejected } from "native:streams";
import { noop, toDictionary, upon } from "./common.js";
import { Reader } from "./readable.js";
import { Writer, toWritable } from "./writer.js";

/**
 * @typedef {import("./common.js").Outcome} Outcome
 * @typedef {import("./readable.js").Readable} Readable
 * @typedef {import("./writable.js").Writable} Writable
 * @typedef {ReturnType<typeof toOptions>} Options
 * @typedef {{ error: unknown } | undefined} Failure
 */

/** @param {unknown} value */
function toOptions(value) {
  const { preventAbort, preventCancel, preventClose, signal } = toDictionary(value, "the pipe's options");
  if (signal !== undefined && !isSignal(signal)) throw new TypeError("signal must be an AbortSignal");
  return { preventAbort, preventCancel, preventClose, signal: /** @type {AbortSignal | undefined} */ (signal) };
}

/**
 * Promise.all() for two outcomes.
 * @param {Outcome} first
 * @param {Outcome} second
 */
function both(first, second) {
  const { promise, resolve, reject } = deferred();
  let left = 2;
  const one = () => void (--left || resolve());
  upon(first, one, reject);
  upon(second, one, reject);
  return promise;
}

class Pipe {
  result = deferred();
  #source;
  #destination;
  #options;
  #reader;
  #writer;
  #stopping = false;
  /** Chunks that have been read, and whose writes have not settled. */
  #unwritten = 0;
  /** @type {(() => void) | undefined} */
  #whenWritten;

  /**
   * @param {Readable} source
   * @param {Writable} destination
   * @param {Options} options
   */
  constructor(source, destination, options) {
    if (source.reader) throw new TypeError("cannot pipe a ReadableStream that is locked to a reader");
    if (destination.writer) throw new TypeError("cannot pipe to a WritableStream that is locked to a writer");
    this.#source = source;
    this.#destination = destination;
    this.#options = options;
    this.#reader = new Reader(source);
    this.#writer = new Writer(destination);
    source.disturb();

    const { signal } = options;
    if (signal?.aborted) {
      this.#aborted(signal.reason);
      return;
    }
    if (signal) addAlgorithm(signal, this.#aborted);
    if (source.state === "errored") this.#sourceFailed(source.error);
    else if (destination.state === "errored") this.#destinationFailed(destination.error);
    else if (source.state === "closed") this.#sourceClosed();
    else if (destination.closing || destination.state === "closed") {
      this.#destinationFailed(new TypeError("cannot pipe to a WritableStream that is closed"));
    }
    react(
      this.#reader.closed.promise,
      () => this.#sourceClosed(),
      (error) => this.#sourceFailed(error),
    );
    react(this.#writer.closed.promise, undefined, (error) => this.#destinationFailed(error));
    this.#awaitRoom();
  }

  #awaitRoom() {
    const { ready } = this.#writer;
    upon(ready.pending ? ready.promise : undefined, this.#read, noop);
  }

  #read = () => {
    if (!this.#stopping && this.#destination.state === "writable") this.#reader.read(this.#readRequest);
  };

  /** @type {import("./readable.js").ReadRequest} */
  #readRequest = {
    chunk: (chunk) => {
      this.#unwritten++;
      // The source's enqueue() must not call the sink's write() from under it.
      later(() => {
        this.#writer.write(chunk, this.#writeRequest);
        this.#awaitRoom();
      });
    },
    close: noop,
    error: noop,
  };

  #settled = () => {
    if (--this.#unwritten || !this.#whenWritten) return;
    later(this.#whenWritten);
    this.#whenWritten = undefined;
  };

  #writeRequest = { resolve: this.#settled, reject: this.#settled };

  #aborted = (/** @type {unknown} */ error) => {
    const { preventAbort, preventCancel } = this.#options;
    this.#stop({ error }, () =>
      both(
        !preventAbort && this.#destination.state === "writable" ? this.#destination.abort(error) : undefined,
        !preventCancel && this.#source.state === "readable" ? this.#source.cancel(error) : undefined,
      ),
    );
  };

  /** @param {unknown} error */
  #sourceFailed(error) {
    this.#stop({ error }, this.#options.preventAbort ? undefined : () => this.#destination.abort(error));
  }

  /** @param {unknown} error */
  #destinationFailed(error) {
    this.#stop({ error }, this.#options.preventCancel ? undefined : () => this.#source.cancel(error));
  }

  #sourceClosed() {
    const destination = this.#destination;
    const close = () => {
      if (destination.closing || destination.state === "closed") return undefined;
      return destination.state === "errored" ? rejected(destination.error) : destination.close();
    };
    this.#stop(undefined, this.#options.preventClose ? undefined : close);
  }

  /**
   * Lets what was read be written, then acts on the other stream, then lets go of both.
   * @param {Failure} failure
   * @param {(() => Outcome) | undefined} action
   */
  #stop(failure, action) {
    if (this.#stopping) return;
    this.#stopping = true;

    const finish = () => this.#finish(failure);
    const act = () => (action ? upon(action(), finish, (error) => this.#finish({ error })) : finish());
    const flush = () => {
      if (this.#unwritten) this.#whenWritten = flush;
      else act();
    };
    if (this.#destination.state === "writable" && !this.#destination.closing) later(() => later(flush));
    else act();
  }

  /** @param {Failure} failure */
  #finish(failure) {
    this.#writer.release();
    this.#reader.release();
    if (this.#options.signal) removeAlgorithm(this.#options.signal, this.#aborted);
    if (failure) this.result.reject(failure.error);
    else this.result.resolve();
  }
}

/**
 * ReadableStream's method.
 * @param {Readable} source
 * @param {unknown} destination
 * @param {unknown} options
 */
export function pipeTo(source, destination, options) {
  return new Pipe(source, toWritable(destination), toOptions(options)).result.promise;
}

/**
 * ReadableStream's method.
 * @param {Readable} source
 * @param {unknown} transform
 * @param {unknown} options
 */
export function pipeThrough(source, transform, options) {
  const pair = toDictionary(transform, "the transform");
  const { readable } = pair;
  if (!readableOf(readable)) throw new TypeError("the transform's readable must be a ReadableStream");
  markHandled(pipeTo(source, pair.writable, options));
  return readable;
}
