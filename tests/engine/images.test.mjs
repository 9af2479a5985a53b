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

test("a function's text is exact wherever it lies in the packed source", async (t) => {
  let seed = 1;
  const random = (n) => (seed = (seed * 48271) % 2147483647) % n;
  const noise = (n) => Array.from({ length: n }, () => "abcdefghijklmnopqrstuvwxyz0123456789é☃"[random(38)]).join("");
  const fillings = [noise, (n) => "x".repeat(n), (n) => noise(1 + random(40)).repeat(n / 20), (n) => noise(n / 2).repeat(2)];
  const sizes = [0, 1, 14, 15, 16, 19, 270, 274, 529, 5000, 16_384, 40_000];
  const functions = sizes.flatMap((size) => fillings.map((fill) => `function () { return ["${fill(size)}", new Error().stack]; }`));
  const top = `const all = {}; ${functions.map((text, i) => `all.f${i} = ${text};`).join("")}`;
  const body = `const each = (f) => [String(f), f()[0], /at (\\S+)/.exec(f()[1])[1], String(f)];
    return Response.json(Object.values(all).map(each));`;
  const server = await host(t, { "app.js": handler(body, top) }, [], { threads: 1 });

  assert.deepEqual(
    JSON.parse((await server.request("app")).body),
    functions.map((text, i) => [text, text.split('"')[1], `all.f${i}`, text]),
  );
});

test("a stack names an object by a constructor that has never been called", async (t) => {
  const top = `const lib = {}; lib.Thing = function () {};
    const thing = Object.create(lib.Thing.prototype);
    thing.stack = function stack() { return new Error().stack; };`;
  const server = await host(t, { "app.js": handler("return new Response(thing.stack());", top) }, [], { threads: 1 });

  assert.match(await server.get("app"), /^200 Error\n {4}at lib\.Thing\.stack \(/);
});
