// Node's streams as Web streams, and the other way round.
import { abortError, coded, ERR_INVALID_ARG_TYPE, validateBoolean, validateObject } from "../errors.js";
import { Buffer } from "../modules/buffer.js";
import { Stream } from "../packages/stream.js";
import { nextTick } from "../process/members.js";

/** @typedef {(error?: unknown) => void} Done */

function ignore() {}

/** A stream that closes early has been aborted, in the Web's words. @param {any} error */
const asWebError = (error) => (error?.code === "ERR_STREAM_PREMATURE_CLOSE" ? abortError(undefined, { cause: error }) : error);

/** @param {any} stream @param {unknown} reason */
const destroy = (stream, reason) => void stream.destroy(reason ?? abortError());

/** Calls back outside the promise, so that what `done` throws is no rejection. @param {Promise<unknown>} promise @param {Done} done */
function settle(promise, done) {
  promise.then(() => nextTick(done), (error) => nextTick(done, error ?? abortError()));
}

/** @param {any} stream @param {{ strategy?: QueuingStrategy, type?: "bytes" }} [options] */
export function readableToWeb(stream, options = {}) {
  if (typeof stream?._readableState !== "object") throw ERR_INVALID_ARG_TYPE("streamReadable", "stream.Readable", stream);
  validateObject(options, "options");
  const { readableObjectMode: objectMode, readableHighWaterMark: highWaterMark } = stream;
  const size = objectMode || options.type ? undefined : (/** @type {Uint8Array} */ chunk) => chunk.length;
  let open = true;
  /** @type {any} */
  const source = {
    type: options.type,
    /** @param {ReadableStreamDefaultController & { byobRequest?: ReadableStreamBYOBRequest }} controller */
    start(controller) {
      stream.pause();
      // Its listener for errors stays, so that one which follows a cancellation is not uncaught.
      Stream.finished(stream, { writable: false }, (/** @type {unknown} */ error) => {
        if (!open) return;
        open = false;
        if (error) return controller.error(asWebError(error));
        controller.close();
        controller.byobRequest?.respond(0);
      });
      stream.on("data", (/** @type {any} */ chunk) => {
        if (!open) return;
        // A Buffer may be a view of a pool, and a Web stream's reader may transfer what it is given.
        controller.enqueue(!objectMode && Buffer.isBuffer(chunk) ? new Uint8Array(chunk) : chunk);
        if (Number(controller.desiredSize) <= 0) stream.pause();
      });
    },
    pull: () => void stream.resume(),
    /** @param {unknown} reason */
    cancel(reason) {
      open = false;
      destroy(stream, reason);
    },
  };
  return new ReadableStream(source, options.strategy ?? { highWaterMark, size });
}

/** @param {any} stream */
export function writableToWeb(stream) {
  if (typeof stream?.write !== "function" || typeof stream.on !== "function") {
    throw ERR_INVALID_ARG_TYPE("streamWritable", "stream.Writable", stream);
  }
  /** @type {PromiseWithResolvers<void> | undefined} the write or the close that is under way */
  let waiting;
  let closing = false;
  const wait = () => (waiting = Promise.withResolvers()).promise;
  return new WritableStream({
    start(controller) {
      stream.on("drain", () => closing || waiting?.resolve());
      Stream.finished(stream, { readable: false }, (/** @type {unknown} */ error) => {
        if (closing && !error) return waiting?.resolve();
        const reason = asWebError(error) ?? abortError();
        waiting?.reject(reason);
        controller.error(reason);
      });
    },
    write: (chunk) => (stream.write(chunk) ? undefined : wait()),
    close() {
      const promise = wait();
      closing = true;
      stream.end();
      return promise;
    },
    abort: (reason) => destroy(stream, reason),
  }, { highWaterMark: 1 });
}

/** @param {any} stream @param {{ readableType?: "bytes" }} [options] */
export function duplexToWeb(stream, options) {
  if (typeof stream?._readableState !== "object" || typeof stream._writableState !== "object") {
    throw ERR_INVALID_ARG_TYPE("duplex", "stream.Duplex", stream);
  }
  return { readable: readableToWeb(stream, { type: options?.readableType }), writable: writableToWeb(stream) };
}

/**
 * A Node stream over either side, or both.
 * @param {any} Class @param {any} options
 * @param {ReadableStream | undefined} readable @param {WritableStream | undefined} writable
 */
function fromWeb(Class, options, readable, writable) {
  validateObject(options, "options");
  const { allowHalfOpen = false, objectMode = false, encoding, decodeStrings = true, highWaterMark, signal } = options;
  validateBoolean(objectMode, "options.objectMode");
  validateBoolean(decodeStrings, "options.decodeStrings");
  const reader = /** @type {ReadableStreamDefaultReader} */ (readable?.getReader());
  const writer = /** @type {WritableStreamDefaultWriter} */ (writable?.getWriter());
  let reading = !!reader, writing = !!writer;
  const fail = (/** @type {unknown} */ error) => destroy(stream, error);

  const stream = new Class({
    allowHalfOpen, objectMode, encoding, decodeStrings, highWaterMark, signal,
    read: () => void reader.read().then(({ done, value }) => stream.push(done ? null : value)).catch(fail),
    /** @param {unknown} chunk @param {unknown} _ @param {Done} done */
    write: (chunk, _, done) => settle(writer.ready.then(() => writer.write(chunk)), done),
    final: (/** @type {Done} */ done) => (writing ? settle(writer.close(), done) : done()),
    /** @param {unknown} error @param {Done} done */
    destroy(error, done) {
      const ends = [reading && reader.cancel(error ?? undefined), writing && (error ? writer.abort(error) : writer.close())];
      settle(Promise.allSettled(ends), () => done(error));
    },
  });
  reader?.closed.then(ignore, fail).finally(() => (reading = false));
  writer?.closed.then(() => {
    writing = false;
    if (!stream.writableEnded) fail(coded(Error, "ERR_STREAM_PREMATURE_CLOSE", "Premature close"));
  }, (error) => ((writing = false), fail(error)));
  return stream;
}

/** @template T @param {unknown} value @param {string} name @param {new () => T} Class @returns {T} */
function expect(value, name, Class) {
  if (!(value instanceof Class)) throw ERR_INVALID_ARG_TYPE(name, Class.name, value);
  return value;
}

/** @param {unknown} stream */
export const readableFromWeb = (stream, options = {}) =>
  fromWeb(Stream.Readable, options, expect(stream, "readableStream", ReadableStream), undefined);

/** @param {unknown} stream */
export const writableFromWeb = (stream, options = {}) =>
  fromWeb(Stream.Writable, options, undefined, expect(stream, "writableStream", WritableStream));

/** @param {any} pair */
export function duplexFromWeb(pair, options = {}) {
  validateObject(pair, "pair");
  const readable = expect(pair.readable, "pair.readable", ReadableStream);
  return fromWeb(Stream.Duplex, options, readable, expect(pair.writable, "pair.writable", WritableStream));
}
