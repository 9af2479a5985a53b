// What is made of the microbenchmarks' samples.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { ROOT, start, tempDir } from "../support/weft.mjs";

const report = (args, options) => start(process.execPath, [path.join(ROOT, "bench/micro/report.mjs"), ...args], options).exited;

const saved = (cases) => JSON.stringify({
  results: Object.entries(cases).map(([name, samples]) => ({ name, subject: "weft", threads: 1, samples })),
});

test("a change is called one only when it is beyond the spread", async (t) => {
  const cwd = tempDir(t, {
    old: saved({ up: [9, 10, 11], down: [10, 10, 10], noisy: [5, 10, 15], gone: [1] }),
    new: saved({ up: [19, 20, 21], down: [5, 5, 5], noisy: [6, 11, 16] }),
  });
  const compare = (...files) => report(["--compare", ...files], { cwd });
  assert.deepEqual((await compare("old", "new")).stdout.replace(/ +/g, " ").trim().split("\n").slice(1), [
    "up weft 1 10 ns ± 5% 20 ns ± 3% 100.0% slower",
    "down weft 1 10 ns ± 0% 5 ns ± 0% -50.0% faster",
    "noisy weft 1 10 ns ±25% 11 ns ±23% 10.0%",
    "gone weft 1 1 ns ± 0%",
  ]);
  const { code, stderr } = await compare("old", "none");
  assert.match(stderr, /^microbench: none: not a saved run: ENOENT/);
  assert.equal(code, 1);
});

test("a run prints the ratios of the cases that it has, and saves its medians", async (t) => {
  const series = [["weft", 1, [3, 6, 9]], ["weft", 2, [4, 6, 6]], ["bare ring", 1, [2, 5, 5]]]
    .map(([subject, threads, samples]) => JSON.stringify({ name: "job: enqueue and run", subject, threads, samples }));
  const cwd = tempDir(t, { "bench/micro/micro": `#!/bin/sh\necho '${series.join("\n")}'` });
  fs.chmodSync(path.join(cwd, "bench/micro/micro"), 0o755);
  const { stdout } = await report(["--save=run"], { cwd, env: { WEFT_BUILD: cwd } });
  assert.deepEqual(stdout.replace(/ +/g, " ").split("\n\n")[1].split("\n").slice(1), [
    "job: weft's time over a bare ring's 1.5 or less 1.20 1.50",
    "job: 2 threads' rate over 1 thread's 1.9 or more 2.00 1.50",
  ]);
  assert.deepEqual(JSON.parse(fs.readFileSync(path.join(cwd, "run"), "utf8")).results.map(({ median }) => median), [6, 6, 5]);
});
