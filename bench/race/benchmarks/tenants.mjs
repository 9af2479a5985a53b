import { serving } from "../contenders.mjs";
import { cpuRate } from "../load.mjs";
import { residentKiB } from "../processes.mjs";
import { race } from "../race.mjs";
import { HELLO, tenants } from "../workloads.mjs";

const COUNTS = [1, 100, 1000, 10000];
const title = "hello, by tenants";

/** @type {import("../race.mjs").Benchmark} */
export default {
  about: "the cost of a request from 1 to 10,000 distinct tenants, asked in turn",
  run(settings) {
    const folders = new Map(COUNTS.map((count) => [count, tenants(HELLO, count)]));
    return race(settings, COUNTS.map((count) => `weft ${count}`), (label) => {
      const load = { seconds: settings.seconds, tenants: Number(label.split(" ")[1]) };
      return serving("weft", { source: String(folders.get(load.tenants)) }, async (server) => [
        [{ title, unit: "CPU µs per request", better: "lower" }, 1e6 / (await cpuRate(server, HELLO, load))],
        [{ title, unit: "resident MiB in all", better: "lower" }, residentKiB(server.pid) / 1024],
      ]);
    });
  },
};
