// DNS under the lockdown, in namespaces of its own.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import net from "node:net";
import { test } from "node:test";
import { eventually } from "../support/weft.mjs";
import { AAAA, isolate, nameServer, replace, replyTo } from "./isolated.mjs";
import { handler, host } from "./support.mjs";

const skip = isolate(import.meta.url);

// Each tenant fetches the name in its path, and says at which address that arrived.
async function serveWith(t, files, options) {
  for (const name of ["hosts", "resolv.conf", "nsswitch.conf"]) fs.rmSync(`/etc/${name}`, { force: true });
  for (const [name, content] of Object.entries(files)) fs.writeFileSync(`/etc/${name}`, content);
  const upstream = http.createServer((request, response) => response.setHeader("connection", "close").end(request.socket.localAddress));
  t.after(() => upstream.close());
  await once(upstream.listen(0, "0.0.0.0"), "listening");
  const app = handler(`
    const get = (name) => fetch("http://" + name + ":${upstream.address().port}/");
    if (path === "/flood") {
      const names = Array.from({ length: 1000 }, () => "dead" + String(Math.random()).slice(2) + ".test");
      for (const name of names) get(name).catch(() => {});
      await sleep(10);
      new ArrayBuffer(1e9);
    }
    return get(path.slice(1)).then((response) => response.text(), (error) => error.message).then((text) => new Response(text));`);
  return host(t, { "app.js": app, "other.js": app }, ["--allow-net", "127.0.0.0/8"], options);
}

const porterOf = ({ pid }) => Number(fs.readFileSync(`/proc/${pid}/task/${pid}/children`, "latin1"));

test("resolv.conf is followed through renames, a link into /run, a write in place and a gap", { skip }, async (t) => {
  for (const n of [1, 2, 3, 4]) await nameServer(t, `127.0.1.${n}`, () => `127.0.0.${n}`);
  const server = await serveWith(t, { "resolv.conf": "nameserver 127.0.1.1\n" });
  const expect = async (n, name = "api.test") => {
    for (const tenant of ["app", "other"]) assert.equal(await server.get(tenant, `/${name}`), `200 127.0.0.${n}`);
  };
  replace("/etc/resolv.conf", "nameserver 127.0.1.2\n");
  await expect(2);
  fs.mkdirSync("/run/resolve");
  fs.writeFileSync("/run/resolve/stub.conf", "nameserver 127.0.1.3\n");
  fs.symlinkSync("../run/resolve/stub.conf", "/etc/link");
  fs.renameSync("/etc/link", "/etc/resolv.conf");
  await expect(3);
  replace("/run/resolve/stub.conf", "nameserver 127.0.1.4\n");
  await expect(4);
  fs.truncateSync("/run/resolve/stub.conf");
  await expect(4, "meanwhile.test");
  fs.writeFileSync("/run/resolve/stub.conf", "nameserver 127.0.1.1\n");
  await expect(1);
  fs.rmSync("/run/resolve", { recursive: true });
  await expect(1, "new.test");
});

test("the hosts file is followed when it appears, is replaced and goes", { skip }, async (t) => {
  await nameServer(t, "127.0.1.1", () => "127.0.0.1");
  const server = await serveWith(t, { "resolv.conf": "nameserver 127.0.1.1\n" });
  for (const n of [2, 3]) {
    replace("/etc/hosts", `127.0.0.${n} db.test\n`);
    assert.equal(await server.get("app", "/db.test"), `200 127.0.0.${n}`);
  }
  fs.rmSync("/etc/hosts");
  assert.equal(await server.get("app", "/db.test"), "200 127.0.0.1");
});

test("a lookup that waits for a dead server moves to the new one", { skip }, async (t) => {
  let asked = false;
  await nameServer(t, "127.0.1.1", () => void (asked = true));
  await nameServer(t, "127.0.1.2", () => "127.0.0.2");
  const server = await serveWith(t, { "resolv.conf": "nameserver 127.0.1.1\n" });
  const waiting = server.get("app", "/first.test");
  await eventually(() => asked);
  replace("/etc/resolv.conf", "nameserver 127.0.1.2\n");
  assert.equal(await waiting, "200 127.0.0.2");
});

