// The controller of a stream of bytes, which can fill a reader's own buffers.
import { call, newReadable } from "native:streams";
import { INTERNAL, Queue, checkInternal, completeStrategy, defineInterface, toCount } from "./common.js";
import { Controller } from "./controller.js";
import { Readable } from "./readable.js";

/**
 * @typedef {import("./readable.js").ReadRequest} ReadRequest
 * @typedef {import("./readable.js").Source} Source
 * @typedef {ArrayBufferView & { buffer: ArrayBuffer }} View
 * @typedef {new (buffer: ArrayBuffer, offset: number, length: number) => any} ViewType
 *
 * @typedef {object} Target a buffer that a read is waiting to have filled
 * @property {ArrayBuffer} buffer
 * @property {number} bufferLength which outlasts a transfer
 * @property {number} offset
 * @property {number} length
 * @property {number} filled
 * @property {number} minimum how many bytes answer the read
 * @property {number} elementSize
 * @property {ViewType} type
 * @property {boolean} abandoned its reader has been released
 */

/**
 * WebIDL's ArrayBufferView.
 * @param {unknown} value
 */
export function toView(value) {
  if (!ArrayBuffer.isView(value)) throw new TypeError("expected a typed array or a DataView");
  const { resizable } = /** @type {View} */ (value).buffer;
  if (resizable !== false) throw new TypeError("a byte stream cannot take a shared or resizable buffer");
  return /** @type {View} */ (value);
}

/** @param {View} view */
export function checkNotEmpty(view) {
  if (view.buffer.detached) throw new TypeError("the view's buffer is detached");
  if (view.byteLength === 0) throw new TypeError("the view must not be empty");
}

/** @param {ArrayBuffer} buffer */
const transfer = (buffer) => buffer.transferToFixedLength();

/** @extends {Controller<Uint8Array>} */
export class ByteController extends Controller {
  /** @readonly */
  isBytes = true;
  #chunkSize;
  /** @type {Queue<Target>} */
  #targets = new Queue();
  /** @type {{ object: ReadableStreamBYOBRequest, view: Uint8Array | null } | undefined} */
  #request;

  /**
   * @param {Readable} stream
   * @param {Source} source
   * @param {number} highWaterMark
   * @param {number} [chunkSize] of the buffers that it makes for a default reader
   */
  constructor(stream, source, highWaterMark, chunkSize) {
    super(stream, source, highWaterMark);
    this.#chunkSize = chunkSize;
    stream.controller = this;
  }

  get hasTarget() {
    return this.#targets.length > 0;
  }

  /** The unfilled part of the oldest target. */
  get request() {
    if (!this.#request && this.#targets.length) {
      const { buffer, offset, length, filled } = this.#targets.peek();
      const request = { object: /** @type {any} */ (undefined), view: new Uint8Array(buffer, offset + filled, length - filled) };
      request.object = new ReadableStreamBYOBRequest(INTERNAL, this, request);
      this.#request = request;
    }
    return this.#request;
  }

  #invalidateRequest() {
    if (this.#request) this.#request.view = null;
    this.#request = undefined;
  }

  /** @override */
  reset() {
    this.#invalidateRequest();
    this.#targets.clear();
    super.reset();
  }

  release() {
    if (!this.#targets.length) return;
    const first = this.#targets.peek();
    first.abandoned = true;
    this.#targets.clear();
    this.#targets.push(first);
  }

  close() {
    if (!this.isOpen) return;
    if (this.queue.length) {
      this.closeRequested = true;
      return;
    }
    if (this.#targets.length && this.#targets.peek().filled % this.#targets.peek().elementSize) {
      throw this.#failMidElement();
    }
    this.finish();
  }

  /** Closes it, and answers a BYOB read that is waiting. */
  end() {
    this.close();
    if (this.stream.state === "closed" && this.#targets.length) this.respond(0);
  }

  #failMidElement() {
    const error = new TypeError("the stream ended in the middle of an element of the reader's view");
    this.fail(error);
    return error;
  }

  /** @param {Uint8Array} bytes */
  #store(bytes) {
    this.queue.push(bytes, bytes.length);
  }

