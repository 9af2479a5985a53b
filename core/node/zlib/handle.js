// A coder as script holds it. It has the methods of Node's `_handle` that packages such as tar and pngjs call.
import { usage } from "native:process";
import { closeCoder, openCoder, runCoder, tuneCoder } from "native:zlib";
import { coded } from "../errors.js";
import { Buffer } from "../modules/buffer.js";
import { constants as C } from "./constants.js";

const MAX_PIECE = 1024 * 1024;

/** @param {import("./options.js").Settings} settings */
function open({ mode, pairs, dictionary, length }) {
  const coder = openCoder(mode, new Int32Array(pairs), dictionary, length);
  if (!coder) throw coded(Error, "ERR_ZLIB_INITIALIZATION_FAILED", "Initialization failed");
  return coder;
}

export class Handle {
  #coder;
  /** The room for output and the input that the last run left. */
  state = [0, 0];

  /** @param {import("./options.js").Settings} settings */
  constructor(settings) {
    this.settings = settings;
    this.#coder = open(settings);
  }

  /** @param {number} flush @param {Uint8Array} input @param {Uint8Array} output */
  run(flush, input, output) {
    const [outputLeft, inputLeft, errno, message, code] = runCoder(this.#coder, flush, input, output);
    this.state[0] = outputLeft;
    this.state[1] = inputLeft;
    if (!message) return this.state;
    const lead = this.settings.mode === C.ZSTD_DECOMPRESS && code !== "Z_BUF_ERROR" ? "Zstd decompression failed: " : "";
    throw Object.assign(new Error(lead + message), { errno, code });
  }

  /**
   * All the output for `input`. Its pieces and their sum must both fit in the instance, so output of over
   * half of its memory is refused while that can still be caught.
   * @param {number} flush @param {Uint8Array} input
   */
  runAll(flush, input) {
    const { maxOutputLength, chunkSize } = this.settings;
    const limit = Math.min(maxOutputLength, usage()[1] / 2 || Infinity);
    const pieces = [];
    let total = 0;
    for (let room = 0; !room; ) {
      const output = Buffer.alloc(Math.min(Math.max(chunkSize, total), MAX_PIECE));
      [room] = this.run(flush, input, output);
      input = input.subarray(input.length - this.state[1]);
      pieces.push(output.subarray(0, output.length - room));
      total += output.length - room;
      if (total > limit) throw coded(RangeError, "ERR_BUFFER_TOO_LARGE", `Cannot create a Buffer larger than ${limit} bytes`);
    }
    return Buffer.concat(pieces, total);
  }

  /**
   * @param {number} flush
   * @param {Uint8Array} input @param {number} inputAt @param {number} inputLength
   * @param {Uint8Array} output @param {number} outputAt @param {number} outputLength
   */
  writeSync(flush, input, inputAt, inputLength, output, outputAt, outputLength) {
    this.run(flush, input.subarray(inputAt, inputAt + inputLength), output.subarray(outputAt, outputAt + outputLength));
  }

  /** It takes effect only after a flush. @param {number} level @param {number} strategy */
  params(level, strategy) {
    const { mode, pairs } = this.settings;
    if (mode > C.UNZIP || !tuneCoder(this.#coder, level, strategy)) return;
    pairs[3] = level;
    pairs[7] = strategy;
  }

  reset() {
    this.close();
    this.#coder = open(this.settings);
  }

  close() {
    closeCoder(this.#coder);
  }
}
