// Many tenants, many kills and many requests. A sanitizer keeps freed memory, so there they are
// fewer, and its own leak check stands in for the resident size.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { ROOT, SANITIZED, eventually, threadCount } from "../support/weft.mjs";
import { askAll, handler, host, inParallel, message, pipeline } from "./support.mjs";

const scaled = (count) => (SANITIZED ? count / 20 : count);

// Runs `round` ten times; after the first two, nothing may grow.
async function staysFlat(t, server, round, slackMiB) {
  await round();
  await round();
  const [memory, descriptors] = [server.residentMiB(), server.descriptors()];
  for (let i = 2; i < 10; i++) await round();
  await eventually(() => server.descriptors() <= descriptors);
  t.diagnostic(`${memory.toFixed(1)} MiB and ${descriptors} descriptors, then ${server.residentMiB().toFixed(1)} and ${server.descriptors()}`);
  // What has been freed stays resident for some seconds, which on many threads is more than the slack.
  await eventually(() => SANITIZED || server.residentMiB() < memory + slackMiB);
}

test("10,000 distinct tenants answer from one process in under 3 GiB", async (t) => {
  const count = scaled(10000);
  const files = Array.from({ length: count }, (_, i) => [`t${i}.js`, `let n = 0; export default { fetch: () => new Response("t${i} " + ++n) };`]);
  const server = await host(t, Object.fromEntries(files), ["--queue-ms", "60000"]);
  const BATCH = 100;
  for (const visit of [1, 2]) {
    await inParallel(count / BATCH, 50, async (batch) => {
      const names = Array.from({ length: BATCH }, (_, i) => `t${batch * BATCH + i}`);
      assert.deepEqual(await askAll(server.port, names.map((name) => message(name))), names.map((name) => `200 ${name} ${visit}`));
    });
  }
  t.diagnostic(`${server.residentMiB().toFixed(0)} MiB`);
  assert.ok(server.residentMiB() < 3072);
  assert.equal(await server.metric("request_duration_seconds_count"), 2 * count);
});

test("10,000 kills leave memory and descriptors flat", async (t) => {
  const source = handler(`
    setInterval(() => {}, 1000);
    request.body?.getReader().read();
    globalThis.kept = [new URL(request.url), new Headers({ a: "b" }), new Uint8Array(100000), new AbortController()];
    new ArrayBuffer(1e9);`);
  const names = Array.from({ length: 8 }, (_, i) => `t${i}`);
  const server = await host(t, Object.fromEntries(names.map((name) => [`${name}.js`, source])), ["--spread", "1"]);
  const each = Math.ceil(scaled(10000) / 10 / names.length);
  const kill = async (name) =>
    assert.deepEqual(await askAll(server.port, Array(each).fill(message(name, "data"))), Array(each).fill("503 Service Unavailable"));
  await staysFlat(t, server, () => Promise.all(names.map(kill)), 8);
  assert.equal(await server.metric("kills_total"), 10 * each * names.length);
});

// Connections that take turns at two tenants have their requests forwarded.
for (const [what, file, names] of [["hello.js", "hello.js", ["hello"]], ["a folder", "", ["hello"]], ["two tenants in turn", "", ["hello", "other"]]]) {
  test(`a million requests leave memory and descriptors flat (${what})`, async (t) => {
    const hello = fs.readFileSync(path.join(ROOT, "bench/workloads/hello.js"));
    const server = await host(t, { "hello.js": hello, "other.js": hello }, [], { file });
    // A thread's 4 MiB of receive buffers become resident as it uses them, and two rounds reach only a few threads'.
    // These requests name no tenant, which their connections would follow.
    const filling = Array(512).fill(message("nobody", "", `/${"x".repeat(16000)}`));
    for (let i = 0; i < threadCount(); i++) await askAll(server.port, filling);
    const before = await server.metric("requests_total");
    await staysFlat(t, server, () => inParallel(10, 10, () => pipeline(server.port, names, scaled(10000), "Hello")), 4);
    assert.equal(await server.metric("requests_total"), before + scaled(1e6));
  });
}
