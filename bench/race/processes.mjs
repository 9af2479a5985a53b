// Starting pinned processes, and reading what they cost.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";

/**
 * @typedef {object} Process
 * @property {number} pid
 * @property {Promise<string>} output what it printed, once it has exited with 0
 * @property {() => Promise<void>} stop
 */

const TICKS_PER_SECOND = Number(execFileSync("getconf", ["CLK_TCK"]));

/** @param {number | "self"} pid @param {string} name @returns {string} */
function statusField(pid, name) {
  const status = fs.readFileSync(`/proc/${pid}/status`, "latin1");
  return new RegExp(`^${name}:\\s*(\\S+)`, "m").exec(status)?.[1] ?? "";
}

// The two ends of the allowed list are the least likely to be threads of one core.
const allowed = statusField("self", "Cpus_allowed_list").split(/[,-]/).map(Number);
export const CPUS = { load: allowed[0], server: allowed[allowed.length - 1] };
export const BOTH_CPUS = `${CPUS.load},${CPUS.server}`;

/** @type {Set<import("node:child_process").ChildProcess>} */
const running = new Set();
process.on("exit", () => running.forEach((child) => child.kill("SIGKILL")));
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => process.exit(1));

/**
 * @param {number | string} cpu or a list of them
 * @param {string[]} command
 * @param {Record<string, string>} [env]
 * @returns {Process}
 */
export function start(cpu, command, env = {}) {
  const child = spawn("taskset", ["--cpu-list", String(cpu), ...command], {
    env: { ...process.env, ...env },
    stdio: ["ignore", "pipe", "pipe"],
  });
  let [stdout, stderr] = ["", ""];
  child.stdout.on("data", (text) => (stdout += text));
  child.stderr.on("data", (text) => (stderr = (stderr + text).slice(-2000)));
  running.add(child);

  const output = once(child, "close").then(([code, signal]) => {
    running.delete(child);
    if (code !== 0) throw new Error(`${command[0]} ended with ${code ?? signal}: ${stderr}`);
    return stdout;
  });
  const ended = output.then(() => {}, () => {});
  return { pid: child.pid ?? 0, output, stop: () => (child.kill("SIGKILL"), ended) };
}

/** User and system time of all of a process's threads. @param {number} pid @returns {number} */
export function cpuSeconds(pid) {
  const stat = fs.readFileSync(`/proc/${pid}/stat`, "latin1");
  const [user, system] = stat.slice(stat.lastIndexOf(")") + 2).split(" ").slice(11, 13);
  return (Number(user) + Number(system)) / TICKS_PER_SECOND;
}

/** @param {number} pid @returns {Map<string, number>} the nanoseconds that each living thread has run */
const threadTimes = (pid) => new Map(fs.readdirSync(`/proc/${pid}/task`).flatMap((id) => {
  try {
    return [[id, parseInt(fs.readFileSync(`/proc/${pid}/task/${id}/schedstat`, "latin1"))]];
  } catch {
    return [];
  }
}));

/** For a young process: ticks are rounded down, and threads' times miss those that ended. @param {number} pid */
export const cpuSecondsSoFar = (pid) => Math.max(cpuSeconds(pid), [...threadTimes(pid).values()].reduce((a, b) => a + b, 0) / 1e9);

/**
 * A finer clock than cpuSeconds(), which counts in ticks. It misses what a thread used if that has ended.
 * @param {number} pid
 * @returns {() => number} the CPU seconds that the process's threads have used since this call
 */
export function cpuStopwatch(pid) {
  const before = threadTimes(pid);
  return () => [...threadTimes(pid)].reduce((sum, [id, ns]) => sum + ns - (before.get(id) ?? 0), 0) / 1e9;
}

/** @param {string | number} cpus */
const moveTo = (cpus) => execFileSync("taskset", ["--pid", "--cpu-list", String(cpus), String(process.pid)]);

/** For a benchmark in which this process is the load, which must keep off the server's CPU. */
export const keepToLoadCpu = () => void moveTo(CPUS.load);

/**
 * For a benchmark that makes its own load. It runs `task` with this process on each of the two CPUs
 * in turn, since a request costs a thread on the load's CPU something else than one on the other.
 * @param {() => Promise<unknown>} task
 */
export async function fromEachCpu(task) {
  const before = statusField("self", "Cpus_allowed_list");
  try {
    for (const cpu of [CPUS.load, CPUS.server]) {
      moveTo(cpu);
      await task();
    }
  } finally {
    moveTo(before);
  }
}

/** @param {number} pid @returns {number} */
export const residentKiB = (pid) => Number(statusField(pid, "VmRSS"));
