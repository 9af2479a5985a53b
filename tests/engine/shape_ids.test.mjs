// Runs shape_ids.mjs in the modes that compile from what they have seen, whatever the suite's own mode is.
import assert from "node:assert/strict";
import test from "node:test";
import { ROOT, run } from "../support/weft.mjs";

for (const WEFT_JIT_TEST of ["", "early"]) {
  test(`shapes lose their ids only when they must: ${WEFT_JIT_TEST || "by default"}`, async () => {
    const { code, stdout, stderr } = await run(["run", "tests/engine/shape_ids.mjs"], { cwd: ROOT, env: { WEFT_JIT_TEST } });
    assert.equal(code, 0, stdout + stderr);
    assert.match(stdout, /^[1-9]\d* passed, 0 failed\n$/);
  });
}