  /**
   * Queues a copy of the last bytes that a target was filled with.
   * @param {Target} target
   * @param {number} count
   */
  #takeBack(target, count) {
    const end = target.offset + target.filled;
    try {
      if (count) this.#store(new Uint8Array(new Uint8Array(target.buffer, end - count, count)));
    } catch (error) {
      this.fail(error);
      throw error;
    }
    target.filled -= count;
  }

  #dropAbandoned() {
    const target = this.#targets.peek();
    this.#takeBack(target, target.filled);
    this.#targets.shift();
  }

  /** @param {ArrayBufferView} chunk */
  enqueue(chunk) {
    if (!this.isOpen) return;
    const { byteOffset, byteLength } = chunk;
    const bytes = new Uint8Array(transfer(/** @type {View} */ (chunk).buffer), byteOffset, byteLength);
    if (this.#targets.length) {
      const first = this.#targets.peek();
      if (first.buffer.detached) throw new TypeError("the BYOB request's buffer is detached");
      this.#invalidateRequest();
      first.buffer = transfer(first.buffer);
      if (first.abandoned) this.#dropAbandoned();
    }

    const { reader } = this.stream;
    if (reader?.byob) {
      this.#store(bytes);
      this.#commitAll(this.#fillTargets());
    } else {
      while (this.stream.waitingReads && this.queue.length) this.#readQueued(this.stream.takeRequest());
      if (this.stream.waitingReads) {
        if (this.#targets.length) this.#targets.shift();
        this.stream.takeRequest().chunk(bytes);
      } else {
        this.#store(bytes);
      }
    }
    this.pullIfNeeded();
  }

  /**
   * Moves bytes from the queue, and says whether they are enough.
   * @param {Target} target
   */
  #fill(target) {
    const { queue } = this;
    const room = target.length - target.filled;
    const reachable = target.filled + (room < queue.totalSize ? room : queue.totalSize);
    const whole = reachable - (reachable % target.elementSize);
    const goal = whole >= target.minimum ? whole : reachable;
    const into = new Uint8Array(target.buffer, target.offset, target.length);

    while (target.filled < goal) {
      let bytes = queue.peek();
      const wanted = goal - target.filled;
      if (bytes.length > wanted) {
        queue.replaceFirst(new Uint8Array(bytes.buffer, bytes.byteOffset + wanted, bytes.length - wanted), bytes.length - wanted);
        bytes = new Uint8Array(bytes.buffer, bytes.byteOffset, wanted);
      } else {
        queue.shift();
      }
      into.set(bytes, target.filled);
      target.filled += bytes.length;
    }
    return whole >= target.minimum;
  }

  /** All are filled before any is handed over, since handing over can run script. */
  #fillTargets() {
    /** @type {Queue<Target>} */
    const ready = new Queue();
    while (this.#targets.length && this.queue.length) {
      if (this.#fill(this.#targets.peek())) ready.push(this.#targets.shift());
    }
    return ready;
  }

  /** @param {Queue<Target>} ready */
  #commitAll(ready) {
    while (ready.length) this.#commit(ready.shift());
  }

  /** @param {Target} target */
  #commit(target) {
    if (!this.stream.waitingReads) return;
    const request = this.stream.takeRequest();
    if (this.stream.state === "closed") request.close(filledView(target));
    else request.chunk(filledView(target));
  }

  /** @param {ReadRequest} request */
  #readQueued(request) {
    const bytes = this.queue.shift();
    this.dequeued();
    request.chunk(bytes);
  }

  /** @param {ReadRequest} request */
  read(request) {
    if (this.queue.length) return this.#readQueued(request);
    if (this.#chunkSize) {
      try {
        this.#targets.push(newTarget(new Uint8Array(this.#chunkSize), Uint8Array, 1, 1));
      } catch (error) {
        return request.error(error);
      }
    }
    this.stream.reader?.requests.push(request);
    this.pullIfNeeded();
  }

  /**
   * @param {View} view
   * @param {number} minimum in elements
   * @param {ReadRequest} request
   */
  readInto(view, minimum, request) {
    const { stream } = this;
    stream.disturb();
    if (stream.state === "errored") return request.error(stream.error);

    const type = typeOf(view);
    const target = newTarget(view, type, type.BYTES_PER_ELEMENT ?? 1, minimum);
    try {
      target.buffer = transfer(target.buffer);
    } catch (error) {
      return request.error(error);
    }
    const first = !this.#targets.length;
    if (first && stream.state === "closed") return request.close(filledView(target));
    if (first && this.queue.length) {
      if (this.#fill(target)) {
        const filled = filledView(target);
        this.dequeued();
        return request.chunk(filled);
      }
      if (this.closeRequested) return request.error(this.#failMidElement());
    }
    this.#targets.push(target);
    stream.reader?.requests.push(request);
    if (first) this.pullIfNeeded();
  }

  /** @param {number} written */
  #checkWritten(written) {
    const { filled, length } = this.#targets.peek();
    if (this.stream.state === "closed") {
      if (written) throw new TypeError("a closed stream can respond only with 0 bytes");
    } else if (!written) {
      throw new TypeError("a stream that is not closed must respond with some bytes");
    } else if (filled + written > length) {
      throw new RangeError("the response is longer than the BYOB request's view");
    }
  }

  /** @param {number} written */
  respond(written) {
    this.#checkWritten(written);
    this.#responded(this.#targets.peek().buffer, written);
  }

  /** @param {View} view */
  respondWithNewView(view) {
    const { offset, filled, bufferLength } = this.#targets.peek();
    this.#checkWritten(view.byteLength);
    if (view.byteOffset !== offset + filled) throw new RangeError("the view must start where the BYOB request's does");
    if (view.buffer.byteLength !== bufferLength) {
      throw new RangeError("the view's buffer must be as long as the BYOB request's");
    }
    this.#responded(view.buffer, view.byteLength);
  }

  /**
   * @param {ArrayBuffer} buffer
   * @param {number} written
   */
  #responded(buffer, written) {
    const targets = this.#targets;
    const first = targets.peek();
    first.buffer = transfer(buffer);
    first.filled += written;
    this.#invalidateRequest();

    if (this.stream.state === "closed") {
      if (first.abandoned) targets.shift();
      /** @type {Queue<Target>} */
      const ready = new Queue();
      while (this.stream.reader?.byob && ready.length < this.stream.waitingReads) ready.push(targets.shift());
      this.#commitAll(ready);
    } else if (first.abandoned) {
      this.#dropAbandoned();
      this.#commitAll(this.#fillTargets());
      while (!this.stream.reader?.byob && this.stream.waitingReads && this.queue.length) {
        this.#readQueued(this.stream.takeRequest());
      }
    } else if (first.filled >= first.minimum) {
      targets.shift();
      this.#takeBack(first, first.filled % first.elementSize);
      const ready = this.#fillTargets();
      this.#commit(first);
      this.#commitAll(ready);
    }
    this.pullIfNeeded();
  }
}

