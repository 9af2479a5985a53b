// node:string_decoder: bytes to text in pieces, without splitting a character.
import { copy, decode, make } from "native:buffer";
import { BASE64, BASE64URL, ENCODINGS, normalizeEncoding, UTF16LE, UTF8 } from "../buffer/encodings.js";
import { ERR_INVALID_ARG_TYPE, ERR_INVALID_THIS, ERR_UNKNOWN_ENCODING } from "../errors.js";
import "../buffer/buffer.js";

const STATE = Symbol("state");

/**
 * @typedef {object} State
 * @property {number} encoding
 * @property {Uint8Array} bytes the start of a character that has not all come
 * @property {number} held how many of those there are
 * @property {number} total how many it will have
 */

/** A function, since packages such as iconv-lite inherit from it with call(). @this {any} @param {string} [encoding] */
export function StringDecoder(encoding) {
  const name = normalizeEncoding(encoding);
  if (!name) throw ERR_UNKNOWN_ENCODING(encoding);
  this.encoding = name;
  this[STATE] = { encoding: ENCODINGS[name], bytes: make(4), held: 0, total: 0 };
}

/** @param {any} decoder @returns {State} */
function stateOf(decoder) {
  if (!decoder?.[STATE]) throw ERR_INVALID_THIS("StringDecoder");
  return decoder[STATE];
}

/** @param {State} state @param {number} held @param {number} total */
function hold(state, held, total) {
  state.held = held;
  state.total = held && total;
}

/** Notes how much of the end of `bytes` must wait for more. @param {State} state @param {Uint8Array} bytes */
function findUnfinished(state, bytes) {
  const { length } = bytes;
  const { encoding } = state;
  if (encoding === BASE64 || encoding === BASE64URL) return hold(state, length % 3, 3);
  if (encoding === UTF16LE) {
    if (length % 2 === 0) return hold(state, (bytes[length - 1] & 0xfc) === 0xd8 ? 2 : 0, 4);
    // A surrogate that is already waiting goes on waiting for its partner.
    return state.held && length === 3 && (bytes[1] & 0xfc) === 0xd8 ? hold(state, 3, 4) : hold(state, 1, 2);
  }
  if (encoding !== UTF8) return;
  let count = 1;
  while (count < 3 && count < length && (bytes[length - count] & 0xc0) === 0x80) count++;
  // A first byte has a leading one for each byte of its character.
  const total = Math.clz32(~(bytes[length - count] << 24));
  hold(state, total > count && total <= 4 ? count : 0, total);
}

/** @satisfies {ThisType<any>} */
const methods = {
  /** @param {ArrayBufferView | string} piece */
  write(piece) {
    if (typeof piece === "string") return piece;
    if (!ArrayBuffer.isView(piece)) throw ERR_INVALID_ARG_TYPE("buf", ["Buffer", "TypedArray", "DataView"], piece);
    const state = stateOf(this);
    let bytes = /** @type {Uint8Array} */ (piece);
    if (state.held || !(piece instanceof Uint8Array)) {
      bytes = make(state.held + piece.byteLength);
      copy(piece, 0, undefined, bytes, copy(state.bytes, 0, state.held, bytes));
    }
    findUnfinished(state, bytes);
    const end = bytes.length - state.held;
    if (state.held) copy(bytes, end, undefined, state.bytes);
    return decode(bytes, 0, end, state.encoding);
  },

  /** @param {ArrayBufferView | string} [piece] @returns {string} */
  end(piece) {
    const text = piece === undefined ? "" : this.write(piece);
    const state = stateOf(this);
    const rest = decode(state.bytes, 0, state.held, state.encoding);
    hold(state, 0, 0);
    return text + rest;
  },

  /** @param {Uint8Array} bytes @param {number} offset @returns {string} */
  text(bytes, offset) {
    hold(stateOf(this), 0, 0);
    return this.write(bytes.subarray(offset));
  },

  get lastChar() {
    return stateOf(this).bytes;
  },

  get lastNeed() {
    return stateOf(this).total - stateOf(this).held;
  },

  get lastTotal() {
    return stateOf(this).total;
  },
};

Object.defineProperties(StringDecoder.prototype, Object.getOwnPropertyDescriptors(methods));

export default { StringDecoder };
