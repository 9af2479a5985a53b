// The value of a put or of a part, whatever it was given as, in pieces of a bounded size.
import { addToChecksum, fingerprint, freeMemory, newChecksum } from "native:r2-checksum";
import { copyBytes, lengthOf, markHandled } from "native:streams";
import { encode } from "native:text-encoder";
import { Refusal } from "./errors.js";

const PIECE = 512 * 1024;
// A stream's bytes are gathered until they are worth a job.
const SMALLEST_PIECE = 64 * 1024;
const LARGEST_VALUE = 5 * 1024 ** 3 - 5 * 1024 ** 2;

/**
 * @typedef {(piece: Uint8Array) => Promise<unknown> | void} Sink
 * @typedef {{ algorithm: string, label: string, hex: string }} Checksum
 */

/** @param {unknown} value @returns {value is ArrayBuffer | ArrayBufferView} */
export const isBuffer = (value) => ArrayBuffer.isView(value) || value instanceof ArrayBuffer;

/** @param {ArrayBuffer | ArrayBufferView} source */
export const viewOf = (source) => (ArrayBuffer.isView(source) ? new Uint8Array(source.buffer, source.byteOffset, source.byteLength) : new Uint8Array(source));

/** A copy must not take the function near its memory limit. @param {ArrayBuffer | ArrayBufferView} source */
const hasRoomToCopy = ({ byteLength }) => byteLength <= PIECE || 2 * byteLength <= freeMemory();

const wrongLength = () => new TypeError("the value did not have its stated length");

/** @param {Uint8Array[]} chunks @param {number} length which they had, unless one has been detached since */
function join(chunks, length) {
  if (chunks.length === 1 && chunks[0].length === length) return chunks[0];
  const joined = new Uint8Array(length);
  let at = 0;
  for (const chunk of chunks) {
    joined.set(chunk, at);
    at += chunk.length;
  }
  if (at !== length) throw wrongLength();
  return joined;
}

/** A script may fill a buffer again once its chunk has been read. @param {unknown} given */
function toChunk(given) {
  if (!isBuffer(given)) throw new TypeError("This ReadableStream did not return bytes.");
  return hasRoomToCopy(given) ? copyBytes(given) : viewOf(given);
}

/** Passes pieces on one at a time. The last is passed only if the checksum is right. */
class Feeder {
  #sink;
  #checksum;
  #state;

  /** @param {Sink} sink @param {Checksum} [checksum] */
  constructor(sink, checksum) {
    this.#sink = sink;
    this.#checksum = checksum;
    this.#state = checksum && newChecksum(checksum.algorithm);
  }

