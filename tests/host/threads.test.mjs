// A tenant's home thread, and requests that reach it from another. Connections go to the threads in
// turn, so of two in a row exactly one is forwarded.
import assert from "node:assert/strict";
import crypto from "node:crypto";
import { once } from "node:events";
import { buffer } from "node:stream/consumers";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { eventually } from "../support/weft.mjs";
import { COUNTER, handler, host, keepAlive, underLoad } from "./support.mjs";

async function onEachThread(t, source, check, args) {
  const server = await host(t, { "app.js": source, "weft.ini": "[app]\nspread = 1" }, args, { threads: 2 });
  for (const turn of [1, 2]) await check(server, turn);
  assert.equal(await server.metric("thread_forwarded_total"), 1);
}

test("a tenant with little to do has one instance, whichever thread a request comes to", async (t) => {
  const server = await host(t, { "a.js": COUNTER, "b.js": COUNTER }, [], { threads: 2 });
  for (const name of ["a", "b"]) for (let i = 1; i <= 4; i++) assert.equal(await server.get(name), `200 ${i}`);
  assert.deepEqual([await server.metric('thread_instances{thread="0"}'), await server.metric('thread_instances{thread="1"}')], [1, 1]);
  assert.equal(await server.metric("thread_forwarded_total"), 4);
});

test("heads and whole bodies cross threads unchanged", (t) =>
  onEachThread(t, handler(`return new Response(request.method + request.url + (await request.text()), {
    status: 201, headers: [["x-echo", request.headers.get("x-note")], ["set-cookie", "a"], ["set-cookie", "b"], ["x-empty", ""]],
  });`), async (server) => {
    const { status, headers, body } = await server.request("app", "/p", { method: "PUT", headers: { "x-note": "n" }, body: "!" });
    assert.deepEqual([status, headers["x-echo"], headers["set-cookie"], headers["x-empty"], body], [201, "n", ["a", "b"], "", "PUThttp://app.localhost/p!"]);
  }));

test("a body larger than the memory limit streams through in both directions", (t) =>
  onEachThread(t, handler("return new Response(request.body.pipeThrough(new TransformStream()));"), async (server) => {
    const sent = crypto.randomBytes(24 << 20);
    const [response] = await once(server.open("app", "/", { method: "POST" }).end(sent), "response");
    assert.ok((await buffer(response)).equals(sent));
  }, ["--memory-mb", "8", "--cpu-ms", "60000"]));

test("a body that the handler ignores does not hold up the connection", (t) =>
  onEachThread(t, COUNTER, async (server, turn) => {
    assert.equal(await server.get("app", "/", { method: "POST", body: Buffer.alloc(4 << 20), agent: keepAlive(t) }), `200 ${turn}`);
  }));

test("a client that leaves aborts the request's signal", (t) =>
  onEachThread(t, handler(`
    request.signal.addEventListener("abort", () => console.log("aborted", path));
    console.log("began", path);
    await scheduler.wait(1e6, { signal: request.signal });`), async (server, turn) => {
    const request = server.open("app", `/${turn}`).on("error", () => {}).end();
    await server.logged(new RegExp(`began /${turn}`));
    request.socket.resetAndDestroy();
    await server.logged(new RegExp(`aborted /${turn}`));
  }));

test("a client that leaves during its upload is not taken to have finished it", (t) =>
  onEachThread(t, handler(`
    console.log("began", path);
    ctx.waitUntil(request.text().then(() => console.log("whole", path), () => console.log("cut", path)));
    await scheduler.wait(1e6, { signal: request.signal });`), async (server, turn) => {
    const request = server.open("app", `/${turn}`, { method: "POST" }).on("error", () => {});
    request.write("part");
    await server.logged(new RegExp(`began /${turn}`));
    request.socket.resetAndDestroy();
    assert.equal((await server.logged(new RegExp(`(whole|cut) /${turn}`)))[1], "cut");
  }));

