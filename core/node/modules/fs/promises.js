// node:fs/promises: the operations of fs, each giving a promise.
import { requireBuiltin } from "native:module";
import { constants } from "../../fs/constants.js";
import * as files from "../../fs/files.js";
import { FileHandle, store } from "../../fs/handle.js";
import * as paths from "../../fs/paths.js";
import { unsupported } from "../../unsupported.js";

/** @param {Function} operation */
const promised = (operation) => async (/** @type {unknown[]} */ ...args) => operation(...args);

/** @type {Record<string, any>} */
const promises = {
  ...Object.fromEntries(Object.entries(paths).map(([name, operation]) => [name, promised(operation)])),
  constants,
  FileHandle,
  truncate: promised(files.truncate),
  watch: unsupported("fs.promises.watch"),
  /** @param {unknown} path @param {unknown} [flags] @param {unknown} [mode] */
  open: async (path, flags, mode) => new FileHandle(files.open(path, flags, mode)),
  /** @param {unknown} target @param {unknown} [options] */
  readFile: async (target, options) => files.readFile(target instanceof FileHandle ? target.fd : target, options),
  /** @param {unknown} target @param {unknown} data @param {unknown} [options] */
  writeFile: (target, data, options) => store(target, data, options, "w"),
  /** @param {unknown} target @param {unknown} data @param {unknown} [options] */
  appendFile: (target, data, options) => store(target, data, options, "a"),
  /** @param {unknown[]} args */
  cp: async (...args) => requireBuiltin("node/fs/copy.js").copyLater(...args),
  /** @param {unknown} patterns @param {unknown} [options] */
  async *glob(patterns, options) {
    yield* paths.glob(patterns, options);
  },
};

export { constants, FileHandle };
export const {
  access, appendFile, chmod, chown, copyFile, cp, glob, lchmod, lchown, link, lstat, lutimes, mkdir, mkdtemp, open, opendir,
  readdir, readFile, readlink, realpath, rename, rm, rmdir, stat, statfs, symlink, truncate, unlink, utimes, watch, writeFile,
} = promises;
export default promises;
