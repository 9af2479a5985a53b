import { serving } from "../contenders.mjs";
import { CPUS } from "../processes.mjs";
import { requestRace } from "../race.mjs";
import { PROXY } from "../workloads.mjs";

/** @type {import("../race.mjs").Benchmark} */
export default {
  about: "one outbound fetch for each request, to an upstream on the load's CPU",
  run: (settings) =>
    serving(
      "responder",
      { source: "" },
      ({ port }) => requestRace(settings, PROXY, { env: { UPSTREAM: `http://127.0.0.1:${port}/` } }),
      CPUS.load,
    ),
};
