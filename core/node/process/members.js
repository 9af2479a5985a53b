// The members of `process` that need no emitter: facts, clocks and gauges, and what a function cannot do.
import { now } from "native:clock";
import { require, requireBuiltin } from "native:module";
import { entryUrl, isProgram, logText, usage } from "native:process";
import {
  coded, ERR_INVALID_ARG_TYPE, ERR_INVALID_ARG_VALUE, ERR_OUT_OF_RANGE, validateArray, validateFunction, validateString,
} from "../errors.js";
import { unsupported } from "../unsupported.js";
import { env } from "./env.js";
import { currentPlace } from "./place.js";
import { stdin } from "./stdio.js";

export { env };
export { stderr, stdin, stdout } from "./stdio.js";

const { queueMicrotask } = globalThis;

// Facts. They are the same on every machine, so they say nothing of the host.

export const title = "weft", argv0 = "weft", execPath = "", platform = "linux", arch = "x64";
export const pid = 1, ppid = 0, debugPort = 0;
/** Libraries split the others without looking whether they are there. */
export const versions = { node: "22.19.0", v8: "", uv: "", modules: "", napi: "", openssl: "", zlib: "", icu: "", unicode: "" };
export const version = `v${versions.node}`;
export const release = { name: "node", lts: "Jod", sourceUrl: "", headersUrl: "" };
export const argv = isProgram
  ? ["weft", decodeURIComponent(new URL(entryUrl()).pathname), ...require("weft:process").args]
  : ["weft"];
/** @type {string[]} */
export const execArgv = [];
/** @type {string[]} */
export const moduleLoadList = [];
/** @type {string[]} */
export const _preload_modules = [];
export const config = { target_defaults: {}, variables: {} };
export const features = { inspector: false, debug: false, uv: false, ipv6: true, tls: true, typescript: false };
export const allowedNodeEnvironmentFlags = new Set();
export const permission = { has: () => false };
export const report = { getReport: () => ({}), writeReport: unsupported("process.report.writeReport") };
export const finalization = { register: ignore, registerBeforeExit: ignore, unregister: ignore };
export const channel = null, domain = null, connected = false, sourceMapsEnabled = false, _exiting = false;
export const noDeprecation = false, throwDeprecation = false, traceDeprecation = false;
export const exitCode = undefined, _channel = undefined, _disconnect = undefined, _handleQueue = undefined;
export const _pendingMessage = undefined, _send = undefined;

/** @param {Function} callback @param {unknown[]} args */
export function nextTick(callback, ...args) {
  validateFunction(callback, "callback");
  queueMicrotask(args.length ? () => callback(...args) : /** @type {() => void} */ (callback));
}

/** @param {string} id */
export function getBuiltinModule(id) {
  validateString(id, "id");
  return requireBuiltin("node/module/builtins.js").builtinOf(id);
}

// Clocks and gauges, which are the instance's own.

export const uptime = () => now() / 1000;

/** @param {[number, number]} [since] */
export function hrtime(since) {
  let nanoseconds = Math.round(now() * 1e6);
  if (since !== undefined) {
    validateArray(since, "time");
    if (since.length !== 2) throw ERR_OUT_OF_RANGE("time", "2", since.length);
    nanoseconds -= since[0] * 1e9 + since[1];
  }
  const seconds = Math.floor(nanoseconds / 1e9);
  return [seconds, nanoseconds - seconds * 1e9];
}
hrtime.bigint = () => BigInt(Math.round(now() * 1e6));

export function memoryUsage() {
  const [used] = usage();
  return { rss: used, heapTotal: used, heapUsed: used, external: 0, arrayBuffers: 0 };
}
memoryUsage.rss = () => usage()[0];

export const constrainedMemory = () => usage()[1];
export const availableMemory = () => Math.max(usage()[1] - usage()[0], 0);

/** @param {{ user: number }} [since] */
export const cpuUsage = (since) => ({ user: Math.round(usage()[2] / 1000) - (since?.user ?? 0), system: 0 });
export const threadCpuUsage = cpuUsage;

