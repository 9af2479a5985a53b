// The comparison of two saved runs of the microbenchmarks.
import assert from "node:assert/strict";
import path from "node:path";
import { test } from "node:test";
import { ROOT, start, tempDir } from "../support/weft.mjs";

const saved = (cases) => JSON.stringify({
  results: Object.entries(cases).map(([name, samples]) => ({ name, subject: "weft", threads: 1, samples })),
});

test("a change is called one only when it is beyond the spread", async (t) => {
  const cwd = tempDir(t, {
    old: saved({ up: [9, 10, 11], down: [10, 10, 10], noisy: [5, 10, 15], gone: [1] }),
    new: saved({ up: [19, 20, 21], down: [5, 5, 5], noisy: [6, 11, 16] }),
  });
  const compare = (...files) => start(process.execPath, [path.join(ROOT, "bench/micro/report.mjs"), "--compare", ...files], { cwd }).exited;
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
