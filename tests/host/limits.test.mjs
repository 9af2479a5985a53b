// Limits, overload and the memory budget. tests/faults has the plain cases of each limit.
import assert from "node:assert/strict";
import { once } from "node:events";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { eventually } from "../support/weft.mjs";
import { COUNTER, ONE_INSTANCE, handler, host } from "./support.mjs";

const UNAVAILABLE = "503 Service Unavailable";
const BURN = "const burn = (ms) => { for (const end = Date.now() + ms; Date.now() < end; ); };";

test("the CPU limit counts all of a request's tasks, and those of no other", async (t) => {
  const server = await host(t, {
    "app.js": handler(`for (let i = 0; i < path.slice(1); i++) await sleep(0).then(() => burn(20)); return new Response(String(++n));`, `${BURN} let n = 0;`),
  }, ["--cpu-ms", "400", ...ONE_INSTANCE]);
  for (let n = 1; n <= 12; n++) assert.equal(await server.get("app", "/2"), `200 ${n}`);
  const { status, headers } = await server.request("app", "/1000");
  assert.equal(status, 503);
  await server.logged(new RegExp(`${headers["x-request-id"]}: over the CPU limit of 400 ms`));
  assert.equal(await server.get("app", "/0"), "200 1");
});

test("time for which the process is stopped or throttled is not charged", async (t) => {
  const server = await host(t, {
    "app.js": handler(`console.log("began"); for (let last = Date.now(), now; (now = Date.now()) < last + 1500; ) last = now; return new Response("ok");`),
  }, ["--cpu-ms", "1500"]);
  const answer = server.get("app");
  await server.logged(/began/);
  process.kill(server.pid, "SIGSTOP");
  await sleep(1800);
  process.kill(server.pid, "SIGCONT");
  assert.equal(await answer, "200 ok");
});

test("script that runs after the response is still held to the CPU limit", async (t) => {
  const server = await host(t, {
    "app.js": handler(`
      if (path === "/later") ctx.waitUntil(sleep(1).then(spin));
      if (path === "/port") {
        const { port1, port2 } = new MessageChannel();
        port1.onmessage = spin;
        port2.postMessage(0);
      }
      return new Response("ok");`, "const spin = () => { for (;;); };"),
  }, ["--cpu-ms", "300"]);
  for (const [i, target] of ["/later", "/port"].entries()) {
    assert.equal(await server.get("app", target), "200 ok");
    await server.reaches('kills_total{tenant="app",limit="cpu"}', i + 1);
  }
  assert.equal(await server.get("app"), "200 ok");
});

test("a kill fails the requests that had started, and those that had not go to the next instance", async (t) => {
  const server = await host(t, {
    "app.js": handler(`console.log("began", path); if (path === "/wait") await sleep(1e6); while (path === "/spin"); return new Response("ok");`),
  }, ["--cpu-ms", "600", "--queue-ms", "20000", ...ONE_INSTANCE]);
  const waiting = server.get("app", "/wait");
  await server.logged(/began \/wait/);
  const spinning = server.get("app", "/spin");
  await server.logged(/began \/spin/);
  assert.deepEqual(await Promise.all([waiting, spinning, server.get("app"), server.get("app")]), [UNAVAILABLE, UNAVAILABLE, "200 ok", "200 ok"]);
});

test("the wall limit answers for a script that is still running, but does not cut a flowing body", async (t) => {
  const server = await host(t, {
    "busy.js": handler("burn(1500); console.log('went on'); return new Response('late');", BURN),
    "slow.js": handler(`let n = 0; return new Response(new ReadableStream({
      pull: (controller) => sleep(250).then(() => n < 6 ? controller.enqueue(new Uint8Array([48 + n++])) : controller.close()),
    }));`),
  }, ["--wall-ms", "1000"]);
  assert.deepEqual(await Promise.all([server.get("busy"), server.get("slow")]), ["504 Gateway Timeout", "200 012345"]);
  await server.logged(/went on/);
  assert.equal(await server.metric("kills_total"), 0);
});