export function resourceUsage() {
  const unknown = ["systemCPUTime", "sharedMemorySize", "unsharedDataSize", "unsharedStackSize", "minorPageFault",
    "majorPageFault", "swappedOut", "fsRead", "fsWrite", "ipcSent", "ipcReceived", "signalsCount",
    "voluntaryContextSwitches", "involuntaryContextSwitches"];
  const known = { userCPUTime: cpuUsage().user, maxRSS: Math.round(usage()[0] / 1024) };
  return { ...known, ...Object.fromEntries(unknown.map((name) => [name, 0])) };
}

// Files and users.

export const cwd = () => currentPlace().cwd;

/** @param {string} directory */
export function chdir(directory) {
  validateString(directory, "directory");
  requireBuiltin("node/fs/tree.js").changeFolder(directory);
}

/** Variables that are set already keep their values. @param {unknown} [path] */
export function loadEnvFile(path = ".env") {
  const text = requireBuiltin("node/modules/fs.js").readFileSync(path, "utf8");
  for (const [name, value] of Object.entries(requireBuiltin("node/modules/util.js").parseEnv(text))) env[name] ??= value;
}

/** The mask never changes. @param {unknown} [mask] */
export function umask(mask = 0) {
  if (typeof mask !== "number" && typeof mask !== "string") throw ERR_INVALID_ARG_TYPE("mask", "number", mask);
  const value = typeof mask === "number" ? mask : /^[0-7]+$/.test(mask) ? parseInt(mask, 8) : NaN;
  if (value !== value >>> 0) throw ERR_INVALID_ARG_VALUE("mask", mask, "must be a 32-bit unsigned integer or an octal string");
  return 0o22;
}

export const getuid = () => 0, geteuid = getuid, getgid = getuid, getegid = getuid;
export const getgroups = () => [0];

/** @param {string} syscall */
const keepUser = (syscall) => (/** @type {unknown} */ id) => {
  if (id !== 0 && id !== "root") throw coded(Error, "EPERM", `EPERM: operation not permitted, ${syscall}`, { syscall });
};
export const setuid = keepUser("setuid"), seteuid = keepUser("seteuid"), setgid = keepUser("setgid");
export const setegid = keepUser("setegid"), setgroups = keepUser("setgroups"), initgroups = keepUser("initgroups");

// The rest.

function ignore() {}

export const _debugEnd = ignore, _debugProcess = ignore, _startProfilerIdleNotifier = ignore, _tickCallback = ignore;
export const _stopProfilerIdleNotifier = ignore, setSourceMapsEnabled = ignore;
export const ref = (/** @type {any} */ handle) => void handle?.ref?.();
export const unref = (/** @type {any} */ handle) => void handle?.unref?.();
export const _getActiveHandles = () => [], _getActiveRequests = () => [];
export const _rawDebug = (/** @type {unknown[]} */ ...values) => logText(requireBuiltin("node/modules/util.js").format(...values), true);
export const getSourceMapsSupport = () => ({ enabled: false, nodeModules: false, generatedCode: false });
export const openStdin = () => stdin;
export const send = () => false;

/** @param {unknown} holds @param {string} [message] */
export function assert(holds, message) {
  if (!holds) throw coded(Error, "ERR_ASSERTION", message ?? "assertion error");
}

/** @param {string} name */
const lacking = (name) => unsupported(`process.${name}`);

export const kill = lacking("kill"), _kill = lacking("_kill"), execve = lacking("execve"), dlopen = lacking("dlopen");
export const binding = lacking("binding"), _linkedBinding = lacking("_linkedBinding"), _fatalException = lacking("_fatalException");
export const getActiveResourcesInfo = lacking("getActiveResourcesInfo");
export const hasUncaughtExceptionCaptureCallback = lacking("hasUncaughtExceptionCaptureCallback");
export const setUncaughtExceptionCaptureCallback = lacking("setUncaughtExceptionCaptureCallback");
