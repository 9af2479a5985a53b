// Streams in a call's arguments or result. The stream stays where it is, behind a stub, and the other
// side gets one that reads or writes through that a chunk at a time, which is its backpressure.
import { RpcTarget } from "./stubs.js";

/** @typedef {import("./stubs.js").Counted} Counted */

// A larger chunk goes in pieces, so that no stream meets the limit on a call's size.
const PIECE = 1024 * 1024;

const ignore = () => {};
const cutOff = () => new Error("the function that this stream was passed to has left before its end");

/** @param {unknown} chunk */
function toBytes(chunk) {
  if (ArrayBuffer.isView(chunk)) return new Uint8Array(chunk.buffer, chunk.byteOffset, chunk.byteLength);
  if (chunk instanceof ArrayBuffer) return new Uint8Array(chunk);
  if (typeof chunk === "string") return new TextEncoder().encode(chunk);
  throw new TypeError("a stream that is passed to another function must carry bytes");
}

/** A clone of a view would take all of its buffer along. @param {Uint8Array} bytes */
const firstPiece = (bytes) => (bytes.length === bytes.buffer.byteLength && bytes.length <= PIECE ? bytes : bytes.slice(0, PIECE));

export class ReadingEnd extends RpcTarget {
  #reader;
  /** @type {Uint8Array} */
  #rest = new Uint8Array();

  /** @param {ReadableStream} stream */
  constructor(stream) {
    super();
    this.#reader = stream.getReader();
  }

  async read() {
    while (!this.#rest.length) {
      const { value, done } = await this.#reader.read();
      if (done) return undefined;
      this.#rest = toBytes(value);
    }
    const piece = firstPiece(this.#rest);
    this.#rest = this.#rest.subarray(piece.length);
    return piece;
  }

  /** @param {unknown} reason */
  cancel(reason) {
    return this.#reader.cancel(reason);
  }

  [Symbol.dispose]() {
    this.#reader.cancel(cutOff()).catch(ignore);
  }
}

export class WritingEnd extends RpcTarget {
  #writer;

  /** @param {WritableStream} stream */
  constructor(stream) {
    super();
    this.#writer = stream.getWriter();
  }

  /** @param {Uint8Array} chunk */
  write(chunk) {
    return this.#writer.write(chunk);
  }

  close() {
    return this.#writer.close();
  }

  /** @param {unknown} reason */
  abort(reason) {
    return this.#writer.abort(reason);
  }

  [Symbol.dispose]() {
    this.#writer.abort(cutOff()).catch(ignore);
  }
}

/**
 * Calls to the far end of a stream, which is let go of after the last one or after any that fails.
 * @param {Counted} end
 */
function callsTo(end) {
  let open = true;
  const finish = () => {
    if (open) end.release();
    open = false;
  };
  /** @param {string} method @param {unknown[]} args @returns {Promise<any>} */
  const call = async (method, ...args) => {
    try {
      return await end.ask([method], args).promise;
    } catch (error) {
      finish();
      throw error;
    }
  };
  end.retain();
  // Disposal stops the far stream in any case, so a reason that cannot be sent is no failure.
  return { call, finish, stop: (/** @type {string} */ method, /** @type {unknown} */ reason) => call(method, reason).then(finish, ignore) };
}

/** @param {Counted} end */
export function remoteReadable(end) {
  const { call, finish, stop } = callsTo(end);
  let cancelled = false;
  return new ReadableStream({
    type: "bytes",
    async pull(controller) {
      const chunk = await call("read");
      if (cancelled) return;
      if (chunk) return controller.enqueue(chunk);
      finish();
      controller.close();
      controller.byobRequest?.respond(0);
    },
    cancel(reason) {
      cancelled = true;
      return stop("cancel", reason);
    },
  });
}

/** @param {Counted} end */
export function remoteWritable(end) {
  const { call, finish, stop } = callsTo(end);
  return new WritableStream({
    async write(chunk) {
      try {
        for (let rest = toBytes(chunk); rest.length; rest = rest.subarray(PIECE)) await call("write", firstPiece(rest));
      } catch (error) {
        finish();
        throw error;
      }
    },
    close: () => call("close").then(finish),
    abort: (reason) => stop("abort", reason),
  });
}
