// Rounds in which the contenders take turns, and the kinds of race that several benchmarks share.
import { runScript, serving } from "./contenders.mjs";
import { CONNECTIONS, cpuRate, systemCallsPerRequest } from "./load.mjs";
import { bundle } from "./workloads.mjs";

/**
 * @typedef {object} Settings
 * @property {number} rounds
 * @property {number} seconds of load in each
 * @property {(names: string[]) => string[]} pick leaves the contenders that the user asked for, with the baseline after weft
 * @property {(row: string) => boolean} wants whether the user asked for that row, in a benchmark that names them
 *
 * @typedef {{ label: string, median: number, samples: number[] }} Row
 * @typedef {{ title: string, unit: string, better: "higher" | "lower" }} Heading
 * @typedef {Heading & { rows: Row[] }} Table
 * @typedef {[Heading, number]} Figure
 *
 * A file in benchmarks/ exports one of these as its default.
 * @typedef {{ about: string, run: (settings: Settings) => Promise<Table[]> }} Benchmark
 */

/** @param {number[]} samples */
function median(samples) {
  const sorted = [...samples].sort((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

/**
 * Measures each label once a round, and reverses their order between rounds, so that a drift in
 * the machine's speed favours none.
 * @param {Settings} settings
 * @param {string[]} labels
 * @param {(label: string, round: number) => Promise<Figure[]>} measure
 * @returns {Promise<Table[]>} one for each heading
 */
export async function race({ rounds }, labels, measure) {
  /** @type {Map<string, Table>} */
  const tables = new Map();
  for (let round = 0; round < rounds; round++) {
    for (const label of round % 2 ? [...labels].reverse() : labels) {
      console.error(`  round ${round + 1} of ${rounds}: ${label}`);
      for (const [heading, value] of await measure(label, round)) {
        if (Number.isNaN(value)) continue;
        const key = heading.title + heading.unit;
        const table = tables.get(key) ?? { ...heading, rows: [] };
        tables.set(key, table);
        const row = table.rows.find((one) => one.label === label) ?? { label, median: value, samples: [] };
        if (!row.samples.length) table.rows.push(row);
        row.samples.push(value);
        row.median = median(row.samples);
      }
    }
  }
  return [...tables.values()];
}

/**
 * @param {string} title
 * @param {Table[]} tables of one unit, with the same contenders
 * @returns {Table} the geometric mean of their medians, and of each round's samples
 */
export function geometricMean(title, tables) {
  const rows = tables[0].rows.map(({ label, samples }, i) => {
    /** @param {(row: Row) => number} pick */
    const mean = (pick) => Math.exp(tables.reduce((sum, table) => sum + Math.log(pick(table.rows[i])), 0) / tables.length);
    return { label, median: mean((row) => row.median), samples: samples.map((_, round) => mean((row) => row.samples[round])) };
  });
  return { ...tables[0], title, rows };
}

/**
 * @param {Settings} settings
 * @param {import("./workloads.mjs").Workload} workload
 * @param {{ env?: Record<string, string>, also?: string[] }} [options]
 */
export function requestRace(settings, workload, { env, also = [] } = {}) {
  const site = { source: bundle(workload.name), env };
  const title = `${workload.name}, ${CONNECTIONS} connections`;
  return race(settings, settings.pick(["weft", "bun", "deno", "workerd", ...also]), (name, round) =>
    serving(name, site, async (server) => [
      [{ title, unit: "requests per CPU second", better: "higher" }, await cpuRate(server, workload, settings)],
      [
        { title, unit: "system calls per request", better: "lower" },
        round ? NaN : await systemCallsPerRequest(server, workload),
      ],
    ]));
}

/**
 * For a workload that prints its own times, as JSON with keys like "await_ns".
 * @param {Settings} settings
 * @param {string} workload
 * @param {string[]} [contenders]
 */
export function scriptRace(settings, workload, contenders = ["weft", "node", "bun", "deno"]) {
  const file = bundle(workload);
  return race(settings, settings.pick(contenders), async (name) =>
    Object.entries(JSON.parse(await runScript(name, file))).map(([key, time]) => {
      const [part, unit] = key.split("_");
      return [{ title: `${workload}: ${part}`, unit, better: "lower" }, time];
    }));
}
