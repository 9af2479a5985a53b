// The stream classes of node:zlib. They are functions, since packages inherit from them with call().
// node:stream is loaded when the first stream is made, as the functions that answer at once need none.
import { requireBuiltin } from "native:module";
import { coded, ERR_INVALID_ARG_TYPE } from "../errors.js";
import { Buffer } from "../modules/buffer.js";
import { nextTick } from "../process/members.js";
import { constants as C } from "./constants.js";
import { Handle } from "./handle.js";
import { numberIn, toSettings } from "./options.js";

const MAX_CHUNK = 16 * 1024 * 1024;

/** @type {WeakMap<object, number>} the empty chunks that carry a flush() through the queue of writes */
const flushes = new WeakMap();

/** For a stream whose reader is behind: what goes on with its chunk. */
const RESUME = Symbol("resume");

/** @type {any} */
let Transform;

/** @this {any} @param {any} options @param {number} mode */
function ZlibBase(options, mode) {
  if (!Transform) {
    ({ Transform } = requireBuiltin("node/modules/stream.js"));
    Object.setPrototypeOf(Object.setPrototypeOf(ZlibBase, Transform).prototype, Transform.prototype);
  }
  const settings = toSettings(mode, options);
  Transform.call(this, { autoDestroy: true, ...options, encoding: null, objectMode: false, writableObjectMode: false });
  this._handle = new Handle(settings);
  this._writeState = this._handle.state;
  this._chunkSize = Math.min(settings.chunkSize, MAX_CHUNK);
  this._outBuffer = Buffer.alloc(this._chunkSize);
  this._outOffset = 0;
  this._defaultFlushFlag = settings.flush;
  this._defaultFullFlushFlag = settings.fullFlush;
  this._finishFlushFlag = settings.finishFlush;
  this.bytesWritten = 0;
  this[RESUME] = undefined;
  if (mode <= C.UNZIP) [, , , this._level, , , , this._strategy] = settings.pairs;
}

/** @param {any} stream @returns {Handle} */
function handleOf(stream) {
  if (!stream._handle) throw coded(Error, "ERR_INTERNAL_ASSERTION", "zlib binding closed");
  return stream._handle;
}

/** @param {any} stream */
function closeHandle(stream) {
  stream._handle?.close();
  stream._handle = null;
}

/**
 * Pushes the output for one chunk, only as fast as it is read, however much that expands.
 * @param {any} stream @param {Uint8Array} input @param {number} flush @param {Function} done
 */
function work(stream, input, flush, done) {
  while (stream._handle) {
    const output = stream._outBuffer.subarray(stream._outOffset);
    let room, left;
    try {
      [room, left] = stream._handle.run(flush, input, output);
    } catch (error) {
      stream.destroy(error);
      return done(error);
    }
    const made = output.length - room;
    stream.bytesWritten += input.length - left;
    input = input.subarray(input.length - left);
    stream._outOffset = room ? stream._outOffset + made : 0;
    if (!room) stream._outBuffer = Buffer.alloc(stream._chunkSize);
    const wanted = !made || stream.push(output.subarray(0, made));
    if (room) {
      // Input that is left lies beyond the end of the compressed stream.
      if (left) stream.push(null);
      break;
    }
    if (!wanted && stream._handle) return void (stream[RESUME] = () => work(stream, input, flush, done));
  }
  done();
}

ZlibBase.prototype = {
  constructor: ZlibBase,

  /** @this {any} */
  get _closed() {
    return !this._handle;
  },

  /** @this {any} @param {Uint8Array} chunk @param {unknown} _ @param {Function} done */
  _transform(chunk, _, done) {
    const last = this.writableEnded && this.writableLength === chunk.length;
    nextTick(work, this, chunk, last ? this._finishFlushFlag : flushes.get(chunk) ?? this._defaultFlushFlag, done);
  },

  /** @this {any} @param {Function} done */
  _flush(done) {
    work(this, new Uint8Array(), this._finishFlushFlag, done);
  },

  /** With this, `finish` does not wait for the last output to be read. @param {Function} done */
  _final(done) {
    done();
  },

  /** @this {any} @param {number} size */
  _read(size) {
    const resume = this[RESUME];
    this[RESUME] = undefined;
    if (resume) nextTick(resume);
    else Transform.prototype._read.call(this, size);
  },

  /** @this {any} @param {unknown} error @param {Function} done */
  _destroy(error, done) {
    closeHandle(this);
    if (this[RESUME]) this._read();
    done(error);
  },

  /** With no callback it gives all the output, and closes the coder. @this {any} @param {Uint8Array} chunk @param {number} flush @param {Function} [done] */
  _processChunk(chunk, flush, done) {
    const handle = handleOf(this);
    if (typeof done === "function") return nextTick(work, this, chunk, flush, done);
    try {
      const output = handle.runAll(flush, chunk);
      this.bytesWritten += chunk.length - handle.state[1];
      return output;
    } finally {
      closeHandle(this);
    }
  },

  /** @this {any} @param {any} [kind] @param {Function} [done] */
  flush(kind, done) {
    if (typeof kind === "function") [kind, done] = [undefined, kind];
    kind = numberIn(kind, "kind", 0, C.Z_BLOCK, this._defaultFullFlushFlag);
    if (this.writableFinished) return done && nextTick(done);
    if (this.writableEnded) return void (done && this.once("end", done));
    const marker = Buffer.alloc(0);
    flushes.set(marker, kind);
    this.write(marker, done);
  },

  /** @this {any} @param {unknown} level @param {unknown} strategy @param {Function} [done] */
  params(level, strategy, done) {
    level = numberIn(level, "level", C.Z_MIN_LEVEL, C.Z_MAX_LEVEL, this._level);
    strategy = numberIn(strategy, "strategy", C.Z_DEFAULT_STRATEGY, C.Z_FIXED, this._strategy);
    if (done !== undefined && typeof done !== "function") throw ERR_INVALID_ARG_TYPE("callback", "Function", done);
    if (level === this._level && strategy === this._strategy) return done && nextTick(done);
    this.flush(C.Z_SYNC_FLUSH, () => {
      if (!this._handle) return;
      this._handle.params((this._level = level), (this._strategy = strategy));
      done?.();
    });
  },

  reset() {
    handleOf(this).reset();
  },

  /** @this {any} @param {Function} [done] */
  close(done) {
    if (done) requireBuiltin("node/modules/stream.js").finished(this, done);
    this.destroy();
  },
};

/** @param {string} name @param {number} mode @returns {any} */
export function defineClass(name, mode) {
  /** @this {any} @param {unknown} [options] @returns {any} */
  function Coder(options) {
    if (!(this instanceof Coder)) return Reflect.construct(Coder, [options]);
    ZlibBase.call(this, options, mode);
  }
  Object.setPrototypeOf(Coder.prototype, ZlibBase.prototype);
  return Object.defineProperty(Object.setPrototypeOf(Coder, ZlibBase), "name", { value: name });
}
