// Sorting makes the same comparisons as in Node, and so gives its order for any comparator.
import assert from "node:assert/strict";
import test from "node:test";
import { handler, host } from "../host/support.mjs";
import { compareWithNode } from "../support/compare.mjs";

// The V8 of Node 18 to 24 is the model. V8 16 makes other comparisons.
const skip = parseInt(process.versions.v8) > 13 && "this Node's V8 may sort in another way";
await compareWithNode(new URL("sort_corpus.mjs", import.meta.url).href, { skip });

test("a sort's scratch space counts against the tenant's memory", async (t) => {
  const source = handler(`const bytes = new Uint8Array(Number(path.slice(1)));
    return new Response(String(bytes.sort(() => 0).length));`);
  const server = await host(t, { "a.js": source }, ["--memory-mb", "16", "--cpu-ms", "60000"]);
  assert.equal(await server.get("a", "/1000"), "200 1000");
  assert.match(await server.get("a", "/4000000"), /^5\d\d /);
  await server.logged(/memory/);
  await server.answers("a", "200 1000", "/1000");
});
