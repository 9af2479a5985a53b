// node:zlib: each way of coding as a stream, with a callback, and at once.
import { checksum } from "native:zlib";
import { ERR_INVALID_ARG_TYPE, validateFunction, validateUint32 } from "../errors.js";
import { nextTick } from "../process/members.js";
import { codes, constants } from "../zlib/constants.js";
import { Handle } from "../zlib/handle.js";
import { bytesOf, toSettings } from "../zlib/options.js";
import { defineClass } from "../zlib/streams.js";
import { Buffer } from "./buffer.js";

export { codes, constants };

/** @param {unknown} data @param {string} name */
function toInput(data, name) {
  const bytes = typeof data === "string" ? Buffer.from(data) : bytesOf(data);
  if (!bytes) throw ERR_INVALID_ARG_TYPE(name, ["string", "Buffer", "TypedArray", "DataView", "ArrayBuffer"], data);
  return bytes;
}

/** @param {unknown} data */
export function crc32(data, value = 0) {
  const bytes = toInput(data, "data");
  validateUint32(value, "value");
  return checksum(bytes, value);
}

/** @type {Record<string, any>} */
const zlib = { codes, constants, crc32 };

/** Makes the class, and the functions, of one way of coding. @param {string} name @param {number} mode */
function define(name, mode) {
  const Class = defineClass(name, mode);
  const create = (/** @type {unknown} */ options) => new Class(options);

  /** @param {unknown} data @param {any} [options] */
  function now(data, options) {
    const input = toInput(data, "buffer");
    if (options?.info) {
      const engine = create(options);
      return { buffer: engine._processChunk(input, engine._finishFlushFlag), engine };
    }
    const settings = toSettings(mode, options);
    if (settings.length < 0) settings.length = input.length;
    const handle = new Handle(settings);
    try {
      return handle.runAll(settings.finishFlush, input);
    } finally {
      handle.close();
    }
  }

  /** @param {unknown} data @param {any} options @param {any} [callback] */
  function later(data, options, callback) {
    if (typeof options === "function") [options, callback] = [undefined, options];
    validateFunction(callback, "callback");
    const input = toInput(data, "buffer");
    nextTick(() => {
      let result;
      try {
        result = now(input, options);
      } catch (error) {
        return callback(error);
      }
      callback(null, result);
    });
  }

  const verb = name[0].toLowerCase() + name.slice(1);
  for (const [key, value] of Object.entries({ [name]: Class, [`create${name}`]: create, [verb]: later, [`${verb}Sync`]: now })) {
    zlib[key] = Object.defineProperty(value, "name", { value: key });
  }
}

define("Deflate", constants.DEFLATE);
define("Inflate", constants.INFLATE);
define("Gzip", constants.GZIP);
define("Gunzip", constants.GUNZIP);
define("DeflateRaw", constants.DEFLATERAW);
define("InflateRaw", constants.INFLATERAW);
define("Unzip", constants.UNZIP);
define("BrotliCompress", constants.BROTLI_ENCODE);
define("BrotliDecompress", constants.BROTLI_DECODE);
define("ZstdCompress", constants.ZSTD_COMPRESS);
define("ZstdDecompress", constants.ZSTD_DECOMPRESS);

// Programs from before `constants` read zlib's own from the module.
for (const [name, value] of Object.entries(constants)) {
  if (!/^(BROTLI|ZSTD)/.test(name)) Object.defineProperty(zlib, name, { value });
}

export const {
  Deflate, createDeflate, deflate, deflateSync,
  Inflate, createInflate, inflate, inflateSync,
  Gzip, createGzip, gzip, gzipSync,
  Gunzip, createGunzip, gunzip, gunzipSync,
  DeflateRaw, createDeflateRaw, deflateRaw, deflateRawSync,
  InflateRaw, createInflateRaw, inflateRaw, inflateRawSync,
  Unzip, createUnzip, unzip, unzipSync,
  BrotliCompress, createBrotliCompress, brotliCompress, brotliCompressSync,
  BrotliDecompress, createBrotliDecompress, brotliDecompress, brotliDecompressSync,
  ZstdCompress, createZstdCompress, zstdCompress, zstdCompressSync,
  ZstdDecompress, createZstdDecompress, zstdDecompress, zstdDecompressSync,
  DEFLATE, DEFLATERAW, GUNZIP, GZIP, INFLATE, INFLATERAW, UNZIP, ZLIB_VERNUM, Z_BEST_COMPRESSION, Z_BEST_SPEED, Z_BLOCK,
  Z_BUF_ERROR, Z_DATA_ERROR, Z_DEFAULT_CHUNK, Z_DEFAULT_COMPRESSION, Z_DEFAULT_LEVEL, Z_DEFAULT_MEMLEVEL,
  Z_DEFAULT_STRATEGY, Z_DEFAULT_WINDOWBITS, Z_ERRNO, Z_FILTERED, Z_FINISH, Z_FIXED, Z_FULL_FLUSH, Z_HUFFMAN_ONLY,
  Z_MAX_CHUNK, Z_MAX_LEVEL, Z_MAX_MEMLEVEL, Z_MAX_WINDOWBITS, Z_MEM_ERROR, Z_MIN_CHUNK, Z_MIN_LEVEL, Z_MIN_MEMLEVEL,
  Z_MIN_WINDOWBITS, Z_NEED_DICT, Z_NO_COMPRESSION, Z_NO_FLUSH, Z_OK, Z_PARTIAL_FLUSH, Z_RLE, Z_STREAM_END,
  Z_STREAM_ERROR, Z_SYNC_FLUSH, Z_VERSION_ERROR,
} = zlib;
export default zlib;
