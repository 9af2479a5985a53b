// Reading a stream on behalf of C.
import { deferred, later, sinkClose, sinkFail, sinkWrite } from "native:streams";
import { createReadable } from "./default-controller.js";
import { Reader, cancelQuietly } from "./readable.js";

/** @typedef {import("./readable.js").Readable} Readable */

/**
 * Writes chunks to a sink until it asks for a pause.
 * @param {Readable} stream
 * @param {object} sink
 * @returns {(reason?: unknown) => void} reads on; or, given a reason, cancels the stream
 */
export function drain(stream, sink) {
  const reader = new Reader(stream);
  const next = () => reader.read(request);
  /** @type {import("./readable.js").ReadRequest} */
  const request = {
    chunk(chunk) {
      try {
        if (sinkWrite(sink, chunk)) later(next);
      } catch (error) {
        later(() => {
          sinkFail(sink, error);
          cancelQuietly(stream, error);
        });
      }
    },
    close: () => later(() => sinkClose(sink)),
    error: (error) => later(() => sinkFail(sink, error)),
  };
  next();
  return (reason) => (reason ? cancelQuietly(stream, reason) : next());
}

/** @param {Readable} stream */
export function proxy(stream) {
  const reader = new Reader(stream);
  stream.disturb();

  function pull() {
    const { promise, resolve, reject } = deferred();
    reader.read({
      chunk: (chunk) => resolve(controller.enqueue(chunk)),
      close: () => resolve(controller.end()),
      error: reject,
    });
    return promise;
  }

  const controller = createReadable({ pull, cancel: (reason) => stream.cancel(reason) }, { highWaterMark: 0, size: undefined });
  return controller.stream.object;
}
