// Deploying by writing files.
import assert from "node:assert/strict";
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import path from "node:path";
import { text } from "node:stream/consumers";
import { test } from "node:test";
import { listen, tempDir } from "../support/weft.mjs";
import { seen } from "./deploying.mjs";
import { BALLAST, COUNTER, ONE_INSTANCE, handler, host, keepAlive, says, underLoad } from "./support.mjs";

test("tenants come and go with their files", async (t) => {
  const server = await host(t, {});
  assert.equal(await server.get("a"), "404 Not Found");
  server.write("a.js", says("a"));
  await server.answers("a", "200 a");
  fs.mkdirSync(path.join(server.dir, "b"));
  await server.reaches("tenants", 2);
  assert.equal(await server.get("b"), "404 Not Found");
  server.write("b/index.js", says("b"));
  await server.answers("b", "200 b");

  fs.rmSync(path.join(server.dir, "a.js"));
  fs.rmSync(path.join(server.dir, "b"), { recursive: true });
  await server.answers("a", "404 Not Found");
  await server.answers("b", "404 Not Found");
  await server.reaches("thread_instances", 0);
  await server.reaches("thread_memory_bytes", 0);
});

test("a running request finishes on the old version, which then ends", async (t) => {
  const version = (name) => ({
    "app/index.js": handler(`console.log("began"); await request.text(); return new Response("${name} " + (await import("./late.js")).default);`),
    "app/late.js": `export default "${name}";`,
  });
  const server = await host(t, version("old"));
  const slow = server.open("app", "/", { method: "POST" });
  slow.write("so far");
  await server.logged(/began/);
  for (const [name, source] of Object.entries(version("new"))) server.write(name, source);
  await server.answers("app", "200 new new");
  const [response] = await once(slow.end(), "response");
  assert.equal(await text(response), "old old");
  await server.reaches("thread_instances", 1);
});

test("a broken version leaves the last good one serving, with its state", async (t) => {
  const server = await host(t, { "app.js": COUNTER }, ["--cpu-ms", "400", ...ONE_INSTANCE]);
  let count = 1;
  assert.equal(await server.get("app"), "200 1");
  for (const [source, cause] of [
    [COUNTER.slice(0, -9), "app.js:\\d+:\\d+: SyntaxError"],
    ["", "it has no default export"],
    [`throw new Error("at the top");${says("never")}`, "Error: at the top"],
    [`import "./missing.js";${BALLAST}`, "cannot import './missing.js'"],
    [`${says("never")} for (;;);`, "over the CPU limit"],
  ]) {
    server.write("app.js", source);
    await server.logged(new RegExp(`${cause}.*\\(still serving the previous version\\)`));
    assert.equal(await server.get("app"), `200 ${++count}`);
  }
  assert.equal(await server.metric('deploys_total{tenant="app",result="failed"}'), 5);
  server.write("app.js", says("mended"));
  await server.answers("app", "200 mended");
});

test("the last good version outlives a kill of its instance", async (t) => {
  const server = await host(t, { "app.js": handler(`while (path === "/spin"); return new Response("good");`) }, ["--cpu-ms", "400"]);
  assert.equal(await server.get("app"), "200 good");
  server.write("app.js", "broken(");
  await server.logged(/still serving/);
  assert.deepEqual([await server.get("app", "/spin"), await server.get("app")], ["503 Service Unavailable", "200 good"]);
});

test("a file is not deployed until it is closed, nor if it is the same", async (t) => {
  const server = await host(t, { "half.js": says("old"), "same.js": COUNTER, "clock.js": says("0") });
  assert.deepEqual([await server.get("half"), await server.get("same"), await server.get("clock")], ["200 old", "200 1", "200 0"]);
  const half = fs.openSync(path.join(server.dir, "half.js"), "w");
  fs.writeSync(half, says("valid so far"));
  server.write("same.js", COUNTER);
  // Once a later write has been deployed, those two have been seen.
  server.write("clock.js", says("1"));
  await server.answers("clock", "200 1");
  assert.deepEqual([await server.get("half"), await server.get("same")], ["200 old", "200 2"]);
  fs.closeSync(half);
  await server.answers("half", "200 valid so far");
});

