// Cipheriv and Decipheriv.
import { requireBuiltin } from "native:module";
import * as native from "native:node/crypto/cipher";
import { cipherNames } from "native:node/crypto/names";
import Buffer from "../buffer/buffer.js";
import { ERR_INVALID_ARG_TYPE, ERR_INVALID_ARG_VALUE, ERR_UNKNOWN_ENCODING, validateInt32, validateObject, validateString } from "../errors.js";
import { outputCopy, toBytes, toChunk, toSecret, view } from "./common.js";
import { fail } from "./errors.js";
import { LazyTransform } from "./lazy-stream.js";

const NOTHING = new Uint8Array(0);
const FULL_TAG = 16;

/** @param {string} mode @param {number} length */
function isTagLength(mode, length) {
  if (length < 1 || length > FULL_TAG) return false;
  if (mode === "gcm") return length === 4 || length === 8 || length >= 12;
  return mode !== "ccm" || (length >= 4 && length % 2 === 0);
}

/** @param {number} length @returns {never} */
const badTagLength = (length) => fail("ERR_CRYPTO_INVALID_AUTH_TAG", `Invalid authentication tag length: ${length}`);

/** @param {string} operation @returns {never} */
const badState = (operation) => fail("ERR_CRYPTO_INVALID_STATE", `Invalid state for operation ${operation}`);

/** @param {any} options @param {string} name @returns {number | undefined} */
function countIn(options, name) {
  const count = options?.[name] ?? undefined;
  if (count !== undefined && count >>> 0 !== count) throw ERR_INVALID_ARG_VALUE(`options.${name}`, count);
  return count;
}

/** One message's progress, which both classes keep out of sight. */
class Message {
  /** Undefined once it has ended. @type {object | undefined} */
  handle;
  /** The tag that encryption has made. @type {ArrayBuffer | undefined} */
  tag;
  hasData = false;
  wasGivenTag = false;
  forged = false;

  /** @param {boolean} encrypt @param {unknown} name @param {unknown} key @param {unknown} iv @param {any} options */
  constructor(encrypt, name, key, iv, options) {
    validateString(name, "cipher");
    const secret = toSecret(key, "key", options?.encoding);
    const nonce = iv === null ? NOTHING : toBytes(iv, "iv", options?.encoding);
    const [mode, , , , , , hasTag] = native.describeCipher(name) ?? fail("ERR_CRYPTO_UNKNOWN_CIPHER", "Unknown cipher");
    this.encrypt = encrypt;
    this.mode = mode;
    this.hasTag = hasTag;
    this.ivLength = nonce.byteLength;
    this.tagLength = countIn(options, "authTagLength") ?? (mode === "stream" ? FULL_TAG : undefined);
    if (hasTag && this.tagLength !== undefined && !isTagLength(mode, this.tagLength)) badTagLength(this.tagLength);
    // These two modes work the tag's length into the message.
    const needsLength = mode === "ccm" || mode === "ocb";
    if (needsLength && !this.tagLength) fail("ERR_CRYPTO_INVALID_AUTH_TAG", `authTagLength required for ${name}`);
    this.handle = native.startCipher(name, encrypt, secret, nonce, (needsLength && this.tagLength) || 0);
  }

  /** CCM counts the message's bytes in what the IV leaves of a block. @param {number} length */
  checkLength(length) {
    if (length >= Math.min(2 ** 31, 256 ** (15 - this.ivLength))) fail("ERR_CRYPTO_INVALID_MESSAGELEN", "Invalid message length");
  }

  /** @param {CryptoBytes} data @returns {ArrayBuffer} */
  update(data) {
    const isCcm = this.mode === "ccm";
    if (isCcm) this.checkLength(data.byteLength);
    const result = this.handle && native.update(this.handle, data);
    this.hasData = true;
    if (result) return result;
    // CCM has checked its tag by now, but a script hears of that from final(), as with the others.
    if (!this.handle || !isCcm || this.encrypt) throw new Error("Trying to add data in unsupported state");
    this.forged = true;
    return new ArrayBuffer(0);
  }

  finish() {
    const handle = this.handle ?? fail("ERR_CRYPTO_INVALID_STATE", "Invalid state");
    if (this.mode === "ccm" && !this.hasData) this.update(NOTHING);
    this.handle = undefined;
    // Given no tag, OpenSSL's ChaCha20-Poly1305 would accept any message.
    const unproven = this.forged || (this.hasTag && !this.encrypt && !this.wasGivenTag);
    const rest = unproven ? undefined : native.finish(handle);
    if (!rest) throw new Error("Unsupported state or unable to authenticate data");
    if (this.hasTag && this.encrypt) this.tag = native.getTag(handle, this.tagLength ?? FULL_TAG);
    return rest;
  }

  /** @param {CryptoBytes} data @param {number | undefined} plaintextLength */
  authenticate(data, plaintextLength) {
    if (!this.handle || !this.hasTag) return badState("setAAD");
    if (this.mode === "ccm") {
      const length = plaintextLength ?? fail("ERR_MISSING_ARGS", "options.plaintextLength required for CCM mode with AAD");
      this.checkLength(length);
      native.setMessageLength(this.handle, length);
    }
    if (!native.authenticate(this.handle, data)) badState("setAAD");
  }

  /** @param {CryptoBytes} tag */
  expectTag(tag) {
    const length = tag.byteLength;
    if (!this.handle || !this.hasTag || this.wasGivenTag) return badState("setAuthTag");
    if (length !== (this.tagLength ?? length) || !isTagLength(this.mode, length)) badTagLength(length);
    native.setTag(this.handle, tag);
    this.wasGivenTag = true;
  }
}

