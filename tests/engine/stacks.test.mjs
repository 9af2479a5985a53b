// The frames of an error's stack are named as in Node, async ones too.
import assert from "node:assert/strict";
import test from "node:test";
import { run, tempDir } from "../support/weft.mjs";
import cases from "./stacks_corpus.mjs";

for (const [name, frames] of Object.entries(cases)) {
  test(`as in Node: ${name}`, async (t) => {
    const script = `import cases from ${JSON.stringify(new URL("stacks_corpus.mjs", import.meta.url).href)};
      console.log(JSON.stringify(await cases[${JSON.stringify(name)}]()));`;
    const { stdout, stderr } = await run(["run", "main.js"], { cwd: tempDir(t, { "main.js": script }) });
    assert.equal(stderr, "");
    assert.deepEqual(JSON.parse(stdout), await frames());
  });
}
