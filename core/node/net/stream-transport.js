// Any duplex stream as a link's transport, for TLS inside a tunnel or inside another protocol.
import { Buffer } from "../modules/buffer.js";
import { CONNECTED, DATA, DRAINED, END, FAILED, PIECE, TIMEOUT } from "./link.js";

/**
 * @param {any} stream
 * @param {import("native:tcp").Listener} listener
 * @returns {import("native:tcp").Transport}
 */
export function streamTransport(stream, listener) {
  const reset = () => Object.assign(new Error("the stream under the TLS connection has closed"), { code: "ECONNRESET" });
  /** @param {"remote" | "local"} side */
  const address = (side) =>
    stream[`${side}Address`] && { address: stream[`${side}Address`], family: stream[`${side}Family`], port: stream[`${side}Port`] };

  stream.pause();
  stream.on("data", (/** @type {Uint8Array} */ chunk) => {
    for (let at = 0; at < chunk.length; at += PIECE) listener(DATA, chunk.subarray(at, at + PIECE));
  });
  stream.on("end", () => listener(END));
  stream.on("drain", () => listener(DRAINED));
  stream.on("timeout", () => listener(TIMEOUT));
  stream.on("error", (/** @type {Error} */ error) => listener(FAILED, error));
  stream.on("close", () => stream.readableEnded || listener(FAILED, reset()));
  if (stream.destroyed) queueMicrotask(() => listener(FAILED, reset()));
  else if (stream.connecting || stream.pending) stream.once("connect", () => listener(CONNECTED));
  else queueMicrotask(() => listener(CONNECTED));

  return {
    write: (bytes) => stream.writableEnded || stream.destroyed || stream.write(Buffer.from(/** @type {ArrayBuffer} */ (bytes))),
    shutdown() {
      if (stream.writableEnded || stream.destroyed) return true;
      stream.end(() => listener(DRAINED));
      return false;
    },
    claim() {},
    close: () => void stream.destroy(),
    setReading: (reading) => void (reading ? stream.resume() : stream.pause()),
    setReferenced: (referenced) => void (referenced ? stream.ref?.() : stream.unref?.()),
    setTimeout: (ms) => void stream.setTimeout?.(ms),
    setNoDelay: (on) => void stream.setNoDelay?.(on),
    setKeepAlive: (seconds) => void stream.setKeepAlive?.(seconds >= 0, Math.max(seconds, 0) * 1000),
    resetAtClose() {},
    remote: () => address("remote"),
    local: () => address("local"),
  };
}
