// The operations of fs on open files and on their contents. Each answers at once.
import {
  coded, ERR_INVALID_ARG_TYPE, validateArray, validateBoolean, validateInt32, validateInteger,
} from "../errors.js";
import { Buffer } from "../modules/buffer.js";
import { currentPlace, lastingPlace } from "../process/place.js";
import { writeOutput } from "../process/stdio.js";
import {
  callOn, checkMode, checkOwner, toBytes, toData, toFlags, toOptions, toPosition, toSwitches, toTime,
} from "./arguments.js";
import { constants } from "./constants.js";
import { failure } from "./failure.js";
import { Device, Inode } from "./inode.js";
import { statsOf } from "./stats.js";
import { attach, checkWritable, locate } from "./tree.js";

const { O_APPEND, O_CREAT, O_DIRECTORY, O_EXCL, O_NOFOLLOW, O_RDWR, O_TRUNC, O_WRONLY } = constants;

const MAX_OPEN_FILES = 1024;

/**
 * @typedef {import("./failure.js").Call} Call
 * @typedef {{ inode: Inode, flags: number, position: number }} OpenFile
 */

/** @type {OpenFile[]} */
const standard = [0, 1, 2].map((fd) => ({
  inode: new Device(undefined, (bytes) => fd && writeOutput(fd, bytes)),
  flags: O_RDWR,
  position: 0,
}));

// No number is used twice, so one that outlives its request never means another request's file.
let lastDescriptor = 2;

/** @param {Call & { path: string }} call @param {number} flags @returns {OpenFile} */
function openFile(call, flags) {
  const exclusive = flags & O_CREAT && flags & O_EXCL;
  const spot = locate(call.path, call, !exclusive && !(flags & O_NOFOLLOW));
  if (!spot.inode && !(flags & O_CREAT)) throw failure("ENOENT", call);
  if (!spot.inode && call.path.endsWith("/")) throw failure("EISDIR", call);
  const inode = spot.inode && !exclusive ? spot.inode : attach(spot, new Inode(constants.S_IFREG, true), call);
  if (inode.isLink) throw failure("ELOOP", call);
  if (flags & O_DIRECTORY && !inode.isFolder) throw failure("ENOTDIR", call);
  if (flags & (O_WRONLY | O_RDWR)) {
    if (inode.isFolder) throw failure("EISDIR", call);
    checkWritable(inode, call);
    if (flags & O_TRUNC) inode.resize(0, call);
  }
  return { inode, flags, position: 0 };
}

/** A request may also use what was opened when the module was loaded. @param {unknown} fd @param {string} syscall @returns {OpenFile} */
function fileOf(fd, syscall) {
  validateInt32(fd, "fd", 0);
  const file = standard[fd] ?? currentPlace().files?.get(fd) ?? lastingPlace.files?.get(fd);
  if (!file) throw failure("EBADF", { syscall });
  return file;
}

/** @param {unknown} target a descriptor or a path @param {unknown} flags @param {string} syscall */
const fileAt = (target, flags, syscall) =>
  typeof target === "number" ? fileOf(target, syscall) : openFile(callOn("open", target), toFlags(flags));

/** @param {unknown} path @param {unknown} [flags] @param {unknown} [mode] */
export function open(path, flags, mode) {
  const call = callOn("open", path);
  const files = (currentPlace().files ??= new Map());
  checkMode(mode ?? 0);
  if (files.size >= MAX_OPEN_FILES) throw failure("EMFILE", call);
  const file = openFile(call, toFlags(flags ?? "r"));
  files.set(++lastDescriptor, file);
  return lastDescriptor;
}

/** As on workerd, it is no error to close what is not open. @param {unknown} fd */
export function close(fd) {
  validateInt32(fd, "fd", 0);
  if (!currentPlace().files?.delete(fd)) lastingPlace.files?.delete(fd);
}

/** @param {OpenFile} file @param {Uint8Array[]} parts @param {number | undefined} position */
function readInto(file, parts, position) {
  const call = { syscall: "read" }, start = position ?? file.position;
  if (file.flags & O_WRONLY) throw failure("EBADF", call);
  const count = parts.reduce((done, part) => done + file.inode.read(part, start + done, call), 0);
  if (position === undefined) file.position += count;
  return count;
}

/** @param {OpenFile} file @param {Uint8Array[]} parts @param {number | undefined} position */
function writeFrom(file, parts, position) {
  const call = { syscall: "write" }, start = file.flags & O_APPEND ? file.inode.size : position ?? file.position;
  if (!(file.flags & (O_WRONLY | O_RDWR))) throw failure("EBADF", call);
  const count = parts.reduce((done, part) => (file.inode.write(part, start + done, call), done + part.length), 0);
  if (position === undefined) file.position = start + count;
  return count;
}

