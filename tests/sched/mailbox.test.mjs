import assert from "node:assert/strict";
import fs from "node:fs";
import test from "node:test";
import { start, tempDir } from "../support/weft.mjs";

async function check(t, ...macros) {
  const cwd = tempDir(t, { "mailbox.pml": fs.readFileSync(new URL("mailbox.pml", import.meta.url)) });
  const { stdout, stderr } = await start("spin", [...macros, "-run", "-O0", "mailbox.pml"], { cwd }).exited;
  return stdout + stderr;
}

test("no interleaving loses a wake-up", async (t) => {
  const report = await check(t);
  assert.match(report, /errors: 0\b/);
  assert.doesNotMatch(report, /Search not completed|too small/);
});

for (const macro of ["NO_PRODUCER_FENCE", "NO_OWNER_FENCE", "NO_RECHECK"]) {
  test(`one does with ${macro}`, async (t) => assert.match(await check(t, `-D${macro}`), /pan:1: invalid end state/));
}
