// fs.ReadStream and fs.WriteStream, which load node:stream when the first one is made.
import { requireBuiltin } from "native:module";
import {
  ERR_OUT_OF_RANGE, validateAbortSignal, validateBoolean, validateFunction, validateInt32, validateInteger,
} from "../errors.js";
import { Buffer } from "../modules/buffer.js";
import { toOptions, toPath } from "./arguments.js";

/** @typedef {(error?: unknown) => void} Done */

/** The functions that a stream calls, which its options may replace. */
const OPERATIONS = Symbol("operations");
const HANDLE = Symbol("handle");
/** While an operation is under way: what must wait for it. */
const AFTER = Symbol("after");

/** Inherited options count too, and a signal that has aborted is for the stream to report. @param {any} given */
function toStreamOptions(given) {
  if (typeof given !== "object") return toOptions(given);
  /** @type {Record<string, any>} */
  const options = {};
  for (const name in given) options[name] = given[name];
  validateAbortSignal(options.signal, "options.signal");
  toOptions({ encoding: options.encoding });
  return options;
}

/**
 * @param {any} stream @param {Function} Class @param {"Readable" | "Writable"} kind @param {unknown} path
 * @param {Record<string, any>} options
 */
function construct(stream, Class, kind, path, options) {
  const Base = requireBuiltin("node/modules/stream.js")[kind];
  Object.setPrototypeOf(Object.setPrototypeOf(Class, Base).prototype, Base.prototype);
  const { fd, start, autoClose = true } = options;
  const usual = requireBuiltin("node/modules/fs.js").default, fs = options.fs ? { ...usual, ...options.fs } : usual;
  const reads = kind === "Readable";

  if (fd == null) {
    Object.assign(stream, { fd: null, path: toPath(path), flags: options.flags ?? (reads ? "r" : "w"), mode: options.mode ?? 0o666 });
  } else {
    stream[HANDLE] = typeof fd.close === "function" ? fd : undefined;
    validateInt32((stream.fd = stream[HANDLE]?.fd ?? fd), "options.fd", 0);
  }
  for (const name of ["open", reads ? "read" : "write", "close"]) validateFunction(fs[name], `options.fs.${name}`);
  if (start !== undefined) validateInteger(start, "start", 0);
  Object.assign(stream, { start, pos: start, [OPERATIONS]: fs });
  Base.call(stream, { ...options, autoDestroy: autoClose, decodeStrings: true });
  stream[HANDLE]?.once("close", () => stream.destroy());
}

/** Runs an operation whose result `done` is given, unless the stream has been destroyed meanwhile. @param {any} stream @param {(done: Function) => void} start @param {Function} done */
function perform(stream, start, done) {
  stream[AFTER] = [];
  start((/** @type {unknown[]} */ ...results) => {
    const [close] = stream[AFTER];
    stream[AFTER] = undefined;
    done(...results);
    close?.();
  });
}

const shared = {
  /** @this {any} */
  get pending() {
    return this.fd === null;
  },

  /** @this {any} */
  get autoClose() {
    return (this._readableState ?? this._writableState)?.autoDestroy;
  },

  /** @this {any} */
  set autoClose(value) {
    (this._readableState ?? this._writableState).autoDestroy = value;
  },

  /** @this {any} @param {Done} done */
  _construct(done) {
    if (this.fd !== null) return done();
    // graceful-fs and its kin bring an open() of their own.
    if (this.open) return this.once("open", () => done()).open();
    this[OPERATIONS].open(this.path, this.flags, this.mode, (/** @type {unknown} */ error, /** @type {number} */ fd) => {
      if (error) return done(error);
      this.fd = fd;
      done();
      this.emit("open", fd);
      this.emit("ready");
    });
  },

  /** @this {any} @param {unknown} error @param {Done} done */
  _destroy(error, done) {
    if (this[AFTER]) return this[AFTER].push(() => this._destroy(error, done));
    const { fd } = this, closed = (/** @type {unknown} */ failure) => done(failure || error);
    this.fd = null;
    if (fd === null) done(error);
    else if (this[HANDLE]) this[HANDLE].close().then(closed, closed);
    else this[OPERATIONS].close(fd, closed);
  },

  /** @this {any} @param {Done} [done] */
  close(done) {
    if (done && this.closed) queueMicrotask(done);
    else if (done) this.once("close", done);
    if (this._readableState) return void this.destroy();
    if (!this.autoClose) this.once("finish", () => this.destroy());
    this.end();
  },
};

/** @this {any} @param {unknown} path @param {unknown} [options] @returns {any} */
export function ReadStream(path, options) {
  if (!(this instanceof ReadStream)) return Reflect.construct(ReadStream, [path, options]);
  const checked = toStreamOptions(options), { start = 0, end = Infinity } = checked;
  if (end !== Infinity) validateInteger(end, "end", 0);
  if (typeof start === "number" && start > end) throw ERR_OUT_OF_RANGE("start", `<= "end" (here: ${end})`, start);
  construct(Object.assign(this, { end, bytesRead: 0 }), ReadStream, "Readable", path, checked);
}

/** @this {any} @param {number} size */
ReadStream.prototype._read = function (size) {
  const length = Math.min(size, this.end - (this.pos ?? this.bytesRead) + 1);
  if (length <= 0) return void this.push(null);
  const buffer = Buffer.alloc(length);
  perform(this, (done) => this[OPERATIONS].read(this.fd, buffer, 0, length, this.pos, done), (/** @type {unknown} */ error, /** @type {number} */ count) => {
    if (this.destroyed) return;
    if (error) return this.autoClose ? this.destroy(error) : this.emit("error", error);
    if (this.pos !== undefined) this.pos += count;
    this.bytesRead += count;
    this.push(!count ? null : count < length ? Buffer.from(buffer.subarray(0, count)) : buffer);
  });
};

/** @this {any} @param {unknown} path @param {unknown} [options] @returns {any} */
export function WriteStream(path, options) {
  if (!(this instanceof WriteStream)) return Reflect.construct(WriteStream, [path, options]);
  const stream = /** @type {any} */ (Object.assign(this, { bytesWritten: 0 }));
  const checked = toStreamOptions(options);
  validateBoolean(checked.flush ?? false, "options.flush");
  construct(stream, WriteStream, "Writable", path, checked);
  if (checked.encoding) stream.setDefaultEncoding(checked.encoding);
}

/** @this {any} @param {Uint8Array} data @param {unknown} encoding @param {Done} done */
WriteStream.prototype._write = function (data, encoding, done) {
  /** @param {Function} written */
  const start = (written) => this[OPERATIONS].write(this.fd, data, 0, data.length, this.pos, written);
  perform(this, start, (/** @type {unknown} */ error, /** @type {number} */ count) => {
    if (error) return done(error);
    if (this.pos !== undefined) this.pos += count;
    this.bytesWritten += count;
    if (count < data.length && !this.destroyed) this._write(data.subarray(count), encoding, done);
    else done();
  });
};

for (const { prototype } of [ReadStream, WriteStream]) Object.defineProperties(prototype, Object.getOwnPropertyDescriptors(shared));
