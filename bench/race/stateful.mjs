// The project that binds every store, and the race that its benchmarks share.
import fs from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { serving } from "./contenders.mjs";
import { CONNECTIONS, askEach, wrk } from "./load.mjs";
import { cpuSeconds } from "./processes.mjs";
import { race } from "./race.mjs";
import { scratch } from "./workloads.mjs";

/**
 * @typedef {object} Operation
 * @property {string} name in bench/workloads/stores.js
 * @property {string} store
 * @property {string} about
 * @property {string} [readBy] for a write, the operation that must then see it
 */

const CONFIG = {
  name: "stores",
  main: "index.js",
  no_bundle: true,
  compatibility_date: "2026-01-01",
  kv_namespaces: [{ binding: "KV", id: "items" }],
  d1_databases: [{ binding: "DB", database_name: "items", database_id: "items" }],
  r2_buckets: [{ binding: "BUCKET", bucket_name: "items" }],
  durable_objects: { bindings: [{ name: "ITEMS", class_name: "Items" }] },
  migrations: [{ tag: "v1", new_sqlite_classes: ["Items"] }],
};

/** @param {string} folder which is made */
export function writeProject(folder) {
  fs.mkdirSync(folder, { recursive: true });
  fs.copyFileSync(new URL("../workloads/stores.js", import.meta.url), path.join(folder, "index.js"));
  fs.writeFileSync(path.join(folder, "wrangler.json"), JSON.stringify(CONFIG));
  return folder;
}

/**
 * As serving(), for the project, with nothing stored.
 * @template T
 * @param {string} name
 * @param {(server: import("./contenders.mjs").Server) => Promise<T>} use
 * @param {string[]} [launcher]
 */
export async function servingProject(name, use, launcher) {
  const data = fs.mkdtempSync(path.join(scratch, "data-"));
  try {
    return await serving(name, { source: writeProject(path.join(scratch, "stores")), data, launcher }, use);
  } finally {
    fs.rmSync(data, { recursive: true });
  }
}

/** @param {string} target @returns {import("./workloads.mjs").Workload} */
const asking = (target) => ({ name: target, target: `/${target}`, answer: "ok" });

/**
 * A write waits for the disk, so it is also measured by the clock.
 * @param {import("./contenders.mjs").Server} server @param {Operation} operation @param {number} seconds
 * @returns {Promise<import("./race.mjs").Figure[]>}
 */
async function measure(server, { name, about, readBy }, seconds) {
  await askEach(server, asking(readBy ? `readBack/${name}/${readBy}` : name));
  await wrk(server, asking(name), { seconds: Math.ceil(seconds / 3) });
  // This waits behind what the warm-up has left to do.
  await askEach(server, asking(name));
  await sleep(50);
  const [before, began] = [cpuSeconds(server.pid), performance.now()];
  const requests = await wrk(server, asking(name), { seconds });
  const [used, took] = [cpuSeconds(server.pid) - before, (performance.now() - began) / 1000];
  await askEach(server, asking(name));
  const title = `${name}: ${about}, ${CONNECTIONS} connections`;
  return [
    [{ title, unit: "requests per second", better: "higher" }, readBy ? requests / took : NaN],
    [{ title, unit: "requests per CPU second", better: "higher" }, requests / used],
  ];
}

/** @param {import("./race.mjs").Settings} settings @param {Operation[]} operations @param {string[]} [launcher] */
export function operationRace(settings, operations, launcher) {
  const chosen = operations.filter(({ name }) => settings.wants(name));
  return race(settings, chosen.length ? settings.pick(["weft", "workerd"]) : [], (name) =>
    servingProject(name, async (server) => {
      for (const store of new Set(chosen.map((operation) => operation.store))) await askEach(server, asking(`fill/${store}`));
      const figures = [];
      for (const operation of chosen) figures.push(...await measure(server, operation, settings.seconds));
      return figures;
    }, launcher));
}
