// Checks the options of node:zlib, and turns them into a coder's settings.
import { usage } from "native:process";
import { coded, ERR_INVALID_ARG_TYPE, ERR_INVALID_ARG_VALUE, ERR_OUT_OF_RANGE, validateInteger, validateNumber } from "../errors.js";
import { kMaxLength } from "../modules/buffer.js";
import { constants as C } from "./constants.js";

/** zlib reads a dictionary in one call, which cannot be sliced. */
const MAX_DICTIONARY = 4 * 1024 * 1024;
const USUAL_ZSTD_WINDOW_BITS = 27;

/**
 * @typedef {object} Settings
 * @property {number} mode
 * @property {number[]} pairs a key of the library's, its value, and so on
 * @property {Uint8Array | undefined} dictionary
 * @property {number} length that of all the input, or -1
 * @property {number} flush after each write
 * @property {number} fullFlush for flush()
 * @property {number} finishFlush after the last write
 * @property {number} chunkSize
 * @property {number} maxOutputLength
 */

/** @param {unknown} value @param {string} name @param {number} min @param {number} max @param {number} usual */
export function numberIn(value, name, min, max, usual) {
  if (value === undefined || Number.isNaN(value)) return usual;
  validateNumber(value, name);
  if (!Number.isFinite(value)) throw ERR_OUT_OF_RANGE(name, "a finite number", value);
  if (value < min || value > max) throw ERR_OUT_OF_RANGE(name, max < Infinity ? `>= ${min} and <= ${max}` : `>= ${min}`, value);
  return value;
}

/** The bytes of a buffer or of a view, and otherwise undefined. @param {unknown} value */
export function bytesOf(value) {
  if (value instanceof Uint8Array) return value;
  if (ArrayBuffer.isView(value)) return new Uint8Array(value.buffer, value.byteOffset, value.byteLength);
  return /^\[object (Shared)?ArrayBuffer]$/.test(Object.prototype.toString.call(value))
    ? new Uint8Array(/** @type {ArrayBuffer} */ (value))
    : undefined;
}

/** @param {unknown} value */
function toDictionary(value) {
  if (value === undefined) return undefined;
  const bytes = bytesOf(value);
  if (!bytes) throw ERR_INVALID_ARG_TYPE("options.dictionary", ["Buffer", "TypedArray", "DataView", "ArrayBuffer"], value);
  if (bytes.length > MAX_DICTIONARY) throw ERR_OUT_OF_RANGE("options.dictionary.length", `<= ${MAX_DICTIONARY}`, bytes.length);
  return bytes;
}

/** The keys are those of `enum coder_zlib_key`. @param {number} mode @param {any} options */
function zlibPairs(mode, { windowBits, level, memLevel, strategy }) {
  // A header says which window it needs, and 0 goes by that.
  const fromHeader = (windowBits ?? 0) === 0 && [C.INFLATE, C.GUNZIP, C.UNZIP].includes(mode);
  const bits = fromHeader ? 0 : numberIn(windowBits, "options.windowBits", mode === C.GZIP ? 9 : 8, 15, 15);
  return [
    0, mode === C.DEFLATERAW ? Math.max(bits, 9) : bits,
    1, numberIn(level, "options.level", -1, 9, -1),
    2, numberIn(memLevel, "options.memLevel", 1, 9, 8),
    3, numberIn(strategy, "options.strategy", 0, C.Z_FIXED, 0),
  ];
}

/** @param {"Brotli" | "zstd"} library @param {RegExp} prefix of the names of its parameters @param {object} [params] */
function paramPairs(library, prefix, params) {
  const entries = Object.entries(params ?? {});
  const unused = new Set(entries.length ? Object.keys(C).filter((name) => prefix.test(name)).map((name) => C[name]) : []);
  return entries.flatMap(([key, value]) => {
    if (!unused.delete(Number(key))) {
      throw coded(RangeError, `ERR_${library.toUpperCase()}_INVALID_PARAM`, `${key} is not a valid ${library} parameter`);
    }
    if (typeof value !== "number" && typeof value !== "boolean") throw ERR_INVALID_ARG_TYPE("options.params[key]", "number", value);
    return [Number(key), Number(value)];
  });
}

/** A frame's header asks for its window, so a few bytes from a client could use up the instance's memory. */
const largestWindow = () => Math.min(Math.floor(Math.log2(usage()[1] / 4 || Infinity)), USUAL_ZSTD_WINDOW_BITS);

/** @param {number} mode @param {any} options */
function pairsOf(mode, options) {
  if (mode <= C.UNZIP) return zlibPairs(mode, options);
  if (mode === C.ZSTD_COMPRESS) return paramPairs("zstd", /^ZSTD_c_/, options.params);
  if (mode === C.ZSTD_DECOMPRESS) return [C.ZSTD_d_windowLogMax, largestWindow(), ...paramPairs("zstd", /^ZSTD_d_/, options.params)];
  if (options.dictionary !== undefined) throw ERR_INVALID_ARG_VALUE("options.dictionary", "Brotli", "is not supported by this coder");
  return paramPairs("Brotli", /^BROTLI_PARAM_/, options.params);
}

/** @param {number} mode @param {any} options @returns {Settings} */
export function toSettings(mode, options) {
  options ??= {};
  // Brotli and zstd number their flushes alike, and only Brotli has a fourth.
  const [full, finish, last] = mode <= C.UNZIP ? [C.Z_FULL_FLUSH, C.Z_FINISH, C.Z_BLOCK] : [1, 2, mode < C.ZSTD_COMPRESS ? 3 : 2];
  const { pledgedSrcSize } = options;
  if (pledgedSrcSize !== undefined) validateInteger(pledgedSrcSize, "options.pledgedSrcSize", 0);
  return {
    mode,
    pairs: pairsOf(mode, options),
    dictionary: toDictionary(options.dictionary),
    length: pledgedSrcSize ?? -1,
    flush: numberIn(options.flush, "options.flush", 0, last, 0),
    fullFlush: full,
    finishFlush: numberIn(options.finishFlush, "options.finishFlush", 0, last, finish),
    chunkSize: numberIn(options.chunkSize, "options.chunkSize", C.Z_MIN_CHUNK, Infinity, C.Z_DEFAULT_CHUNK),
    maxOutputLength: numberIn(options.maxOutputLength, "options.maxOutputLength", 1, kMaxLength, kMaxLength),
  };
}
