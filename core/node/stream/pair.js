// stream.duplexPair(), which readable-stream does not have.
import { Stream } from "../packages/stream.js";

/** Two streams, each of which reads what the other writes. @param {object} [options] */
export function duplexPair(options) {
  /** @type {(Function | undefined)[]} for each side, the other's write that waits for it to read */
  const waiting = [];
  /** @type {any[]} */
  const sides = [0, 1].map((side) => new Stream.Duplex({
    ...options,
    read() {
      const done = waiting[side];
      waiting[side] = undefined;
      done?.();
    },
    /** @param {any} chunk @param {unknown} _ @param {() => void} done */
    write(chunk, _, done) {
      if (!sides[side].writableObjectMode && !chunk.length) return queueMicrotask(done);
      waiting[1 - side] = done;
      sides[1 - side].push(chunk);
    },
    final: (/** @type {Function} */ done) => sides[1 - side].once("end", done).push(null),
  }));
  return sides;
}
