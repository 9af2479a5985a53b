// Generated patterns match in native code as they do in the matcher.
// WEFT_REGEXP_SEED is the first seed, and WEFT_REGEXP_SEEDS is how many are tried.
import assert from "node:assert/strict";
import test from "node:test";
import { run, SANITIZED, tempDir } from "../support/weft.mjs";

const FIRST = Number(process.env.WEFT_REGEXP_SEED ?? 1);
const SEEDS = Number(process.env.WEFT_REGEXP_SEEDS ?? 1);
const ROUNDS = SANITIZED ? 100 : 400;
const CORPUS = new URL("regexp_native_corpus.mjs", import.meta.url).href;

async function print(cwd, jit, WEFT_JIT_TEST) {
  const { code, signal, stdout, stderr } = await run(["run", "--jit", jit, "--jit-stats", "main.js"], { cwd, env: { WEFT_JIT_TEST } });
  assert.deepEqual([code, signal], [0, null], stderr);
  return { lines: stdout.trimEnd().split("\n"), patterns: JSON.parse(stderr).patterns };
}

for (let seed = FIRST; seed < FIRST + SEEDS; seed++) {
  test(`native code matches as the matcher does, with seed ${seed}`, async (t) => {
    const cwd = tempDir(t, { "main.js": `import { printBatch } from ${JSON.stringify(CORPUS)}; printBatch(${seed}, ${ROUNDS}, 20);` });
    const [matcher, native] = await Promise.all([print(cwd, "off", undefined), print(cwd, "on", "eager")]);
    assert.deepEqual([matcher.lines.length, native.lines.length, matcher.patterns], [ROUNDS, ROUNDS, 0]);
    const pairs = matcher.lines.map((line, i) => [native.lines[i], line]).filter((pair) => !pair.includes("slow"));
    for (const [ours, expected] of pairs) assert.equal(ours, expected);
    t.diagnostic(`${pairs.length} of ${ROUNDS} patterns were compared`);
    assert.ok(pairs.length > ROUNDS / 10 && native.patterns > ROUNDS / 2, `only ${pairs.length} patterns were compared`);
  });
}
