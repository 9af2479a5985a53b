// Compiling is a tenant's own work: charged to it, limited, and ended when nobody needs it.
import assert from "node:assert/strict";
import fs from "node:fs";
import os from "node:os";
import { test } from "node:test";
import { SANITIZED, eventually } from "../support/weft.mjs";
import { at } from "./deploying.mjs";
import { BALLAST, host, says } from "./support.mjs";

// Each of these functions takes milliseconds to compile, as its names are looked for in every block
// around it. None is ever run. A sanitizer's build is slower, and has the stack for fewer blocks.
const DEPTH = SANITIZED ? 600 : 2000;
const NEST = "{let a,b,c,d,e,f,g,h,i,j,k;".repeat(DEPTH), FUNCTION = `()=>[${[..."ABCDEFGHIJKLMNOPQRSTUVWXYZmnopqrstuvwxyz"]}];`;
const slow = (count, words = "slow") => `if (!globalThis) ${NEST}${FUNCTION.repeat(count)}${"}".repeat(DEPTH)}\n${says(words)}`;
const ENDLESS = slow(20000);
const UNLIMITED = ["--cpu-ms", "3600000", "--wall-ms", "3600000"];

const cpu = (server, name) => server.metric(`cpu_seconds_total{tenant="${name}"}`);

// Returns once `name` has been charged for more than it had been.
async function compiling(server, name) {
  const before = await cpu(server, name);
  await eventually(async () => (await cpu(server, name)) > before + 0.05, `${name} is compiling`);
}

// The CPU time of the whole process, in clock ticks.
function ticks(server) {
  const [user, system] = fs.readFileSync(`/proc/${server.pid}/stat`, "latin1").split(") ")[1].split(" ").slice(11, 13);
  return Number(user) + Number(system);
}

test("a bundle may take more than cpu-ms to compile, and its tenant is charged for it", async (t) => {
  const bundle = Array.from({ length: 5000 }, (_, i) => `function f${i}(a) { return f${i + 1}(a + ${i}); }\n`).join("");
  // The comments raise the limit above what a sanitizer's build needs.
  const server = await host(t, { "app.js": `function library() {${bundle}}` + slow(60) + BALLAST.repeat(256), "idle.js": says("idle") }, ["--cpu-ms", "100"]);
  assert.equal(await server.get("idle"), "200 idle");
  const before = ticks(server);
  assert.equal(await server.get("app"), "200 slow");
  const [used, charged] = [(ticks(server) - before) / 100, await cpu(server, "app")];
  assert.ok(charged > used / 2 && (await cpu(server, "idle")) < used / 2, `${charged} s charged of ${used} s`);
});

test("a source that is slow for its size is stopped once, and tried again with more cpu-ms", async (t) => {
  const server = await host(t, { "app.js": slow(4000) }, ["--cpu-ms", "100", "--wall-ms", "3600000"]);
  assert.deepEqual([await server.get("app"), await server.get("app")], Array(2).fill("503 Service Unavailable"));
  await server.logged(/app\.js: compiling it went over the CPU limit of \d+ ms/);
  assert.equal(await server.metric('kills_total{tenant="app",limit="cpu"}'), 1);
  server.write("weft.ini", "[app]\ncpu-ms = 3600000");
  await server.logged(/read the settings again/);
  const asking = eventually(async () => (await server.get("app")) !== "503 Service Unavailable");
  await compiling(server, "app");
  server.write("app.js", says("quick"));
  await asking;
});

test("a build ends when it is superseded, when its tenant is removed, and at a drain", async (t) => {
  const server = await host(t, { "app.js": ENDLESS, "gone.js": ENDLESS }, [...UNLIMITED, "--drain-timeout-ms", "3600000"]);
  const [first, gone] = [server.get("app"), server.get("gone")];
  await compiling(server, "gone");
  fs.rmSync(at(server, "gone.js"));
  await compiling(server, "app");
  server.write("app.js", says("one") + BALLAST);
  assert.equal(await first, "200 one");

  server.write("app.js", ENDLESS);
  await compiling(server, "app");
  server.write("app.js", says("two"));
  await server.answers("app", "200 two");
  assert.equal(await gone, "503 Service Unavailable");

  server.write("app.js", ENDLESS);
  await compiling(server, "app");
  await server.stop();
});

