import { race } from "../race.mjs";
import { costFigures, tenantCost } from "../start-up.mjs";
import { bundle, HELLO, HONO } from "../workloads.mjs";

const COUNT = 500;

/** @type {import("../race.mjs").Benchmark} */
export default {
  about: `memory, and time to load and first answer, for each of ${COUNT} distinct tenants`,
  async run(settings) {
    const tables = [];
    for (const workload of [HELLO, HONO]) {
      const cost = tenantCost(bundle(workload.name), workload, COUNT), title = `${workload.name}, ${COUNT} tenants`;
      tables.push(...await race(settings, settings.pick(["weft", "workerd"]), async (name) => costFigures(title, await cost(name))));
    }
    return tables;
  },
};
