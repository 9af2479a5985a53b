// node:os. Its answers are workerd's, and the same on every machine, so they say nothing of the host.
import { validateInt32, validateObject, validateOneOf } from "../errors.js";
import { dlopen, errno, priority, signals, UV_UDP_REUSEADDR } from "../packages/os.js";

export const constants = Object.freeze({ UV_UDP_REUSEADDR, dlopen, errno, priority, signals });
export const EOL = "\n", devNull = "/dev/null";

/** As in Node.js, the function also converts to its answer. @template T @param {T} answer */
const fixed = (answer) => Object.assign(() => answer, { [Symbol.toPrimitive]: () => answer });

export const arch = fixed("x64"), machine = fixed("x86_64"), endianness = fixed("LE");
export const platform = fixed("linux"), type = fixed("Linux"), release = fixed(""), version = fixed("");
export const hostname = fixed("localhost"), homedir = fixed("/tmp/"), tmpdir = fixed("/tmp/");
export const availableParallelism = fixed(1), freemem = fixed(0), totalmem = fixed(0), uptime = fixed(0);
export const cpus = () => [], loadavg = () => [0, 0, 0], networkInterfaces = () => ({});

/** @param {{ encoding?: any }} [options] */
export function userInfo(options = {}) {
  validateObject(options, "options");
  validateOneOf(options.encoding ?? "utf8", "options.encoding", ["utf8", "utf-8", "buffer"]);
  return {};
}

export function getPriority(pid = 0) {
  validateInt32(pid, "pid");
  return 0;
}

/** It has no effect. @param {number} pid or the priority */
export function setPriority(pid, value = 0) {
  validateInt32(pid, "pid");
  validateInt32(value, "priority", -20, 19);
}

export default {
  EOL, arch, availableParallelism, constants, cpus, devNull, endianness, freemem, getPriority, homedir, hostname,
  loadavg, machine, networkInterfaces, platform, release, setPriority, tmpdir, totalmem, type, uptime, userInfo,
  version,
};