  /** @param {Uint8Array} bytes @param {boolean} ends they are the last of the value */
  async feed(bytes, ends) {
    const { length } = bytes;
    let at = 0;
    do {
      const piece = bytes.subarray(at, (at += PIECE));
      // A chunk that is read in place may be detached meanwhile.
      if (bytes.length !== length) throw wrongLength();
      if (!this.#state) {
        await this.#sink(piece);
      } else if (at < length || !ends) {
        await Promise.all([addToChecksum(this.#state, piece, false), this.#sink(piece)]);
      } else {
        const last = copyBytes(piece);
        this.#verify((await addToChecksum(this.#state, last, true)).toHex());
        await this.#sink(last);
      }
    } while (at < length);
  }

  /** @param {string} actual */
  #verify(actual) {
    const { label, hex } = /** @type {Checksum} */ (this.#checksum);
    if (actual === hex) return;
    const lines = [`The ${label} checksum you specified did not match what we received.`, `You provided a ${label} checksum with value: ${hex}`, `Actual ${label} was: ${actual}`];
    throw new Refusal("BadDigest", lines.join("\n"));
  }
}

/**
 * Reads on while the feeder is busy, up to a piece. The last bytes wait for the stream to close, so a
 * stream that fails at its very end stores nothing.
 * @param {ReadableStreamDefaultReader} reader @param {number} size @param {Feeder} feeder
 */
async function feedStream(reader, size, feeder) {
  /** @type {Uint8Array[]} */
  let chunks = [];
  let [gathered, left, idle] = [0, size, true];
  let feeding = Promise.resolve();
  for (let step; !(step = await reader.read()).done; ) {
    const chunk = toChunk(step.value);
    chunks.push(chunk);
    gathered += chunk.length;
    left -= chunk.length;
    if (left < 0) throw wrongLength();
    if (!left || gathered < (idle ? SMALLEST_PIECE : PIECE)) continue;
    await feeding;
    idle = false;
    feeding = feeder.feed(join(chunks, gathered), false).then(
      () => void (idle = true),
      (error) => {
        // The stream may have nothing more to give for a long time.
        markHandled(reader.cancel(error));
        throw error;
      },
    );
    markHandled(feeding);
    [chunks, gathered] = [[], 0];
  }
  await feeding;
  if (left) throw wrongLength();
  await feeder.feed(join(chunks, gathered), true);
}

/** @param {Uint8Array} bytes @param {number} index */
const pieceOf = (bytes, index) => bytes.subarray(index * PIECE, (index + 1) * PIECE);

/** @param {Uint8Array} bytes a script's own @param {number[]} prints of their pieces, as they were given @param {Feeder} feeder */
async function feedInPlace(bytes, prints, feeder) {
  for (let i = 0; i < prints.length; i++) {
    const piece = bytes.length ? copyBytes(pieceOf(bytes, i)) : undefined;
    if (!piece || fingerprint(piece) !== prints[i]) throw new TypeError("the buffer was changed while it was being stored, and there was no memory for a copy");
    await feeder.feed(piece, i === prints.length - 1);
  }
}

export class Value {
  /** @type {Uint8Array | Blob | ReadableStreamDefaultReader} */
  #source;
  /** @type {number[] | undefined} for a buffer that was not copied */
  #prints;
  /** @type {Checksum | undefined} */
  checksum;
  size = 0;

  /** @param {unknown} given @param {string} fault the words for a value of another type */
  constructor(given, fault) {
    const length = lengthOf(given);
    if (length !== undefined) {
      if (length < 0) throw new TypeError("Provided readable stream must have a known length (request/response body or readable half of FixedLengthStream)");
      this.#source = /** @type {ReadableStream} */ (given).getReader();
      this.size = length;
    } else if (typeof given === "string") {
      this.size = (this.#source = encode(given)).length;
    } else if (isBuffer(given) && hasRoomToCopy(given)) {
      this.size = (this.#source = copyBytes(given)).length;
    } else if (isBuffer(given)) {
      const bytes = (this.#source = viewOf(given));
      this.size = bytes.length;
      this.#prints = Array.from({ length: Math.ceil(this.size / PIECE) }, (_, i) => fingerprint(pieceOf(bytes, i)));
    } else if (given instanceof Blob) {
      this.size = (this.#source = given).size;
    } else {
      throw new TypeError(fault);
    }
  }

  /** Whether it can be sent more than once. */
  get repeatable() {
    return this.#source instanceof Uint8Array || this.#source instanceof Blob;
  }

  checkSize() {
    if (this.size > LARGEST_VALUE) throw new Refusal("EntityTooLarge");
  }

  /** Gives `sink` all the bytes, in at least one call. @param {Sink} sink */
  async send(sink) {
    const [source, feeder] = [this.#source, new Feeder(sink, this.checksum)];
    if (!(source instanceof Uint8Array)) await feedStream(source instanceof Blob ? source.stream().getReader() : source, this.size, feeder);
    else if (this.#prints) await feedInPlace(source, this.#prints, feeder);
    else await feeder.feed(source, true);
  }

  /** All of a small value. @returns {Uint8Array | Promise<Uint8Array>} */
  whole() {
    if (this.#source instanceof Uint8Array && !this.checksum) return this.#source;
    /** @type {Uint8Array[]} */
    const pieces = [];
    return this.send((piece) => void pieces.push(piece)).then(() => join(pieces, this.size));
  }

  /** Whoever writes a stream expects it to be read, also if a condition keeps it from being stored. */
  async skip() {
    const reader = /** @type {ReadableStreamDefaultReader} */ (this.#source);
    if (!this.repeatable) while (!(await reader.read()).done);
  }

  /** @param {unknown} reason */
  cancel(reason) {
    if (!this.repeatable) markHandled(/** @type {ReadableStreamDefaultReader} */ (this.#source).cancel(reason));
  }
}
