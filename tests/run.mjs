// Runs every test under this folder whose path holds one of the given words, or all of them.
//
//   AREA/NAME_test.c     a cmocka program, which make has built
//   AREA/NAME.weft.js    a script for `weft run`, on harness.js
//   AREA/NAME.test.mjs   a black-box test on node:test
//
// WEFT_TEST_THREADS lists the counts of threads at which the host's tests run, and WEFT_TEST_JOBS
// says how many files run at once.
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { BUILD, FOLLOWS_THREADS, NO_AUTHORITIES, ROOT, WEFT, start } from "./support/weft.mjs";

const LIMIT_MS = 600000;
// The files whose servers take their count of threads from the runner.
const HOSTED = /^tests\/(host|faults|apps)\/.*\.test\.mjs$/;
// These need a tenant to keep a thread busy, which it cannot while other files compete for the CPUs.
const ALONE = /^tests\/host\/.*(threads|placement|handover).*\.test\.mjs$/;
// These keep the system's authorities: the first runs npm, and the rest watch how TLS starts or runs.
const WITH_AUTHORITIES = /apps|authorities|lockdown|no_files|no_locks|tls/;
// The first report ends the process, so that it cannot be lost in a kill.
const TSAN_OPTIONS = `halt_on_error=1 ${process.env.TSAN_OPTIONS ?? ""}`;

function numbers(variable, name, fallback) {
  const list = (process.env[variable] || fallback).trim().split(/[\s,]+/);
  if (list.every((word) => /^[1-9]\d*$/.test(word))) return list.map(Number);
  console.error(`${name}=${process.env[variable]}: expected whole numbers above 0`);
  process.exit(2);
}

const THREADS = numbers("WEFT_TEST_THREADS", "THREADS", "1 2 16");
// Most tests wait more than they compute.
const [JOBS] = numbers("WEFT_TEST_JOBS", "JOBS", String(Math.min(os.availableParallelism() + 1, 8)));

const sum = (text, pattern) => [...text.matchAll(pattern)].reduce((total, match) => total + Number(match[1]), 0);

const kinds = [
  {
    suffix: "_test.c",
    command: (file) => [path.join(BUILD, file.slice(0, -".c".length)), []],
    count: (text) => sum(text, /^\[ {2}PASSED {2}\] (\d+)/gm),
  },
  {
    suffix: ".weft.js",
    command: (file) => [WEFT, ["run", file]],
    count: (text) => sum(text, /^(\d+) passed, \d+ failed$/gm),
  },
  {
    suffix: ".test.mjs",
    command: (file) => [process.execPath, ["--test-reporter=tap", file]],
    count: (text) => sum(text, /^# pass (\d+)$/gm),
  },
];

const words = process.argv.slice(2);
const files = fs.readdirSync(path.join(ROOT, "tests"), { withFileTypes: true })
  .filter((entry) => entry.isDirectory())
  .flatMap(({ name }) => fs.readdirSync(path.join(ROOT, "tests", name)).map((file) => `tests/${name}/${file}`))
  .filter((file) => !words.length || words.some((word) => file.includes(word)))
  .filter((file) => kinds.some(({ suffix }) => file.endsWith(suffix)))
  .sort();

let passed = 0;
let failed = 0;

// Returns whether the file would do anything else at another count of threads.
async function runOnce(file, threads) {
  const kind = kinds.find(({ suffix }) => file.endsWith(suffix));
  const began = Date.now();
  const env = { WEFT_TEST_THREADS: String(threads), TSAN_OPTIONS, ...(!WITH_AUTHORITIES.test(file) && NO_AUTHORITIES) };
  const options = { cwd: ROOT, timeout: LIMIT_MS, env };
  const { code, signal, stdout, stderr } = await start(...kind.command(file), options).exited;
  const follows = HOSTED.test(file) && stdout.includes(FOLLOWS_THREADS);
  const name = follows ? `${file} on ${threads} ${threads === 1 ? "thread" : "threads"}` : file;
  const count = kind.count(stdout + stderr);
  passed += count;
  if (code === 0 && !count && /^# skipped [1-9]/m.test(stdout)) {
    console.log(`  skipped ${name} (${/# SKIP (.*)/.exec(stdout)[1]})`);
  } else if (code === 0 && !count && /^\[ {2}SKIPPED \]/m.test(stdout + stderr)) {
    console.log(`  skipped ${name} (this build lacks what it tests)`);
  } else if (code === 0 && count > 0) {
    console.log(`  ok      ${name} (${count} in ${((Date.now() - began) / 1000).toFixed(1)} s)`);
  } else {
    failed++;
    console.log(`  FAIL    ${name} (${code === 0 ? "no test ran" : `exit ${signal ?? code}`})\n${stdout}${stderr}`);
  }
  return follows;
}

// A file never runs beside itself, as some take their ports from a small range.
async function runFiles(queue) {
  for (let file; (file = queue.shift()); ) {
    for (const threads of HOSTED.test(file) ? THREADS : [1]) if (!(await runOnce(file, threads))) break;
  }
}

const together = files.filter((file) => !ALONE.test(file));
await Promise.all(Array.from({ length: JOBS }, () => runFiles(together)));
await runFiles(files.filter((file) => ALONE.test(file)));
console.log(`${passed} passed, ${failed} failed`);
if (failed || !passed) process.exitCode = 1;
