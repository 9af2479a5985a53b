import fs from "node:fs";
import { runScript } from "../contenders.mjs";
import { BOTH_CPUS } from "../processes.mjs";
import { race } from "../race.mjs";
import { bundle } from "../workloads.mjs";

/** @type {import("../race.mjs").Benchmark} */
export default {
  about: "postMessage round trips and worker start-up, on two CPUs",
  run(settings) {
    const file = bundle("workers");
    fs.copyFileSync(file, file.replace(/\.mjs$/, ".worker.mjs"));
    return race(settings, settings.pick(["weft", "node", "bun", "deno"]), async (name) =>
      Object.entries(JSON.parse(await runScript(name, file, BOTH_CPUS))).map(([key, time]) => {
        const [part, unit] = key.split("_");
        return [{ title: `workers: ${part}`, unit, better: "lower" }, time];
      }));
  },
};
