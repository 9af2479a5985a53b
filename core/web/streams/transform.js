// Implements TransformStream.
import { call, deferred, newWritable, react } from "native:streams";
import {
  INTERNAL,
  callbackOf,
  chain,
  checkInternal,
  completeStrategy,
  defineInterface,
  invoke,
  outcomeOf,
  toStrategy,
  toUnderlying,
  upon,
} from "./common.js";
import { createReadable, expectLength } from "./default-controller.js";
import { Writable } from "./writable.js";

/**
 * @typedef {import("./common.js").Outcome} Outcome
 * @typedef {import("native:streams").Deferred} Deferred
 *
 * @typedef {object} Transformer the algorithms behind a stream
 * @property {(chunk: any) => Outcome} transform
 * @property {() => Outcome} flush
 * @property {(reason: any) => Outcome} cancel
 */

export class Transform {
  /** The controller of its readable side. */
  output;
  input;
  /** @type {Transformer | undefined} dropped when the stream ends */
  #transformer;
  backpressure = true;
  /** @type {Deferred | undefined} */
  #change;
  /** @type {Deferred | undefined} of whichever came first of closing, aborting and cancelling */
  #finish;

  /**
   * @param {Transformer} transformer
   * @param {import("./common.js").Strategy} writableStrategy
   * @param {(source: import("./readable.js").Source) => import("./readable.js").Controller} createOutput
   * @param {Outcome} [started]
   */
  constructor(transformer, writableStrategy, createOutput, started) {
    /** @type {import("./writable.js").Sink} */
    const sink = {
      write: (chunk) => this.#write(chunk),
      close: () => this.#close(),
      abort: (reason) => this.#abort(reason),
    };
    this.#transformer = transformer;
    this.input = new Writable(newWritable(), sink, writableStrategy);
    this.input.start(started);
    this.output = createOutput({
      pull: () => (this.#setBackpressure(false), this.backpressureChange),
      cancel: (reason) => this.#cancel(reason),
    });
  }

  get readable() {
    return this.output.stream.object;
  }

  get writable() {
    return this.input.object;
  }

  get backpressureChange() {
    return (this.#change ??= deferred()).promise;
  }

  /** @param {boolean} backpressure */
  #setBackpressure(backpressure) {
    this.#change?.resolve();
    this.#change = undefined;
    this.backpressure = backpressure;
  }

  /** @param {unknown} chunk */
  enqueue(chunk) {
    const { output } = this;
    output.checkOpen("enqueue");
    try {
      output.enqueue(/** @type {any} */ (chunk));
    } catch (error) {
      this.#failInput(error);
      throw output.stream.error;
    }
    if (!this.backpressure && !output.wantsData) this.#setBackpressure(true);
  }

  /** @param {unknown} error */
  fail(error) {
    this.output.fail(error);
    this.#failInput(error);
  }

  terminate() {
    this.output.end();
    this.#failInput(new TypeError("the TransformStream has been terminated"));
  }

  /** @param {unknown} error */
  #failInput(error) {
    this.#transformer = undefined;
    this.input.fail(error);
    if (this.backpressure) this.#setBackpressure(false);
  }

  /** @param {unknown} chunk */
  #write(chunk) {
    if (!this.backpressure) return this.#transform(chunk);
    return react(this.backpressureChange, () => {
      if (this.input.state === "erroring") throw this.input.error;
      return this.#transform(chunk);
    });
  }

  /** @param {unknown} chunk */
  #transform(chunk) {
    // The readable side was cancelled, and the transformer has yet to finish hearing of it.
    if (!this.#transformer) {
      const refuse = () => {
        throw this.input.error;
      };
      return chain(this.#finish?.promise, refuse, refuse);
    }
    return chain(this.#transformer.transform(chunk), undefined, this.#transformFailed);
  }

  #transformFailed = (/** @type {unknown} */ error) => {
    this.fail(error);
    throw error;
  };

  /**
   * Calls the transformer for the last time, unless that has been done.
   * @param {(transformer: Transformer) => Outcome} last
   * @param {{ state: string, error: unknown }} other the side that is to be told
   * @param {() => void} tell
   * @param {(error: unknown) => void} fail
   */
  #end(last, other, tell, fail) {
    if (this.#finish) return this.#finish.promise;
    const { promise, resolve, reject } = (this.#finish = deferred());
    const transformer = this.#transformer;
    this.#transformer = undefined;
    upon(
      transformer && last(transformer),
      () => (other.state === "errored" ? reject(other.error) : resolve(tell())),
      (error) => (fail(error), reject(error)),
    );
    return promise;
  }

  #close() {
    const { output } = this;
    return this.#end(
      (transformer) => transformer.flush(),
      output.stream,
      () => output.end(),
      (error) => output.fail(error),
    );
  }

  /** @param {unknown} reason */
  #abort(reason) {
    const { output } = this;
    return this.#end(
      (transformer) => transformer.cancel(reason),
      output.stream,
      () => output.fail(reason),
      (error) => output.fail(error),
    );
  }

  /** @param {unknown} reason */
  #cancel(reason) {
    // A flush that is waiting for room would wait for ever.
    if (this.#finish) this.#setBackpressure(false);
    return this.#end(
      (transformer) => transformer.cancel(reason),
      this.input,
      () => this.#failInput(reason),
      (error) => this.#failInput(error),
    );
  }
}

