// Runs every test under this folder whose path holds one of the given words, or all of them.
//
//   AREA/NAME_test.c     a cmocka program, which make has built
//   AREA/NAME.weft.js    a script for `weft run`, on harness.js
//   AREA/NAME.test.mjs   a black-box test on node:test
import fs from "node:fs";
import path from "node:path";
import { BUILD, ROOT, WEFT, start } from "./support/weft.mjs";

const LIMIT_MS = 300000;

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
  .sort();

let passed = 0;
let failed = 0;
for (const file of files) {
  const kind = kinds.find(({ suffix }) => file.endsWith(suffix));
  if (!kind) continue;
  const began = Date.now();
  const { code, signal, stdout, stderr } = await start(...kind.command(file), { cwd: ROOT, timeout: LIMIT_MS }).exited;
  const count = kind.count(stdout + stderr);
  passed += count;
  if (code === 0 && !count && /^# skipped [1-9]/m.test(stdout)) {
    console.log(`  skipped ${file} (${/# SKIP (.*)/.exec(stdout)[1]})`);
  } else if (code === 0 && count > 0) {
    console.log(`  ok      ${file} (${count} in ${((Date.now() - began) / 1000).toFixed(1)} s)`);
  } else {
    failed++;
    console.log(`  FAIL    ${file} (${code === 0 ? "no test ran" : `exit ${signal ?? code}`})\n${stdout}${stderr}`);
  }
}
console.log(`${passed} passed, ${failed} failed`);
process.exitCode = failed || !passed ? 1 : 0;
