// node:readline. It reads lines; since nothing is a terminal, there is no cursor to move.
import { Interface } from "../readline/interface.js";
import promises from "./readline/promises.js";

export { Interface, promises };

/** @param {unknown} input or options @param {unknown} [output] */
export const createInterface = (input, output) => new Interface(input, output);

/** @param {unknown[]} args */
function skip(...args) {
  const done = args.at(-1);
  if (typeof done === "function") queueMicrotask(() => done(null));
  return false;
}

export const clearLine = skip, clearScreenDown = skip, cursorTo = skip, moveCursor = skip;
export function emitKeypressEvents() {}

export default {
  Interface, clearLine, clearScreenDown, createInterface, cursorTo, emitKeypressEvents, moveCursor, promises,
};
