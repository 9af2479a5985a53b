// Sockets in a host: what becomes of them when requests end, and the policy and limits that they are under.
import assert from "node:assert/strict";
import http from "node:http";
import net from "node:net";
import { test } from "node:test";
import { handler, host } from "../host/support.mjs";
import { eventually, listen } from "../support/weft.mjs";

// A client as packages have them: answers come in order, and it connects again after a pause.
const CLIENT = `import { AsyncLocalStorage } from "node:async_hooks";
import net from "node:net";
import { connect } from "cloudflare:sockets";
const storage = new AsyncLocalStorage();
class Client {
  waiting = [];
  constructor(port) {
    this.port = port;
    this.open();
  }
  open() {
    this.socket = net.connect(this.port, "127.0.0.1").setEncoding("latin1").on("error", () => {});
    this.socket.on("data", (text) => text.split("\\n").slice(0, -1).forEach((line) => this.waiting.shift()?.done(line)));
    this.socket.on("close", () => setTimeout(() => this.open(), 20));
    for (const { line } of this.waiting) this.socket.write(line);
  }
  ask(words, then = (line) => line) {
    return new Promise((resolve) => {
      this.waiting.push({ line: words + "\\n", done: (line) => resolve(then(line)) });
      if (!this.socket.destroyed) this.socket.write(words + "\\n");
    });
  }
}
let shared;
const kept = [];`;

const APP = handler(`
  const port = Number(env.PORT), reply = async (value) => new Response(await value);
  const spin = (ms) => { for (const until = performance.now() + ms; performance.now() < until;); };
  if (path === "/leak") return storage.run({}, () => reply((storage.getStore().client = new Client(port)).ask("id")));
  if (path === "/unused") return reply(new Client(port) && "made");
  if (path === "/leak-streams") {
    const socket = connect("127.0.0.1:" + port), reader = socket.readable.getReader();
    await socket.writable.getWriter().write("id\\n");
    await reader.read();
    reader.read();
    return reply("read");
  }
  if (path === "/hoard") return reply((await Promise.all(Array.from({ length: 300 }, () => new Promise((resolve) => {
    kept.push(net.connect(port, "127.0.0.1", resolve));
  })))).length);
  if (path === "/pause") return reply(sleep(60).then(() => "paused"));
  if (path === "/hoarded") return reply(kept.filter((socket) => !socket.destroyed).length);
  if (path === "/dial") {
    const { host, port } = Object.fromEntries(new URL(request.url).searchParams), socket = net.connect({ host, port });
    const code = await new Promise((resolve) => socket.on("connect", () => resolve("open")).on("error", (error) => resolve(error.code)));
    return reply(code + " " + (await fetch("http://" + host + ":" + port).then(() => "open", (error) => error.cause.code)));
  }
  if (path === "/fetch") return reply(fetch(new URL(request.url).search.slice(1)).then((answer) => answer.text(), (error) => error.cause.code));
  if (path === "/give-up") {
    const client = request.url.endsWith("shared") ? (shared = new Client(port)) : new Client(port);
    return reply(new Promise((resolve) => client.socket.on("close", () => resolve("down"))));
  }
  shared ??= new Client(port);
  if (path === "/store") return storage.run(request.url.at(-1), () => reply(shared.ask("id", () => storage.getStore())));
  if (path === "/work") return reply(shared.ask("id", () => spin(60) ?? "worked"));
  if (path === "/spin") return reply(shared.ask("id", () => spin(1e6)));
  if (path === "/fill") for (;;) shared.socket.write(new Uint8Array(1 << 20));
  return reply(shared.ask(path.slice(1)));`, CLIENT);

