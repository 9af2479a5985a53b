// The `process` object: its events, its warnings and its end.
import { require } from "native:module";
import { currentRequest, endInstance, isProgram, logText, setFinisher } from "native:process";
import { ERR_INVALID_ARG_TYPE, validateString } from "../errors.js";
import { EventEmitter } from "../modules/events.js";
import * as members from "./members.js";

/** @param {any} warning @param {any} [type] @param {any} [code] */
export function emitWarning(warning, type, code) {
  let detail;
  if (typeof type === "object" && type && !Array.isArray(type)) ({ type, code, detail } = type);
  else if (typeof type === "function") type = code = undefined;
  if (typeof code === "function") code = undefined;
  if (type !== undefined) validateString(type, "type");
  if (code !== undefined) validateString(code, "code");
  if (typeof warning === "string") {
    warning = Object.assign(new Error(warning), { name: type || "Warning" }, code !== undefined && { code });
    if (typeof detail === "string") warning.detail = detail;
  } else if (!(warning instanceof Error)) {
    throw ERR_INVALID_ARG_TYPE("warning", ["Error", "string"], warning);
  }
  if (warning.name === "DeprecationWarning" && process.noDeprecation) return;
  members.nextTick(() => {
    if (warning.name === "DeprecationWarning" && process.throwDeprecation) throw warning;
    if (process.emit("warning", warning)) return;
    const text = `${warning.code ? `[${warning.code}] ` : ""}${warning.name}: ${warning.message}`;
    logText(warning.detail ? `${text}\n${warning.detail}` : text, true);
  });
}

/** Tells the `exit` listeners once, and they may change the status. @param {number} status */
function finish(status) {
  if (status) process.exitCode = status;
  if (!process._exiting) {
    process._exiting = true;
    process.emit("exit", Number(process.exitCode ?? 0));
  }
  return Number(process.exitCode ?? 0);
}

/**
 * A function's request ends with its instance, since nothing that waits for the calling code could go on.
 * Outside a request the call is only logged, as on workerd.
 * @param {unknown} [code]
 */
export function reallyExit(code = 0) {
  if (isProgram) return require("weft:process").exit(code);
  const called = `The Node.js process.exit(${code}) API was called`;
  if (!currentRequest()) return logText(`${called} outside a request, and is ignored`, true);
  logText(`${called}: replacing the instance`, true);
  endInstance();
}

/** @param {unknown} [code] */
export function exit(code) {
  if (!isProgram) return reallyExit(code ?? process.exitCode);
  process.exitCode = code ?? process.exitCode;
  reallyExit(finish(0));
}

export function abort() {
  reallyExit(134);
}

/** @type {any} */
export const process = Object.assign(new EventEmitter(), members, { emitWarning, exit, reallyExit, abort });
Object.defineProperty(process, Symbol.toStringTag, { value: "process", writable: true, configurable: true });

// An error that has a listener here counts as handled, as it does in Node.js.
addEventListener("unhandledrejection", (event) => {
  if (process.emit("unhandledRejection", event.reason, event.promise)) event.preventDefault();
});
addEventListener("rejectionhandled", (event) => process.emit("rejectionHandled", event.promise));
addEventListener("error", (event) => {
  process.emit("uncaughtExceptionMonitor", event.error, "uncaughtException");
  if (process.emit("uncaughtException", event.error, "uncaughtException")) event.preventDefault();
});

if (isProgram) setFinisher(finish);