/** @type {(cipher: Cipher) => Message} */
let messageOf;

class Cipher extends LazyTransform {
  #message;
  /** A StringDecoder, as a character or a group of base64 may span two results. @type {any} */
  #decoder;

  static {
    messageOf = (cipher) => cipher.#message;
  }

  /** @param {Message} message @param {unknown} options */
  constructor(message, options) {
    super(options);
    this.#message = message;
  }

  /** @param {ArrayBuffer} bytes @param {any} encoding @param {"write" | "end"} step */
  #give(bytes, encoding, step) {
    if (!encoding || encoding === "buffer") return view(bytes);
    if (encoding !== this.#decoder?.encoding) {
      if (!Buffer.isEncoding(encoding)) throw ERR_UNKNOWN_ENCODING(encoding);
      const wanted = new (requireBuiltin("node/modules/string_decoder.js").StringDecoder)(encoding);
      this.#decoder ??= wanted;
      if (wanted.encoding !== this.#decoder.encoding) {
        throw ERR_INVALID_ARG_VALUE("outputEncoding", encoding, `cannot be changed from '${this.#decoder.encoding}'`);
      }
    }
    return this.#decoder[step](view(bytes));
  }

  /** @param {unknown} data @param {unknown} [inputEncoding] @param {unknown} [outputEncoding] */
  update(data, inputEncoding, outputEncoding) {
    return this.#give(this.#message.update(toBytes(toChunk(data, inputEncoding), "data")), outputEncoding, "write");
  }

  /** @param {unknown} [outputEncoding] */
  final(outputEncoding) {
    return this.#give(this.#message.finish(), outputEncoding, "end");
  }

  /** @param {unknown} [on] Node takes a missing argument as false */
  setAutoPadding(on) {
    native.setPadding(this.#message.handle ?? badState("setAutoPadding"), on ? 1 : 0);
    return this;
  }

  /** @param {unknown} data @param {any} [options] */
  setAAD(data, options) {
    this.#message.authenticate(toBytes(data, "aadbuf", options?.encoding), countIn(options, "plaintextLength"));
    return this;
  }

  /** @param {() => unknown} step @param {(error?: unknown) => void} done */
  #stream(step, done) {
    let result;
    try {
      result = step();
    } catch (error) {
      return done(error);
    }
    this.push(result);
    done();
  }

  /** @param {unknown} chunk @param {string} encoding @param {(error?: unknown) => void} done */
  _transform(chunk, encoding, done) {
    this.#stream(() => this.update(chunk, encoding), done);
  }

  /** @param {(error?: unknown) => void} done */
  _flush(done) {
    this.#stream(() => this.final(), done);
  }
}

export class Cipheriv extends Cipher {
  /** @param {unknown} name @param {unknown} key @param {unknown} iv @param {unknown} [options] */
  constructor(name, key, iv, options) {
    super(new Message(true, name, key, iv, options), options);
  }

  getAuthTag() {
    return outputCopy(messageOf(this).tag ?? badState("getAuthTag"));
  }
}

export class Decipheriv extends Cipher {
  /** @param {unknown} name @param {unknown} key @param {unknown} iv @param {unknown} [options] */
  constructor(name, key, iv, options) {
    super(new Message(false, name, key, iv, options), options);
  }

  /** @param {unknown} tag @param {unknown} [encoding] */
  setAuthTag(tag, encoding) {
    messageOf(this).expectTag(toBytes(tag, "buffer", encoding));
    return this;
  }
}

/** @param {unknown} name @param {unknown} key @param {unknown} iv @param {unknown} [options] */
export const createCipheriv = (name, key, iv, options) => new Cipheriv(name, key, iv, options);

/** @param {unknown} name @param {unknown} key @param {unknown} iv @param {unknown} [options] */
export const createDecipheriv = (name, key, iv, options) => new Decipheriv(name, key, iv, options);

export const getCiphers = () =>
  cipherNames().trim().split(" ").map((name) => (name.startsWith("id-") ? name : name.toLowerCase())).sort();

/** @param {string} name @param {number} keyLength @param {number} ivLength */
function takesIv(name, keyLength, ivLength) {
  try {
    return ivLength >= 0 && ivLength <= 1024 && !!native.startCipher(name, false, new Uint8Array(keyLength), new Uint8Array(ivLength), 0);
  } catch {
    return false;
  }
}

/** @param {unknown} nameOrNid @param {any} [options] */
export function getCipherInfo(nameOrNid, options = {}) {
  if (typeof nameOrNid === "number") validateInt32(nameOrNid, "nameOrNid");
  else if (typeof nameOrNid !== "string") throw ERR_INVALID_ARG_TYPE("nameOrNid", ["string", "number"], nameOrNid);
  validateObject(options, "options");
  for (const length of ["keyLength", "ivLength"]) if (options[length] !== undefined) validateInt32(options[length], `options.${length}`);

  const given = typeof nameOrNid === "string" ? nameOrNid : getCiphers().find((each) => native.describeCipher(each)?.[2] === nameOrNid);
  const found = given && native.describeCipher(given);
  if (!found) return undefined;
  const [mode, name, nid, blockSize, usualIv, keyLength] = found;
  const { ivLength = usualIv } = options;
  if ((options.keyLength ?? keyLength) !== keyLength) return undefined;
  if (ivLength !== usualIv && !takesIv(given, keyLength, ivLength)) return undefined;
  // As on workerd, the block size and the IV's length are there even if they mean nothing.
  return { mode, name: name.toLowerCase(), nid, blockSize, ivLength, keyLength };
}