/** The part of a buffer and the position that read() and write() are given, one by one or as options. @param {unknown} buffer @param {any[]} rest */
function toRange(buffer, rest) {
  const bytes = toBytes(buffer);
  const given = typeof rest[0] === "object" && rest[0] ? rest[0] : { offset: rest[0], length: rest[1], position: rest[2] };
  const offset = given.offset ?? 0;
  validateInteger(offset, "offset", 0);
  const length = given.length ?? Math.max(bytes.length - offset, 0);
  validateInteger(length, "length", 0);
  if (offset + length > bytes.length) {
    throw coded(RangeError, "ERR_BUFFER_OUT_OF_BOUNDS", `"${offset > bytes.length ? "offset" : "length"}" is outside of buffer bounds`);
  }
  return { parts: [bytes.subarray(offset, offset + length)], position: toPosition(given.position) };
}

/** @param {unknown} buffers */
function toParts(buffers) {
  validateArray(buffers, "buffers");
  return buffers.map((buffer, index) => toBytes(buffer, `buffers[${index}]`));
}

/** @param {unknown} fd @param {unknown} buffer @param {unknown[]} rest */
export function read(fd, buffer, ...rest) {
  const { parts, position } = toRange(buffer, rest);
  return readInto(fileOf(fd, "read"), parts, position);
}

/** @param {unknown} fd @param {unknown} data @param {unknown[]} rest for a string, a position and an encoding */
export function write(fd, data, ...rest) {
  const { parts, position } = ArrayBuffer.isView(data)
    ? toRange(data, rest)
    : { parts: [toData(data, rest[1], "buffer")], position: toPosition(rest[0]) };
  return writeFrom(fileOf(fd, "write"), parts, position);
}

/** @param {unknown} fd @param {unknown} buffers @param {unknown} [position] */
export function readv(fd, buffers, position) {
  const parts = toParts(buffers);
  return readInto(fileOf(fd, "read"), parts, toPosition(position));
}

/** @param {unknown} fd @param {unknown} buffers @param {unknown} [position] */
export function writev(fd, buffers, position) {
  const parts = toParts(buffers);
  return writeFrom(fileOf(fd, "write"), parts, toPosition(position));
}

/** As on workerd, a descriptor gives the whole file, wherever it is. @param {unknown} target @param {unknown} [options] */
export function readFile(target, options) {
  const { encoding, flag } = toOptions(options);
  const { inode } = fileAt(target, flag ?? "r", "read");
  const bytes = inode.bytes({ syscall: "read" });
  if (!encoding || encoding === "buffer") return Buffer.from(bytes);
  return Buffer.from(bytes.buffer, 0, bytes.length).toString(encoding);
}

/** @param {unknown} target @param {unknown} data @param {unknown} options @param {string} usualFlag */
function store(target, data, options, usualFlag) {
  const { encoding, flag, flush, mode } = toOptions(options);
  validateBoolean(flush ?? false, "options.flush");
  checkMode(mode ?? 0);
  const bytes = toData(data, encoding);
  writeFrom(fileAt(target, flag ?? usualFlag, "write"), [bytes], undefined);
}

/** @param {unknown} target @param {unknown} data @param {unknown} [options] */
export const writeFile = (target, data, options) => store(target, data, options, "w");

/** @param {unknown} target @param {unknown} data @param {unknown} [options] */
export const appendFile = (target, data, options) => store(target, data, options, "a");

/** @param {unknown} target @param {unknown} [length] */
export function truncate(target, length = 0) {
  if (typeof target === "number") throw ERR_INVALID_ARG_TYPE("path", ["string", "Buffer", "URL"], target);
  validateInteger(length, "len", 0);
  fileAt(target, "r+", "ftruncate").inode.resize(length, { syscall: "ftruncate" });
}

/** @param {unknown} fd @param {unknown} [length] */
export function ftruncate(fd, length = 0) {
  validateInteger(length, "len", 0);
  const call = { syscall: "ftruncate" }, { inode, flags } = fileOf(fd, call.syscall);
  if (!(flags & (O_WRONLY | O_RDWR))) throw failure("EINVAL", call);
  inode.resize(length, call);
}

/** @param {unknown} fd @param {unknown} [options] */
export function fstat(fd, options) {
  const { bigint } = toSwitches(options, "bigint");
  return statsOf(fileOf(fd, "fstat").inode, bigint);
}

/** @param {unknown} fd @param {unknown} accessed @param {unknown} modified */
export function futimes(fd, accessed, modified) {
  toTime(accessed, "atime");
  const time = toTime(modified, "mtime"), { inode } = fileOf(fd, "futime");
  if (inode.number) inode.modified = time;
}

/** @param {unknown} fd */
export const fsync = (fd) => void fileOf(fd, "fsync");

/** @param {unknown} fd */
export const fdatasync = (fd) => void fileOf(fd, "fdatasync");

/** @param {unknown} fd @param {unknown} mode */
export const fchmod = (fd, mode) => (checkMode(mode), void fileOf(fd, "fchmod"));

/** @param {unknown} fd @param {unknown} uid @param {unknown} gid */
export const fchown = (fd, uid, gid) => (checkOwner(uid, gid), void fileOf(fd, "fchown"));
