// WebSockets that the host holds for a Durable Object, which outlive the object and its instance.
import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { host } from "../host/support.mjs";
import { eventually } from "../support/weft.mjs";
import { withObjects } from "./objects/support.mjs";
import { CLOSE, TEXT, closeBody, connect } from "./websockets.mjs";

const SOURCE = fs.readFileSync(new URL("objects/hibernating.js", import.meta.url), "utf8");
const rooms = (name) => withObjects(name, SOURCE, { ROOMS: "Room" });
const INI = "[small]\nmemory-mb = 8\n[brief]\ncpu-ms = 300\n";

test("the hibernation API", async (t) => {
  const files = Object.assign({ "weft.ini": INI }, ...["app", "small", "brief", "changing"].map(rooms));
  const server = await host(t, files, ["--object-idle-ms", "30", "--freeze-ms", "1"]);
  const join = (t, target, tenant = "app") => connect(t, server, tenant, target);
  const timesMade = (room) => server.log.split(`made ${room} `).length - 1;
  const lifeAfter = (peer, before) => eventually(async () => (await sleep(80), (await peer.ask("!return this.life")) !== before));

  await t.test("an idle object goes, and a message makes another that has its sockets, tags, attachments and name", async (t) => {
    const [ann, bob] = [await join(t, "/idle?tag=ann&tag=admin&tag=ann"), await join(t, "/idle?tag=bob")];
    await lifeAfter(ann, await ann.ask("!this.seen.push(1); return this.life"));
    const steps = `!const about = (each) => [ctx.getTags(each), each.deserializeAttachment(), each === socket, each.readyState];
      return [this.seen, ctx.id.name, ctx.getWebSockets().map(about), ctx.getWebSockets("admin").length, ctx.getWebSockets("none")]`;
    const at = new Date(5).toJSON();
    assert.deepEqual(JSON.parse(await bob.ask(steps)), [[], "idle", [[["bob"], { name: "bob", at }, true, 1], [["ann", "admin"], { name: "ann", at }, false, 1]], 1, []]);
    bob.send(`!ctx.getWebSockets("ann")[0].send(new Uint8Array([1, 2]))`);
    assert.deepEqual(await ann.next(), Buffer.of(1, 2));
  });

  await t.test("they outlive the instance too", async (t) => {
    const peer = await join(t, "/a?tag=x", "changing");
    const [module] = (await peer.ask("!socket.serializeAttachment(7); return this.life")).split(" ");
    server.write("weft.ini", `${INI}[changing]\nenv.A = 1\n`);
    await eventually(async () => !(await peer.ask("!return this.life")).startsWith(module));
    assert.equal(await peer.ask("!return socket.deserializeAttachment()"), "7");
  });

  await t.test("an automatic response wakes no object", async (t) => {
    const peer = await join(t, "/auto");
    const state = "const pair = ctx.getWebSocketAutoResponse(); return [pair?.request, pair?.response, ctx.getWebSocketAutoResponseTimestamp(socket) > 0]";
    assert.equal(await peer.ask(`!ctx.setWebSocketAutoResponse(new WebSocketRequestResponsePair("ping", "pöng")); ${state}`), '["ping","pöng",false]');
    await lifeAfter(peer, await peer.ask("!return this.life"));
    await sleep(100);
    const [made, events] = [timesMade("auto"), await server.metric("invocations_total")];
    assert.deepEqual([await peer.ask("ping"), await peer.ask("ping"), timesMade("auto"), await server.metric("invocations_total")], ["pöng", "pöng", made, events]);
    assert.equal(await peer.ask(`!${state}`), '["ping","pöng",true]');
    assert.deepEqual([await peer.ask(`!ctx.setWebSocketAutoResponse(); ${state}`), await peer.ask("ping")], ["[null,null,true]", "ping"]);
  });

  await t.test("automatic responses are paced, as two sockets could answer each other for ever", async (t) => {
    const steps = `!const [near, far] = Object.values(new WebSocketPair());
      ctx.setWebSocketAutoResponse(new WebSocketRequestResponsePair("ping", "pong"));
      ctx.acceptWebSocket(far);
      near.accept();
      let left = 6001;
      const sent = Date.now();
      for (let i = 0; i < left; i++) near.send("ping");
      await new Promise((resolve) => near.addEventListener("message", () => --left || resolve()));
      near.close();
      return ctx.getWebSocketAutoResponseTimestamp(far) - sent > 100`;
    assert.equal(await (await join(t, "/paced")).ask(steps), "true");
  });

  await t.test("handlers begin in order, also behind the input gate, and need not have finished", async (t) => {
    const peer = await join(t, "/order");
    const texts = Array.from({ length: 600 }, (_, i) => String(i));
    peer.send("!await new Promise((resolve) => (this.wake = resolve)); return 'woken'");
    peer.send("!ctx.blockConcurrencyWhile(() => sleep(20))");
    for (const text of texts) peer.send(text);
    peer.send("!this.wake()");
    assert.deepEqual(await peer.take(601), [...texts, "woken"]);
  });

  await t.test("a socket has at most 256 handlers under way", async (t) => {
    const [peer, other] = [await join(t, "/many"), await join(t, "/many")];
    for (let i = 0; i < 300; i++) peer.send("!if (!this.open) await new Promise((resolve) => this.seen.push(resolve)); return 'done'");
    await eventually(async () => (await other.ask("!return this.seen.length")) === "256");
    assert.equal(await other.ask("!await sleep(20); this.open = true; this.seen.forEach((wake) => wake()); return this.seen.length"), "256");
    assert.deepEqual(await peer.take(300), Array(300).fill("done"));
  });

  await t.test("a handler that throws or takes too long is logged, and the socket stays", async (t) => {
    const peer = await join(t, "/throws");
    peer.send("!return 'throw'");
    await server.logged(/Uncaught Error: thrown by the handler/);
    assert.equal(await peer.ask("!ctx.setHibernatableWebSocketEventTimeout(10); return ctx.getHibernatableWebSocketEventTimeout()"), "10");
    peer.send("!await new Promise(() => {})");
    await server.logged(/event timed out after 10 ms/);
    assert.equal(await peer.ask("!ctx.setHibernatableWebSocketEventTimeout(0); return ctx.getHibernatableWebSocketEventTimeout()"), "null");
  });

  await t.test("each way of ending reaches its handler, and a close that is left unanswered is answered", async (t) => {
    const [polite, cut, rude, kicked] = await Promise.all(["polite", "cut", "rude", "kicked"].map((tag) => join(t, `/ends?tag=${tag}`)));
    polite.write(CLOSE, closeBody(4000, "bye"));
    assert.deepEqual(await polite.take(2), ["close 4000 bye", "gone"]);
    await server.logged(/closed polite: 4000 bye true true false/);
    cut.socket.destroy();
    await server.logged(/closed cut: 1006 WebSocket disconnected without sending Close frame. false true false/);
    rude.write(TEXT, Buffer.of(255));
    assert.match(await rude.next(), /^close 1007/);
    await server.logged(/failed rude: .*UTF-8/);
    assert.equal(await kicked.ask("!socket.close(4003, 'out')"), "close 4003 out");
    kicked.write(CLOSE, closeBody(4003, "out"));
    await server.logged(/closed kicked: 4003 out true true false/);
  });

  await t.test("bad arguments are refused by name", async (t) => {
    const peer = await join(t, "/bad");
    const refusals = {
      "ctx.acceptWebSocket(new WebSocketPair()[0], [...'abcdefghijk'])": /^Error: .*more than 10 tags/,
      "ctx.acceptWebSocket(new WebSocketPair()[0], ['a'.repeat(257)])": /^Error: .*max tag length \(256 characters\)/,
      "ctx.acceptWebSocket(new WebSocketPair()[0], 'a')": /^TypeError: .*parameter 2 is not of type 'Array'/,
      "ctx.acceptWebSocket({})": /^TypeError: .*WebSocket/,
      "ctx.acceptWebSocket(socket)": /^TypeError: .*acceptWebSocket\(\)/,
      "ctx.getTags(new WebSocketPair()[0])": /^Error: you must call 'acceptWebSocket\(\)'/,
      "ctx.setWebSocketAutoResponse(new WebSocketRequestResponsePair('é'.repeat(1025), ''))": /^RangeError: Request cannot be larger than 2048 bytes/,
      "ctx.setHibernatableWebSocketEventTimeout(604800001)": /^Error: Event timeout should not exceed 604800000 ms/,
    };
    for (const [steps, refusal] of Object.entries(refusals)) assert.match(await peer.ask(`!${steps}`), refusal);
    assert.equal(await peer.ask("!return ctx.getWebSockets().length"), "1");
  });

  await t.test("what the host keeps for them is bounded by memory-mb", async (t) => {
    const peer = await join(t, "/full", "small");
    const steps = `!const tags = [..."0123456789"].map((digit) => digit.repeat(250));
      for (let i = 0; i < 600; i++) {
        const pair = new WebSocketPair();
        this.seen.push(pair[0]);
        ctx.acceptWebSocket(pair[1], tags.map((tag) => tag + this.seen.length));
      }
      return "room"`;
    let answer;
    while ((answer = await peer.ask(steps)) === "room");
    assert.equal(answer, "Error: the tenant's hibernating WebSockets fill its memory limit");
    assert.equal(await server.metric('kills_total{tenant="small"'), 0);
  });

  await t.test("a reset closes the object's sockets, and a constructor that throws those that wake it", async (t) => {
    const [one, two, elsewhere] = [await join(t, "/reset"), await join(t, "/reset"), await join(t, "/doomed")];
    one.send("!ctx.abort()");
    assert.deepEqual([await one.next(), await two.next()], Array(2).fill("close 1011 The Durable Object has been reset"));
    assert.equal(await elsewhere.ask("!ctx.storage.kv.put('broken', true); return 'stored'"), "stored");
    await eventually(async () => (await sleep(80), /^close 1011/.test(await elsewhere.ask("still here"))));
  });

  await t.test("a kill closes the sockets of live objects, and not those of objects that hibernate", async (t) => {
    const [asleep, busy] = [await join(t, "/asleep", "brief"), await join(t, "/busy", "brief")];
    await lifeAfter(asleep, await asleep.ask("!return this.life"));
    assert.equal(await busy.ask("!await sleep(100); for (;;);"), "close 1011 The Durable Object has been reset");
    assert.equal(await asleep.ask("still here"), "still here");
  });

  await t.test("a deploy closes them, awake or not", async (t) => {
    const asleep = await join(t, "/asleep", "changing");
    await lifeAfter(asleep, await asleep.ask("!return this.life"));
    const awake = await join(t, "/awake", "changing");
    awake.send("!await sleep(1000)");
    server.write("changing/index.js", SOURCE.replace("VERSION = 0", "VERSION = 1"));
    assert.deepEqual([await asleep.next(), await awake.next()], Array(2).fill("close 1012 A new version was deployed"));
    assert.equal(await (await join(t, "/fresh", "changing")).ask("hello"), "hello");
    await server.logged(/made fresh in version 1/);
  });

  await t.test("a drain closes them, and their objects hear of it", async (t) => {
    const peer = await join(t, "/drained?tag=last");
    await lifeAfter(peer, await peer.ask("!return this.life"));
    server.child.kill("SIGTERM");
    assert.match(await peer.next(), /^close 1001/);
    peer.write(CLOSE, closeBody(1001));
    await server.logged(/closed last: 1001/);
  });
});
