// The operations of fs on names and folders. Each answers at once.
import { requireBuiltin } from "native:module";
import { coded, ERR_INVALID_ARG_VALUE, validateInteger, validateOneOf, validateUint32 } from "../errors.js";
import { callOn, checkMode, checkOwner, encoded, toOptions, toPath, toSwitches, toTime } from "./arguments.js";
import { constants } from "./constants.js";
import { failure } from "./failure.js";
import { writeFile } from "./files.js";
import { Inode } from "./inode.js";
import { asNumbers, Dir, Dirent, statsOf } from "./stats.js";
import { attach, checkWritable, detach, find, join, locate, peek } from "./tree.js";

/** @param {string} syscall @param {unknown} path @param {boolean} [follow] */
function inodeAt(syscall, path, follow) {
  const call = callOn(syscall, path);
  return find(call.path, call, follow).inode;
}

/** As on workerd, what may not be used in that way is said not to exist. @param {unknown} path @param {unknown} [mode] */
export function access(path, mode) {
  const call = callOn("access", path);
  validateInteger((mode ??= 0), "mode", 0, 7);
  const { writable } = find(call.path, call).inode;
  if (mode & constants.X_OK || (mode & constants.W_OK && !writable)) throw failure("ENOENT", call);
}

/** @param {string} syscall @param {boolean} follow */
const statter = (syscall, follow) => (/** @type {unknown} */ path, /** @type {unknown} */ options) => {
  const call = callOn(syscall, path), { bigint, throwIfNoEntry = true } = toSwitches(options, "bigint", "throwIfNoEntry");
  const inode = throwIfNoEntry ? find(call.path, call, follow).inode : peek(call.path, call, follow);
  return inode && statsOf(inode, bigint);
};
export const stat = statter("stat", true), lstat = statter("lstat", false);

/** @param {unknown} path @param {unknown} [options] */
export function statfs(path, options) {
  const { bigint } = toSwitches(options, "bigint");
  inodeAt("statfs", path);
  return asNumbers({ type: 0, bsize: 0, blocks: 0, bfree: 0, bavail: 0, files: 0, ffree: 0 }, bigint);
}

/** @param {string} syscall @param {boolean} follow */
const timeSetter = (syscall, follow) => (/** @type {unknown} */ path, /** @type {unknown} */ accessed, /** @type {unknown} */ modified) => {
  toTime(accessed, "atime");
  const time = toTime(modified, "mtime"), inode = inodeAt(syscall, path, follow);
  if (inode.number) inode.modified = time;
};
export const utimes = timeSetter("utime", true), lutimes = timeSetter("lutime", false);

/** @param {unknown} path @param {unknown} mode */
export const chmod = (path, mode) => (toPath(path), checkMode(mode), void inodeAt("chmod", path));
/** @param {unknown} path @param {unknown} mode */
export const lchmod = (path, mode) => (toPath(path), checkMode(mode), void inodeAt("lchmod", path, false));
/** @param {unknown} path @param {unknown} uid @param {unknown} gid */
export const chown = (path, uid, gid) => (toPath(path), checkOwner(uid, gid), void inodeAt("chown", path));
/** @param {unknown} path @param {unknown} uid @param {unknown} gid */
export const lchown = (path, uid, gid) => (toPath(path), checkOwner(uid, gid), void inodeAt("lchown", path, false));

/** @param {unknown} path @param {unknown} [options] */
export function realpath(path, options) {
  const call = callOn("realpath", path), { encoding } = toOptions(options);
  return encoded(find(call.path, call).path, encoding);
}

/** @param {unknown} path @param {unknown} [options] */
export function readlink(path, options) {
  const call = callOn("readlink", path), { encoding } = toOptions(options);
  const { inode } = find(call.path, call, false);
  if (!inode.isLink) throw failure("EINVAL", call);
  return encoded(inode.target, encoding);
}

/** @param {unknown} target @param {unknown} path @param {unknown} [type] */
export function symlink(target, path, type) {
  const call = { syscall: "symlink", path: toPath(target, "target"), dest: toPath(path) };
  validateOneOf(type, "type", ["dir", "file", "junction", null, undefined]);
  if (!call.path || call.path.length > 4096) throw failure(call.path ? "ENAMETOOLONG" : "ENOENT", call);
  const inode = Object.assign(new Inode(constants.S_IFLNK, true), { target: call.path, size: call.path.length });
  attach(locate(call.dest, call, false), inode, call);
}

/** @param {unknown} existingPath @param {unknown} newPath */
export function link(existingPath, newPath) {
  const call = { syscall: "link", path: toPath(existingPath, "existingPath"), dest: toPath(newPath, "newPath") };
  const { inode } = find(call.path, call, false);
  if (inode.isFolder) throw failure("EPERM", call);
  attach(locate(call.dest, call, false), inode, call).links++;
}

/** @param {unknown} path */
export function unlink(path) {
  const call = callOn("unlink", path), spot = find(call.path, call, false);
  if (spot.inode.isFolder) throw failure("EISDIR", call);
  detach(spot, call);
}

/** @param {unknown} oldPath @param {unknown} newPath */
export function rename(oldPath, newPath) {
  const call = { syscall: "rename", path: toPath(oldPath, "oldPath"), dest: toPath(newPath, "newPath") };
  const from = find(call.path, call, false), to = locate(call.dest, call, false), old = to.inode;
  if (old === from.inode) return;
  checkWritable(from.folder, call);
  checkWritable(to.folder, call);
  if (from.inode.isFolder && to.path.startsWith(`${from.path}/`)) throw failure("EINVAL", call);
  if (old && old.isFolder !== from.inode.isFolder) throw failure(old.isFolder ? "EISDIR" : "ENOTDIR", call);
  if (old?.entries?.size) throw failure("ENOTEMPTY", call);
  if (old) detach({ ...to, inode: old }, call);
  detach(from, call);
  attach({ ...to, inode: undefined }, from.inode, call).links++;
}

