// A terminal's colours and escape sequences.
import { ERR_INVALID_ARG_TYPE, validateBoolean, validateOneOf, validateString } from "../errors.js";

/** The codes that turn each on and off. @type {Record<string, [number, number]>} */
export const colors = Object.setPrototypeOf({
  reset: [0, 0], bold: [1, 22], dim: [2, 22], italic: [3, 23], underline: [4, 24], blink: [5, 25], inverse: [7, 27],
  hidden: [8, 28], strikethrough: [9, 29], doubleunderline: [21, 24], framed: [51, 54], overlined: [53, 55],
}, null);

["black", "red", "green", "yellow", "blue", "magenta", "cyan", "white"].forEach((name, i) => {
  const background = `bg${name[0].toUpperCase()}${name.slice(1)}`;
  colors[name] = [30 + i, 39];
  colors[background] = [40 + i, 49];
  colors[i ? `${name}Bright` : "gray"] = [90 + i, 39];
  colors[i ? `${background}Bright` : "bgGray"] = [100 + i, 49];
});

for (const [alias, name] of Object.entries({
  grey: "gray", blackBright: "gray", bgGrey: "bgGray", bgBlackBright: "bgGray", faint: "dim", crossedout: "strikethrough",
  strikeThrough: "strikethrough", crossedOut: "strikethrough", conceal: "hidden", swapColors: "inverse",
  swapcolors: "inverse", doubleUnderline: "doubleunderline",
})) {
  Object.defineProperty(colors, alias, {
    configurable: true,
    get: () => colors[name],
    set(codes) {
      colors[name] = codes;
    },
  });
}

/** The colour in which util.inspect() shows each kind of thing. @type {Record<string, string>} */
export const styles = Object.setPrototypeOf({
  special: "cyan", number: "yellow", bigint: "yellow", boolean: "yellow", undefined: "grey", null: "bold", string: "green",
  symbol: "green", date: "magenta", regexp: "red", module: "underline",
}, null);

/** @param {string} text @param {[number, number] | undefined} codes */
export const paint = (text, codes) => (codes ? `\x1b[${codes[0]}m${text}\x1b[${codes[1]}m` : text);

// ECMA-48: an operating system command up to its terminator, a control sequence, or a short escape.
// eslint-disable-next-line no-control-regex
const ESCAPES = /\x1b\][^\x07\x1b\x9c]*(?:\x07|\x1b\\|\x9c)|(?:\x1b\[|\x9b)[0-?]*[ -/]*[@-~]|\x1b[ -/]*[0-~]/g;

/** @param {string} text */
export function stripVTControlCharacters(text) {
  validateString(text, "str");
  return text.replace(ESCAPES, "");
}

/**
 * A function's output is a log and no terminal, so text stays plain unless `stream` is one or is not to be checked.
 * @param {string | string[]} format @param {string} text @param {{ validateStream?: boolean, stream?: any }} [options]
 */
export function styleText(format, text, { validateStream = true, stream } = {}) {
  validateString(text, "text");
  validateBoolean(validateStream, "options.validateStream");
  if (validateStream && stream !== undefined && !["write", "pipe", "getReader", "getWriter"].some((name) => stream?.[name])) {
    throw ERR_INVALID_ARG_TYPE("stream", ["ReadableStream", "WritableStream", "Stream"], stream);
  }
  const names = [format].flat().filter((name) => name !== "none");
  for (const name of names) if (typeof name !== "string" || !colors[name]) validateOneOf(name, "format", Object.keys(colors));
  if (validateStream && !stream?.isTTY) return text;
  return names.reduceRight((inner, name) => {
    const [on, off] = colors[name];
    // A style that ends inside the text must not end this one. Bold and dim share their ending.
    const resumed = inner.replace(new RegExp(`\x1b\\[${off}m(?!$)`, "g"), `${off === 22 ? "$&" : ""}\x1b[${on}m`);
    return paint(resumed, [on, off]);
  }, text);
}
