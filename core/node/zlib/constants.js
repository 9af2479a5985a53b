// The numbers of zlib, Brotli and Zstandard, under Node's names.
import { zlibVersion } from "native:zlib";

/**
 * Names that stand for consecutive numbers; a "-" skips one.
 * @param {string} prefix @param {string} names @param {number} first
 */
const series = (prefix, names, first, step = 1) =>
  Object.fromEntries(names.split(/\s+/).map((name, i) => [prefix + name, first + i * step]).filter(([name]) => name !== `${prefix}-`));

const statuses = series("Z_", "NEED_DICT STREAM_END OK ERRNO STREAM_ERROR DATA_ERROR MEM_ERROR BUF_ERROR VERSION_ERROR", 2, -1);

export const codes = Object.freeze({
  ...statuses,
  ...Object.fromEntries(Object.entries(statuses).map(([name, number]) => [number, name])),
});

/** @type {Readonly<Record<string, number>>} */
export const constants = Object.freeze(Object.assign(Object.create(null), {
  ...statuses,
  ...series("Z_", "NO_FLUSH PARTIAL_FLUSH SYNC_FLUSH FULL_FLUSH FINISH BLOCK", 0),
  ...series("Z_", "DEFAULT_STRATEGY FILTERED HUFFMAN_ONLY RLE FIXED", 0),
  ...series("", "DEFLATE INFLATE GZIP GUNZIP DEFLATERAW INFLATERAW UNZIP BROTLI_DECODE BROTLI_ENCODE ZSTD_COMPRESS ZSTD_DECOMPRESS", 1),
  ZSTD_ENCODE: 10, ZSTD_DECODE: 11,
  ZLIB_VERNUM: zlibVersion,
  Z_NO_COMPRESSION: 0, Z_BEST_SPEED: 1, Z_BEST_COMPRESSION: 9, Z_DEFAULT_COMPRESSION: -1,
  Z_MIN_WINDOWBITS: 8, Z_MAX_WINDOWBITS: 15, Z_DEFAULT_WINDOWBITS: 15,
  Z_MIN_CHUNK: 64, Z_MAX_CHUNK: Infinity, Z_DEFAULT_CHUNK: 16384,
  Z_MIN_MEMLEVEL: 1, Z_MAX_MEMLEVEL: 9, Z_DEFAULT_MEMLEVEL: 8,
  Z_MIN_LEVEL: -1, Z_MAX_LEVEL: 9, Z_DEFAULT_LEVEL: -1,

  ...series("BROTLI_OPERATION_", "PROCESS FLUSH FINISH EMIT_METADATA", 0),
  ...series("BROTLI_PARAM_", "MODE QUALITY LGWIN LGBLOCK DISABLE_LITERAL_CONTEXT_MODELING SIZE_HINT LARGE_WINDOW NPOSTFIX NDIRECT", 0),
  ...series("BROTLI_MODE_", "GENERIC TEXT FONT", 0),
  BROTLI_DEFAULT_MODE: 0, BROTLI_MIN_QUALITY: 0, BROTLI_MAX_QUALITY: 11, BROTLI_DEFAULT_QUALITY: 11,
  BROTLI_MIN_WINDOW_BITS: 10, BROTLI_MAX_WINDOW_BITS: 24, BROTLI_LARGE_MAX_WINDOW_BITS: 30, BROTLI_DEFAULT_WINDOW: 22,
  BROTLI_MIN_INPUT_BLOCK_BITS: 16, BROTLI_MAX_INPUT_BLOCK_BITS: 24,
  ...series("BROTLI_DECODER_RESULT_", "ERROR SUCCESS NEEDS_MORE_INPUT NEEDS_MORE_OUTPUT", 0),
  ...series("BROTLI_DECODER_PARAM_", "DISABLE_RING_BUFFER_REALLOCATION LARGE_WINDOW", 0),
  ...series("BROTLI_DECODER_", "NO_ERROR SUCCESS NEEDS_MORE_INPUT NEEDS_MORE_OUTPUT", 0),
  ...series("BROTLI_DECODER_ERROR_FORMAT_", `EXUBERANT_NIBBLE RESERVED EXUBERANT_META_NIBBLE SIMPLE_HUFFMAN_ALPHABET
    SIMPLE_HUFFMAN_SAME CL_SPACE HUFFMAN_SPACE CONTEXT_MAP_REPEAT BLOCK_LENGTH_1 BLOCK_LENGTH_2 TRANSFORM DICTIONARY
    WINDOW_BITS PADDING_1 PADDING_2 DISTANCE`, -1, -1),
  ...series("BROTLI_DECODER_ERROR_", `DICTIONARY_NOT_SET INVALID_ARGUMENTS ALLOC_CONTEXT_MODES ALLOC_TREE_GROUPS - -
    ALLOC_CONTEXT_MAP ALLOC_RING_BUFFER_1 ALLOC_RING_BUFFER_2 - - ALLOC_BLOCK_TYPE_TREES UNREACHABLE`, -19, -1),

  ZSTD_CLEVEL_DEFAULT: 3, ZSTD_d_windowLogMax: 100,
  ...series("ZSTD_e_", "continue flush end", 0),
  ...series("ZSTD_", "fast dfast greedy lazy lazy2 btlazy2 btopt btultra btultra2", 1),
  ...series("ZSTD_c_", "compressionLevel windowLog hashLog chainLog searchLog minMatch targetLength strategy", 100),
  ...series("ZSTD_c_", "enableLongDistanceMatching ldmHashLog ldmMinMatch ldmBucketSizeLog ldmHashRateLog", 160),
  ...series("ZSTD_c_", "contentSizeFlag checksumFlag dictIDFlag", 200),
  ...series("ZSTD_c_", "nbWorkers jobSize overlapLog", 400),
  ZSTD_error_no_error: 0, ZSTD_error_GENERIC: 1, ZSTD_error_parameter_combination_unsupported: 41,
  ...series("ZSTD_error_", `prefix_unknown version_unsupported frameParameter_unsupported frameParameter_windowTooLarge -
    corruption_detected checksum_wrong literals_headerWrong - - dictionary_corrupted dictionary_wrong
    dictionaryCreation_failed - - parameter_unsupported parameter_outOfBound tableLog_tooLarge maxSymbolValue_tooLarge
    maxSymbolValue_tooSmall stabilityCondition_notRespected - - - - stage_wrong init_missing memory_allocation
    workSpace_tooSmall - dstSize_tooSmall srcSize_wrong dstBuffer_null - - noForwardProgress_destFull
    noForwardProgress_inputEmpty`, 10, 2),
}));