/** @param {unknown} src @param {unknown} dest @param {any} [mode] */
export function copyFile(src, dest, mode = 0) {
  const call = { syscall: "copyfile", path: toPath(src, "src"), dest: toPath(dest, "dest") };
  if (!Number.isInteger(mode) || mode < 0 || mode > 7) throw ERR_INVALID_ARG_VALUE("mode", mode, "must be a sum of COPYFILE flags");
  if (mode & constants.COPYFILE_FICLONE_FORCE) throw failure("ENOTSUP", call);
  const { inode } = find(call.path, call), bytes = inode.bytes(call), to = locate(call.dest, call);
  if (to.inode && mode & constants.COPYFILE_EXCL) throw failure("EEXIST", call);
  if (to.inode?.isFolder) throw failure("EISDIR", call);
  checkWritable(to.inode ?? to.folder, call);
  if (to.inode !== inode) writeFile(to.path, bytes);
}

/** With `recursive`, it gives the first folder that it made. @param {unknown} path @param {any} [options] */
export function mkdir(path, options) {
  const call = callOn("mkdir", path);
  const given = typeof options === "number" || typeof options === "string" ? { mode: options } : options ?? {};
  const { recursive, mode } = toSwitches(given, "recursive");
  checkMode(mode ?? 0);
  /** @param {string} at */
  function make(at) {
    const spot = locate(at, call, false);
    attach(spot, new Inode(constants.S_IFDIR, true), call);
    return spot.path;
  }
  if (!recursive) return void make(call.path);
  const whole = peek(call.path, call);
  if (whole?.isFolder) return undefined;
  if (whole || !call.path) throw failure(whole ? "EEXIST" : "ENOENT", call);
  let first;
  for (const { index, 0: name } of call.path.matchAll(/[^/]+/g)) {
    const at = call.path.slice(0, index + name.length);
    if (locate(at, call).inode) continue;
    const made = make(at);
    first ??= made;
  }
  return first;
}

/** @param {unknown} prefix @param {unknown} [options] */
export function mkdtemp(prefix, options) {
  const start = toPath(prefix, "prefix"), { encoding } = toOptions(options);
  for (;;) {
    const call = { syscall: "mkdtemp", path: start + crypto.randomUUID().slice(0, 6) }, spot = locate(call.path, call, false);
    if (spot.inode) continue;
    attach(spot, new Inode(constants.S_IFDIR, true), call);
    return encoded(call.path, encoding);
  }
}

/** @param {unknown} options */
function toRemoval(options) {
  const checked = toSwitches(options, "recursive", "force");
  for (const name of ["maxRetries", "retryDelay"]) if (checked[name] !== undefined) validateUint32(checked[name], `options.${name}`);
  return checked;
}

/** @param {unknown} path @param {unknown} [options] */
export function rmdir(path, options) {
  const call = callOn("rmdir", path), { recursive } = toRemoval(options), spot = find(call.path, call, false);
  if (!spot.inode.isFolder) throw failure("ENOTDIR", call);
  checkWritable(spot.folder, call);
  if (spot.inode.entries.size && !recursive) throw failure("ENOTEMPTY", call);
  detach(spot, call);
}

/** @param {unknown} path @param {unknown} [options] */
export function rm(path, options) {
  const call = callOn("rm", path), { recursive, force } = toRemoval(options);
  if (force && !peek(call.path, call, false)) return;
  const spot = find(call.path, call, false);
  if (spot.inode.isFolder && !recursive) {
    throw coded(Error, "ERR_FS_EISDIR", `Path is a directory: rm returned EISDIR (is a directory) ${call.path}`, call);
  }
  detach(spot, call);
}

/** @param {{ syscall: string, path: string }} call @param {Record<string, any>} options */
function list(call, { encoding, recursive, withFileTypes }) {
  const { inode } = find(call.path, call);
  if (!inode.isFolder) throw failure("ENOTDIR", call);
  const found = [], folders = [{ folder: inode, below: "" }];
  for (const { folder, below } of folders) {
    const parent = below ? join(call.path, below) : call.path;
    for (const [name, entry] of folder.entries) {
      found.push(withFileTypes ? new Dirent(encoded(name, encoding), entry.type, parent) : encoded(join(below, name), encoding));
      if (recursive && entry.isFolder) folders.push({ folder: entry, below: join(below, name) });
    }
  }
  return found;
}

/** @param {unknown} path @param {unknown} [options] */
export const readdir = (path, options) => list(callOn("scandir", path), toSwitches(toOptions(options), "recursive", "withFileTypes"));

/** @param {unknown} path @param {unknown} [options] */
export function opendir(path, options) {
  const call = callOn("opendir", path), checked = toSwitches(toOptions(options), "recursive");
  if (checked.bufferSize !== undefined) validateUint32(checked.bufferSize, "options.bufferSize", true);
  return new Dir(/** @type {Dirent[]} */ (list(call, { ...checked, withFileTypes: true })), call.path);
}

/** @param {unknown} src @param {unknown} dest @param {unknown} [options] */
export function cp(src, dest, options) {
  requireBuiltin("node/fs/copy.js").copyNow(src, dest, options);
}

/** @param {unknown} patterns @param {unknown} [options] */
export const glob = (patterns, options) => requireBuiltin("node/fs/glob.js").glob(patterns, options);
