// node:fs, on files in memory: the bundle, a /tmp, and a few devices. No real file is ever opened.
import { requireBuiltin } from "native:module";
import { validateFunction, validateString } from "../errors.js";
import { toPath, toSwitches } from "../fs/arguments.js";
import { constants } from "../fs/constants.js";
import * as files from "../fs/files.js";
import { withBuffer } from "../fs/handle.js";
import * as paths from "../fs/paths.js";
import { Dir, Dirent, Stats } from "../fs/stats.js";
import { ReadStream, WriteStream } from "../fs/streams.js";
import { nextTick } from "../process/members.js";
import { unsupported } from "../unsupported.js";
import promises from "./fs/promises.js";

export { constants, Dir, Dirent, promises, ReadStream, Stats, WriteStream };

/** @type {Record<string, any>} */
const fs = {
  constants, promises, Dir, Dirent, Stats, ReadStream, WriteStream,
  FileReadStream: ReadStream, FileWriteStream: WriteStream,
  F_OK: constants.F_OK, R_OK: constants.R_OK, W_OK: constants.W_OK, X_OK: constants.X_OK,
  watch: unsupported("fs.watch"), watchFile: unsupported("fs.watchFile"), unwatchFile: unsupported("fs.unwatchFile"),

  /** @param {unknown} path @param {unknown} [options] */
  createReadStream: function (path, options) {
    return new fs.ReadStream(path, options);
  },

  /** @param {unknown} path @param {unknown} [options] */
  createWriteStream: function (path, options) {
    return new fs.WriteStream(path, options);
  },

  /** @param {unknown} path */
  existsSync(path) {
    try {
      return !!paths.stat(path, { throwIfNoEntry: false });
    } catch {
      return false;
    }
  },

  /** @param {unknown} path @param {Function} callback */
  exists(path, callback) {
    nextTick(callback, existsSync(path));
  },

  /** @param {unknown} path @param {unknown} [options] */
  openAsBlob(path, options) {
    const { type = "" } = toSwitches(options);
    validateString(type, "options.type");
    return Promise.resolve(new Blob([files.readFile(toPath(path))], { type }));
  },
};

/**
 * The work is done at once and the callback comes later. Bad arguments throw, and other errors go to it.
 * @param {(...args: any[]) => unknown[]} operation gives the callback's arguments after the first
 */
const withCallback = (operation) => (/** @type {any[]} */ ...args) => {
  const callback = args.pop();
  validateFunction(callback, "cb");
  try {
    nextTick(callback, null, ...operation(...args));
  } catch (/** @type {any} */ error) {
    if (!error?.syscall && error?.name !== "AbortError") throw error;
    nextTick(callback, error);
  }
};

for (const [name, operation] of /** @type {[string, Function][]} */ (Object.entries({ ...files, ...paths }))) {
  fs[`${name}Sync`] = operation;
  fs[name] = withCallback((...args) => [operation(...args)].filter((result) => result !== undefined));
}

// These also give their buffer back, and util.promisify() names both results.
for (const name of /** @type {const} */ (["read", "readv", "write", "writev"])) {
  const call = (fs[name] = withCallback((fd, ...args) => {
    if (name === "read") args = withBuffer(args);
    return [Reflect.apply(files[name], undefined, [fd, ...args]), args[0]];
  }));
  const count = name.startsWith("read") ? "bytesRead" : "bytesWritten", buffer = name.endsWith("v") ? "buffers" : "buffer";
  promisifyAs(call, (...args) => new Promise((resolve, reject) => {
    call(...args, (/** @type {unknown[]} */ ...[error, first, second]) => (error ? reject(error) : resolve({ [count]: first, [buffer]: second })));
  }));
}

/** @param {Function} operation @param {(...args: unknown[]) => Promise<unknown>} value */
function promisifyAs(operation, value) {
  Object.defineProperty(operation, Symbol.for("nodejs.util.promisify.custom"), { value });
}

promisifyAs(fs.exists, async (path) => existsSync(path));
fs.realpath.native = fs.realpath;
fs.realpathSync.native = fs.realpathSync;

const closeThen = fs.close;
fs.close = (/** @type {unknown} */ fd, callback = () => {}) => closeThen(fd, callback);

fs.cp = (/** @type {any[]} */ ...args) => {
  const callback = args.pop();
  validateFunction(callback, "cb");
  requireBuiltin("node/fs/copy.js").copyLater(...args).then(() => nextTick(callback, null), (/** @type {unknown} */ error) => nextTick(callback, error));
};

export const {
  access, accessSync, appendFile, appendFileSync, chmod, chmodSync, chown, chownSync, close, closeSync, copyFile,
  copyFileSync, cp, cpSync, exists, existsSync, fchmod, fchmodSync, fchown, fchownSync, fdatasync, fdatasyncSync, fstat,
  fstatSync, fsync, fsyncSync, ftruncate, ftruncateSync, futimes, futimesSync, glob, globSync, lchmod, lchmodSync,
  lchown, lchownSync, link, linkSync, lstat, lstatSync, lutimes, lutimesSync, mkdir, mkdirSync, mkdtemp, mkdtempSync,
  open, openSync, opendir, opendirSync, read, readSync, readdir, readdirSync, readFile, readFileSync, readlink,
  readlinkSync, readv, readvSync, realpath, realpathSync, rename, renameSync, rm, rmSync, rmdir, rmdirSync, stat,
  statSync, statfs, statfsSync, symlink, symlinkSync, truncate, truncateSync, unlink, unlinkSync, utimes, utimesSync,
  write, writeSync, writeFile, writeFileSync, writev, writevSync, createReadStream, createWriteStream, openAsBlob,
  watch, watchFile, unwatchFile, FileReadStream, FileWriteStream, F_OK, R_OK, W_OK, X_OK,
} = fs;
export default fs;
