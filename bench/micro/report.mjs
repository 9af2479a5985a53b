// Runs the microbenchmarks and saves their figures, or compares two saved runs.
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { parseArgs } from "node:util";

/**
 * Times are nanoseconds for one operation on one thread. `low` and `high` are the quartiles.
 * @typedef {{ name: string, subject: string, threads: number }} Case
 * @typedef {Case & { shared: boolean, samples: number[] }} Series
 * @typedef {Series & { median: number, low: number, high: number }} Result
 */

const FOLDER = path.join(process.env.WEFT_BUILD ?? "build", "bench/micro");
const USAGE = `usage: make microbench M="[WORD...] [--rounds=N] [--shrink=N] [--save=FILE]"
       make microbench M="--compare OLD.json NEW.json"

A WORD picks the cases with it in their name: job, scope, timer, mailbox, task, stack, agent.
--shrink does N times less in each sample: on a busy machine, some then run undisturbed.
`;

const [JOB, TIMER, SCOPE] = ["job: enqueue and run", "timer: arm and cancel, 1M pending", "scope: enter and leave, "];

/**
 * Each is the first case's time over the second's; with two threads, that is for the same work.
 * @type {[title: string, aim: string, ...cases: Case[]][]}
 */
const RATIOS = [
  ["job: weft's time over a bare ring's", "1.5 or less", weft(JOB), { ...weft(JOB), subject: "bare ring" }],
  ["timer: libuv's time over weft's", "5 or more", { ...weft(TIMER), subject: "libuv" }, weft(TIMER)],
  ["scope: 1M hidden jobs over 1", "1", weft(`${SCOPE}1M hidden jobs`), weft(`${SCOPE}1 hidden job`)],
  ["job: 2 threads' rate over 1 thread's", "1.9 or more", weft(JOB), { ...weft(JOB), threads: 2 }],
];

/** @param {string} name @returns {Case} */
function weft(name) {
  return { name, subject: "weft", threads: 1 };
}

/** @param {Series} series @returns {Result} */
function summarise(series) {
  const sorted = [...series.samples].sort((a, b) => a - b);
  /** @param {number} share */
  const at = (share) => (sorted[Math.floor(share * (sorted.length - 1))] + sorted[Math.ceil(share * (sorted.length - 1))]) / 2;
  return { ...series, median: at(0.5), low: at(0.25), high: at(0.75) };
}

/** @param {Result[]} results @param {Case} like */
const find = (results, { name, subject, threads }) =>
  results.find((result) => result.name === name && result.subject === subject && result.threads === threads);

/** @param {Result} [result] */
const figure = (result) => result
  ? `${Number(result.median.toPrecision(3))} ns ±${((50 * (result.high - result.low)) / result.median).toFixed(0).padStart(2)}%`
  : "";

/** @param {string[][]} rows the first two columns are text */
function printTable(rows) {
  const widths = rows[0].map((_, column) => Math.max(...rows.map((row) => row[column].length)));
  for (const row of rows) {
    console.log(row.map((cell, column) => (column < 2 ? cell.padEnd(widths[column]) : cell.padStart(widths[column]))).join("  ").trimEnd());
  }
}

/** @param {Result[]} results */
function printRun(results) {
  printTable([
    ["case", "", "1 thread", "times weft's", "2 threads", "speed-up"],
    ...results.filter(({ threads }) => threads === 1).map((one) => {
      const two = find(results, { ...one, threads: 2 });
      const own = find(results, weft(one.name)) ?? one;
      return [
        own === one ? one.name : "", one.subject, figure(one), own === one ? "" : (one.median / own.median).toFixed(2),
        figure(two), two && !one.shared ? ((2 * one.median) / two.median).toFixed(2) : "",
      ];
    }),
  ]);
}

/** Other work only ever slows a sample, so on a busy machine the fastest say more. @param {Result[]} results */
function printRatios(results) {
  const rows = RATIOS.flatMap(([title, aim, ...cases]) => {
    const [first, second] = cases.map((one) => find(results, one));
    if (!first || !second) return [];
    const ratios = [first.median / second.median, Math.min(...first.samples) / Math.min(...second.samples)];
    return [[title, aim, ...ratios.map((ratio) => (ratio * second.threads).toFixed(2))]];
  });
  if (!rows.length) return;
  console.log();
  printTable([["ratio", "aim", "of medians", "of fastest samples"], ...rows]);
}

/** @param {string} file @returns {Result[]} */
function readRun(file) {
  try {
    return JSON.parse(fs.readFileSync(file, "utf8")).results.map(summarise);
  } catch (error) {
    throw new Error(`${file}: not a saved run: ${/** @type {Error} */ (error).message}`, { cause: error });
  }
}

/** A change counts only if the two runs' middle halves do not overlap. @param {string[]} files */
function compare(files) {
  if (files.length !== 2) throw new Error("--compare takes two files");
  const [before, after] = files.map(readRun);
  printTable([
    ["case", "", "threads", "old", "new", "change", ""],
    ...[...after, ...before.filter((result) => !find(after, result))].map((result) => {
      const [old, now] = [find(before, result), find(after, result)];
      const verdict = old && now
        ? [`${(100 * (now.median / old.median - 1)).toFixed(1)}%`, now.low > old.high ? "slower" : now.high < old.low ? "faster" : ""]
        : ["", ""];
      return [result.name, result.subject, String(result.threads), figure(old), figure(now), ...verdict];
    }),
  ]);
}

/** @param {string[]} args @param {string} file */
function measure(args, file) {
  const run = spawnSync(path.join(FOLDER, "micro"), args, { encoding: "utf8", stdio: ["ignore", "pipe", "inherit"] });
  if (run.status !== 0) throw run.error ?? new Error(`the run ended with ${run.status ?? run.signal}`);
  const results = run.stdout.trim().split("\n").map((line) => summarise(JSON.parse(line)));
  const machine = `${os.cpus()[0].model}, ${os.cpus().length} CPUs, Linux ${os.release()}`;
  printRun(results);
  printRatios(results);
  fs.writeFileSync(file, `${JSON.stringify({ machine, results }, null, 2)}\n`);
  console.log(`\nMedians, ± half the interquartile range. ${machine}. Saved in ${path.relative("", file)}.`);
}

try {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: {
      rounds: { type: "string" },
      shrink: { type: "string" },
      save: { type: "string" },
      compare: { type: "boolean" },
      help: { type: "boolean" },
    },
  });
  const passed = Object.entries({ rounds: values.rounds, shrink: values.shrink })
    .flatMap(([name, value]) => (value ? `--${name}=${value}` : []));
  if (values.help) console.log(USAGE);
  else if (values.compare) compare(positionals);
  else measure([...positionals, ...passed], values.save ?? path.join(FOLDER, "last.json"));
} catch (error) {
  console.error(`microbench: ${/** @type {Error} */ (error).message}`);
  process.exitCode = 1;
}