const typeNameOf = /** @type {() => string | undefined} */ (
  Object.getOwnPropertyDescriptor(Object.getPrototypeOf(Uint8Array.prototype), Symbol.toStringTag)?.get
);

/**
 * The language's own class of a view, which may be of a subclass.
 * @param {View} view
 * @returns {ViewType & { BYTES_PER_ELEMENT?: number }}
 */
export function typeOf(view) {
  return /** @type {any} */ (globalThis)[call(typeNameOf, view) ?? "DataView"];
}

/**
 * @param {View} view
 * @param {ViewType} type
 * @param {number} elementSize
 * @param {number} elements how many answer the read
 * @returns {Target}
 */
function newTarget({ buffer, byteOffset, byteLength }, type, elementSize, elements) {
  return {
    buffer,
    bufferLength: buffer.byteLength,
    offset: byteOffset,
    length: byteLength,
    filled: 0,
    minimum: elements * elementSize,
    elementSize,
    type,
    abandoned: false,
  };
}

/** @param {Target} target */
function filledView({ type, buffer, offset, filled, elementSize }) {
  return new type(transfer(buffer), offset, filled / elementSize);
}

export class ReadableStreamBYOBRequest {
  #controller;
  #request;

  /** @param {[unknown, ByteController, { view: Uint8Array | null }]} args */
  constructor(...args) {
    checkInternal(args[0]);
    this.#controller = args[1];
    this.#request = args[2];
  }

  get view() {
    return this.#request.view;
  }

  #checkCurrent() {
    if (!this.#request.view) throw new TypeError("this BYOB request is no longer current");
    return /** @type {View} */ (this.#request.view);
  }

  /** @param {unknown} bytesWritten */
  respond(bytesWritten) {
    const written = toCount(bytesWritten, "bytesWritten");
    if (this.#checkCurrent().buffer.detached) throw new TypeError("the BYOB request's buffer is detached");
    this.#controller.respond(written);
  }

  /** @param {unknown} view */
  respondWithNewView(view) {
    const checked = toView(view);
    this.#checkCurrent();
    if (checked.buffer.detached) throw new TypeError("the view's buffer is detached");
    this.#controller.respondWithNewView(checked);
  }
}
defineInterface(ReadableStreamBYOBRequest);

export class ReadableByteStreamController {
  #controller;

  /** @param {[unknown, ByteController]} args */
  constructor(...args) {
    checkInternal(args[0]);
    this.#controller = args[1];
  }

  get byobRequest() {
    return this.#controller.request?.object ?? null;
  }

  get desiredSize() {
    return this.#controller.desiredSize;
  }

  close() {
    this.#controller.checkOpen("close");
    this.#controller.close();
  }

  /** @param {unknown} chunk */
  enqueue(chunk) {
    const view = toView(chunk);
    checkNotEmpty(view);
    this.#controller.checkOpen("enqueue");
    this.#controller.enqueue(view);
  }

  /** @param {unknown} [error] */
  error(error = undefined) {
    this.#controller.fail(error);
  }
}
defineInterface(ReadableByteStreamController);

/**
 * The rest of ReadableStream's constructor for the type "bytes".
 * @param {Readable} stream
 * @param {Source} source
 * @param {Partial<import("./common.js").Strategy>} strategy
 * @param {number | undefined} chunkSize
 */
export function setUp(stream, source, strategy, chunkSize) {
  if (strategy.size) throw new RangeError("a byte stream's strategy cannot have a size function");
  const { highWaterMark } = completeStrategy(strategy, 0);
  if (chunkSize === 0) throw new TypeError("autoAllocateChunkSize must be more than 0");
  return new ReadableByteStreamController(INTERNAL, new ByteController(stream, source, highWaterMark, chunkSize));
}

/**
 * A new byte stream that pulls only for a read, by its controller.
 * @param {Source} source
 * @param {ReadableStream} object
 */
export function createByteStream(source, object = newReadable()) {
  const controller = new ByteController(new Readable(object), source, 0);
  controller.start();
  return controller;
}
