// A tenant's code comes from an image, to which its instances add what they compile.
import assert from "node:assert/strict";
import fs from "node:fs";
import test from "node:test";
import { handler, host } from "../host/support.mjs";
import corpus from "./image_corpus.mjs";

const SPIN = `if (path === "/spin") for (;;);`;

test("the instance that compiles a function and those that find it compiled give Node's results", async (t) => {
  const server = await host(t, {
    "app/index.js": handler(`${SPIN} return Response.json(await corpus());`, `import corpus from "./image_corpus.mjs";`),
    "app/image_corpus.mjs": fs.readFileSync(new URL("image_corpus.mjs", import.meta.url), "utf8"),
  }, ["--cpu-ms", "200"], { threads: 1 });
  const expected = JSON.parse(JSON.stringify(await corpus()));

  assert.deepEqual(JSON.parse((await server.request("app")).body), expected);
  assert.equal((await server.request("app", "/spin")).status, 503);
  assert.deepEqual(JSON.parse((await server.request("app")).body), expected);
  assert.equal(await server.metric("cold_starts_total"), 2);
});

test("an image that has no more room leaves each instance to compile for itself", async (t) => {
  // Each level stores all the names that those inside it capture, which is far more than their text.
  const names = Array.from({ length: 100 }, (_, i) => `v${i}`), depth = 60;
  const top = `const ${names.map((name, i) => `${name} = ${i}`)};
    const nest = ${"() => ".repeat(depth)} ${names.join("+")};`;
  const body = `let value = nest; while (typeof value === "function") value = value();
    return new Response(String(value));`;
  const server = await host(t, { "app.js": handler(body, top) }, [], { threads: 1 });

  assert.equal(await server.get("app"), "200 4950");
  assert.equal(await server.get("app"), "200 4950");
});
