// A module's functions are only checked at load, and compiled when called. Nothing may show that.
import assert from "node:assert/strict";
import fs from "node:fs";
import test from "node:test";
import { serve, tempDir } from "../support/weft.mjs";
import cases from "./lazy_cases.cjs";

const CONFIG = JSON.stringify({ name: "lazy", main: "main.js", no_bundle: true, compatibility_date: "2025-01-01" });
const answering = (expression) => `export default { fetch: async () => Response.json(await ${expression}) };`;

async function answerOf(t, files) {
  const server = await serve(t, ["."], { cwd: tempDir(t, { "wrangler.json": CONFIG, ...files }) });
  return (await fetch(server.origin)).json();
}

test("late functions behave as in Node", async (t) => {
  const ours = await answerOf(t, {
    "cases.cjs": fs.readFileSync(new URL("lazy_cases.cjs", import.meta.url), "utf8"),
    "main.js": `import cases from "./cases.cjs"; ${answering("Object.values(cases).map((each) => each())")}`,
  });
  Object.entries(cases).forEach(([name, body], i) => assert.deepEqual(ours[i], JSON.parse(JSON.stringify(body())), name));
});

test("a late function captures from a CommonJS module with more than 65,535 names", async (t) => {
  const names = Array.from({ length: 66_000 }, (_, i) => `v${i} = ${i}`);
  const files = {
    "many.cjs": `let ${names}; function last() { return [v0, ++v65999]; } module.exports = () => [last(), v65999];`,
    "main.js": `import read from "./many.cjs"; ${answering("read()")}`,
  };
  assert.deepEqual(await answerOf(t, files), [[0, 66_000], 66_000]);
});
