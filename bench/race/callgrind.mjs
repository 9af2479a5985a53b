// Counting a process's atomic writes. Callgrind's "global bus events" are the instructions that have
// a lock prefix or imply one, in all of its user-space code. That includes the compiler's full fence.
import { execFile } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { promisify } from "node:util";
import { BUILD, scratch } from "./workloads.mjs";

/** A launcher for a Site. */
export const CALLGRIND = [
  "env", `LD_PRELOAD=${BUILD}/bench/no_tick.so`,
  "valgrind", "--tool=callgrind", "--collect-bus=yes", "--separate-callers=1", "--fair-sched=yes",
  "--compress-strings=no", "--compress-pos=no", `--callgrind-out-file=${scratch}/callgrind.%p`,
  "--quiet", `--vgdb-prefix=${scratch}/vgdb`,
];

/** @param {number} pid @param {string} command */
const tell = (pid, command) => promisify(execFile)("vgdb", [`--vgdb-prefix=${scratch}/vgdb`, `--pid=${pid}`, command], { timeout: 120000 });

/**
 * @param {string} dump in callgrind's format, whose lines of cost are: position, instructions, bus events
 * @returns {Map<string, number>} by "FUNCTION from CALLER"
 */
function parse(dump) {
  const writes = new Map();
  let [object, name, afterCall] = ["", "", false];
  for (const line of dump.split("\n")) {
    if (line.startsWith("ob=")) object = path.basename(line.slice(3));
    if (line.startsWith("fn=")) name = line.slice(3);
    // The cost that follows a call is that of the callee, which has lines of its own.
    const count = /^\d/.test(line) && !afterCall ? Number(line.split(" ")[2] ?? 0) : 0;
    afterCall = line.startsWith("calls=");
    if (!count) continue;
    // A number between the two names is a depth of recursion. A stripped library has only addresses.
    const [callee, caller] = name.replace(/@[^']*/g, "").split("'").filter((part) => !/^\d+$/.test(part));
    const key = callee.startsWith("0x") ? object : `${callee} from ${!caller || caller.startsWith("0x") ? "a stripped library" : caller}`;
    writes.set(key, (writes.get(key) ?? 0) + count);
  }
  const [total, sum] = [Number(/^totals: \d+ ?(\d*)/m.exec(dump)?.[1]), [...writes.values()].reduce((a, b) => a + b, 0)];
  if (sum !== total) throw new Error(`callgrind counted ${total} atomic writes, but its functions have ${sum}`);
  return writes;
}

/**
 * @param {number} pid of a process that CALLGRIND has started
 * @param {() => Promise<unknown>} task
 * @returns {Promise<Map<string, number>>} the atomic writes of all its threads during `task`, by function
 */
export async function atomicWrites(pid, task) {
  await tell(pid, "zero");
  await task();
  await tell(pid, "dump");
  const file = path.join(scratch, String(fs.readdirSync(scratch).find((name) => name.startsWith(`callgrind.${pid}.`))));
  const dump = fs.readFileSync(file, "utf8");
  fs.rmSync(file);
  return parse(dump);
}
