// FileHandle: a descriptor whose operations give promises.
import { requireBuiltin } from "native:module";
import { Buffer } from "../modules/buffer.js";
import { EventEmitter } from "../modules/events.js";
import { toData, toOptions } from "./arguments.js";
import { failure } from "./failure.js";
import * as files from "./files.js";
import { ReadStream, WriteStream } from "./streams.js";

const CHUNK = 16384;

/** read() takes its buffer first, or among its options, or makes one. @param {any[]} args */
export const withBuffer = (args) =>
  args.length > 1 || ArrayBuffer.isView(args[0]) || typeof (args[0] ?? {}) !== "object"
    ? args
    : [args[0]?.buffer ?? Buffer.alloc(CHUNK), args[0]];

/**
 * The promise form of writeFile() or appendFile(), which also takes streams and other iterables.
 * @param {unknown} target @param {any} data @param {unknown} given @param {string} flag
 */
export async function store(target, data, given, flag) {
  const options = toOptions(given);
  if (target instanceof FileHandle) target = target.fd;
  flag = options.flag ?? flag;
  if (typeof data === "string" || ArrayBuffer.isView(data) || !(data?.[Symbol.asyncIterator] ?? data?.[Symbol.iterator])) {
    return files.writeFile(target, data, { ...options, flag });
  }
  const fd = typeof target === "number" ? target : files.open(target, flag, options.mode);
  try {
    for await (const chunk of data) files.write(fd, toData(chunk, toOptions(options).encoding));
  } finally {
    if (fd !== target) files.close(fd);
  }
}

export class FileHandle extends EventEmitter {
  #fd;

  /** @param {number} fd */
  constructor(fd) {
    super();
    this.#fd = fd;
  }

  get fd() {
    return this.#fd;
  }

  /** @param {string} syscall */
  #open(syscall) {
    if (this.#fd < 0) throw failure("EBADF", { syscall }, "file closed");
    return this.#fd;
  }

  /** @param {unknown[]} args */
  async read(...args) {
    const [buffer, ...rest] = withBuffer(args);
    return { bytesRead: files.read(this.#open("read"), buffer, ...rest), buffer };
  }

  /** @param {unknown} buffer @param {unknown[]} rest */
  async write(buffer, ...rest) {
    return { bytesWritten: files.write(this.#open("write"), buffer, ...rest), buffer };
  }

  /** @param {unknown} buffers @param {unknown} [position] */
  async readv(buffers, position) {
    return { bytesRead: files.readv(this.#open("read"), buffers, position), buffers };
  }

  /** @param {unknown} buffers @param {unknown} [position] */
  async writev(buffers, position) {
    return { bytesWritten: files.writev(this.#open("write"), buffers, position), buffers };
  }

  /** @param {unknown} data @param {unknown} [options] */
  async writeFile(data, options) {
    await store(this.#open("write"), data, options, "w");
  }

  /** @param {unknown} data @param {unknown} [options] */
  appendFile(data, options) {
    return this.writeFile(data, options);
  }

  /** @param {object} [options] */
  createReadStream(options) {
    return Reflect.construct(ReadStream, [undefined, { ...options, fd: this }]);
  }

  /** @param {object} [options] */
  createWriteStream(options) {
    return Reflect.construct(WriteStream, [undefined, { ...options, fd: this }]);
  }

  /** @param {object} [options] */
  readLines(options) {
    return requireBuiltin("node/modules/readline.js").createInterface({ input: this.createReadStream(options) });
  }

  /** @param {{ autoClose?: boolean }} [options] */
  readableWebStream({ autoClose } = {}) {
    const finish = () => (autoClose ? this.close() : undefined);
    return new ReadableStream({
      type: "bytes",
      pull: async (controller) => {
        const chunk = new Uint8Array(CHUNK), count = files.read(this.#open("read"), chunk);
        if (count) return controller.enqueue(chunk.subarray(0, count));
        controller.close();
        controller.byobRequest?.respond(0);
        await finish();
      },
      cancel: finish,
    });
  }

  async close() {
    if (this.#fd < 0) return;
    files.close(this.#fd);
    this.#fd = -1;
    this.emit("close");
  }

  [Symbol.asyncDispose]() {
    return this.close();
  }

  static {
    const { fchmod: chmod, fchown: chown, fdatasync: datasync, fsync: sync, fstat: stat, ftruncate: truncate, futimes: utimes, readFile } = files;
    for (const [name, operation] of Object.entries({ chmod, chown, datasync, sync, stat, truncate, utimes, readFile })) {
      /** @this {FileHandle} @param {unknown[]} args */
      async function value(...args) {
        return Reflect.apply(operation, undefined, [this.#open(name), ...args]);
      }
      Object.defineProperty(this.prototype, name, { value, writable: true, configurable: true });
    }
  }
}
