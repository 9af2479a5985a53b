// What bounds a WebSocket, and how one ends when its instance or its server does.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import test from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { ONE_INSTANCE, host } from "../host/support.mjs";
import { eventually } from "../support/weft.mjs";
import { evaluate, project } from "../workers/support.mjs";
import { APP, BINARY, CONTINUATION, connect, echo, frame, upstream } from "./websockets.mjs";

const MIB = 1 << 20;
const INI = `
[small]
memory-mb = 8
callers = front
[few]
max-websockets = 2
max-requests = 2
[eager]
max-websockets = 3
callers = front
[front]
max-requests = 2
[patient]
cpu-ms = 100
[brief]
wall-ms = 400
cpu-ms = 150
`;

test("limits on WebSockets", async (t) => {
  const tenants = Object.assign(...["small", "few", "eager", "brief", "patient", "leaving"].map((name) => project(name, APP)), project("front", APP, [{ binding: "PEER", service: "small" }, { binding: "EAGER", service: "eager" }]));
  const server = await host(t, { "weft.ini": INI, ...tenants }, [...ONE_INSTANCE, "--allow-net", "127.0.0.1"]);

  await t.test("a message may take a quarter of memory-mb, in fragments too", async (t) => {
    const peer = await connect(t, server, "small");
    assert.equal((await peer.ask(Buffer.alloc(2 * MIB))).length, 2 * MIB);
    peer.write(BINARY, Buffer.alloc(2 * MIB), { fin: false });
    peer.write(CONTINUATION, "x");
    assert.deepEqual(await peer.take(2), ["close 1009 Message is too large", "gone"]);
  });

  await t.test("a client that does not read loses its socket, and nobody else is affected", async (t) => {
    const other = await connect(t, server, "small");
    (await connect(t, server, "small", "/echo?name=stalled")).socket.pause();
    const flood = `!const stalled = [...all].at(-1), piece = new Uint8Array(60000);
      while (stalled.readyState === 1) { for (let i = 0; i < 8; i++) stalled.send(piece); await sleep(0); } return seen`;
    assert.deepEqual(JSON.parse(await other.ask(flood)), ["stalled error Too much is waiting to be read", "stalled 1008 Too much is waiting to be read false 3"]);
    assert.deepEqual([await server.metric("websockets_overflowed_total"), await server.metric("kills_total")], [1, 0]);
    await server.logged(/closing the WebSockets that hold most/);
  });

  await t.test("a client that does not read is not read either, and loses nothing", async (t) => {
    const peer = await connect(t, server, "small"), piece = frame(BINARY, Buffer.alloc(100000));
    const echoed = () => server.metric('websocket_messages_total{tenant="small",direction="out"}');
    peer.socket.pause();
    for (let i = 0; i < 200; i++) peer.socket.write(piece);
    await eventually(async () => (await echoed()) === (await sleep(50), await echoed()));
    peer.socket.resume();
    assert.deepEqual(new Set((await peer.take(200)).map(({ length }) => length)), new Set([100000]));
  });

  await t.test("what another tenant has not read is charged to the sender", async () => {
    const steps = `const { webSocket } = await env.PEER.fetch("http://a/echo", { headers: { upgrade: "websocket" } });
      webSocket.accept(); webSocket.send("!for (let i = 0; i < 200; i++) socket.send(new Uint8Array(60000))");
      return (await next(webSocket, "close")).code`;
    assert.equal(await evaluate(server, "front", steps), "1008");
    assert.equal(await server.metric('websockets_overflowed_total{tenant="small"}'), 2);
  });

  await t.test("a connection is not read while its end is not, and nothing is lost by that", async (t) => {
    const piece = frame(BINARY, Buffer.alloc(MIB), { masked: false });
    let sender;
    const port = await upstream(t, (peer) => ((sender = peer), Array.from({ length: 16 }, () => peer.socket.write(piece))));
    const peer = await connect(t, server, "small");
    const before = await server.metric('websocket_messages_total{tenant="small",direction="in"}');
    assert.equal(await peer.ask(`!globalThis.far = (await fetch("ws://127.0.0.1:${port}", { headers: { upgrade: "websocket" } })).webSocket; return "loose"`), "loose");
    await server.reaches('websocket_messages_total{tenant="small",direction="in"}', before + 2);
    await sleep(100);
    assert.equal(await server.metric('websocket_messages_total{tenant="small",direction="in"}'), before + 2);
    assert.equal(await peer.ask('!far.accept(); let sum = 0; for (let i = 0; i < 16; i++) sum += (await next(far, "message")).data.byteLength; return sum'), String(16 * MIB));
    peer.socket.destroy();
    assert.equal(await sender.next(), "close 1001 The request that accepted this WebSocket has ended");
  });

  await t.test("max-websockets counts them, and max-requests does not", async (t) => {
    const peers = [await connect(t, server, "few"), await connect(t, server, "few")];
    for (const peer of peers) assert.equal(await peer.ask("a"), "a");
    assert.equal(await connect(t, server, "few"), "503 Service Unavailable");
    await server.logged(/refusing a WebSocket: as many are open as max-websockets and the descriptors allow/);
    assert.equal(await evaluate(server, "few", 'return (await next(new WebSocket("ws://127.0.0.1:1"), "error")).message'),
      "TypeError: Failed to fetch (as many WebSockets are open as max-websockets and the descriptors allow)");
  });

  await t.test("max-websockets holds for sockets that are opened at once, and for ends that a caller only keeps", async (t) => {
    const port = await upstream(t, echo);
    assert.equal(await evaluate(server, "eager", `const sockets = Array.from({ length: 10 }, () => new WebSocket("ws://127.0.0.1:${port}"));
      const events = await Promise.all(sockets.map((each) => Promise.race([next(each, "open"), next(each, "error")])));
      return events.filter(({ type }) => type === "open").length`), "3");
    await server.reaches('websockets_open{tenant="eager"}', 0);
    assert.equal(await evaluate(server, "front", `const kept = [];
      while (kept.length < 5) kept.push(await env.EAGER.fetch("http://a/echo", { headers: { upgrade: "websocket" } }).catch(() => null)), await sleep(1);
      return kept.filter((response) => response?.webSocket).length`), "3");
  });

  await t.test("a socket that a service serves is not a call under way", async (t) => {
    for (let i = 0; i < 4; i++) assert.equal(await (await connect(t, server, "front", "/pass/PEER/echo")).ask("a"), "a");
  });

  await t.test("wall-ms does not apply, cpu-ms applies to each event, and a kill closes with 1011", async (t) => {
    const [peer, other] = [await connect(t, server, "brief"), await connect(t, server, "brief")];
    for (let i = 0; i < 6; i++) assert.equal(await peer.ask("!for (const end = Date.now() + 40; Date.now() < end; ); await sleep(40); return 'done'"), "done");
    peer.send("!for (;;);");
    for (const each of [peer, other]) assert.deepEqual(await each.take(2), ["close 1011 The function went over its CPU limit", "gone"]);
    assert.equal(await (await connect(t, server, "small")).ask("!for (const kept = []; ; ) kept.push(new Uint8Array(100000))"), "close 1011 The function went over its memory limit");
  });

  await t.test("cpu-ms counts all the tasks of an event, but timers do not add up to it", async (t) => {
    const peer = await connect(t, server, "brief"), BURN = "for (const end = Date.now() + 15; Date.now() < end; );";
    assert.equal(await peer.ask(`!for (let i = 0; i < 12; i++) { ${BURN} await sleep(60); } return "done"`), "done");
    assert.equal(await (await connect(t, server, "patient")).ask(`!for (;;) { ${BURN} await sleep(0); }`), "close 1011 The function went over its CPU limit");
  });

  await t.test("a deploy closes with 1012, and a removal with 1001", async (t) => {
    const peer = await connect(t, server, "leaving");
    assert.equal(await peer.ask('!socket.onclose = ({ code }) => console.log("told", code); return "set"'), "set");
    server.write("leaving/index.js", `${APP}// again`);
    assert.deepEqual(await peer.take(2), ["close 1012 A new version was deployed", "gone"]);
    await server.logged(/told 1012/);
    const later = await connect(t, server, "leaving");
    fs.rmSync(path.join(server.dir, "leaving"), { recursive: true });
    assert.deepEqual(await later.take(2), ["close 1001 The service is shutting down", "gone"]);
  });

  await t.test("a drain closes with 1001 on both sides of whatever is passed on", async (t) => {
    const closes = [];
    const port = await upstream(t, async (peer) => closes.push(await peer.next()) && echo(peer));
    const peers = [];
    for (const target of ["/echo", "/pass/PEER/echo", "/pump/PEER/echo", `/pass/${port}/`]) peers.push(await connect(t, server, "front", target));
    // This one is closing already, and would have a minute for what its client does not read.
    const stalled = await connect(t, server, "front");
    stalled.socket.pause();
    stalled.send("!socket.onmessage = () => { socket.send(new Uint8Array(24 << 20)); throw new Error('stalled') }");
    stalled.send("");
    await server.logged(/Uncaught Error: stalled/);
    await server.stop();
    assert.doesNotMatch(server.log, /cutting what has not finished/);
    for (const peer of peers) assert.deepEqual(await peer.take(2), ["close 1001 The service is shutting down", "gone"]);
    assert.deepEqual(await eventually(() => closes.length && closes), ["close 1001 The service is shutting down"]);
  });
});

test("one tenant's sockets leave descriptors for requests, and for other tenants' sockets", async (t) => {
  const server = await host(t, { ...project("crowd", APP), ...project("other", APP) }, [], { threads: 1, launcher: ["prlimit", "--nofile=120"] });
  const fill = async (tenant) => {
    let count = 0;
    for (let peer; (peer = await connect(t, server, tenant)) !== "503 Service Unavailable"; count++) assert.equal(await peer.ask("a"), "a");
    return count;
  };
  assert.deepEqual([await fill("crowd"), await fill("other"), await evaluate(server, "other", "return 'served'")], [80, 8, "served"]);
});
