// TextEncoderStream and TextDecoderStream.
import { createDecoder, decode, flush } from "native:text-decoder";
import { encode } from "native:text-encoder";
import { defineInterface } from "../streams/common.js";
import { createTransform } from "../streams/transform.js";

export class TextEncoderStream {
  #transform;
  #encoding = "utf-8";

  constructor() {
    // A lead surrogate, whose other half may start the next chunk.
    let held = "";
    /** @param {string} text */
    const give = (text) => void (text && this.#transform.enqueue(encode(text)));
    this.#transform = createTransform({
      transform(chunk) {
        const text = `${held}${chunk}`;
        held = (text.charCodeAt(text.length - 1) & 0xfc00) === 0xd800 ? text.slice(-1) : "";
        give(held ? text.slice(0, -1) : text);
      },
      flush: () => give(held),
    });
  }

  get encoding() {
    return this.#encoding;
  }

  get readable() {
    return this.#transform.readable;
  }

  get writable() {
    return this.#transform.writable;
  }
}
defineInterface(TextEncoderStream);

export class TextDecoderStream {
  #transform;
  #decoder;

  /**
   * @param {unknown} [label]
   * @param {unknown} [options]
   */
  constructor(label = undefined, options = undefined) {
    const decoder = createDecoder(label, options);
    /** @param {string} text */
    const give = (text) => void (text && this.#transform.enqueue(text));
    this.#decoder = decoder;
    this.#transform = createTransform({
      transform: (chunk) => give(decode(decoder, chunk)),
      flush: () => give(flush(decoder)),
    });
  }

  get encoding() {
    return this.#decoder.encoding;
  }

  get fatal() {
    return this.#decoder.fatal;
  }

  get ignoreBOM() {
    return this.#decoder.ignoreBOM;
  }

  get readable() {
    return this.#transform.readable;
  }

  get writable() {
    return this.#transform.writable;
  }
}
defineInterface(TextDecoderStream);
