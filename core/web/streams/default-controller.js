// ReadableStream's constructor, and the controller of a stream of any values.
import { call, load, newReadable, setLength } from "native:streams";
import {
  INTERNAL,
  callbackOf,
  checkInternal,
  checkSize,
  completeStrategy,
  defineInterface,
  invoke,
  measure,
  outcomeOf,
  toCount,
  toStrategy,
  toUnderlying,
} from "./common.js";
import { Controller } from "./controller.js";
import { Readable } from "./readable.js";

/**
 * @typedef {import("./common.js").Strategy} Strategy
 * @typedef {import("./readable.js").Source} Source
 */

/** @extends {Controller<any>} */
export class DefaultController extends Controller {
  /** @readonly */
  isBytes = false;
  #size;

  /**
   * @param {Readable} stream
   * @param {Source} source
   * @param {Strategy} strategy
   */
  constructor(stream, source, { highWaterMark, size }) {
    super(stream, source, highWaterMark);
    this.#size = size;
    stream.controller = this;
  }

  /** @param {unknown} chunk */
  enqueue(chunk) {
    if (!this.isOpen) return;
    if (this.stream.waitingReads) {
      this.stream.takeRequest().chunk(chunk);
    } else {
      try {
        this.queue.push(chunk, checkSize(measure(this.#size, chunk)));
      } catch (error) {
        this.fail(error);
        throw error;
      }
    }
    this.pullIfNeeded();
  }

  end() {
    if (!this.isOpen) return;
    this.closeRequested = true;
    if (!this.queue.length) this.finish();
  }

  /** @param {import("./readable.js").ReadRequest} request */
  read(request) {
    if (this.queue.length) {
      const chunk = this.queue.shift();
      this.dequeued();
      request.chunk(chunk);
    } else {
      this.stream.reader?.requests.push(request);
      this.pullIfNeeded();
    }
  }

  release() {}
}

export class ReadableStreamDefaultController {
  #controller;

  /** @param {[unknown, DefaultController]} args */
  constructor(...args) {
    checkInternal(args[0]);
    this.#controller = args[1];
  }

  get desiredSize() {
    return this.#controller.desiredSize;
  }

  close() {
    this.#controller.checkOpen("close");
    this.#controller.end();
  }

  /** @param {unknown} [chunk] */
  enqueue(chunk = undefined) {
    this.#controller.checkOpen("enqueue");
    this.#controller.enqueue(chunk);
  }

  /** @param {unknown} [error] */
  error(error = undefined) {
    this.#controller.fail(error);
  }
}
defineInterface(ReadableStreamDefaultController);

/**
 * A new stream, by its controller.
 * @param {Source} source
 * @param {Strategy} strategy
 * @param {import("./common.js").Outcome} [started]
 */
export function createReadable(source, strategy, started) {
  const controller = new DefaultController(new Readable(newReadable()), source, strategy);
  controller.start(started);
  return controller;
}

/**
 * ReadableStream's constructor.
 * @param {ReadableStream} object
 * @param {unknown} underlying
 * @param {unknown} givenStrategy
 */
export function construct(object, underlying, givenStrategy) {
  const members = toUnderlying(underlying, "the underlying source");
  const strategy = toStrategy(givenStrategy);
  const givenChunkSize = members.autoAllocateChunkSize;
  const chunkSize = givenChunkSize === undefined ? undefined : toCount(givenChunkSize, "autoAllocateChunkSize");
  const cancel = callbackOf(members, "cancel");
  const pull = callbackOf(members, "pull");
  const start = callbackOf(members, "start");
  const { type } = members;
  if (type !== undefined && `${type}` !== "bytes") throw new TypeError("a ReadableStream's type must be 'bytes'");
  expectLength(object, members);

  const stream = new Readable(object);
  /** @type {Source} */
  const source = {
    pull: () => invoke(pull, underlying, exposed),
    cancel: (reason) => invoke(cancel, underlying, reason),
  };
  const exposed =
    type === undefined
      ? new ReadableStreamDefaultController(INTERNAL, new DefaultController(stream, source, completeStrategy(strategy, 1)))
      : load("web/streams/byte-controller.js", "setUp")(stream, source, strategy, chunkSize);
  stream.controller.start(start && outcomeOf(call(start, underlying, exposed)));
}

/**
 * As on workerd, a source or a transformer may state how many bytes it will give. Whoever relies on
 * that checks it.
 * @param {ReadableStream} object
 * @param {Record<string, any>} members
 */
export function expectLength(object, { expectedLength }) {
  if (expectedLength !== undefined) setLength(object, toCount(Number(expectedLength), "expectedLength"));
}
