// The standard streams, which load node:stream only once they are used as streams.
import { requireBuiltin } from "native:module";
import { isProgram, logText, writeBytes } from "native:process";

/** What libraries read to learn whether a stream is a terminal. @type {(string | symbol)[]} */
const TERMINAL_PROPERTIES = ["isTTY", "columns", "rows", "getColorDepth", "hasColors"];

/** @type {{ decoder: TextDecoder, text: string }[]} by descriptor, what has not reached the log yet */
const unlogged = [];

/**
 * The log takes lines, so pieces are gathered until one ends, or until the script that writes them has run.
 * @param {number} fd 1 or 2 @param {Uint8Array} bytes
 */
export function writeOutput(fd, bytes) {
  if (isProgram) return writeBytes(bytes, fd === 2);
  const output = (unlogged[fd] ??= { decoder: new TextDecoder(), text: "" });
  const lines = output.decoder.decode(bytes, { stream: true }).split("\n");
  const wasEmpty = !output.text;
  lines[0] = output.text + lines[0];
  output.text = /** @type {string} */ (lines.pop());
  for (const line of lines) logText(line, fd === 2);
  if (!wasEmpty || !output.text) return;
  queueMicrotask(() => {
    if (output.text) logText(output.text, fd === 2);
    output.text = "";
  });
}

/**
 * An object that becomes a stream, in place, when it is first asked for anything that it lacks.
 * @param {number} fd @param {"Readable" | "Writable"} kind @param {object} options
 * @returns {any}
 */
function lazyStream(fd, kind, options) {
  function awake() {
    const Class = requireBuiltin("node/modules/stream.js")[kind];
    if (!Object.hasOwn(stream, "_events")) Class.call(Object.setPrototypeOf(stream, Class.prototype), options);
    return stream;
  }
  const prototype = new Proxy({}, {
    get: (_, name) => (TERMINAL_PROPERTIES.includes(name) ? undefined : awake()[name]),
    has: (_, name) => !TERMINAL_PROPERTIES.includes(name) && name in awake(),
    getPrototypeOf: () => Object.getPrototypeOf(awake()),
  });
  /** @type {any} */
  const stream = Object.setPrototypeOf({ fd }, prototype);
  return stream;
}

/** @param {number} fd */
const output = (fd) =>
  lazyStream(fd, "Writable", {
    write: (/** @type {Uint8Array} */ chunk, /** @type {unknown} */ _, /** @type {Function} */ done) => (writeOutput(fd, chunk), done()),
    // As in Node.js, it can be written to again after it has been ended or destroyed.
    /** @this {any} @param {unknown} error @param {Function} done */
    destroy(error, done) {
      done(error);
      this._undestroy();
    },
  });

export const stdout = output(1);
export const stderr = output(2);
export const stdin = lazyStream(0, "Readable", {
  /** @this {any} */
  read() {
    this.push(null);
  },
});
