// node:readline/promises, whose question() gives a promise.
import { PromiseInterface as Interface } from "../../readline/interface.js";
import { unsupportedIn } from "../../unsupported.js";

export const { Readline } = unsupportedIn("readline");

export { Interface };

/** @param {unknown} input or options @param {unknown} [output] */
export const createInterface = (input, output) => new Interface(input, output);

export default { Interface, createInterface, Readline };
