// workerd's IdentityTransformStream and FixedLengthStream: bytes in, and a byte stream out.
import { copyBytes, setLength } from "native:streams";
import { encode } from "native:text-encoder";
import { createByteStream } from "./byte-controller.js";
import { INTERNAL, completeStrategy, defineInterface, toCount, toStrategy } from "./common.js";
import { TransformStream, createTransform } from "./transform.js";

/**
 * @param {unknown} strategy of the writable side
 * @param {number} [length] how many bytes must be written
 */
function create(strategy, length) {
  let written = 0;
  const steps = {
    /** @param {unknown} chunk */
    transform(chunk) {
      const bytes = typeof chunk === "string" ? encode(chunk) : copyBytes(chunk);
      written += bytes.length;
      if (length !== undefined && written > length) {
        throw new TypeError(`${written} bytes were written to a FixedLengthStream of ${length}`);
      }
      if (bytes.length) record.enqueue(bytes);
    },
    flush() {
      if (length !== undefined && written < length) {
        throw new TypeError(`a FixedLengthStream of ${length} bytes was closed after ${written}`);
      }
    },
  };
  const record = createTransform(steps, (source) => createByteStream(source), completeStrategy(toStrategy(strategy), 1));
  if (length !== undefined) setLength(record.readable, length);
  return record;
}

export class IdentityTransformStream extends TransformStream {
  /**
   * @param {unknown} [strategy] or INTERNAL, and then the record of a subclass
   * @param {unknown} [record]
   */
  constructor(strategy = undefined, record = undefined) {
    super(INTERNAL, strategy === INTERNAL ? record : create(strategy));
  }
}
defineInterface(IdentityTransformStream);

export class FixedLengthStream extends IdentityTransformStream {
  /**
   * @param {unknown} length a number or a BigInt
   * @param {unknown} [strategy]
   */
  constructor(length, strategy = undefined) {
    super(INTERNAL, create(strategy, toCount(Number(length), "a FixedLengthStream's length")));
  }
}
defineInterface(FixedLengthStream);
