// How util.inspect() writes an error: its stack, under the name of its class.

/** @typedef {import("./inspect.js").Walk} Walk */

const FRAME = "\n    at ";

/** V8 writes a stack when it is first read, so there it has a name that was given after construction. @param {any} error */
function stackOf(error) {
  const stack = error.stack ? String(error.stack) : Error.prototype.toString.call(error);
  return Object.hasOwn(error, "name") && typeof error.name === "string" ? stack.replace(/^\w*Error(?=[:\n]|$)/, () => error.name) : stack;
}

/** A subclass that sets no name has "Error" in its stack. @param {string} stack @param {string} name @param {string} title */
function retitle(stack, name, title) {
  const usual = name.endsWith("Error") && stack.startsWith(name) && ["", ":", "\n"].includes(stack.charAt(name.length));
  if (!usual || name === title) return stack;
  return (title.includes(name) ? title : `${title} [${name}]`) + stack.slice(name.length);
}

/** Folds a run of frames that the cause's stack will show again. @param {Walk} walk @param {string[]} frames @param {unknown} cause */
function foldShared(walk, frames, cause) {
  if (!(cause instanceof Error)) return;
  const theirs = stackOf(cause).split("\n");
  for (let start = 0; start < frames.length - 3; start++) {
    const at = theirs.indexOf(frames[start]);
    let count = 0;
    while (at >= 0 && start + count < frames.length && frames[start + count] === theirs[at + count]) count++;
    if (count <= 3) continue;
    frames.splice(start + 1, count - 2, walk.stylize(`    ... ${count - 2} lines matching cause stack trace ...`, "undefined"));
    return;
  }
}

/**
 * @param {Walk} walk @param {any} error @param {string} title of its class
 * @param {(string | symbol)[]} own its keys
 * @returns {{ base: string, keys: (string | symbol)[] }} its text, and the properties that add to that
 */
export function describeError(walk, error, title, own) {
  const original = stackOf(error);
  const repeats = (/** @type {string | symbol} */ key) =>
    (key === "name" || key === "message" || key === "stack") && typeof error[key] === "string" && original.includes(error[key]);
  const keys = walk.showHidden ? own : own.filter((key) => !repeats(key));
  if ("cause" in error && !keys.includes("cause")) keys.push("cause");
  if (Array.isArray(error.errors) && !keys.includes("errors")) keys.push("errors");

  let text = retitle(original, String(error.name ?? "Error"), title);
  // The message may itself quote frames.
  const message = typeof error.message === "string" ? error.message : "";
  const first = text.indexOf(FRAME, text.includes(message) ? text.indexOf(message) + message.length : 0);
  if (first < 0) {
    text = `[${text}]`;
  } else {
    const frames = text.slice(first + 1).split("\n");
    foldShared(walk, frames, error.cause);
    text = [text.slice(0, first), ...frames].join("\n");
  }
  return { base: text.replaceAll("\n", `\n${" ".repeat(walk.indent)}`), keys };
}
