// The Buffer constructor and its static methods.
//
// There is no pool: each new Buffer has its own zeroed ArrayBuffer, so none shows what another held.
import { compare as compareBytes, copy, encode, encodedLength, install, isAnyArrayBuffer, isBytes, make } from "native:buffer";
import { ERR_BUFFER_OUT_OF_BOUNDS, ERR_INVALID_ARG_TYPE, validateArray, validateInteger, validateNumber } from "../errors.js";
import { ENCODINGS, findEncoding, needEncoding, UTF8 } from "./encodings.js";
import { defineMethods, fill, MAX_LENGTH, needBytes } from "./methods.js";

/** @param {any} value @param {any} [encodingOrOffset] @param {any} [length] */
function Buffer(value, encodingOrOffset, length) {
  if (typeof value !== "number") return from(value, encodingOrOffset, length);
  if (typeof encodingOrOffset === "string") throw ERR_INVALID_ARG_TYPE("string", "string", value);
  return allocUnsafe(value);
}

/** @param {ArrayBufferLike} memory @param {any} offset @param {any} length */
function viewOf(memory, offset, length) {
  const start = +offset || 0;
  const room = memory.byteLength - start;
  if (room < 0) throw ERR_BUFFER_OUT_OF_BOUNDS("offset");
  if (length === undefined) return make(memory, start);
  const size = +length;
  if (size > room) throw ERR_BUFFER_OUT_OF_BOUNDS("length");
  return make(memory, start, size > 0 ? size : 0);
}

/** A list's elements are read by index, whether or not it can be iterated. @param {any} list */
function copyOf(list) {
  const buffer = make(typeof list.length === "number" && list.length > 0 ? list.length : 0);
  if (buffer.length) buffer.set(list);
  return buffer;
}

/** @param {any} value @param {any} [encodingOrOffset] @param {any} [length] @returns {any} */
function from(value, encodingOrOffset, length) {
  if (typeof value === "string") {
    if (typeof encodingOrOffset !== "string" || !encodingOrOffset) return encode(value, UTF8);
    return encode(value, ENCODINGS[encodingOrOffset] ?? needEncoding(encodingOrOffset));
  }
  if (isBytes(value)) return make(value);
  if (isAnyArrayBuffer(value)) return viewOf(value, encodingOrOffset, length);
  if (typeof value === "object" && value !== null) {
    const inner = value.valueOf?.();
    if (inner !== value && inner !== null && (typeof inner === "string" || typeof inner === "object")) {
      return from(inner, encodingOrOffset, length);
    }
    if (value.length !== undefined || isAnyArrayBuffer(value.buffer)) return copyOf(value);
    if (value.type === "Buffer" && Array.isArray(value.data)) return copyOf(value.data);
    const text = typeof value[Symbol.toPrimitive] === "function" && value[Symbol.toPrimitive]("string");
    if (typeof text === "string") return from(text, encodingOrOffset);
  }
  throw ERR_INVALID_ARG_TYPE("first argument", ["string", "Buffer", "ArrayBuffer", "Array", "Array-like Object"], value);
}

/** @param {any} view @param {number} [offset] @param {number} [length] both in elements */
function copyBytesFrom(view, offset = 0, length = Number.MAX_SAFE_INTEGER) {
  if (!ArrayBuffer.isView(view) || view instanceof DataView) throw ERR_INVALID_ARG_TYPE("view", ["TypedArray"], view);
  validateInteger(offset, "offset", 0);
  validateInteger(length, "length", 0);
  const size = /** @type {Uint8Array} */ (view).BYTES_PER_ELEMENT;
  const buffer = make(Math.max(0, Math.min(length * size, view.byteLength - offset * size)));
  copy(view, offset * size, undefined, buffer);
  return buffer;
}

/** @param {number} size */
function allocUnsafe(size) {
  if (typeof size !== "number" || !(size >= 0 && size <= MAX_LENGTH)) validateNumber(size, "size", 0, MAX_LENGTH);
  return make(size);
}

/** @param {number} size @param {unknown} [value] @param {string} [encoding] */
function alloc(size, value, encoding) {
  const buffer = allocUnsafe(size);
  return value === undefined || value === 0 || !size ? buffer : fill(buffer, value, 0, buffer.length, encoding);
}

/** @param {Uint8Array[]} list @param {number} [length] */
function concat(list, length) {
  if (!Array.isArray(list)) validateArray(list, "list");
  const count = list.length;
  if (!count) return make(0);
  if (length !== undefined) validateInteger(length, "length", 0, MAX_LENGTH);
  let total = 0;
  for (let i = 0; i < count; i++) {
    if (!isBytes(list[i])) needBytes(list[i], `list[${i}]`);
    total += list[i].length;
  }
  const buffer = allocUnsafe(length ?? total);
  for (let i = 0, at = 0; i < count; i++) at += copy(list[i], 0, undefined, buffer, at);
  return buffer;
}

/** An unknown encoding counts as UTF-8. @param {any} value @param {string} [encoding] */
function byteLength(value, encoding) {
  if (typeof value === "string") return encodedLength(value, encoding ? (findEncoding(encoding) ?? UTF8) : UTF8);
  if (ArrayBuffer.isView(value) || isAnyArrayBuffer(value)) return value.byteLength;
  throw ERR_INVALID_ARG_TYPE("string", ["string", "Buffer", "ArrayBuffer"], value);
}

/** @param {Uint8Array} a @param {Uint8Array} b */
function compare(a, b) {
  needBytes(a, "buf1");
  needBytes(b, "buf2");
  return compareBytes(a, 0, undefined, b);
}

Object.setPrototypeOf(Buffer, Uint8Array);
Object.setPrototypeOf(Buffer.prototype, Uint8Array.prototype);
Object.defineProperty(Buffer, "prototype", { writable: false });
install(Buffer, Buffer.prototype, Uint8Array);
defineMethods(Buffer.prototype);

// Packages such as safer-buffer copy these with for...in, and some call them with `new`.
Object.assign(Buffer, {
  poolSize: 8192,
  from,
  copyBytesFrom,
  of: (/** @type {number[]} */ ...bytes) => make(bytes),
  alloc,
  allocUnsafe,
  allocUnsafeSlow: allocUnsafe,
  isBuffer: (/** @type {unknown} */ value) => value instanceof Buffer,
  compare,
  isEncoding: (/** @type {unknown} */ name) => typeof name === "string" && findEncoding(name) !== undefined,
  concat,
  byteLength,
});

export default /** @type {import("./types.js").BufferConstructor} */ (/** @type {unknown} */ (Buffer));
