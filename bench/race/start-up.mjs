// What a tenant costs to load and to ask once.
import { serving } from "./contenders.mjs";
import { askEach } from "./load.mjs";
import { cpuSecondsSoFar, residentKiB } from "./processes.mjs";
import { tenantsOf } from "./workloads.mjs";

/**
 * @typedef {import("./workloads.mjs").Workload} Workload
 * @typedef {{ ms: number, cpuMs: number, kib: number }} Cost
 */

/**
 * From the start of the process until each tenant has answered once. That counts the loading of
 * tenants whether a host does it at start-up, as workerd does, or on first use.
 * @param {string} name @param {string} source @param {Workload} workload @param {number} count
 * @returns {Promise<Cost>}
 */
export function processCost(name, source, workload, count) {
  const start = performance.now();
  return serving(name, { source }, async (server) => {
    await askEach(server, workload, count);
    return { ms: performance.now() - start, cpuMs: 1000 * cpuSecondsSoFar(server.pid), kib: residentKiB(server.pid) };
  });
}

/**
 * What a process costs with one tenant is not the tenants' cost, so that is taken off.
 * @param {string} file @param {Workload} workload @param {number} count
 * @returns {(name: string) => Promise<Cost>} for each of `count` distinct tenants made from `file`
 */
export function tenantCost(file, workload, count) {
  const folders = { one: tenantsOf(file, 1), many: tenantsOf(file, count + 1) };
  return async (name) => {
    const one = await processCost(name, folders.one, workload, 1);
    const many = await processCost(name, folders.many, workload, count + 1);
    return { ms: (many.ms - one.ms) / count, cpuMs: (many.cpuMs - one.cpuMs) / count, kib: (many.kib - one.kib) / count };
  };
}

/** @param {string} title @param {Cost} cost @returns {import("./race.mjs").Figure[]} */
export const costFigures = (title, { ms, cpuMs, kib }) => [
  [{ title, unit: "resident KiB per warm tenant", better: "lower" }, kib],
  [{ title, unit: "ms to load and first answer", better: "lower" }, ms],
  [{ title, unit: "CPU ms to load and first answer", better: "lower" }, cpuMs],
];