test("a stream is read only as fast as its client takes it, and cancelled when that leaves", (t) =>
  onEachThread(t, handler(`let pulls = 0; return new Response(new ReadableStream({
    pull: (controller) => (pulls++, controller.enqueue(new Uint8Array(65536))),
    cancel: () => console.log("cancelled", path, "after", pulls),
  }));`), async (server, turn) => {
    const request = server.open("app", `/${turn}`).on("error", () => {}).end();
    (await once(request, "response"))[0].on("error", () => {});
    await sleep(300);
    request.socket.resetAndDestroy();
    const [, pulls] = await server.logged(new RegExp(`cancelled /${turn} after (\\d+)`));
    assert.ok(pulls < 256, `${pulls} pulls`);
  }));

for (const [cause, step] of [["an error", "controller.error(new Error('cut'))"], ["a kill", "new ArrayBuffer(1e9)"]]) {
  test(`${cause} in mid-stream cuts the connection`, (t) =>
    onEachThread(t, handler(`return new Response(new ReadableStream({
      start: (controller) => controller.enqueue(new Uint8Array(1)),
      pull: (controller) => sleep(30).then(() => ${step}),
    }));`), async (server) => {
      await assert.rejects(server.get("app"), { code: "ECONNRESET" });
    }));
}

test("a tenant spreads under load, unless its settings hold it to one thread", async (t) => {
  const source = handler("for (const end = Date.now() + 5; Date.now() < end; ); return new Response(id);", "const id = crypto.randomUUID();");
  const server = await host(t, { "free.js": source, "held.js": source, "weft.ini": "[held]\nspread = 1" }, [], { threads: 2 });
  const stops = ["free", "held"].map((name) => underLoad(t, 4, () => server.get(name)));
  await server.reaches('spread{tenant="free"}', 2);
  await eventually(async () => (await server.metric('cold_starts_total{tenant="free"}')) === 2);
  await sleep(300);
  const results = await Promise.all(stops.map((stop) => stop()));
  assert.deepEqual(results.map((counts) => Object.keys(counts).map((result) => result.slice(0, 3))), [["200", "200"], ["200"]]);
});

const PATTERN = "const bytes = new Uint8Array((3 << 20) + 5); bytes.set(new TextEncoder().encode('0123456789!')); for (let n = 11; n < bytes.length; n *= 2) bytes.copyWithin(n, 0, n);";
for (const [kind, body, length] of [
  ["bytes", "bytes", true],
  ["a string", "new TextDecoder().decode(bytes)", true],
  ["a Blob's stream", "new Blob([bytes]).stream()", true],
  ["chunks in a buffer that is used again", `new ReadableStream({
    start() { this.at = 0; this.buffer = new Uint8Array(1 << 20); },
    pull(controller) {
      const piece = bytes.subarray(this.at, this.at += 1 << 20);
      this.buffer.set(piece);
      piece.length ? controller.enqueue(this.buffer.subarray(0, piece.length)) : controller.close();
    } }, { highWaterMark: 0 })`, false],
]) {
  test(`a large body arrives whole: ${kind}`, (t) =>
    onEachThread(t, handler(`return new Response(${body});`, PATTERN), async (server) => {
      const size = (3 << 20) + 5;
      const { headers, body: text } = await server.request("app");
      assert.ok(text === "".padEnd(size, "0123456789!"));
      assert.equal(headers["content-length"], length ? String(size) : undefined);
    }));
}

test("a large chunk that its client does not take stays on its tenant's account", (t) =>
  onEachThread(t, handler(`return new Response(new ReadableStream({ pull: (controller) => controller.enqueue(new Uint8Array(40 << 20)) }, { highWaterMark: 0 }));`), async (server) => {
    const request = server.open("app").on("error", () => {}).end();
    (await once(request, "response"))[0].on("error", () => {});
    await sleep(200);
    await eventually(async () => (await server.metric("memory_bytes")) > 30 << 20);
    request.socket.resetAndDestroy();
    await eventually(async () => (await server.metric("memory_bytes")) < 30 << 20);
  }));
