import assert from "node:assert/strict";
import path from "node:path";
import test from "node:test";
import { BUILD, ROOT, WEFT, start } from "../support/weft.mjs";

const expected = {
  "c/nested": ["1. the caller's script", "2. the child's script", "3. the child's job", "4. the child has returned",
    "5. the caller's job", "6. the job that the child sent"],
  "c/workers": ["window: the worker has a thread of its own", "window: the worker is done"],
  "scripts/scopes.js": ["1. the child's reaction to 42", "2. the child has returned", "3. the caller's reaction to 42"],
  "scripts/sandbox.js": ["[ 2, 4 ]", "the script exceeded its memory limit of 4 MiB", "the script exceeded its time limit of 20 ms"],
  "scripts/pages.js": ["key: https://example.com", "in the shop's agent: { blog: true, noopener: false }",
    "the noopener page ran meanwhile", "the blog ran once the shop was done"],
  "scripts/spin-and-pause.js": ["a job ran during spin", "spin is over", "pause is over", "a job had to wait for pause"],
};

for (const [name, lines] of Object.entries(expected)) {
  test(`examples/${name}`, async () => {
    const command = name.endsWith(".js") ? [WEFT, ["run", path.join(ROOT, "examples", name)]] : [path.join(BUILD, "examples", name), []];
    assert.deepEqual(await start(...command).exited, { code: 0, signal: null, stdout: `${lines.join("\n")}\n`, stderr: "" });
  });
}
