// The two queuing strategies.
import { defineInterface, toDictionary } from "./common.js";

// The standard names both functions "size".
const byBytes = { size: (/** @type {{ byteLength: number }} */ chunk) => chunk.byteLength };
const byCount = { size: () => 1 };

/** @param {unknown} init */
function highWaterMarkOf(init) {
  const { highWaterMark } = toDictionary(init, "a queuing strategy's argument");
  if (highWaterMark === undefined) throw new TypeError("a queuing strategy needs a highWaterMark");
  return +highWaterMark;
}

export class ByteLengthQueuingStrategy {
  #highWaterMark;
  #size = byBytes.size;

  /** @param {unknown} init */
  constructor(init) {
    this.#highWaterMark = highWaterMarkOf(init);
  }

  get highWaterMark() {
    return this.#highWaterMark;
  }

  get size() {
    return this.#size;
  }
}
defineInterface(ByteLengthQueuingStrategy);

export class CountQueuingStrategy {
  #highWaterMark;
  #size = byCount.size;

  /** @param {unknown} init */
  constructor(init) {
    this.#highWaterMark = highWaterMarkOf(init);
  }

  get highWaterMark() {
    return this.#highWaterMark;
  }

  get size() {
    return this.#size;
  }
}
defineInterface(CountQueuingStrategy);