test("a link-local name server is reached on its interface, by UDP and by TCP", { skip }, async (t) => {
  const added = spawnSync("ip", ["address", "add", "fe80::1/64", "dev", "lo", "nodad"]);
  if (added.status) return t.skip("there is no IPv6");
  await nameServer(t, "fe80::1%lo", () => "127.0.0.6");
  const tcp = net.createServer((socket) => socket.on("error", () => {}).on("data", (data) => {
    for (let at = 0; at < data.length; at += 2 + data.readUInt16BE(at)) {
      const reply = replyTo(data.subarray(at + 2), () => "127.0.0.7");
      socket.write(Buffer.from([0, reply.length, ...reply]));
    }
  }));
  t.after(() => tcp.close());
  await once(tcp.listen(53, "fe80::1%lo"), "listening");
  const server = await serveWith(t, { "resolv.conf": "nameserver fe80::1%lo\n" });
  assert.equal(await server.get("app", "/api.test"), "200 127.0.0.6");
  replace("/etc/resolv.conf", "nameserver fe80::1%1\noptions use-vc\n");
  assert.equal(await server.get("app", "/api.test"), "200 127.0.0.7");
});

test("a fetch goes ahead before a lost AAAA is asked for again", { skip }, async (t) => {
  let lost = 0;
  await nameServer(t, "127.0.1.1", (name, type) => (type === AAAA ? void lost++ : "127.0.0.1"));
  const server = await serveWith(t, { "resolv.conf": "nameserver 127.0.1.1\n" });
  assert.deepEqual([await server.get("app", "/api.test"), lost], ["200 127.0.0.1", 1]);
});

test("a tenant's dead names stay within its share through kills, and fail no other tenant", { skip }, async (t) => {
  const dead = new Set();
  await nameServer(t, "127.0.1.1", (name) => (name.startsWith("dead") ? void dead.add(name) : "127.0.0.1"));
  const server = await serveWith(t, { "resolv.conf": "nameserver 127.0.1.1\n" });
  for (let i = 0; i < 5; i++) assert.equal((await server.request("app", "/flood")).status, 503);
  assert.equal(await server.get("other", "/api.test"), "200 127.0.0.1");
  // A slow machine may see the first of them time out, and give way to more.
  assert.ok(dead.size >= 64 && dead.size <= 128, String(dead.size));
});

test("the porter outlasts a signal to the whole unit, holds nothing, and ends with the host", { skip }, async (t) => {
  const server = await serveWith(t, { hosts: "127.0.0.1 db.test\n" });
  const porter = porterOf(server);
  assert.ok(porter > 0);
  process.kill(porter, "SIGTERM");
  replace("/etc/hosts", "127.0.0.2 db.test\n");
  assert.equal(await server.get("app", "/db.test"), "200 127.0.0.2");
  await eventually(() => fs.readdirSync(`/proc/${porter}/fd`).length === 1);
  await server.stop();
  assert.ok(!fs.existsSync(`/proc/${porter}`));
});

test("while the porter is stopped or gone, the last state of the files holds", { skip }, async (t) => {
  const server = await serveWith(t, { hosts: "127.0.0.1 db.test\n" });
  const porter = porterOf(server);
  const expect = async (n) => assert.equal(await server.get("app", "/db.test"), `200 127.0.0.${n}`);
  assert.ok(porter > 0);
  await expect(1);
  process.kill(porter, "SIGSTOP");
  replace("/etc/hosts", "127.0.0.2 db.test\n");
  const meanwhile = await server.get("app", "/db.test");
  process.kill(porter, "SIGCONT");
  if (meanwhile === "200 127.0.0.2") return t.skip("there is no Landlock");
  assert.equal(meanwhile, "200 127.0.0.1");
  await server.answers("app", "200 127.0.0.2", "/db.test");
  process.kill(porter, "SIGKILL");
  replace("/etc/hosts", "127.0.0.3 db.test\n");
  await expect(2);
  await server.logged(/cannot read the new \/etc\/hosts, as the process weft-porter has ended/);
});
