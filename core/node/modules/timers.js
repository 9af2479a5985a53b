// node:timers: the timers that return objects, and their old helpers.
import { coded } from "../errors.js";
import { clearImmediate, clearInterval, clearTimeout, setImmediate, setInterval, setTimeout } from "../timers/timers.js";
import promises from "./timers/promises.js";

export { Timeout } from "../timers/timers.js";
export { clearImmediate, clearInterval, clearTimeout, promises, setImmediate, setInterval, setTimeout };

/** @param {any} timer */
export function active(timer) {
  timer?.refresh?.();
}

export const unenroll = clearTimeout;

export function enroll() {
  throw coded(Error, "ERR_METHOD_NOT_IMPLEMENTED", "Not implemented: timers.enroll() has left Node.js; use setTimeout()");
}

export default {
  setTimeout, clearTimeout, setImmediate, clearImmediate, setInterval, clearInterval, promises, active, enroll, unenroll,
};