test("a small tenant does not wait for large ones", async (t) => {
  const names = Array.from({ length: Math.min(Math.max(os.cpus().length, 4), 32) }, (_, i) => `large${i}`);
  const files = Object.fromEntries(names.map((name) => [`${name}.js`, slow(10000)]));
  const server = await host(t, { ...files, "small.js": says("small") + BALLAST }, UNLIMITED);
  let answered = 0;
  const requests = names.map((name) => server.open(name).on("response", () => answered++).on("error", () => {}).end());
  await server.reaches("spread", names.length);
  assert.deepEqual([await server.get("small"), answered], ["200 small", 0]);
  requests.forEach((request) => request.destroy());
  names.forEach((name) => server.write(`${name}.js`, says("")));
});

// Builds share 8 MiB under this budget, which has no room for a source of a MiB.
const TIGHT = [...UNLIMITED, "--memory-budget-mb", "32", "--drain-timeout-ms", "3600000"];
const LARGE = BALLAST.repeat(128);

test("large builds take turns with the memory, and hold up no smaller one", async (t) => {
  const names = ["waits", "shrinks", "goes"];
  const files = Object.fromEntries(names.map((name) => [`${name}.js`, says(name) + LARGE]));
  // Its size does not show how much memory it takes.
  const dense = `function unused() {${"()=>0;".repeat(30000)}}${says("dense")}`;
  const server = await host(t, { ...files, "first.js": ENDLESS, "dense.js": dense, "small.js": says("small") + BALLAST }, TIGHT);
  const answered = [];
  const ask = (name) => server.get(name).then((answer) => (answered.push(name), answer));
  const first = ask("first");
  await compiling(server, "first");
  const [waits, shrinks, goes, denseAnswer] = [...names, "dense"].map(ask);
  await server.reaches("spread", 5);
  fs.rmSync(at(server, "goes.js"));
  assert.equal(await ask("small"), "200 small");
  server.write("shrinks.js", says("shrunk") + BALLAST);
  assert.deepEqual([await shrinks, await goes], ["200 shrunk", "404 Not Found"]);
  assert.deepEqual(answered.sort(), ["goes", "shrinks", "small"]);
  server.write("first.js", says("first"));
  assert.deepEqual([await first, await waits, await denseAnswer], ["200 first", "200 waits", "200 dense"]);
});

test("builds of many sizes all get their memory, and a drain ends those that wait", async (t) => {
  const names = Array.from({ length: 40 }, (_, i) => `app${i}`);
  const source = (name, i) => `function unused() {${"()=>0;".repeat((i % 5) * 700)}}${says(name)}${BALLAST.repeat(1 + (i % 8) * 4)}`;
  const server = await host(t, Object.fromEntries(names.map((name, i) => [`${name}.js`, source(name, i)])), TIGHT);
  assert.deepEqual(await Promise.all(names.map((name) => server.get(name))), names.map((name) => `200 ${name}`));
  server.write("app0.js", ENDLESS);
  await compiling(server, "app0");
  server.write("app1.js", ENDLESS);
  await compiling(server, "app0");
  await server.stop();
});

test("a version is tried with the settings that there are when its build ends", async (t) => {
  const server = await host(t, { "app.js": says("old"), "weft.ini": "[app]\ncpu-ms = 3600000\nmemory-mb = 8" });
  assert.equal(await server.get("app"), "200 old");
  // This takes about a second.
  server.write("app.js", `globalThis.kept = new Uint8Array(40 << 20);${slow(400, "new")}`);
  await compiling(server, "app");
  server.write("weft.ini", "[app]\ncpu-ms = 3600000\nmemory-mb = 128");
  // No request comes meanwhile, as that would bring the settings to the tenant's thread.
  await server.logged(/deployed a new version/);
  assert.equal(await server.get("app"), "200 new");
});
