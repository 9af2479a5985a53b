// node:stream: readable-stream, with what Node.js has added since.
import { requireBuiltin } from "native:module";
import { Stream } from "../packages/stream.js";
import { duplexPair } from "../stream/pair.js";
import "../stream/web-hooks.js";

export { duplexPair, Stream };
export const {
  Readable, Writable, Duplex, Transform, PassThrough, pipeline, finished, compose, destroy, addAbortSignal, promises,
  isDestroyed, isDisturbed, isErrored, isReadable, isWritable, getDefaultHighWaterMark, setDefaultHighWaterMark,
  _isUint8Array, _uint8ArrayToBuffer,
} = Stream;
export const _isArrayBufferView = ArrayBuffer.isView;

// The package asks _isUint8Array() what can be a chunk, and any view can be by now.
Object.assign(Stream, { duplexPair, _isArrayBufferView, _isUint8Array: _isArrayBufferView });
setDefaultHighWaterMark(false, 64 * 1024);

// Readable's, which it would inherit, never calls back the writes that are waiting.
Duplex.prototype.destroy = Writable.prototype.destroy;

/** @param {string} name */
const adapter = (name) => (/** @type {unknown} */ stream, /** @type {unknown} */ options) =>
  requireBuiltin("node/stream/adapters.js")[name](stream, options);

for (const [kind, Class] of Object.entries({ readable: Readable, writable: Writable, duplex: Duplex })) {
  Class.toWeb = adapter(`${kind}ToWeb`);
  Class.fromWeb = adapter(`${kind}FromWeb`);
}

/** @param {unknown} side */
const asNodeStream = (side) =>
  side instanceof ReadableStream ? Readable.fromWeb(side) : side instanceof WritableStream ? Writable.fromWeb(side) : side;

const duplexFrom = Duplex.from;
Duplex.from = function from(/** @type {any} */ body) {
  if (!(body?.readable instanceof ReadableStream || body?.writable instanceof WritableStream)) return duplexFrom(asNodeStream(body));
  return duplexFrom({ readable: asNodeStream(body.readable), writable: asNodeStream(body.writable) });
};

/** @this {any} */
async function dispose() {
  if (this.destroyed) return;
  this.on("error", () => {}).destroy();
  await promises.finished(this).catch(() => {});
}
Readable.prototype[Symbol.asyncDispose] = Writable.prototype[Symbol.asyncDispose] = dispose;

export default Stream;
