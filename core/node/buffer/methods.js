// The methods of a Buffer, but for those that slice it and that read and write numbers, which are C.
import { compare, copy, decode, encode, encodeInto, find, isBytes, repeat, swap } from "native:buffer";
import { requireBuiltin } from "native:module";
import {
  coded, ERR_BUFFER_OUT_OF_BOUNDS, ERR_INVALID_ARG_TYPE, ERR_INVALID_ARG_VALUE, ERR_OUT_OF_RANGE, validateInteger, validateString,
} from "../errors.js";
import { ENCODING_NAMES, ENCODINGS, needEncoding, UTF16LE, UTF8 } from "./encodings.js";

/** The engine's limit on an ArrayBuffer. */
export const MAX_LENGTH = 2 ** 31 - 1;

/** @param {unknown} value @param {string} name */
export function needBytes(value, name) {
  if (!isBytes(value)) throw ERR_INVALID_ARG_TYPE(name, ["Buffer", "Uint8Array"], value);
}

/** @param {any} value @param {string} name @param {number} max @returns {number} */
function position(value, name, max) {
  validateInteger(value, name, 0, max);
  return value;
}

/** @param {any} value */
const toInteger = (value) => (Number.isFinite(+value) ? Math.floor(value) : 0);

/** @param {Uint8Array} buffer @param {any} value @param {any} start @param {any} end @param {any} encoding */
export function fill(buffer, value, start, end, encoding) {
  let pattern = value;
  if (typeof value === "string") {
    if (start === undefined || typeof start === "string") [encoding, start, end] = [start, undefined, undefined];
    else if (typeof end === "string") [encoding, end] = [end, undefined];
    if (encoding !== undefined && encoding !== null) validateString(encoding, "encoding");
    const id = encoding ? needEncoding(encoding) : UTF8;
    pattern = value ? encode(value, id) : 0;
  }
  const { length } = buffer;
  const from = start === undefined ? 0 : position(start, "offset", MAX_LENGTH);
  const to = start === undefined || end === undefined ? length : position(end, "end", length);
  if (from >= to) return buffer;
  if (!ArrayBuffer.isView(pattern)) Uint8Array.prototype.fill.call(buffer, pattern, from, to);
  else if (pattern.byteLength) repeat(buffer, from, to, pattern);
  else throw ERR_INVALID_ARG_VALUE("value", value);
  return buffer;
}

/** @param {Uint8Array} buffer @param {any} value @param {any} from @param {any} encoding @param {boolean} forwards */
function search(buffer, value, from, encoding, forwards) {
  if (!ArrayBuffer.isView(buffer)) throw ERR_INVALID_ARG_TYPE("buffer", ["Buffer", "TypedArray", "DataView"], buffer);
  if (typeof from === "string") {
    encoding = from;
    from = undefined;
  }
  from = +from;
  if (from !== from) from = forwards ? 0 : MAX_LENGTH;
  if (typeof value === "number") return find(buffer, value & 255, from, forwards, false);
  if (typeof value === "string") {
    const id = encoding === undefined ? UTF8 : needEncoding(encoding);
    return find(buffer, encode(value, id), from, forwards, id === UTF16LE);
  }
  if (!isBytes(value)) throw ERR_INVALID_ARG_TYPE("value", ["number", "string", "Buffer", "Uint8Array"], value);
  return find(buffer, value, from, forwards, ENCODINGS[encoding] === UTF16LE);
}

/** @param {Uint8Array} buffer @param {number} size */
function swapGroups(buffer, size) {
  if (buffer.length % size) {
    throw coded(RangeError, "ERR_INVALID_BUFFER_SIZE", `Buffer size must be a multiple of ${size * 8}-bits`);
  }
  swap(buffer, size);
  return buffer;
}

