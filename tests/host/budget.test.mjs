// The memory budget, when it is running instances that grow.
import assert from "node:assert/strict";
import { once } from "node:events";
import { test } from "node:test";
import { COUNTER, handler, host } from "./support.mjs";

const UNAVAILABLE = "503 Service Unavailable";
const ARGS = ["--memory-budget-mb", "48", "--memory-mb", "256", "--cpu-ms", "60000", "--spread", "1"];
const HOARD = "globalThis.kept = []; for (;;) kept.push(new Uint8Array(1 << 20).fill(1));";
const holder = (mib) => handler(`const kept = new Uint8Array(${mib} << 20); console.log("holds", path); await request.text(); return new Response(String(kept.length >> 20));`);

// Starts a request to a holder, which stays open until what this returns is called for its status.
async function hold(server, name) {
  const request = server.open(name, `/${name}`, { method: "POST" });
  const status = once(request, "response").then(([response]) => response.resume().statusCode);
  request.on("error", () => {}).write("x");
  await server.logged(new RegExp(`holds /${name}`));
  return () => (request.end(), status);
}

const kills = (server, name, limit = "budget") => server.metric(`kills_total{tenant="${name}",limit="${limit}"}`);

test("instances that grow past the budget are ended, after idle ones and sparing small ones", async (t) => {
  const hogs = ["hog0", "hog1", "hog2"];
  const server = await host(t, {
    ...Object.fromEntries(hogs.map((name) => [`${name}.js`, handler(`if (path === "/ok") return new Response("ok"); console.log("holds", path); await request.text(); ${HOARD}`)])),
    "idle.js": handler("return new Response('ok');", "globalThis.kept = new Uint8Array(2 << 20);"),
    "small.js": holder(2),
  }, ARGS);
  assert.equal(await server.get("idle"), "200 ok");
  const small = await hold(server, "small");
  const started = await Promise.all(hogs.map((name) => hold(server, name)));
  assert.deepEqual(await Promise.all(started.map((go) => go())), [503, 503, 503]);
  assert.equal(await small(), 200);
  for (const name of hogs) {
    await server.logged(new RegExp(`${name}: over the memory budget of 48 MiB: ending the largest instance`));
    assert.deepEqual([await kills(server, name), await server.get(name, "/ok")], [1, "200 ok"]);
  }
  assert.deepEqual([await server.metric("kills_total"), await server.metric('evictions_total{tenant="idle"}')], [3, 1]);
});

test("the largest is ended, and not the one that grew last", async (t) => {
  const server = await host(t, { "large.js": holder(39), "later.js": holder(19) }, ARGS);
  const large = await hold(server, "large");
  const later = await hold(server, "later");
  await server.logged(/large: over the memory budget/);
  assert.deepEqual([await large(), await later(), await server.metric("kills_total")], [503, 200, 1]);
});

test("a deep stack counts towards the budget", async (t) => {
  const deep = handler("globalThis.kept = new Uint8Array(5 << 20); (function dive() { try { dive(); } catch { for (;;); } })();");
  const server = await host(t, { "deep.js": deep }, ["--memory-budget-mb", "2", "--cpu-ms", "60000", "--spread", "1"]);
  assert.deepEqual([await server.get("deep"), await kills(server, "deep")], [UNAVAILABLE, 1]);
});

test("nobody is ended if evictions make room", async (t) => {
  const server = await host(t, { "idle.js": handler("return new Response('ok');", "globalThis.kept = new Uint8Array(27 << 20);"), "large.js": holder(39) }, ARGS);
  assert.equal(await server.get("idle"), "200 ok");
  const large = await hold(server, "large");
  await server.reaches("evictions_total", 1);
  assert.deepEqual([await large(), await server.metric("kills_total")], [200, 0]);
});

test("a small instance in use keeps its state while a neighbour outgrows the budget", async (t) => {
  const server = await host(t, { "hog.js": handler(HOARD), "counter.js": COUNTER }, ARGS);
  let count = 0, answer;
  const ask = async () => assert.equal(await server.get("counter"), `200 ${++count}`);
  await ask();
  for (server.get("hog").then((got) => (answer = got)); !answer; ) await ask();
  await ask();
  assert.equal(answer, UNAVAILABLE);
});

test("a module that grows past the budget as it loads is ended", async (t) => {
  const server = await host(t, { "app.js": handler("", HOARD) }, ARGS);
  assert.equal(await server.get("app"), UNAVAILABLE);
  assert.deepEqual([await kills(server, "app"), await kills(server, "app", "memory")], [1, 0]);
});
