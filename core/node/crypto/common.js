// What all of node:crypto shares: bytes in and out, and callbacks.
import { requireBuiltin } from "native:module";
import { hashSize } from "native:node/crypto/names";
import Buffer from "../buffer/buffer.js";
import { ERR_INVALID_ARG_TYPE, ERR_INVALID_ARG_VALUE, validateFunction, validateString } from "../errors.js";
import { invalidDigest } from "./errors.js";

export const BINARY = ["ArrayBuffer", "Buffer", "TypedArray", "DataView"];

/** @param {unknown} value @returns {value is CryptoBytes} */
export const isBytes = (value) =>
  ArrayBuffer.isView(value) || value instanceof ArrayBuffer || Object.prototype.toString.call(value) === "[object SharedArrayBuffer]";

/** A string's bytes, or bytes as they are. @param {unknown} value @param {string} name @param {any} [encoding] @returns {CryptoBytes} */
export function toBytes(value, name, encoding) {
  if (typeof value === "string") return Buffer.from(value, encoding === "buffer" ? undefined : (encoding ?? undefined));
  if (isBytes(value)) return value;
  throw ERR_INVALID_ARG_TYPE(name, ["string", ...BINARY], value);
}

/** The bytes of a secret key in any form. @param {unknown} value @param {string} name @param {unknown} [encoding] @returns {CryptoBytes} */
export function toSecret(value, name, encoding) {
  if (typeof value === "string" || isBytes(value)) return toBytes(value, name, encoding);
  return requireBuiltin("node/crypto/key-object.js").secretIn(value, name);
}

/** An argument of update(). UTF-8 stays a string, which C need not copy. @param {unknown} data @param {any} encoding */
export function toChunk(data, encoding) {
  if (typeof data !== "string") {
    if (ArrayBuffer.isView(data)) return data;
    throw ERR_INVALID_ARG_TYPE("data", ["string", "Buffer", "TypedArray", "DataView"], data);
  }
  if (encoding === undefined || encoding === "utf8" || !Buffer.isEncoding(encoding)) return data;
  if (data.length % 2 && encoding.toLowerCase() === "hex") {
    throw ERR_INVALID_ARG_VALUE("encoding", encoding, `is invalid for data of length ${data.length}`);
  }
  return toBytes(data, "data", encoding);
}

/** A Buffer over the same memory. @param {CryptoBytes} bytes */
export const view = (bytes) =>
  ArrayBuffer.isView(bytes) ? Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength) : Buffer.from(bytes);

/** A string in `encoding`, or a Buffer if that names none. @param {CryptoBytes} bytes @param {any} [encoding] @returns {any} */
export function output(bytes, encoding) {
  if (encoding === "hex" && bytes instanceof ArrayBuffer) return new Uint8Array(bytes).toHex();
  const name = encoding ? `${encoding}` : "";
  return name && Buffer.isEncoding(name) ? view(bytes).toString(name) : view(bytes);
}

/** The same for state that the caller keeps. @param {CryptoBytes} bytes @param {any} [encoding] */
export const outputCopy = (bytes, encoding) => output(Buffer.from(view(bytes)), encoding);

/** @param {CryptoBytes} bytes */
export const toBigInt = (bytes) => BigInt(`0x0${view(bytes).toString("hex")}`);

/** @param {bigint} number */
export function fromBigInt(number) {
  const hex = number.toString(16);
  return Buffer.from(hex.length % 2 ? `0${hex}` : hex, "hex");
}

/** The name of a hash with a fixed length. @param {unknown} value @param {string} name */
export function toDigest(value, name) {
  validateString(value, name);
  return hashSize(value) ? value : invalidDigest(value);
}

/**
 * Runs `start` now, and calls back later with what comes of it. What the callback throws is then
 * an uncaught exception, not a rejection.
 * @template T
 * @param {any} callback @param {() => Computed<T>} start @param {(result: T) => unknown[]} [results]
 */
export function callBack(callback, start, results = (result) => [result]) {
  validateFunction(callback, "callback");
  new Promise((resolve) => resolve(start())).then(results).then(
    (values) => queueMicrotask(() => callback(null, ...values)),
    (error) => queueMicrotask(() => callback(error)),
  );
}
