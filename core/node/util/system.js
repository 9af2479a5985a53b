// The parts of node:util that name the system's errors and the frames of the stack.
import { errnoDescription, errnoName } from "native:node-util";
import { ERR_OUT_OF_RANGE, validateInteger, validateNumber, validateObject } from "../errors.js";

const LAST_ERRNO = 133;

/** libuv's own numbers. @type {[number, [string, string]][]} */
const OTHERS = [
  [-3001, ["EAI_AGAIN", "temporary failure"]],
  [-3004, ["EAI_FAIL", "permanent failure"]],
  [-3007, ["EAI_NODATA", "no address"]],
  [-3008, ["EAI_NONAME", "unknown node or service"]],
  [-4094, ["UNKNOWN", "unknown error"]],
  [-4095, ["EOF", "end of file"]],
];

/** @param {number} errno a negative one @returns {[string, string] | undefined} */
function describe(errno) {
  const name = errno >= -LAST_ERRNO && errnoName(-errno);
  return name ? [name, String(errnoDescription(-errno)).toLowerCase()] : OTHERS.find(([number]) => number === errno)?.[1];
}

export function getSystemErrorMap() {
  const known = Array.from({ length: LAST_ERRNO }, (_, i) => /** @type {const} */ ([-1 - i, describe(-1 - i)]));
  return new Map([...known.filter(([, entry]) => entry), ...OTHERS]);
}

/** @param {number} errno @param {0 | 1} part its name or its message */
export function systemErrorText(errno, part) {
  validateNumber(errno, "err");
  if (errno >= 0 || !Number.isSafeInteger(errno)) throw ERR_OUT_OF_RANGE("err", "a negative integer", errno);
  return describe(errno)?.[part] ?? `Unknown system error ${errno}`;
}

/** @param {Function} entry the frames below this function's are given @param {any} count @param {object} options */
export function callSites(entry, count = 10, options = {}) {
  if (typeof count === "object" && count) [count, options] = [10, count];
  validateObject(options, "options");
  validateInteger(count, "frameCount", 1, 200);
  const engine = /** @type {any} */ (Error);
  const { prepareStackTrace, stackTraceLimit } = engine;
  const holder = { stack: /** @type {any[]} */ ([]) };
  try {
    Object.assign(engine, { stackTraceLimit: count, prepareStackTrace: (/** @type {unknown} */ _, /** @type {unknown} */ sites) => sites });
    engine.captureStackTrace(holder, entry);
  } finally {
    Object.assign(engine, { prepareStackTrace, stackTraceLimit });
  }
  return holder.stack.filter((site) => !site.isNative()).map((site) => ({
    functionName: site.getFunctionName() ?? "",
    scriptId: site.getFileName(),
    scriptName: site.getFileName(),
    lineNumber: site.getLineNumber(),
    column: site.getColumnNumber(),
    columnNumber: site.getColumnNumber(),
  }));
}
