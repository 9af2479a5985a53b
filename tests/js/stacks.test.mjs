import assert from "node:assert/strict";
import path from "node:path";
import test from "node:test";
import { eventually, run, serve, tempDir } from "../support/weft.mjs";

const fileOf = (t, source) => path.join(tempDir(t, { "main.js": source }), "main.js");
const withoutPlaces = (text) => text.replace(/ \(\/.*\)$/gm, "").replace(/at \/.*$/gm, "at PLACE");

test("a report has an error's first line once, and its present name", async (t) => {
  const cases = {
    [`throw new RangeError("m")`]: "RangeError: m\n    at PLACE",
    [`throw Object.assign(new Error("m"), { name: "Late" })`]: "Late: m\n    at PLACE",
    [`throw new Error("m\\n    at quoted")`]: "Error: m\n    at quoted\n    at PLACE",
    [`throw Object.assign(new Error("m"), { stack: "set by script" })`]: "Error: m\nset by script",
    [`Error.stackTraceLimit = 0; throw new Error("m", { cause: new Error() })`]: "Error: m\nCaused by: Error",
  };
  for (const [source, report] of Object.entries(cases)) {
    const { stderr } = await run(["run", fileOf(t, source)]);
    assert.equal(withoutPlaces(stderr), `Uncaught ${report}\n`);
  }
});

test("frames that a message quotes are not the error's own", async (t) => {
  const { stdout } = await run(["run", fileOf(t, `onerror = (message, file, line) => (console.log(line), true);
    const error = new Error("m\\n    at quoted (/else.js:9:9)");
    console.log(error);
    throw error;`)]);
  assert.equal(withoutPlaces(stdout), "Error: m\n    at quoted\n    at PLACE\n2\n");
});

test("in a function an error's stack takes any value and stays hidden, as on workerd", async (t) => {
  const { origin, output } = await serve(t, [fileOf(t, `export default { fetch({ url }) {
    const [cleared, set] = [new Error("thrown once"), new Error()];
    if (url.endsWith("/throw")) throw cleared;
    cleared.stack = undefined;
    set.stack = "secret";
    return Response.json([typeof cleared.stack, set.stack, set]);
  } };`), "--threads", "1"]);
  assert.deepEqual(await (await fetch(origin)).json(), ["undefined", "secret", {}]);
  assert.equal((await fetch(`${origin}/throw`)).status, 500);
  await eventually(() => /at Object\.fetch/.test(output.stdout + output.stderr));
  assert.equal((output.stdout + output.stderr).match(/thrown once/g).length, 1);
});
