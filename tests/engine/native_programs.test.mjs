// Random programs do the same in native code as in the interpreter. NATIVE_PROGRAMS=FIRST,COUNT picks other seeds.
import assert from "node:assert/strict";
import test from "node:test";
import { run, tempDir } from "../support/weft.mjs";
import { program, programsModule } from "./native_programs.mjs";

const [FIRST, COUNT] = (process.env.NATIVE_PROGRAMS ?? "0,20").split(",").map(Number);
const BATCH = 20;
// The default mode needs a long warm-up, so it gets only some of the programs.
const HOT = 2, WARM_UP = 460;

async function print(cwd, file, mode) {
  const env = { WEFT_JIT_TEST: mode === "early" || mode === "eager" ? mode : "" };
  const { code, signal, stdout, stderr } = await run(["run", "--jit", mode === "off" ? "off" : "on", "--jit-stats", file], { cwd, env });
  const lines = stdout.trimEnd().split("\n");
  assert.deepEqual([code, signal], [0, null], `${mode}, after ${lines.at(-1).split(" ", 1)}: ${signal ?? code} ${stderr}`);
  return { lines, stats: JSON.parse(stderr) };
}

const exits = {};

async function compare(cwd, file, count, modes) {
  const expected = await print(cwd, file, "off");
  assert.equal(expected.stats.functions, 0);
  for (const mode of modes) {
    const { lines, stats } = await print(cwd, file, mode);
    expected.lines.forEach((line, i) => assert.equal(`${mode} ${lines[i]}`, `${mode} ${line}`));
    assert.equal(lines.length, expected.lines.length);
    assert.ok(stats.functions > 2 * count, `${mode} compiled ${stats.functions} functions`);
    for (const [reason, times] of Object.entries(stats.exits)) exits[reason] = (exits[reason] ?? 0) + times;
  }
}

for (let first = FIRST; first < FIRST + COUNT; first += BATCH) {
  test(`as in the interpreter: the programs from seed ${first}`, async (t) => {
    const sources = Array.from({ length: BATCH }, (_, i) => [first + i, program(first + i)]);
    const cwd = tempDir(t, { "cold.mjs": programsModule(sources, 0), "hot.mjs": programsModule(sources.slice(0, HOT), WARM_UP) });
    await compare(cwd, "cold.mjs", BATCH, ["early", "eager"]);
    await compare(cwd, "hot.mjs", HOT, ["on"]);
  });
}

test("the programs leave native code for every reason", () => {
  assert.deepEqual(Object.keys(exits).filter((reason) => !exits[reason]), []);
});