/**
 * The transform of one of the platform's own streams, whose steps may throw.
 * @param {{ transform(chunk: any): unknown, flush(): unknown, cancel?(): void }} steps
 * @param {(source: import("./readable.js").Source) => import("./readable.js").Controller} createOutput
 * @param {import("./common.js").Strategy} writableStrategy
 */
export function createTransform(
  { transform, flush, cancel },
  createOutput = (source) => createReadable(source, { highWaterMark: 0, size: undefined }),
  writableStrategy = { highWaterMark: 1, size: undefined },
) {
  /** @type {Transformer} */
  const transformer = {
    transform: (chunk) => invoke(transform, undefined, chunk),
    flush: () => invoke(flush, undefined),
    cancel: () => cancel?.(),
  };
  return new Transform(transformer, writableStrategy, createOutput);
}

export class TransformStreamDefaultController {
  #transform;

  /** @param {[unknown, Transform]} args */
  constructor(...args) {
    checkInternal(args[0]);
    this.#transform = args[1];
  }

  get desiredSize() {
    return this.#transform.output.desiredSize;
  }

  /** @param {unknown} [chunk] */
  enqueue(chunk = undefined) {
    this.#transform.enqueue(chunk);
  }

  /** @param {unknown} [reason] */
  error(reason = undefined) {
    this.#transform.fail(reason);
  }

  terminate() {
    this.#transform.terminate();
  }
}
defineInterface(TransformStreamDefaultController);

/**
 * @param {unknown} underlying
 * @param {unknown} givenWritableStrategy
 * @param {unknown} givenReadableStrategy
 */
function construct(underlying, givenWritableStrategy, givenReadableStrategy) {
  const members = toUnderlying(underlying, "the transformer");
  const writableStrategy = toStrategy(givenWritableStrategy);
  const partial = toStrategy(givenReadableStrategy);
  const cancel = callbackOf(members, "cancel");
  const flush = callbackOf(members, "flush");
  const { readableType } = members;
  const start = callbackOf(members, "start");
  const each = callbackOf(members, "transform") ?? ((/** @type {unknown} */ chunk) => transform.enqueue(chunk));
  if (members.writableType !== undefined || readableType !== undefined) {
    throw new RangeError("a TransformStream cannot have a readableType or a writableType");
  }
  const readableStrategy = completeStrategy(partial, 0);

  const started = deferred();
  /** @type {Transformer} */
  const transformer = {
    transform: (chunk) => invoke(each, underlying, chunk, exposed),
    flush: () => invoke(flush, underlying, exposed),
    cancel: (reason) => invoke(cancel, underlying, reason),
  };
  /** @type {Transform} */
  const transform = new Transform(
    transformer,
    completeStrategy(writableStrategy, 1),
    (source) => createReadable(source, readableStrategy, outcomeOf(started.promise)),
    outcomeOf(started.promise),
  );
  expectLength(transform.readable, members);
  const exposed = new TransformStreamDefaultController(INTERNAL, transform);
  started.resolve(start && call(start, underlying, exposed));
  return transform;
}

export class TransformStream {
  #transform;

  /**
   * @param {unknown} [transformer] or INTERNAL, and then the record of a subclass
   * @param {unknown} [writableStrategy]
   * @param {unknown} [readableStrategy]
   */
  constructor(transformer = undefined, writableStrategy = undefined, readableStrategy = undefined) {
    this.#transform =
      transformer === INTERNAL
        ? /** @type {Transform} */ (writableStrategy)
        : construct(transformer, writableStrategy, readableStrategy);
  }

  get readable() {
    return this.#transform.readable;
  }

  get writable() {
    return this.#transform.writable;
  }
}
defineInterface(TransformStream);
