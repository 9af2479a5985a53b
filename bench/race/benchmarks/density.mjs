import { serving } from "../contenders.mjs";
import { askEach } from "../load.mjs";
import { cpuSeconds, residentKiB } from "../processes.mjs";
import { race } from "../race.mjs";
import { HELLO, HONO, tenants } from "../workloads.mjs";

const COUNT = 500;

/**
 * From the start of the process until each tenant has answered once. That counts the loading of
 * tenants whether a host does it at start-up, as workerd does, or on first use.
 * @param {string} name
 * @param {import("../workloads.mjs").Workload} workload
 * @param {number} count
 */
function startAndAsk(name, workload, count) {
  const source = tenants(workload, count);
  const start = performance.now();
  return serving(name, { source }, async (server) => {
    await askEach(server, workload, count);
    return { ms: performance.now() - start, cpuMs: 1000 * cpuSeconds(server.pid), kib: residentKiB(server.pid) };
  });
}

/** @type {import("../race.mjs").Benchmark} */
export default {
  about: `memory, and time to load and first answer, for each of ${COUNT} distinct tenants`,
  run: (settings) =>
    race(settings, settings.pick(["weft", "workerd"]), async (name) => {
      /** @type {import("../race.mjs").Figure[]} */
      const figures = [];
      for (const workload of [HELLO, HONO]) {
        const title = `${workload.name}, ${COUNT} tenants`;
        // What a process costs with one tenant is not the tenants' cost.
        const one = await startAndAsk(name, workload, 1);
        const many = await startAndAsk(name, workload, COUNT + 1);
        figures.push(
          [{ title, unit: "resident KiB per warm tenant", better: "lower" }, (many.kib - one.kib) / COUNT],
          [{ title, unit: "ms to load and first answer", better: "lower" }, (many.ms - one.ms) / COUNT],
          [{ title, unit: "CPU ms to load and first answer", better: "lower" }, (many.cpuMs - one.cpuMs) / COUNT],
        );
      }
      return figures;
    }),
};
