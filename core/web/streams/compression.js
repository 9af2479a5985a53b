// CompressionStream and DecompressionStream.
import { createCodec, destroy, feed, finish, nextChunk } from "native:codec";
import { react } from "native:streams";
import { defineInterface } from "./common.js";
import { createReadable } from "./default-controller.js";
import { createTransform } from "./transform.js";

// Output runs this far ahead of its reader, however much one chunk of input expands.
const AHEAD = { highWaterMark: 256 * 1024, size: (/** @type {Uint8Array} */ chunk) => chunk.length };

/**
 * @param {unknown} format
 * @param {boolean} compress
 */
function create(format, compress) {
  const codec = createCodec(format, compress);

  /** @returns {import("./common.js").Outcome} */
  function drain() {
    while (record.output.isOpen) {
      const chunk = nextChunk(codec);
      if (!chunk) return;
      record.enqueue(chunk);
      if (record.backpressure) return react(record.backpressureChange, drain);
    }
  }

  const steps = {
    transform: (/** @type {unknown} */ chunk) => (feed(codec, chunk), drain()),
    flush: () => (finish(codec), drain()),
    cancel: () => destroy(codec),
  };
  const record = createTransform(steps, (source) => createReadable(source, AHEAD));
  return record;
}

export class CompressionStream {
  #transform;

  /** @param {unknown} format */
  constructor(format) {
    this.#transform = create(format, true);
  }

  get readable() {
    return this.#transform.readable;
  }

  get writable() {
    return this.#transform.writable;
  }
}
defineInterface(CompressionStream);

export class DecompressionStream {
  #transform;

  /** @param {unknown} format */
  constructor(format) {
    this.#transform = create(format, false);
  }

  get readable() {
    return this.#transform.readable;
  }

  get writable() {
    return this.#transform.writable;
  }
}
defineInterface(DecompressionStream);