test("requests that wait too long for a busy instance get a 503", async (t) => {
  const server = await host(t, {
    "app.js": handler(`console.log("began", path); if (path === "/burn") burn(2000); return new Response("ok");`, BURN),
    "other.js": COUNTER,
  }, ["--queue-ms", "400", ...ONE_INSTANCE]);
  const burning = server.get("app", "/burn");
  await server.logged(/began \/burn/);
  const first = server.get("app", "/first");
  await sleep(300);
  assert.deepEqual(await Promise.all([first, server.get("app", "/second"), server.get("other")]), [UNAVAILABLE, UNAVAILABLE, "200 1"]);
  assert.equal(await burning, "200 ok");
  assert.doesNotMatch(server.log, /began \/(first|second)/);
  assert.equal(await server.metric('overloads_total{tenant="app"}'), 2);
});

test("past max-requests a tenant is refused until some end", async (t) => {
  const server = await host(t, { "app.js": handler(`console.log("began", path); return new Response(await request.text());`) }, ["--max-requests", "2"]);
  const open = ["/a", "/b"].map((target) => server.open("app", target, { method: "POST" }));
  open.forEach((request) => request.write("x"));
  await Promise.all([server.logged(/began \/a/), server.logged(/began \/b/)]);
  assert.equal(await server.get("app"), UNAVAILABLE);
  await Promise.all(open.map((request) => once(request.end(), "response").then(([response]) => response.resume())));
  assert.equal(await server.get("app"), "200 ");
});

test("an idle instance is frozen: its timers wait, and its state stays", async (t) => {
  const server = await host(t, {
    "app.js": handler("const before = ticks; await sleep(30); return Response.json([++n, before, ticks]);", "let n = 0, ticks = 0; setInterval(() => console.log('tick', ++ticks), 5);"),
  }, ["--freeze-ms", "50"]);
  await server.get("app");
  await server.reaches("thread_frozen_instances", 1);
  await sleep(100);
  const last = Number([...server.log.matchAll(/tick (\d+)/g)].pop()[1]);
  await sleep(300);
  const [n, before, after] = JSON.parse((await server.request("app")).body);
  assert.equal(n, 2);
  assert.ok(before <= last + 1 && after > before, `${last}, ${before}, ${after}`);
});

// Each thread evicts from its own share of the budget, and a 16th of this one would hold no instance.
for (const threads of [1, 2]) {
  test(`past the budget, idle instances are evicted, the oldest first (${threads} threads)`, async (t) => {
    const source = handler("return new Response(String(++count));", "let count = 0; globalThis.kept = new Uint8Array(3 << 20);");
    const names = Array.from({ length: 12 }, (_, i) => `t${i}`);
    const server = await host(t, Object.fromEntries(names.map((name) => [`${name}.js`, source])), ["--memory-budget-mb", "16"], { threads });
    for (const name of names) assert.equal(await server.get(name), "200 1");
    await eventually(async () => (await server.metric("thread_memory_bytes")) <= 16 << 20);
    assert.ok((await server.metric("thread_instances")) >= 4);
    assert.deepEqual([await server.get("t11"), await server.get("t0")], ["200 2", "200 1"]);
    assert.equal(await server.metric('evictions_total{tenant="t0"}'), 1);
  });
}

// A thread that is within its own share of the budget would still start one.
test("when busy instances fill the budget, no other starts", async (t) => {
  const server = await host(t, {
    "big.js": handler("console.log('began'); return new Response(await request.text());", "globalThis.kept = new Uint8Array(8 << 20);"),
    "other.js": COUNTER,
  }, ["--memory-budget-mb", "4"], { threads: 1 });
  const busy = server.open("big", "/", { method: "POST" });
  busy.write("x");
  await server.logged(/began/);
  assert.equal(await server.get("other"), UNAVAILABLE);
  (await once(busy.end(), "response"))[0].resume();
  await server.answers("other", "200 1");
});
