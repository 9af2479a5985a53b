// How connections are spread over the threads, and how they follow their tenants.
import assert from "node:assert/strict";
import crypto from "node:crypto";
import { once } from "node:events";
import fs from "node:fs";
import https from "node:https";
import net from "node:net";
import path from "node:path";
import { text } from "node:stream/consumers";
import { test } from "node:test";
import { ROOT, run, tempDir } from "../support/weft.mjs";
import { COUNTER, askAll, handler, host, inParallel, keepAlive, message, says, succeeds } from "./support.mjs";

const THREADS = 8;
const names = Array.from({ length: THREADS }, (_, i) => `t${i}`);
const folder = (t, source, args = [], options = {}) =>
  host(t, Object.fromEntries(names.map((name) => [`${name}.js`, source])), ["--spread", "1", ...args], { threads: THREADS, ...options });
const count = (n) => Array.from({ length: n }, (_, i) => i);

async function perThread(server, metric) {
  const { body } = await server.admin("/metrics");
  return [...body.matchAll(new RegExp(`^weft_${metric}\\{thread="\\d+"\\} (\\d+)$`, "gm"))].map((match) => Number(match[1]));
}

for (const io of ["uring", "epoll"]) {
  test(`under 5% of the requests of keep-alive clients that each ask one tenant are forwarded (${io})`, async (t) => {
    const server = await folder(t, handler("return new Response(request.headers.get('host'));"), [], { env: io === "epoll" ? { WEFT_IO: io } : {} });
    const [clients, each] = [24, 40];
    await inParallel(clients, clients, async (i) => {
      const [name, agent] = [names[(i * 3 + (i >> 3)) % THREADS], keepAlive(t, { maxSockets: 1 })];
      for (let n = 0; n < each; n++) assert.equal(await server.get(name, "/", { agent }), `200 ${name}.localhost`);
    });
    const forwarded = await server.metric("thread_forwarded_total");
    assert.ok(forwarded > 0 && forwarded <= clients && forwarded < 0.05 * clients * each, `${forwarded} forwarded`);
    assert.equal(await server.metric("thread_handovers_total"), forwarded);
    assert.equal(await server.metric("thread_connections_total"), clients);
  });
}

test("pipelined requests and their bodies go along with their connection, in order", async (t) => {
  const server = await folder(t, handler("return new Response(`${++count} ${await request.text()}`);", "let count = 0;"));
  const bodies = count(300).map((i) => crypto.randomBytes(i % 7 ? 4 : 20000).toString("hex"));
  assert.deepEqual(await askAll(server.port, bodies.map((body) => message("t5", body))), bodies.map((body, i) => `200 ${i + 1} ${body}`));
  assert.deepEqual([await server.metric("thread_forwarded_total"), await server.metric("thread_handovers_total")], [1, 1]);
});

test("a TLS connection keeps its session and its client's address on the way", async (t) => {
  const certs = tempDir(t);
  await succeeds(path.join(ROOT, "tests/support/make-certs"), [certs]);
  const flags = ["--tls-cert", path.join(certs, "good.pem"), "--tls-key", path.join(certs, "key.pem")];
  const server = await folder(t, handler("return new Response(`${request.url} ${request.cf.clientIp}`);"), flags);
  const agent = new https.Agent({ keepAlive: true, maxSockets: 1, ca: fs.readFileSync(path.join(certs, "ca.pem")) });
  t.after(() => agent.destroy());
  for (let i = 0; i < 5; i++) {
    const request = https.get({ host: "127.0.0.1", port: server.port, servername: "localhost", headers: { host: "t3.localhost" }, agent });
    assert.equal(await text((await once(request, "response"))[0]), "https://t3.localhost/ 127.0.0.1");
  }
  assert.deepEqual([await server.metric("thread_connections_total"), await server.metric("thread_forwarded_total")], [1, 1]);
});

test("connections that mix tenants end up on the threads that they were dealt to", async (t) => {
  const server = await folder(t, says("ok"));
  const rounds = 10;
  // Like a balancer's, each begins with the same tenant.
  const messages = count(rounds * THREADS).map((i) => message(names[i % THREADS]));
  for (let i = 0; i < THREADS; i++) assert.deepEqual(await askAll(server.port, messages), messages.map(() => "200 ok"));
  const forwarded = await perThread(server, "thread_forwarded_total");
  assert.ok(forwarded.slice(1).every((n) => Math.abs(n - rounds * (THREADS - 1)) <= 1), String(forwarded));
  assert.equal(await server.metric("thread_handovers_total"), 2 * (THREADS - 1));
});

test("a connection that has moved still times out when it is idle", async (t) => {
  const server = await folder(t, says("ok"), ["--idle-timeout-ms", "200"]);
  const socket = net.connect(server.port, "127.0.0.1");
  socket.write(message("t4"));
  assert.match(await text(socket), /^HTTP\/1.1 200 OK.*\r\n\r\nok$/s);
  assert.equal(await server.metric("thread_handovers_total"), 1);
});

test("a drain answers every request that a tenant has begun, while connections move", async (t) => {
  const server = await folder(t, handler(`console.log("began"); return new Response("ok");`));
  let answered = 0;
  const client = async (i) => {
    // Runs of twelve are long enough to be followed, so each connection keeps moving.
    for (let n = 0, agent = keepAlive(t, { maxSockets: 1 }); ; n++) {
      const result = await server.get(names[(i + Math.floor(n / 12)) % THREADS], "/", { agent }).catch((error) => error.code);
      if (result !== "200 ok") return assert.match(result, /^ECONN(REFUSED|RESET)$/);
      if (++answered === 1500) server.child.kill("SIGTERM");
    }
  };
  await Promise.all(count(16).map(client));
  await server.stop();
  assert.equal(server.log.match(/: began$/gm).length, answered);
});

test("a few connections are spread exactly evenly", async (t) => {
  const server = await folder(t, COUNTER);
  await inParallel(3 * THREADS, THREADS, () => server.get("t0"));
  assert.deepEqual(await perThread(server, "thread_connections_total"), Array(THREADS).fill(3));
});

test("a flood of connections is spread evenly too", async (t) => {
  const threads = 4;
  const server = await host(t, { "app.js": says("ok") }, [], { threads, file: "app.js" });
  const total = 6000;
  await inParallel(total, 64, async () => assert.deepEqual(await askAll(server.port, [message("app")]), ["200 ok"]));
  const counts = await perThread(server, "thread_connections_total");
  assert.ok(counts.every((n) => Math.abs(n / (total / threads) - 1) < 0.15), String(counts));
});

test("a second server cannot take a share of the port", async (t) => {
  const server = await folder(t, says("ok"));
  const { code, stderr } = await run(["serve", server.dir, "--threads", "4", "--listen", `127.0.0.1:${server.port}`]);
  assert.deepEqual([code, stderr], [1, `weft: cannot listen on 127.0.0.1:${server.port}: Address already in use\n`]);
});
