// Checks and converts the arguments that many of fs's functions share.
import { requireBuiltin } from "native:module";
import {
  abortError, ERR_INVALID_ARG_TYPE, ERR_INVALID_ARG_VALUE, validateAbortSignal, validateBoolean, validateBuffer,
  validateInt32, validateInteger, validateObject, validateUint32,
} from "../errors.js";
import { Buffer } from "../modules/buffer.js";
import { constants } from "./constants.js";

const { O_APPEND, O_CREAT, O_EXCL, O_RDWR, O_TRUNC, O_WRONLY } = constants;

/** @param {any} path @returns {string} */
export function toPath(path, name = "path") {
  if (path instanceof URL) path = requireBuiltin("node/modules/url.js").fileURLToPath(path);
  else if (path instanceof Uint8Array) path = new TextDecoder().decode(path);
  if (typeof path !== "string") throw ERR_INVALID_ARG_TYPE(name, ["string", "Buffer", "URL"], path);
  if (path.includes("\0")) throw ERR_INVALID_ARG_VALUE(name, path, "must be a string, Uint8Array, or URL without null bytes");
  return path;
}

/** @param {string} syscall @param {unknown} path */
export const callOn = (syscall, path) => ({ syscall, path: toPath(path) });

/** Options, or just an encoding. It throws if their signal has aborted. @param {any} options @returns {Record<string, any>} */
export function toOptions(options) {
  if (typeof options === "string") options = { encoding: options };
  if (typeof (options ??= {}) !== "object") throw ERR_INVALID_ARG_TYPE("options", ["string", "Object"], options);
  const { encoding, signal } = options;
  if (encoding && encoding !== "buffer" && !Buffer.isEncoding(encoding)) {
    throw ERR_INVALID_ARG_VALUE("encoding", encoding, "is invalid encoding");
  }
  validateAbortSignal(signal, "options.signal");
  if (signal?.aborted) throw abortError(undefined, { cause: signal.reason });
  return options;
}

/** Options of which those `named` are booleans, if they are there. @param {any} options @param {string[]} named @returns {Record<string, any>} */
export function toSwitches(options = {}, ...named) {
  validateObject(options, "options");
  for (const name of named) if (options[name] !== undefined) validateBoolean(options[name], `options.${name}`);
  return options;
}

/** A name or a path, as its caller asked for it. @param {string} text @param {any} encoding */
export function encoded(text, encoding) {
  if (!encoding || encoding === "utf8") return text;
  return encoding === "buffer" ? Buffer.from(text) : Buffer.from(text).toString(encoding);
}

/** @param {unknown} view @param {string} [name] */
export function toBytes(view, name) {
  validateBuffer(view, name);
  return new Uint8Array(view.buffer, view.byteOffset, view.byteLength);
}

/** @param {unknown} data @param {any} encoding @returns {Uint8Array} */
export function toData(data, encoding, name = "data") {
  if (typeof data === "string") return Buffer.from(data, encoding || "utf8");
  if (!ArrayBuffer.isView(data)) throw ERR_INVALID_ARG_TYPE(name, ["string", "Buffer", "TypedArray", "DataView"], data);
  return toBytes(data);
}

/** @param {unknown} flags */
export function toFlags(flags) {
  if (typeof flags === "number") return validateInt32(flags, "flags"), flags;
  if (typeof flags !== "string" || !/^(r|rs|sr|w|wx|xw|a|ax|xa|as|sa)\+?$/.test(flags)) throw ERR_INVALID_ARG_VALUE("flags", flags);
  const has = (/** @type {string} */ letter) => flags.includes(letter);
  const access = has("+") ? O_RDWR : has("r") ? 0 : O_WRONLY;
  return access | (has("w") ? O_CREAT | O_TRUNC : 0) | (has("a") ? O_CREAT | O_APPEND : 0) | (has("x") ? O_EXCL : 0);
}

/** Permissions are checked for their form, and then have no effect. @param {unknown} mode */
export function checkMode(mode) {
  if (typeof mode !== "string") validateUint32(mode, "mode");
  else if (!/^[0-7]+$/.test(mode)) throw ERR_INVALID_ARG_VALUE("mode", mode, "must be a 32-bit unsigned integer or an octal string");
}

/** @param {unknown} uid @param {unknown} gid */
export function checkOwner(uid, gid) {
  validateInteger(uid, "uid", -1, 2 ** 32 - 1);
  validateInteger(gid, "gid", -1, 2 ** 32 - 1);
}

/** A Date, or seconds, as milliseconds. @param {any} time @param {string} name */
export function toTime(time, name) {
  if (time instanceof Date) return time.getTime();
  const seconds = typeof time === "string" || typeof time === "bigint" ? Number(time) : time;
  if (!Number.isFinite(seconds)) throw ERR_INVALID_ARG_TYPE(name, ["Date", "Time in seconds"], time);
  return seconds < 0 ? Date.now() : seconds * 1000;
}

/** An offset in a file; undefined stands for where its descriptor is. @param {unknown} position */
export function toPosition(position) {
  if (typeof position === "bigint") position = Number(position);
  if (position == null || position === -1) return undefined;
  validateInteger(position, "position", -1);
  return position;
}
