// Runs a corpus in weft and in Node, and asserts that they agree.
import assert from "node:assert/strict";
import test from "node:test";
import { run, tempDir } from "./weft.mjs";

// The module at `url` exports an object of generators. Each is a test, whose lines must be the same.
export async function compareWithNode(url, options = {}) {
  for (const [name, lines] of Object.entries((await import(url)).default)) {
    test(`as in Node: ${name}`, options, async (t) => {
      const script = `import corpus from ${JSON.stringify(url)};
        console.log([...corpus[${JSON.stringify(name)}]()].join("\\n"));`;
      const { code, stdout, stderr } = await run(["run", "main.js"], { cwd: tempDir(t, { "main.js": script }) });
      assert.deepEqual([code, stderr], [0, ""]);
      const [ours, theirs] = [stdout.slice(0, -1).split("\n"), [...lines()]];
      theirs.forEach((line, i) => assert.equal(ours[i], line));
      assert.equal(ours.length, theirs.length);
    });
  }
}
