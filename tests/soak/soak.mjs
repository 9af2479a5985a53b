// Real apps answer while their neighbours are killed and redeployed, and while clients vanish. Every
// answer is checked, and memory and descriptors must stay flat. It ends after SOAK_SECONDS.
import assert from "node:assert/strict";
import crypto from "node:crypto";
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import path from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { BALLAST, handler, host, keepAlive, succeeds, underLoad } from "../host/support.mjs";
import { ROOT, SANITIZED, eventually, listen, tempDir } from "../support/weft.mjs";

const SECONDS = Number(process.env.SOAK_SECONDS ?? 600);
const SAMPLES = 40;
const APPS = path.join(ROOT, "tests/apps");
// Each app's first case needs no state, and says what the whole body must be.
const CHOSEN = ["hono-api", "markdown", "react-ssr"];
const IDLERS = 200;

const sha256 = (data) => crypto.createHash("sha256").update(data).digest("hex");
const version = (n) => handler(`await sleep(3); return new Response("v${n}");`) + (n % 2 ? BALLAST : "");

const TENANTS = {
  "weft.ini": "[cpu]\ncpu-ms = 30\n[memory]\nmemory-mb = 8\n",
  "deployed.js": version(0),
  "cpu.js": handler("setInterval(() => {}, 5); fetch(env.UPSTREAM); await sleep(1); for (;;);"),
  "memory.js": handler("const kept = []; for (;;) kept.push(new URL(request.url), new Uint8Array(4096));"),
  "proxy.js": handler(`return fetch(env.UPSTREAM, { method: "POST", body: request.body, duplex: "half" });`),
  "stream.js": handler(`
    if (path === "/wait") await sleep(1e6);
    if (path === "/upload") await request.text().catch(() => {});
    return new Response(new ReadableStream({ pull: (controller) => controller.enqueue(new Uint8Array(16384)) }));`),
  // Too many for the budget, so they are frozen, evicted and started again throughout.
  ...Object.fromEntries(Array.from({ length: IDLERS }, (_, i) => [
    `idle${i}.js`, handler(`return new Response("${i}");`, "globalThis.kept = new Uint8Array(1 << 20).fill(1);"),
  ])),
};

async function bundledApps(t) {
  const dir = tempDir(t);
  await succeeds(process.execPath, [path.join(APPS, "check.mjs"), "--bundle-only", dir]);
  return Object.fromEntries(CHOSEN.map((name) => [`${name}.js`, fs.readFileSync(path.join(dir, `${name}.js`))]));
}

// Each of these does one thing, and throws if the answer is wrong.
function activities(server, agent) {
  const pick = (items) => items[crypto.randomInt(items.length)];
  const firstCases = CHOSEN.map((name) => [name, JSON.parse(fs.readFileSync(path.join(APPS, name, "cases.json")))[0]]);
  let deployed = 0;
  return {
    async apps() {
      const [name, { method, path: target, text, expect }] = pick(firstCases);
      const { status, body } = await server.request(name, target, { agent, method, body: text });
      assert.equal(status, expect.status);
      if (expect.json) assert.deepEqual(JSON.parse(body), expect.json);
      else assert.equal(sha256(body), expect.sha256 ?? sha256(expect.text));
    },
    async proxied() {
      const body = crypto.randomBytes(crypto.randomInt(1, 200000)).toString("hex");
      assert.equal(sha256(await server.get("proxy", "/", { agent, method: "POST", body })), sha256(`200 ${body}`));
    },
    async kills() {
      assert.equal(await server.get(pick(["cpu", "memory"]), "/", { agent }), "503 Service Unavailable");
      await sleep(10);
    },
    async redeploys() {
      server.write("deployed.js", "half written (");
      await sleep(pick([0, 50]));
      server.write("deployed.js", version(++deployed));
      await server.answers("deployed", `200 v${deployed}`);
    },
    async deployed() {
      assert.match(await server.get("deployed", "/", { agent }), /^200 v\d+$/);
    },
    async idlers() {
      const i = crypto.randomInt(IDLERS);
      assert.equal(await server.get(`idle${i}`, "/", { agent }), `200 ${i}`);
      await sleep(5);
    },
    async vanishing() {
      const [name, target] = pick([["stream", "/"], ["stream", "/wait"], ["stream", "/upload"], ["proxy", "/"]]);
      const request = server.open(name, target, { method: "POST" }).on("error", () => {});
      request.on("response", (response) => response.on("error", () => {})).write("x".repeat(pick([1, 100000])));
      const [socket] = await once(request, "socket");
      await sleep(crypto.randomInt(1, 20));
      if (crypto.randomInt(2)) socket.destroy();
      else socket.resetAndDestroy();
    },
  };
}

const median = (values) => [...values].sort((a, b) => a - b)[values.length >> 1];

test(`a soak of ${SECONDS} s`, async (t) => {
  assert.ok(SECONDS >= 10, "SOAK_SECONDS must be at least 10");
  const upstream = await listen(t, http.createServer((request, response) => request.on("error", () => {}).pipe(response)));
  const server = await host(t, { ...TENANTS, ...(await bundledApps(t)) }, [
    "--env", `UPSTREAM=http://127.0.0.1:${upstream}/`, "--allow-net", "127.0.0.1", "--memory-budget-mb", "96", "--freeze-ms", "200",
    "--queue-ms", "20000",
  ], { threads: 2, timeout: 1000 * (SECONDS + 120) });
  assert.equal(await server.get("deployed"), "200 v0");
  await server.admin("/readyz");
  const [agent, descriptors] = [keepAlive(t), server.descriptors()];

  const loads = Object.entries(activities(server, agent)).map(([name, step]) => [
    name, underLoad(t, name === "redeploys" ? 1 : 2, () => step().then(() => "right", (error) => error.message)),
  ]);
  const resident = [];
  while (resident.length < SAMPLES && server.child.exitCode === null && server.child.signalCode === null) {
    resident.push(server.residentMiB());
    await sleep((1000 * SECONDS) / SAMPLES);
  }
  const results = await Promise.all(loads.map(async ([name, stop]) => [name, await stop()]));
  t.diagnostic(results.map(([name, { right }]) => `${right} ${name}`).join(", "));
  for (const [name, counts] of results) assert.deepEqual(Object.keys(counts), ["right"], `${name}: ${JSON.stringify(counts)}`);

  // The first quarter is for warming up.
  const [, early, , late] = [0, 1, 2, 3].map((i) => median(resident.slice((i * SAMPLES) / 4, ((i + 1) * SAMPLES) / 4)));
  t.diagnostic(`resident: ${early.toFixed(0)} MiB in the second quarter, ${late.toFixed(0)} MiB in the last`);
  t.diagnostic(`${await server.metric("kills_total")} kills, ${await server.metric("evictions_total")} evictions`);
  assert.ok(SANITIZED || late < early * 1.1 + 8, "memory grew");
  agent.destroy();
  await eventually(() => server.descriptors() <= descriptors, "descriptors returned to where they began");
});
