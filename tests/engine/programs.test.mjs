// Random programs do the same in weft as in Node, cold and warm. PROGRAMS=FIRST,COUNT picks other seeds.
import assert from "node:assert/strict";
import test from "node:test";
import { run, start, tempDir } from "../support/weft.mjs";
import { programsModule } from "./programs.mjs";

const [FIRST, COUNT] = (process.env.PROGRAMS ?? "1,40").split(",").map(Number);
const BATCH = 40, CALLS = 90;

for (let first = FIRST; first < FIRST + COUNT; first += BATCH) {
  test(`as in Node: the programs from seed ${first}`, async (t) => {
    const cwd = tempDir(t, { "main.mjs": programsModule(first, BATCH, CALLS) });
    const results = await Promise.all([run(["run", "main.mjs"], { cwd }), start(process.execPath, ["main.mjs"], { cwd }).exited]);
    const [ours, theirs] = results.map(({ code, stdout, stderr }) => {
      assert.deepEqual([code, stderr], [0, ""]);
      return stdout.trimEnd().split("\n");
    });
    assert.equal(theirs.length, BATCH * (CALLS + 1));
    theirs.forEach((line, i) => assert.equal(ours[i], line));
    assert.equal(ours.length, theirs.length);
  });
}