test("sockets in a host", async (t) => {
  const open = new Set();
  let accepted = 0, down = false, held;
  // It answers "id" with its connection's number, "hold" once the test lets it, and "bye" by answering and hanging up.
  const serve = (socket) => {
    if (down) return socket.destroy();
    const id = ++accepted;
    open.add(socket.on("close", () => open.delete(socket)));
    socket.setEncoding("latin1").on("data", (text) => {
      if (text.startsWith("GET")) socket.end("HTTP/1.1 204 No Content\r\n\r\n");
      else if (text === "hold\n") held = () => socket.write("held\n");
      else socket[text === "bye\n" ? "end" : "write"](`${id}\n`);
    });
  };
  const [port, otherPort] = [await listen(t, net.createServer(serve)), await listen(t, net.createServer(serve))];
  const web = () => listen(t, http.createServer(({ url }, response) => response.writeHead(url === "/" ? 200 : 302, { location: url.slice(2) }).end("page")));
  const [webPort, otherWebPort] = [await web(), await web()];
  const names = ["leaky", "pooled", "hoarder", "limited", "barred", "named", "patient", "careless", "web"];
  const server = await host(t, {
    ...Object.fromEntries(names.map((name) => [`${name}.js`, APP])),
    "weft.ini": `${names.slice(0, 4).map((name) => `[${name}]\nallow-net = 127.0.0.0/8:${port}\n`).join("")}cpu-ms = 250\nmemory-mb = 16
      [named]\nallow-net = DB.localhost:${port}
      [patient]\nallow-net = 127.0.0.1\n[careless]\nallow-net = 127.0.0.1\n[web]\nallow-net = web.localhost:${webPort}`.replace(/^ +/gm, ""),
  }, ["--env", `PORT=${port}`, "--freeze-ms", "1"], { threads: 1 });
  const leaves = (count) => eventually(() => open.size === count, `${count} connections were left open`);

  await t.test("a client that is never closed is collected, and does not connect again", async () => {
    for (let i = 0; i < 10; i++) {
      assert.match(await server.get("leaky", "/leak"), /^200 \d+$/);
      assert.equal(await server.get("leaky", "/unused"), "200 made");
      assert.equal(await server.get("leaky", "/leak-streams"), "200 read");
    }
    await leaves(0);
    assert.ok(accepted <= 30, `${accepted} connections`);
  });

  await t.test("a CPU limit is each request's own, also on a shared socket, and a kill closes that", async () => {
    for (let i = 0; i < 5; i++) assert.equal(await server.get("limited", "/work"), "200 worked");
    assert.equal(open.size, 1);
    assert.match(await server.get("limited", "/spin"), /^503/);
    await leaves(0);
    await server.get("limited", "/id");
    assert.match(await server.get("limited", "/fill"), /^503/);
    await leaves(0);
  });

  await t.test("a client in a module's variable serves later requests, with their stores", async () => {
    const first = await server.get("pooled", "/id");
    await server.reaches("thread_frozen_instances", 2);
    assert.equal(await server.get("pooled", "/id"), first);
    assert.deepEqual([await server.get("pooled", "/store?a"), await server.get("pooled", "/store?b")], ["200 a", "200 b"]);
    const waiting = server.get("pooled", "/hold");
    await eventually(() => held);
    held();
    assert.equal(await waiting, "200 held");
  });

  await t.test("it hears of the peer's end, and its timer to connect again outlives the request", async () => {
    const last = await server.get("pooled", "/bye"), next = await server.get("pooled", "/id");
    assert.match(next, /^200 \d+$/);
    assert.notEqual(next, last);
  });

  await t.test("an instance keeps 256 idle sockets, and the others emit 'close'", async () => {
    assert.equal(await server.get("hoarder", "/hoard"), "200 300");
    await server.answers("hoarder", "200 256", "/hoarded");
    await leaves(257);
  });

  await t.test("sockets and fetch() are under one policy, by host and by port", async () => {
    const dial = async (tenant, name, to) => (await server.get(tenant, `/dial?host=${name}&port=${to}`)).slice(4);
    assert.equal(await dial("barred", "127.0.0.1", port), "EACCES EACCES");
    assert.equal(await dial("pooled", "localhost", port), "open open");
    assert.equal(await dial("pooled", "127.0.0.1", otherPort), "EACCES EACCES");
    assert.equal(await dial("named", "db.localhost", port), "open open");
    assert.equal(await dial("named", "db.localhost", otherPort), "EACCES EACCES");
    assert.equal(await dial("named", "127.0.0.1", port), "EACCES EACCES");
  });

  await t.test("so are a redirect, and a connection that another tenant has left in the pool", async () => {
    const [allowed, otherName, otherPort] = [`web.localhost:${webPort}`, `localhost:${webPort}`, `web.localhost:${otherWebPort}`];
    for (const to of [allowed, otherName, otherPort]) {
      const expected = to === allowed ? "200 page" : "200 EACCES";
      assert.equal(await server.get("patient", `/fetch?http://${to}/`), "200 page");
      assert.equal(await server.get("web", `/fetch?http://${to}/`), expected);
      assert.equal(await server.get("web", `/fetch?http://${allowed}/?http://${to}/`), expected);
    }
  });

  await t.test("a client whose first connection fails in a request still connects again, but only 32 such do", async () => {
    down = true;
    assert.equal(await server.get("patient", "/give-up?shared"), "200 down");
    for (let i = 0; i < 40; i++) assert.equal(await server.get("careless", "/give-up"), "200 down");
    const before = accepted;
    down = false;
    assert.match(await server.get("patient", "/id"), /^200 \d+$/);
    // Only a request thaws the instance, and so lets its timers fire.
    await eventually(async () => (await server.get("careless", "/hoarded")) && accepted - before >= 33);
    assert.equal(await server.get("careless", "/pause"), "200 paused");
    assert.equal(accepted - before, 33);
  });
  assert.doesNotMatch(server.log, /Uncaught|never settle/);
});
