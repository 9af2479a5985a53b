// What forwarding costs, and what happens when the two threads act at the same moment.
import assert from "node:assert/strict";
import crypto from "node:crypto";
import { once } from "node:events";
import fs from "node:fs";
import net from "node:net";
import path from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { SANITIZED, eventually } from "../support/weft.mjs";
import { askAll, handler, host, inParallel, message, says, underLoad } from "./support.mjs";

const ONE_THREAD_EACH = ["--spread", "1"];

for (const threads of [2, 8, 64]) {
  test(`a forwarded request takes one message each way on ${threads} threads`, async (t) => {
    const server = await host(t, { "a.js": says("ok"), "b.js": says("ok") }, ONE_THREAD_EACH, { threads });
    const mixed = Array.from({ length: 2000 }, (_, i) => message(i % 2 ? "a" : "b"));
    const counts = async () => [await server.metric("thread_forwarded_total"), await server.metric("thread_messages_total")];
    await askAll(server.port, mixed.slice(0, 4));
    const before = await counts();
    await askAll(server.port, mixed);
    const [forwarded, messages] = (await counts()).map((value, i) => value - before[i]);
    assert.ok(forwarded >= mixed.length / 2 - 2, `${forwarded} forwarded`);
    // A slice that ends between an answer and its release adds two messages.
    assert.ok(messages >= 2 * forwarded && messages < 2.1 * forwarded, `${messages} messages for ${forwarded}`);
  });
}

test("clients that leave at any moment of a forwarded request leave nothing behind", async (t) => {
  const source = handler(`
    const [wait, kind] = path.slice(1).split("/");
    if (wait !== "0") await sleep(Number(wait));
    return new Response({ small: "ok", large: new Uint8Array(200000), stream: new Blob([new Uint8Array(1e6)]).stream(), echo: request.body }[kind]);`);
  const server = await host(t, { "app.js": source }, ONE_THREAD_EACH, { threads: 4 });
  assert.equal(await server.get("app", "/0/small"), "200 ok");
  const descriptors = server.descriptors();
  await inParallel(SANITIZED ? 600 : 2000, 32, async (i) => {
    const kind = ["small", "large", "stream", "echo"][(i >> 2) % 4];
    const socket = net.connect(server.port, "127.0.0.1").on("error", () => {});
    await once(socket, "connect");
    socket.write(message("app", kind === "echo" && "x".repeat(100000), `/${i % 3}/${kind}`));
    await sleep(i % 5);
    socket.resetAndDestroy();
  });
  await eventually(() => server.descriptors() <= descriptors, "every connection was closed");
  assert.equal(await server.get("app", "/0/small"), "200 ok");
  // A request that was never released would hold up the drain.
  await server.stop();
  assert.doesNotMatch(server.log, /cutting what has not finished/);
});

test("requests and their bodies reach their tenant while the routes keep changing", async (t) => {
  const echo = (name) => handler(`return new Response("${name} " + (await request.text()));`);
  const server = await host(t, { "a.js": echo("a"), "b.js": echo("b"), "spin.js": handler("for (const end = Date.now() + 50; Date.now() < end; ); return new Response();") }, ONE_THREAD_EACH, { threads: 2 });
  const body = crypto.randomBytes(40000).toString("hex");
  // It shares a's thread, where forwarded requests then wait long enough for the routes to change.
  const stopSpinning = underLoad(t, 1, () => server.get("spin"));
  const stop = underLoad(t, 8, async () => {
    const asked = ["a", "b", "b", "a", "b", "a"];
    const answers = await askAll(server.port, asked.map((name) => message(name, body)));
    return answers.every((answer, i) => answer === `200 ${asked[i]} ${body}`) && answers.length === asked.length;
  });
  for (let i = 1; i <= 40; i++) {
    fs.writeFileSync(path.join(server.dir, `new${i}.js`), says("new"));
    await server.reaches("tenants", 3 + i);
  }
  await stopSpinning();
  assert.deepEqual(Object.keys(await stop()), ["true"]);
});

test("each chunk of a forwarded stream arrives without waiting for the next", async (t) => {
  const server = await host(t, { "app.js": handler("return new Response(request.body);") }, [], { threads: 2 });
  for (let turn = 0; turn < 2; turn++) {
    const request = server.open("app", "/", { method: "POST" });
    request.write("first");
    const chunks = (await once(request, "response"))[0].setEncoding("utf8")[Symbol.asyncIterator]();
    assert.equal((await chunks.next()).value, "first");
    for (let i = 0; i < 200; i++) {
      request.write(String(i));
      assert.equal((await chunks.next()).value, String(i));
    }
    request.end();
    assert.ok((await chunks.next()).done);
  }
  assert.equal(await server.metric("thread_forwarded_total"), 1);
});

test("uploads that wait for their reader count against its memory no more than local ones do", async (t) => {
  const count = 75;
  const source = handler(`
    const reader = request.body.getReader();
    for (waiting++; waiting < ${count}; ) await sleep(10);
    await sleep(500);
    let size = 0;
    for (let chunk; !(chunk = await reader.read()).done; ) size += chunk.value.length;
    return new Response(size);`, "let waiting = 0;");
  const server = await host(t, { "app.js": source }, [...ONE_THREAD_EACH, "--memory-mb", "16"], { threads: 4 });
  const body = Buffer.alloc(600000);
  const answers = await Promise.all(Array.from({ length: count }, () => server.get("app", "/", { method: "POST", body })));
  assert.deepEqual([...new Set(answers)], ["200 600000"]);
});
