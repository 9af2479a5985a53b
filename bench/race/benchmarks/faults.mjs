import { execFile } from "node:child_process";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { race } from "../race.mjs";
import { BUILD } from "../workloads.mjs";

const CHECK = fileURLToPath(new URL("../../../tests/faults/check.mjs", import.meta.url));
const FLAGS = "--threads 1 --cpu-ms 200 --memory-mb 32 --wall-ms 2000 --header-timeout-ms 1000 --allow-net 127.0.0.1";
const COMMAND = [path.join(BUILD, "weft"), "serve", "{dir}", "--listen", "127.0.0.1:{port}", ...FLAGS.split(" ")];

/** @returns {Promise<number>} how many checks passed; it fails unless all did */
const check = () =>
  new Promise((resolve, reject) => {
    execFile(process.execPath, [CHECK, "--", ...COMMAND], (error, stdout, stderr) =>
      error ? reject(new Error(stdout + stderr)) : resolve(parseInt(stdout)));
  });

/** @type {import("../race.mjs").Benchmark} */
export default {
  about: "the whole fault suite, with the checks that bound a latency",
  run: (settings) =>
    race({ ...settings, rounds: 1 }, ["weft"], async () => [
      [{ title: "fault suite", unit: "checks passed", better: "higher" }, await check()],
    ]),
};