/** @satisfies {ThisType<Uint8Array>} */
const methods = {
  /** @param {any} [encoding] @param {unknown} [start] @param {unknown} [end] */
  toString(encoding, start, end) {
    return decode(this, start, end, encoding === undefined ? UTF8 : (ENCODINGS[encoding] ?? needEncoding(encoding)));
  },

  /** @param {string} text @param {any} [offset] @param {any} [length] @param {any} [encoding] */
  write(text, offset, length, encoding) {
    const size = this.length;
    if (offset === undefined || (length === undefined && typeof offset === "string")) {
      encoding = offset;
      offset = 0;
      length = size;
    } else {
      if (offset !== offset >>> 0 || offset > size) position(offset, "offset", size);
      if (typeof length === "string") encoding = length;
      if (length === undefined || typeof length === "string") length = size;
      else if (length !== length >>> 0 || length > size) position(length, "length", size);
    }
    const id = encoding ? (ENCODINGS[encoding] ?? needEncoding(encoding)) : UTF8;
    if (typeof text !== "string") throw coded(TypeError, "ERR_INVALID_ARG_TYPE", "argument must be a string");
    return encodeInto(this, offset, offset + length, text, id);
  },

  /** @param {Uint8Array} target @param {any} [targetStart] @param {any} [start] @param {any} [end] */
  copy(target, targetStart = 0, start = 0, end = MAX_LENGTH) {
    if (!ArrayBuffer.isView(this)) needBytes(this, "source");
    if (!ArrayBuffer.isView(target)) needBytes(target, "target");
    if (targetStart !== targetStart >>> 0 && (targetStart = toInteger(targetStart)) < 0) {
      throw ERR_OUT_OF_RANGE("targetStart", ">= 0", targetStart);
    }
    if (start !== start >>> 0 && (start = toInteger(start)) !== start >>> 0) {
      throw ERR_OUT_OF_RANGE("sourceStart", start < 0 ? ">= 0" : "< 2 ** 32", start);
    }
    if (end !== end >>> 0 && (end = toInteger(end)) < 0) throw ERR_OUT_OF_RANGE("sourceEnd", ">= 0", end);
    return copy(this, start, end, target, targetStart);
  },

  /** @param {Uint8Array} other */
  equals(other) {
    if (!isBytes(other)) needBytes(other, "otherBuffer");
    return this.length === other.length && compare(this, 0, undefined, other) === 0;
  },

  /** @param {Uint8Array} target @param {any} [targetStart] @param {any} [targetEnd] @param {any} [start] @param {any} [end] */
  compare(target, targetStart, targetEnd, start, end) {
    needBytes(target, "target");
    if (targetStart !== undefined) position(targetStart, "targetStart", MAX_LENGTH);
    if (targetEnd !== undefined) position(targetEnd, "targetEnd", target.length);
    if (start !== undefined) position(start, "sourceStart", MAX_LENGTH);
    if (end !== undefined) position(end, "sourceEnd", this.length);
    return compare(this, start, end, target, targetStart, targetEnd);
  },

  /** @param {unknown} value @param {unknown} [from] @param {unknown} [encoding] */
  indexOf(value, from, encoding) {
    return search(this, value, from, encoding, true);
  },

  /** @param {unknown} value @param {unknown} [from] @param {unknown} [encoding] */
  lastIndexOf(value, from, encoding) {
    return search(this, value, from, encoding, false);
  },

  /** @param {unknown} value @param {unknown} [from] @param {unknown} [encoding] */
  includes(value, from, encoding) {
    return search(this, value, from, encoding, true) !== -1;
  },

  /** @param {unknown} value @param {unknown} [start] @param {unknown} [end] @param {unknown} [encoding] */
  fill(value, start, end, encoding) {
    return fill(this, value, start, end, encoding);
  },

  swap16() {
    return swapGroups(this, 2);
  },

  swap32() {
    return swapGroups(this, 4);
  },

  swap64() {
    return swapGroups(this, 8);
  },

  toJSON() {
    return { type: "Buffer", data: Array.from(this) };
  },

  /** @param {number} [_depth] @param {object} [options] @returns {string} */
  inspect(_depth, options) {
    return requireBuiltin("node/buffer/inspect.js").inspectBuffer(this, options);
  },
};

/** Node's undocumented utf8Slice(), hexWrite() and the like, which packages such as msgpackr call. @param {number} id */
const codecMethods = (id) => [
  /** @this {Uint8Array} */
  function (start = 0, /** @type {number | undefined} */ end) {
    end ??= this.length;
    if (start < 0 || end < 0 || (end > this.length && end > start)) throw coded(RangeError, "ERR_OUT_OF_RANGE", "Index out of range");
    return decode(this, start, end, id);
  },
  /** @this {Uint8Array} @param {string} text */
  function (text, offset = 0, length = MAX_LENGTH) {
    if (typeof text !== "string") throw coded(TypeError, "ERR_INVALID_ARG_TYPE", "argument must be a string");
    if (offset < 0 || offset > this.length) throw ERR_BUFFER_OUT_OF_BOUNDS("offset");
    if (length < 0) throw ERR_BUFFER_OUT_OF_BOUNDS("length");
    return encodeInto(this, offset, offset + length, text, id);
  },
];

/** @param {any} prototype Buffer's, which has its methods in C already */
export function defineMethods(prototype) {
  for (const name of Object.keys(prototype)) {
    if (name.includes("UInt")) prototype[name.replace("UInt", "Uint")] = prototype[name];
  }
  Object.assign(prototype, methods);
  prototype.toLocaleString = methods.toString;
  prototype[Symbol.for("nodejs.util.inspect.custom")] = methods.inspect;
  ENCODING_NAMES.forEach((name, id) => {
    const prefix = id === UTF16LE ? "ucs2" : name;
    [prototype[`${prefix}Slice`], prototype[`${prefix}Write`]] = codecMethods(id);
  });
  for (const [name, source] of /** @type {const} */ ([["parent", "buffer"], ["offset", "byteOffset"]])) {
    Object.defineProperty(prototype, name, {
      enumerable: true,
      get() {
        return isBytes(this) ? this[source] : undefined;
      },
    });
  }
}
