// Data that takes a fraction of the memory limit on V8 fits in it here too.
import assert from "node:assert/strict";
import test from "node:test";
import { SANITIZED, run, tempDir } from "../support/weft.mjs";

const skip = SANITIZED && "under a sanitizer each block is allocated by itself";

async function runWithin(t, memoryMb, source) {
  const cwd = tempDir(t, {
    "main.js": `import { runScript } from "weft:sandbox";
      const { result, error } = runScript(${JSON.stringify(source)}, { sandbox: true, memoryMb: ${memoryMb} });
      console.log(error?.message ?? result);`,
  });
  return (await run(["run", "main.js"], { cwd })).stdout.trim();
}

const ROWS = `Array.from({ length: 8192 }, (_, id) => ({ id, name: "user" + id, tags: ["a", "b"], ok: true }))`;

test("a row with a string and a short array takes under 256 bytes", { skip }, async (t) => {
  assert.equal(await runWithin(t, 2.25, `${ROWS}.length`), "8192");
});

test("such rows, their JSON and a parsed copy take under 768 bytes each", { skip }, async (t) => {
  assert.equal(await runWithin(t, 6, `const rows = ${ROWS}; JSON.parse(JSON.stringify(rows)).length`), "8192");
});

test("a buffer whose size is a power of two costs that size", async (t) => {
  assert.equal(await runWithin(t, 16, "Array.from({ length: 15 }, () => new Uint8Array(1 << 20)).length"), "15");
});
