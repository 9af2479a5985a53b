// A tenant pays for the CPU time that it uses, on any thread, and for no other time.
import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { eventually, threadCount } from "../support/weft.mjs";
import { handler, host, inParallel } from "./support.mjs";

const UNAVAILABLE = "503 Service Unavailable";
const TOOLS = `
const { subtle } = crypto;
const password = await subtle.importKey("raw", new Uint8Array(8), "PBKDF2", false, ["deriveBits"]);
const derive = (iterations) => subtle.deriveBits({ name: "PBKDF2", hash: "SHA-512", salt: new Uint8Array(8), iterations }, password, 256);
const generate = () => subtle.generateKey({ name: "RSA-PSS", modulusLength: 4096, publicExponent: new Uint8Array([1, 0, 1]), hash: "SHA-256" }, false, ["sign"]);`;
const tenant = (body, top = "") => handler(`if (path !== "/ok") { ${body} } return new Response("ok");`, TOOLS + top);

// In hundredths of a second, as the kernel counts them.
const ticks = (server) => fs.readFileSync(`/proc/${server.pid}/stat`, "latin1").split(") ")[1].split(" ").slice(11, 13).reduce((a, b) => +a + +b);

// The process's CPU time in seconds, once it has stopped growing.
async function usedInAll(server) {
  let now = ticks(server);
  for (let before; now !== before; now = ticks(server)) {
    before = now;
    await sleep(200);
  }
  return now / 100;
}

test("short waits for a core are not charged", async (t) => {
  const server = await host(t, { "app.js": tenant("for (let i = 0; i < 1e6; i++);") }, ["--cpu-ms", "60000", "--spread", "1"]);
  let stops = 0;
  const busy = (async () => {
    while (stops < 100) assert.equal(await server.get("app"), "200 ok");
  })();
  for (; stops < 100; stops++) {
    process.kill(server.pid, "SIGSTOP");
    await sleep(7);
    process.kill(server.pid, "SIGCONT");
    await sleep(1);
  }
  await busy;
  const [used, charged] = [await usedInAll(server), await server.metric("cpu_seconds_total")];
  assert.ok(charged <= used + 0.02 && charged > used / 4, `${charged} s charged for ${used} s used`);
});

test("work that nobody waits for is stopped, and what it used is charged", async (t) => {
  const server = await host(t, { "app.js": tenant("for (let i = 0; i < 20; i++) (path === '/rsa' ? generate() : derive(4e6)).catch(() => {}); await sleep(50);") }, ["--cpu-ms", "60000"]);
  await server.get("app", "/ok");
  const before = await usedInAll(server);
  for (const target of ["/rsa", "/pbkdf2", "/rsa", "/pbkdf2"]) assert.equal(await server.get("app", target), "200 ok");
  const answered = ticks(server) / 100;
  const [used, charged] = [await usedInAll(server), await server.metric("cpu_seconds_total")];
  assert.ok(used - answered < 0.5, `${used - answered} s were used after the last answer`);
  assert.ok(charged > (used - before) / 2 - 0.05, `${charged} s charged for ${used - before} s used`);
});

test("background work that passes the CPU limit ends with a kill, long before it would finish", async (t) => {
  const server = await host(t, {
    "one.js": tenant("await derive(4e6);"),
    "many.js": tenant("await Promise.all(Array.from({ length: 5000 }, () => derive(2000)));"),
    "timer.js": tenant("start = true; await sleep(1e6);", "let start; setInterval(() => { if (start) derive(4e6); start = false; }, 5);"),
    "url.js": tenant("for (const long = 'http://a/' + ' b'.repeat(1e6); ; ) new URL(long);"),
  }, ["--cpu-ms", "150"]);
  for (const name of ["one", "many", "timer", "url"]) {
    assert.deepEqual([name, await server.get(name)], [name, UNAVAILABLE]);
    await usedInAll(server);
    const charged = await server.metric(`cpu_seconds_total{tenant="${name}"}`);
    assert.ok(charged >= 0.15 && charged < 1, `${name} was charged ${charged} s`);
    assert.equal(await server.metric(`kills_total{tenant="${name}",limit="cpu"}`), 1);
    assert.equal(await server.get(name, "/ok"), "200 ok");
  }
});

test("background work is no reason to spread a tenant", async (t) => {
  const server = await host(t, { "app.js": tenant("await derive(2e5);") }, ["--cpu-ms", "60000"], { threads: Math.max(threadCount(), 2) });
  while ((await server.metric("cpu_seconds_total")) < 1) assert.equal(await server.get("app"), "200 ok");
  assert.equal(await server.metric("spread"), 1);
});

test("work that cannot be stopped keeps its memory charged until it is over, also after a kill", async (t) => {
  const server = await host(t, {
    "app.js": tenant(`
      const { privateKey } = await subtle.generateKey("Ed25519", false, ["sign"]);
      subtle.sign("Ed25519", privateKey, new Uint8Array(100 << 20)).catch(() => {});
      await sleep(20);
      if (path === "/kill") new Uint8Array(1 << 30);`),
  }, ["--memory-mb", "256", "--cpu-ms", "60000", "--memory-budget-mb", "1024"]);
  const memory = () => server.metric('memory_bytes{tenant="app"}');
  for (const [target, answer] of [["/leave", "200 ok"], ["/kill", UNAVAILABLE]]) {
    // The work may win a race with the question, but not every time.
    await eventually(async () => {
      assert.equal(await server.get("app", target), answer);
      return (await memory()) >= 100 << 20;
    });
    await eventually(async () => (await server.get("app", "/ok"), (await memory()) < 10 << 20));
  }
});

test("a small job is done while many tenants' long ones are all under way", async (t) => {
  const GREEDY = 40;
  const greedy = tenant("const all = [0, 0, 0, 0].map(() => derive(4e6)); console.log('queued'); await Promise.race(all); console.log('derived');");
  const server = await host(t, {
    ...Object.fromEntries(Array.from({ length: GREEDY }, (_, i) => [`greedy${i}.js`, greedy])),
    "modest.js": tenant("await derive(1000);"),
  }, ["--cpu-ms", "600000", "--wall-ms", "600000"]);
  server.expectedExit = "SIGKILL";
  await inParallel(GREEDY, GREEDY, (i) => void server.open(`greedy${i}`).on("error", () => {}).end());
  await eventually(() => server.log.match(/queued/g)?.length === GREEDY);
  // By now each of them has its threads.
  const queuedAt = ticks(server);
  await eventually(() => ticks(server) > queuedAt + 100);
  assert.equal(await server.get("modest"), "200 ok");
  assert.doesNotMatch(server.log, /derived/);
  server.child.kill("SIGKILL");
});
