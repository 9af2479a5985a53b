// Where the real server puts its tenants. placement_test.c has the controller's own rules.
import assert from "node:assert/strict";
import { once } from "node:events";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { eventually } from "../support/weft.mjs";
import { handler, host, keepAlive, underLoad } from "./support.mjs";

// It answers with its version and the name of its instance.
const busy = (ms, version = "v1") =>
  handler(`for (const end = performance.now() + ${ms}; performance.now() < end; ); return new Response("${version} " + id);`, "const id = crypto.randomUUID();");

// Starts a request every `interval` ms, unless `most` are under way. What it returns stops that, and gives the answers.
function paced(t, interval, most, ask) {
  const [pending, answers] = [new Set(), new Set()];
  const timer = setInterval(() => {
    if (pending.size >= most) return;
    const request = ask().catch((error) => error.code).then((answer) => (answers.add(answer), pending.delete(request)));
    pending.add(request);
  }, interval);
  t.after(() => clearInterval(timer));
  return async () => (clearInterval(timer), await Promise.all(pending), [...answers]);
}

test("on 32 threads, a tenant that needs 0.7 of one stays on 2 to 6, and goes home when it is idle", async (t) => {
  // Frozen instances must go too, so this is well below the time for which a tenant keeps its threads.
  const server = await host(t, { "app.js": busy(7) }, ["--freeze-ms", "1000"], { threads: 32 });
  const agent = keepAlive(t, { scheduling: "fifo" });
  await Promise.all(Array.from({ length: 12 }, () => server.get("app", "/", { agent })));
  const stop = paced(t, 10, 12, () => server.get("app", "/", { agent }));
  await eventually(async () => (await server.metric("thread_instances")) > 1, "it has a second instance");
  for (let i = 0; i < 50; i++, await sleep(100)) {
    const spread = await server.metric("spread");
    assert.ok(spread >= 2 && spread <= 6, `on ${spread} threads`);
  }
  const answers = await stop();
  assert.ok(answers.every((answer) => answer.startsWith("200 v1 ")) && answers.length >= 2 && answers.length <= 6, String(answers));
  assert.ok((await server.metric("thread_forwarded_total")) < 0.1 * (await server.metric("requests_total")));

  await server.reaches("spread", 1);
  await server.reaches("thread_instances", 1);
  assert.ok(answers.includes(await server.get("app")));
});

test("busy tenants that share a thread part, and a deploy reaches the one that has moved", async (t) => {
  // Homes are dealt in turn, so a and e begin on the same thread.
  const files = Object.fromEntries(["a", "b", "c", "d", "e"].map((name) => [`${name}.js`, busy(5)]));
  const server = await host(t, files, ["--spread", "1"], { threads: 4 });
  const stops = ["a", "e"].map((name) => underLoad(t, 2, async () => (await server.get(name)).slice(0, 3)));
  const first = 'thread_instances{thread="0"}';
  await eventually(async () => (await server.metric("cold_starts_total")) === 3 && (await server.metric(first)) === 1, "one has moved");
  for (const name of ["a", "e"]) {
    server.write(`${name}.js`, busy(5, "v2"));
    await eventually(async () => (await server.get(name)).startsWith("200 v2 "));
  }
  assert.deepEqual((await Promise.all(stops.map((stop) => stop()))).map(Object.keys), [["200"], ["200"]]);
  await server.reaches("thread_instances", 2);
  assert.equal(await server.metric(first), 1);
});

test("a tenant whose one instance holds an event stream stays, and its neighbour moves", async (t) => {
  const chat = handler(`
    if (path === "/listen") return new Response(new ReadableStream({ start: (controller) => (listener = controller).enqueue(new Uint8Array(1)) }));
    for (const end = performance.now() + 8; performance.now() < end; );
    return new Response(listener ? "heard" : "alone");`, "let listener;");
  const server = await host(t, { "a.js": chat, "b.js": busy(0), "c.js": busy(1) }, ["--spread", "1"], { threads: 2 });
  const stream = server.open("a", "/listen").on("error", () => {}).end();
  (await once(stream, "response"))[0].on("error", () => {});
  await sleep(1200);
  const stops = [underLoad(t, 4, () => server.get("a")), underLoad(t, 2, async () => (await server.get("c")).slice(0, 3))];
  await server.reaches('thread_instances{thread="1"}', 1);
  assert.deepEqual((await Promise.all(stops.map((stop) => stop()))).map(Object.keys), [["200 heard"], ["200"]]);
  stream.destroy();
});

test("lowering spread takes a busy tenant off its other threads without failing a request", async (t) => {
  const server = await host(t, { "app.js": busy(5) }, [], { threads: 4 });
  const stop = underLoad(t, 8, async () => (await server.get("app")).slice(0, 3));
  await eventually(async () => (await server.metric("thread_instances")) > 1, "it has a second instance");
  server.write("weft.ini", "[app]\nspread = 1");
  await server.reaches("spread", 1);
  await server.reaches("thread_instances", 1);
  assert.deepEqual(Object.keys(await stop()), ["200"]);
});

test("a single file has every thread, whatever its load", async (t) => {
  const server = await host(t, { "app.js": busy(0) }, [], { threads: 4, file: "app.js" });
  const answers = new Set();
  for (let i = 0; i < 8; i++) answers.add(await server.get("app"));
  assert.deepEqual([answers.size, await server.metric("spread"), await server.metric("thread_forwarded_total")], [4, 4, 0]);
});

test("bytes count as load only if they are sent", async (t) => {
  const source = handler(`return new Response(path === "/promised" ? new FixedLengthStream(1 << 30).readable : blob);`, "const blob = new Blob([new Uint8Array(10 << 20)]);");
  const server = await host(t, { "app.js": source }, [], { threads: 2 });
  const ofBytes = async () => (await server.metric("thread_load_seconds_total")) - (await server.metric("cpu_seconds_total"));
  for (let i = 0; i < 4; i++) {
    for (const target of ["/", "/promised"]) assert.equal(await server.get("app", target, { method: "HEAD" }), "200 ");
    const request = server.open("app", "/promised").on("error", () => {}).end();
    (await once(request, "response"))[0].on("error", () => {});
    request.socket.resetAndDestroy();
  }
  await sleep(300);
  assert.ok((await ofBytes()) < 0.001);
  // Compiling counts as CPU time but not as load, so the difference begins below 0.
  const before = await ofBytes();
  for (let i = 0; i < 2; i++) await server.request("app");
  await eventually(async () => Math.abs((await ofBytes()) - before - 2 * 10 * 1024 * 400e-9) < 0.0005);
});
