// node:console: the global console, and Console, which writes to streams.
import { requireBuiltin } from "native:module";
import { coded } from "../errors.js";
import { unsupportedIn } from "../unsupported.js";

const util = () => requireBuiltin("node/modules/util.js");

export class Console {
  /** @param {any} stdout or options @param {any} [stderr] */
  constructor(stdout, stderr) {
    const options = stdout?.write ? { stdout, stderr } : { ...stdout };
    const { inspectOptions = {}, groupIndentation = 2 } = options;
    options.stderr ??= options.stdout;
    for (const name of ["stdout", "stderr"]) {
      if (typeof options[name]?.write === "function") continue;
      throw coded(TypeError, "ERR_CONSOLE_WRITABLE_STREAM", `Console expects a writable stream instance for ${name}`);
    }
    let indent = "";
    const counts = new Map(), timers = new Map();
    /** @param {any} stream */
    const printer = (stream) => (/** @type {unknown[]} */ ...values) =>
      void stream.write(`${indent}${util().formatWithOptions(inspectOptions, ...values).replaceAll("\n", `\n${indent}`)}\n`);
    const log = printer(options.stdout), error = printer(options.stderr);

    /** @param {unknown[]} values */
    function group(...values) {
      if (values.length) log(...values);
      indent += " ".repeat(groupIndentation);
    }

    /** @param {unknown[]} values */
    function timeLog(label = "default", ...values) {
      if (timers.has(label)) log("%s: %sms", label, (performance.now() - timers.get(label)).toFixed(3), ...values);
    }

    Object.assign(this, {
      log, info: log, debug: log, dirxml: log, table: log, error, warn: error, group, groupCollapsed: group, timeLog,
      groupEnd: () => void (indent = indent.slice(groupIndentation)),
      clear() {},
      dir: (/** @type {unknown} */ value, /** @type {object} */ given) => log(util().inspect(value, { ...inspectOptions, ...given })),
      trace: (/** @type {unknown[]} */ ...values) => error(Object.assign(new Error(util().format(...values)), { name: "Trace" })),
      assert: (/** @type {unknown} */ holds, /** @type {unknown[]} */ ...values) =>
        void (holds || error(values.length ? `Assertion failed: ${util().format(...values)}` : "Assertion failed")),
      count: (label = "default") => log("%s: %d", label, counts.set(label, (counts.get(label) ?? 0) + 1).get(label)),
      countReset: (label = "default") => void counts.delete(label),
      time: (label = "default") => void timers.set(label, timers.get(label) ?? performance.now()),
      timeEnd: (label = "default") => (timeLog(label), void timers.delete(label)),
    });
  }
}

function ignore() {}

const lacking = unsupportedIn("console");

/** @type {any} */
const console = Object.assign(globalThis.console, {
  Console, profile: ignore, profileEnd: ignore, timeStamp: ignore, context: lacking.context,
});

export const {
  assert, clear, context, count, countReset, debug, dir, dirxml, error, group, groupCollapsed, groupEnd, info, log, profile,
  profileEnd, table, time, timeEnd, timeLog, timeStamp, trace, warn,
} = console;

// It is not put on the global console, since React calls it there if it exists.
export const { createTask } = lacking;
export default console;