test("a tenant that never loaded works once it is mended", async (t) => {
  const server = await host(t, { "app/index.js": `export { default } from "./deep/er/main.js";` });
  assert.equal(await server.get("app"), "500 Internal Server Error");
  server.write("app/deep/er/main.js", says("one"));
  await server.answers("app", "200 one");
  server.write("app/deep/er/main.js", says("two"));
  await server.answers("app", "200 two");
});

test("a version that hangs while it loads gives way to the next", async (t) => {
  const server = await host(t, { "app.js": says("one") });
  assert.equal(await server.get("app"), "200 one");
  server.write("app.js", `console.log("hanging"); await new Promise((resolve) => setTimeout(resolve, 1e6));`);
  await server.logged(/hanging/);
  assert.equal(await server.get("app"), "200 one");
  server.write("app.js", says("three"));
  await server.answers("app", "200 three");
  await server.reaches("thread_instances", 1);
});

test("renaming a file, or a link to a folder, into place deploys it", async (t) => {
  const server = await host(t, { "a.js": says("1"), ".v1/index.js": says("v1"), ".v2/index.js": says("v2") }, [], {
    prepare: (dir) => fs.symlinkSync(".v1", path.join(dir, "b")),
  });
  const at = (name) => path.join(server.dir, name);
  assert.deepEqual([await server.get("a"), await server.get("b")], ["200 1", "200 v1"]);
  server.write(".a.tmp", says("2"));
  fs.renameSync(at(".a.tmp"), at("a.js"));
  fs.symlinkSync(".v2", at(".b.tmp"));
  fs.renameSync(at(".b.tmp"), at("b"));
  await server.answers("a", "200 2");
  await server.answers("b", "200 v2");
});

test("SIGHUP finds a change that inotify cannot see", async (t) => {
  const server = await host(t, { "app.js": says("one"), "clock.js": says("0") });
  assert.equal(await server.get("app"), "200 one");
  await seen(server);
  const elsewhere = path.join(tempDir(t), "app.js");
  fs.linkSync(path.join(server.dir, "app.js"), elsewhere);
  fs.writeFileSync(elsewhere, says("two"));
  process.kill(server.pid, "SIGHUP");
  await server.answers("app", "200 two");
});

test("100 redeploys under load fail no request", async (t) => {
  const version = (n) => handler(`await sleep(2); return new Response("v${n}");`) + (n % 2 ? BALLAST : "");
  const server = await host(t, { "app.js": version(0) });
  const agent = keepAlive(t);
  await server.answers("app", "200 v0");
  const stop = underLoad(t, 8, () => server.get("app", "/", { agent }));
  for (let n = 1; n <= 100; n++) {
    server.write("app.js", version(n));
    await server.answers("app", `200 v${n}`);
  }
  const results = await stop();
  assert.deepEqual(Object.keys(results).filter((result) => !/^200 v\d+$/.test(result)), []);
  assert.ok(Object.keys(results).length > 50, "the load saw most of the versions");
  assert.equal(await server.metric('deploys_total{tenant="app",result="ok"}'), 100);
});

test("a version that failed to load is tried again when its settings change, and on SIGHUP", async (t) => {
  let healthy = false;
  const port = await listen(t, http.createServer((_, response) => response.end(healthy ? "yes" : "")));
  const server = await host(t, { "app.js": says("first") }, ["--allow-net", "127.0.0.1"]);
  assert.equal(await server.get("app"), "200 first");

  server.write("app.js", `globalThis.kept = new Uint8Array(150 << 20); ${says("large")}`);
  await server.logged(/over the memory limit.*still serving/);
  server.write("weft.ini", "[app]\nmemory-mb = 200\n");
  await server.answers("app", "200 large");

  server.write("app.js", `if (!await (await fetch("http://127.0.0.1:${port}")).text()) throw "not yet"; ${says("last")}`);
  await server.logged(/not yet.*still serving/);
  healthy = true;
  process.kill(server.pid, "SIGHUP");
  await server.answers("app", "200 last");
});
