// A serving thread opens and examines no file, as a slow disk would hold up all its tenants.
import assert from "node:assert/strict";
import fs from "node:fs";
import http from "node:http";
import path from "node:path";
import { test } from "node:test";
import { inTenant, redisServer, tenants } from "../state/kv.mjs";
import { STORES, serveStores, tenants as storeTenants } from "../state/stores.mjs";
import { APP, connect } from "../state/websockets.mjs";
import { eventually, listen, start, tempDir } from "../support/weft.mjs";
import { project } from "../workers/support.mjs";
import { ANSWERS, everyApi, use } from "./every_api.mjs";
import { isolate, nameServer, replace } from "./isolated.mjs";
import { BALLAST, host, says } from "./support.mjs";

const skip = isolate(import.meta.url);
const THREADS = 2;

// Gives each call that takes a path, examines a file or lists a folder, of the serving threads during `action`.
async function fileCalls(t, { pid }, action) {
  const read = (thread, file) => fs.readFileSync(`/proc/${pid}/task/${thread}/${file}`, "latin1");
  const nameOf = (thread) => fs.existsSync(`/proc/${pid}/task/${thread}`) && read(thread, "comm");
  const threads = fs.readdirSync(`/proc/${pid}/task`).filter((thread) => /^weft-loop-\d+\n$/.test(nameOf(thread)));
  assert.equal(threads.length, THREADS);

  // Sending is traced too, since an empty trace would prove nothing. On epoll each send is a system call.
  const trace = path.join(tempDir(t), "trace");
  const calls = "trace=%file,%fstat,%fstatfs,/^getdents,sendto,sendmsg";
  const strace = start("strace", ["-o", trace, "-e", calls, "-e", "signal=none", ...threads.flatMap((thread) => ["-p", thread])]);
  try {
    await eventually(() => {
      assert.equal(strace.child.exitCode, null, strace.output.stderr);
      return strace.output.stderr.match(/attached/g)?.length === THREADS;
    }, "strace attached");
    await action();
  } finally {
    strace.child.kill("SIGINT");
    await strace.exited;
  }
  const lines = fs.readFileSync(trace, "utf8").match(/(?<=^\d+ +)\w+\(.*/gm) ?? [];
  assert.ok(lines.some((line) => line.includes("HTTP/1.1 200")));
  return lines.filter((line) => !line.startsWith("send"));
}

test("no API makes a serving thread touch a file, even at its first use or when the resolver's files change", { skip }, async (t) => {
  await nameServer(t, "127.0.1.1", () => "127.0.0.1");
  await nameServer(t, "127.0.1.2", () => "127.0.0.1");
  fs.writeFileSync("/etc/resolv.conf", "nameserver 127.0.1.1\n");
  fs.symlinkSync("/usr/share/zoneinfo/Europe/Berlin", "/etc/localtime");
  t.after(() => fs.rmSync("/etc/localtime"));
  const { files, flags, env } = await everyApi(t, "upstream.test");
  const server = await host(t, files, [...flags, "--io", "epoll"], { threads: THREADS, env: { ...env, TZ: undefined } });
  await use(server, ["plain"]);

  assert.deepEqual(await fileCalls(t, server, async () => {
    await use(server, Object.keys(ANSWERS));
    replace("/etc/resolv.conf", "nameserver 127.0.1.2\n");
    await use(server, ["untrusted"]);
    replace("/etc/hosts", "127.0.0.2 upstream.test\n");
    assert.equal(await server.get("app", "/untrusted"), "200 ECONNREFUSED");
  }), []);
});

test("connecting to a KV server makes no serving thread touch a file", { skip }, async (t) => {
  const redis = await redisServer(t);
  const server = await host(t, tenants("app"), ["--io", "epoll", "--kv-url", `redis://localhost:${redis.port}`], { threads: THREADS });

  assert.deepEqual(await fileCalls(t, server, async () => assert.equal(await inTenant(server, "app", (kv) => kv.get("key")), null)), []);
});

test("neither a cold start nor a deploy makes a serving thread touch a file", { skip }, async (t) => {
  const server = await host(t, {
    "small.js": says("one"),
    "large.js": says("large") + BALLAST,
    "folder/index.js": `import { word } from "./word.js";
      export default { fetch: async () => new Response(word + (await import("./late.js")).word) };`,
    "folder/word.js": 'export const word = "early ";',
    "folder/late.js": 'export const word = "late";',
  }, ["--io", "epoll"], { threads: THREADS });

  assert.deepEqual(await fileCalls(t, server, async () => {
    assert.deepEqual([await server.get("small"), await server.get("large"), await server.get("folder")], ["200 one", "200 large", "200 early late"]);
    server.write("small.js", says("two"));
    server.write("new.js", says("new"));
    await server.answers("small", "200 two");
    await server.answers("new", "200 new");
  }), []);
});

test("no store, Durable Object or WebSocket makes a serving thread touch a file, even at its first use", { skip }, async (t) => {
  const rooms = { durable_objects: { bindings: [{ name: "ROOM", class_name: "Room" }] }, migrations: [{ tag: "v1", new_sqlite_classes: ["Room"] }] };
  const dir = tempDir(t, { ...storeTenants(["app"]), ...project("chat", APP, [], rooms) });
  const server = await serveStores(t, dir, tempDir(t), ["--io", "epoll"], { threads: THREADS });

  assert.deepEqual(await fileCalls(t, server, async () => {
    for (const store of STORES) {
      await server.writes("app", store, 0, 1, 100000);
      await server.has("app", store, 0, 1);
      assert.equal(await server.remove("app", store, 0), "done");
    }
    for (const target of ["/echo", "/pass/ROOM/echo"]) {
      const peer = await connect(t, server, "chat", target);
      assert.equal(await peer.ask("hello"), "hello");
      peer.socket.destroy();
    }
  }), []);
});

test("R2 on S3 makes no serving thread touch a file", { skip }, async (t) => {
  const port = await listen(t, http.createServer((_, response) => response.writeHead(404).end("<Error><Code>NoSuchKey</Code></Error>")));
  const flags = ["--io", "epoll", "--r2-url", `http://key:secret@127.0.0.1:${port}/bucket`];
  const server = await serveStores(t, tempDir(t, storeTenants(["app"])), tempDir(t), flags, { threads: THREADS });

  assert.deepEqual(await fileCalls(t, server, () => server.has("app", "r2", 0, 0)), []);
});
