// Splitting a stream in two.
import { deferred, later, lengthOf, load, react, setLength } from "native:streams";
import { createReadable } from "./default-controller.js";
import { Reader } from "./readable.js";

/**
 * @typedef {import("./readable.js").Readable} Readable
 * @typedef {import("./readable.js").Controller} Controller
 */

/**
 * The two branches, and the rule that the original is cancelled only when both have been.
 * @template {Controller} C
 */
export class Branches {
  cancelled = [false, false];
  /** @type {unknown[]} */
  #reasons = [undefined, undefined];
  #cancellation = deferred();
  #stream;
  /** @type {C[]} */
  controllers;

  /**
   * @param {Readable} stream
   * @param {(source: import("./readable.js").Source) => C} create
   * @param {(branch: number) => void} pull
   */
  constructor(stream, create, pull) {
    /** @param {number} branch */
    const make = (branch) => create({ pull: () => pull(branch), cancel: (reason) => this.#cancel(branch, reason) });
    this.#stream = stream;
    this.controllers = [make(0), make(1)];
    for (const object of this.objects) setLength(object, lengthOf(stream.object) ?? -1);
  }

  get objects() {
    return [this.controllers[0].stream.object, this.controllers[1].stream.object];
  }

  /**
   * @param {number} branch
   * @param {unknown} reason
   */
  #cancel(branch, reason) {
    this.cancelled[branch] = true;
    this.#reasons[branch] = reason;
    if (this.cancelled[1 - branch]) this.#cancellation.resolve(this.#stream.cancel(this.#reasons));
    return this.#cancellation.promise;
  }

  /** The original has closed or errored, so a branch that was cancelled need wait no longer. */
  ended() {
    if (!this.cancelled[0] || !this.cancelled[1]) this.#cancellation.resolve();
  }

  /** @param {unknown} error */
  #failBoth(error) {
    this.controllers[0].fail(error);
    this.controllers[1].fail(error);
  }

  /**
   * A chunk could not be copied.
   * @param {unknown} error
   */
  abandon(error) {
    this.#failBoth(error);
    this.#cancellation.resolve(this.#stream.cancel(error));
  }

  /**
   * Passes the original's error on, unless the reader has been released.
   * @param {Reader} reader
   */
  watch(reader) {
    react(reader.closed.promise, undefined, (error) => {
      if (!reader.stream) return;
      this.#failBoth(error);
      this.ended();
    });
  }
}

/**
 * @param {Readable} stream
 * @param {(chunk: unknown) => unknown} copy makes the second branch's chunk
 */
function split(stream, copy) {
  if (stream.controller.isBytes) return load("web/streams/byte-tee.js", "teeBytes")(stream, stream.controller);

  const reader = new Reader(stream);
  let reading = false;
  let readAgain = false;

  /** @param {unknown} chunk */
  function deliver(chunk) {
    readAgain = false;
    let second;
    try {
      if (!branches.cancelled[1]) second = copy(chunk);
    } catch (error) {
      return branches.abandon(error);
    }
    branches.controllers[0].enqueue(chunk);
    branches.controllers[1].enqueue(second);
    reading = false;
    if (readAgain) pull();
  }

  /** @type {import("./readable.js").ReadRequest} */
  const request = {
    // An error reaches the branches a microtask late, and a chunk must not overtake it.
    chunk: (chunk) => later(() => deliver(chunk)),
    close() {
      branches.controllers[0].end();
      branches.controllers[1].end();
      branches.ended();
    },
    error() {},
  };

  function pull() {
    if (reading) {
      readAgain = true;
    } else {
      reading = true;
      reader.read(request);
    }
  }

  const branches = new Branches(stream, (source) => createReadable(source, { highWaterMark: 1, size: undefined }), pull);
  branches.watch(reader);
  return branches.objects;
}

/**
 * ReadableStream's method.
 * @param {Readable} stream
 */
export function tee(stream) {
  return split(stream, (chunk) => chunk);
}

/**
 * For cloning a body, whose two readers must not share chunks.
 * @param {Readable} stream
 */
export function teeWithClones(stream) {
  return split(stream, (chunk) => structuredClone(chunk));
}
