// Runs the benchmarks that are named, each of which is one file in benchmarks/.
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { parseArgs } from "node:util";
import { drawChart } from "./chart.mjs";
import { addWeft, versions } from "./contenders.mjs";
import { CPUS } from "./processes.mjs";
import { formatTable } from "./report.mjs";
import { BUILD } from "./workloads.mjs";

const DEFAULT = ["hello", "hono", "proxy"];
const CONTENDERS = ["weft", "baseline", "bun", "jsc-baseline", "deno", "workerd", "node", "responder", "nginx"];
const RESULTS = path.join(BUILD, "bench/results");
const USAGE = `usage: make bench B="[NAME...|all] [OPTION...]"    (the default is ${DEFAULT.join(" ")})

  --rounds=N      turns for each contender (5)
  --seconds=N     of load in each turn (5)
  --baseline=PATH another build of weft, as the contender "baseline" in each race that has contenders
  --only=A,B      leave out the other contenders: ${CONTENDERS.join(", ")}
                  (without bun, jsc-baseline, deno and workerd, no peer is installed)
  --rows=A,B      in the benchmarks that name their rows, only those with one of these words
  --saved         run nothing; print and draw what the last runs saved
  --chart=WORD    draw only the tables with WORD in their title or unit; may be repeated
`;

const folder = new URL("benchmarks/", import.meta.url);
/** @type {Map<string, import("./race.mjs").Benchmark>} */
const benchmarks = new Map();
for (const file of fs.readdirSync(folder)) {
  benchmarks.set(path.basename(file, ".mjs"), (await import(new URL(file, folder).href)).default);
}

/** @param {string} option @param {string} [value] */
function count(option, value = "5") {
  if (!/^[1-9]\d*$/.test(value)) throw new Error(`--${option}=${value}: expected a whole number above 0`);
  return Number(value);
}

/** @param {{ baseline?: string, only?: string }} options @returns {import("./race.mjs").Settings["pick"]} */
function chooseContenders({ baseline, only }) {
  const chosen = only?.split(",") ?? CONTENDERS;
  const unknown = chosen.find((name) => !CONTENDERS.includes(name));
  if (unknown !== undefined) throw new Error(`--only: no contender is named '${unknown}'; there are ${CONTENDERS.join(", ")}`);
  if (baseline !== undefined) {
    if (!fs.statSync(baseline, { throwIfNoEntry: false })?.isFile()) throw new Error(`--baseline=${baseline}: expected the path of a weft command`);
    addWeft("baseline", path.resolve(baseline));
  } else if (only && chosen.includes("baseline")) {
    throw new Error("--only names the baseline, so --baseline=PATH must say where it is");
  }
  return (names) => names.flatMap((name) => (name === "weft" && baseline ? [name, "baseline"] : name)).filter((name) => chosen.includes(name));
}

/** @param {string} name @param {import("./race.mjs").Settings} settings */
async function runAndSave(name, settings) {
  const benchmark = /** @type {import("./race.mjs").Benchmark} */ (benchmarks.get(name));
  console.error(`${name}: ${benchmark.about}`);
  const tables = await benchmark.run(settings);
  if (!tables.length) throw new Error(`the options leave nothing of ${name} to run`);
  const result = {
    machine: `${os.cpus()[0].model}, ${os.cpus().length} CPUs, Linux ${os.release()}`,
    versions: versions(),
    rounds: settings.rounds,
    seconds: settings.seconds,
    tables,
  };
  fs.writeFileSync(path.join(RESULTS, `${name}.json`), `${JSON.stringify(result, null, 2)}\n`);
}

async function main() {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: {
      rounds: { type: "string" },
      seconds: { type: "string" },
      baseline: { type: "string" },
      only: { type: "string" },
      rows: { type: "string" },
      saved: { type: "boolean" },
      chart: { type: "string", multiple: true },
      help: { type: "boolean" },
    },
  });
  if (values.help) {
    console.log(USAGE);
    for (const [name, { about }] of benchmarks) console.log(`  ${name.padEnd(15)} ${about}`);
    return;
  }
  const names = positionals.includes("all") ? [...benchmarks.keys()] : positionals.length ? positionals : DEFAULT;
  const unknown = names.find((name) => !benchmarks.has(name));
  if (unknown) throw new Error(`no benchmark is named ${unknown}; there are ${[...benchmarks.keys()].join(", ")}`);
  /** @type {import("./race.mjs").Settings} */
  const settings = {
    rounds: count("rounds", values.rounds),
    seconds: count("seconds", values.seconds),
    pick: chooseContenders(values),
    wants: (row) => values.rows?.split(",").some((word) => row.includes(word)) ?? true,
  };
  if (CPUS.load === CPUS.server) console.error("There is one CPU, so the load shares it with the server.");

  fs.mkdirSync(RESULTS, { recursive: true });
  /** @type {import("./race.mjs").Table[]} */
  const tables = [];
  let footnote = "";
  for (const name of names) {
    if (!values.saved) await runAndSave(name, settings);
    const result = JSON.parse(fs.readFileSync(path.join(RESULTS, `${name}.json`), "utf8"));
    for (const table of result.tables) console.log(`\n${formatTable(table)}`);
    tables.push(...result.tables);
    footnote = [result.machine, ...Object.entries(result.versions).map((pair) => pair.join(" "))].join("; ");
  }
  const drawn = tables.filter(({ title, unit }) => values.chart?.some((word) => `${title} ${unit}`.includes(word)) ?? true);
  fs.writeFileSync(path.join(RESULTS, "chart.svg"), drawChart(drawn, footnote));
  console.log(`\n${footnote}\nThe JSON and chart.svg are in ${path.relative("", RESULTS)}.`);
}

await main().catch((error) => {
  console.error(`bench: ${error.message}`);
  process.exit(1);
});
