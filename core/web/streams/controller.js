// What both kinds of readable controller do: start, pull when there is room, close and fail.
import { Queue, upon } from "./common.js";

/**
 * @typedef {import("./common.js").Outcome} Outcome
 * @typedef {import("./readable.js").Readable} Readable
 * @typedef {import("./readable.js").Source} Source
 */

/** @template T what it queues */
export class Controller {
  stream;
  /** @type {Source | undefined} dropped when the stream ends */
  source;
  highWaterMark;
  /** @type {Queue<T>} */
  queue = new Queue();
  closeRequested = false;
  #started = false;
  #pulling = false;
  #pullAgain = false;

  #pulled = () => {
    this.#pulling = false;
    if (!this.#pullAgain) return;
    this.#pullAgain = false;
    this.pullIfNeeded();
  };

  #failed = (/** @type {unknown} */ error) => this.fail(error);

  /**
   * @param {Readable} stream
   * @param {Source} source
   * @param {number} highWaterMark
   */
  constructor(stream, source, highWaterMark) {
    this.stream = stream;
    this.source = source;
    this.highWaterMark = highWaterMark;
  }

  /** @param {Outcome} outcome of the source's start */
  start(outcome) {
    const started = () => {
      this.#started = true;
      this.pullIfNeeded();
    };
    upon(outcome, started, this.#failed);
  }

  /** Whether it can still enqueue and close. */
  get isOpen() {
    return !this.closeRequested && this.stream.state === "readable";
  }

  get desiredSize() {
    const { state } = this.stream;
    if (state === "readable") return this.highWaterMark - this.queue.totalSize;
    return state === "closed" ? 0 : null;
  }

  get wantsData() {
    return this.#started && this.isOpen && (this.highWaterMark > this.queue.totalSize || this.stream.waitingReads > 0);
  }

  pullIfNeeded() {
    if (!this.wantsData) return;
    if (this.#pulling) {
      this.#pullAgain = true;
      return;
    }
    this.#pulling = true;
    upon(this.source?.pull(), this.#pulled, this.#failed);
  }

  /** After a read has taken from the queue. */
  dequeued() {
    if (this.closeRequested && !this.queue.length) this.finish();
    else this.pullIfNeeded();
  }

  finish() {
    this.source = undefined;
    this.stream.close();
  }

  /** Drops all that it holds. */
  reset() {
    this.queue.clear();
    this.source = undefined;
  }

  /** @param {unknown} error */
  fail(error) {
    if (this.stream.state !== "readable") return;
    this.reset();
    this.stream.fail(error);
  }

  /** @param {unknown} reason */
  cancel(reason) {
    const { source } = this;
    this.reset();
    return source?.cancel(reason);
  }

  /** @param {string} action what a script is about to do */
  checkOpen(action) {
    if (!this.isOpen) {
      throw new TypeError(`cannot ${action}: the ReadableStream is ${this.closeRequested ? "closed" : this.stream.state}`);
    }
  }
}
