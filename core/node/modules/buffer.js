// node:buffer: Buffer, and the checks and conversions of encodings.
import { decode, encode, isAnyArrayBuffer, validAscii, validUtf8 } from "native:buffer";
import Buffer from "../buffer/buffer.js";
import { ASCII, findEncoding, LATIN1, UTF16LE, UTF8 } from "../buffer/encodings.js";
import { MAX_LENGTH, needBytes } from "../buffer/methods.js";
import { coded, ERR_INVALID_ARG_TYPE, ERR_INVALID_STATE, validateNumber } from "../errors.js";

export { Buffer };
export const { atob, btoa, Blob, File } = globalThis;
export const kMaxLength = MAX_LENGTH;
/** The engine's limit. */
export const kStringMaxLength = 2 ** 30 - 1;
export const constants = Object.freeze({ MAX_LENGTH, MAX_STRING_LENGTH: kStringMaxLength });
export let INSPECT_MAX_BYTES = 50;

/** @param {number} size */
export function SlowBuffer(size) {
  return Buffer.allocUnsafeSlow(size);
}
Object.setPrototypeOf(SlowBuffer, Uint8Array);
SlowBuffer.prototype = Buffer.prototype;

/** @param {any} input */
function bytesToCheck(input) {
  if (!isAnyArrayBuffer(input) && (!ArrayBuffer.isView(input) || input instanceof DataView)) {
    throw ERR_INVALID_ARG_TYPE("input", ["ArrayBuffer", "Buffer", "TypedArray"], input);
  }
  const memory = /** @type {ArrayBuffer} */ (ArrayBuffer.isView(input) ? input.buffer : input);
  if (memory.detached) throw ERR_INVALID_STATE("Cannot validate on a detached buffer");
  return input;
}

/** @param {unknown} input */
export const isUtf8 = (input) => validUtf8(bytesToCheck(input));

/** @param {unknown} input */
export const isAscii = (input) => validAscii(bytesToCheck(input));

/** @param {string} code ICU's, which Node passes on @param {number} errno */
const cannotTranscode = (code, errno) => coded(Error, code, `Unable to transcode Buffer [${code}]`, { errno });

/** A character that the new encoding lacks becomes "?". @param {Uint8Array} source @param {string} from @param {string} to */
export function transcode(source, from, to) {
  needBytes(source, "source");
  if (!source.length) return Buffer.alloc(0);
  const [before, after] = [from, to].map((name) => findEncoding(name ?? "utf8") ?? Infinity);
  if (before > UTF16LE || after > UTF16LE) throw cannotTranscode("U_ILLEGAL_ARGUMENT_ERROR", 1);
  if (before === UTF8 && after === UTF16LE && !validUtf8(source)) throw cannotTranscode("U_INVALID_CHAR_FOUND", 10);
  const text = decode(source, 0, undefined, before === ASCII ? LATIN1 : before);
  if (after === LATIN1) return encode(text.replace(/[\u0100-\u{10ffff}]/gu, "?"), after);
  return encode(after === ASCII ? text.replace(/\P{ASCII}/gu, "?") : text, after);
}

/** There is no URL.createObjectURL(), so no URL names a Blob. */
export const resolveObjectURL = () => undefined;

export default {
  Buffer, SlowBuffer, transcode, isUtf8, isAscii, kMaxLength, kStringMaxLength, btoa, atob, constants, Blob, File, resolveObjectURL,
  get INSPECT_MAX_BYTES() {
    return INSPECT_MAX_BYTES;
  },
  set INSPECT_MAX_BYTES(count) {
    validateNumber(count, "INSPECT_MAX_BYTES", 0);
    INSPECT_MAX_BYTES = count;
  },
};
