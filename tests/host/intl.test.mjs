// Long Intl calls share their thread, and are held to their tenant's limits.
import assert from "node:assert/strict";
import { test } from "node:test";
import { handler, host } from "./support.mjs";

const CALLS = `
  const text = (unit) => unit.repeat(Math.floor(2 ** 20 / unit.length));
  const segmenting = (granularity, input) => () => new Intl.Segmenter("en", { granularity }).segment(input);
  const comparing = (a, b) => () => a.localeCompare(b);
  const mapping = (input) => () => input.toLocaleLowerCase("lt");
  const calls = {
    "/words": () => segmenting("word", text("我们在这里学习中文")),
    "/graphemes": () => segmenting("grapheme", text("я")),
    "/compare": () => comparing(text("я"), text("Я")),
    "/case": () => mapping(text("I\\u0307")),
    "/expanding": () => comparing(text("\\ufdfa").slice(1) + "a", "\\0" + text("\\ufdfa").slice(1)),
  };`;

test("a neighbour has turns all through a long Intl call", async (t) => {
  const server = await host(t, {
    "app.js": handler("const call = calls[path](), from = Date.now(); call(); return new Response(JSON.stringify([from, Date.now()]));", CALLS),
    "neighbour.js": handler("return new Response(JSON.stringify(turns.splice(0)));", "const turns = []; setInterval(() => turns.push(Date.now()));"),
  }, [], { threads: 1 });
  const ask = async (tenant, target) => JSON.parse((await server.get(tenant, target)).slice(4));
  await ask("neighbour");
  for (const target of ["/words", "/graphemes", "/compare", "/case"]) {
    const [from, to] = await ask("app", target);
    // What the engine does before and after the call has always been open to preemption.
    const margin = (to - from) / 4;
    assert.ok((await ask("neighbour")).some((time) => time > from + margin && time < to - margin), target);
  }
});

test("a kill in the midst of an Intl call leaves Intl whole for the next instance", async (t) => {
  const server = await host(t, { "app.js": handler(`if (path in calls) for (const call = calls[path](); ; ) call(); return new Response(String("я".repeat(5000).localeCompare("Я".repeat(5000))));`, CALLS) }, ["--cpu-ms", "150"]);
  for (const target of ["/words", "/compare", "/case"]) {
    assert.equal((await server.request("app", target)).status, 503);
    assert.equal(await server.get("app"), "200 -1");
  }
});

test("the memory that a comparison needs counts towards the limit", async (t) => {
  const server = await host(t, { "app.js": handler("return new Response(String(calls[path]()()));", CALLS) }, ["--memory-mb", "32"]);
  assert.equal((await server.request("app", "/expanding")).status, 503);
  await server.reaches('kills_total{tenant="app",limit="memory"}', 1);
});
