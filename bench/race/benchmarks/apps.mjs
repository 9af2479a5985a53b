import fs from "node:fs";
import { serving } from "../contenders.mjs";
import { askEach, cpuRate } from "../load.mjs";
import { geometricMean, race } from "../race.mjs";
import { costFigures, processCost, tenantCost } from "../start-up.mjs";
import { bundleApps } from "../workloads.mjs";

/**
 * @typedef {import("../race.mjs").Settings} Settings
 * @typedef {import("../race.mjs").Table} Table
 * @typedef {import("../workloads.mjs").Workload & { app: string, source: string, varies?: boolean }} AppRequest
 */

const CONTENDERS = ["weft", "workerd", "bun"];
const CONNECTIONS = 8;
const TENANTS = 40;

/** @type {Record<string, { name: string, app: string, path: string, text?: string }[]>} */
const GROUPS = JSON.parse(fs.readFileSync(new URL("../../workloads/apps.json", import.meta.url), "utf8"));

/** Each contender must give the answer that the first one gave. @param {Settings} settings @param {AppRequest} request */
function raceRate(settings, request) {
  // A library has far more code for a JIT to warm up on than a small function has.
  const load = { seconds: settings.seconds, warmUpSeconds: settings.seconds, connections: CONNECTIONS };
  return race(settings, settings.pick(CONTENDERS), (name) =>
    serving(name, request, async (server) => {
      if (!request.varies) request.answer ??= await askEach(server, request);
      return [[{ title: request.name, unit: "requests per CPU second", better: "higher" }, await cpuRate(server, request, load)]];
    }));
}

/** Bun hosts no tenants, so each of its own is a whole process. @param {Settings} settings @param {AppRequest} request */
function raceStart(settings, request) {
  const hosted = tenantCost(request.source, request, TENANTS);
  return race(settings, settings.pick(CONTENDERS), async (name) =>
    costFigures(request.app, await (name === "bun" ? processCost(name, request.source, request, 1) : hosted(name))));
}

/** @type {import("../race.mjs").Benchmark} */
export default {
  about: `real libraries: the rate of requests, and memory and time to the first answer for each of ${TENANTS} tenants`,
  async run(settings) {
    const fileOf = bundleApps();
    /** @type {Table[]} */
    const all = [];
    for (const [group, entries] of Object.entries(GROUPS)) {
      const requests = entries.map((entry) => ({ ...entry, target: entry.path, body: entry.text, source: fileOf(entry.app) }));
      const firstOfEachApp = requests.filter(({ app }, i) => requests.findIndex((other) => other.app === app) === i);
      /** @type {Table[]} */
      const tables = [];
      for (const request of requests) tables.push(...await raceRate(settings, request));
      for (const request of firstOfEachApp) tables.push(...await raceStart(settings, request));
      const units = [...new Set(tables.map(({ unit }) => unit))];
      all.push(...tables, ...units.map((unit) => geometricMean(`${group} apps, geometric mean`, tables.filter((table) => table.unit === unit))));
    }
    return all;
  },
};
