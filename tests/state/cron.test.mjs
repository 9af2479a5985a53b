// Cron triggers, on a clock that the tests move. A server sees a step within a second, so they run side by side.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import test from "node:test";
import { Host, host } from "../host/support.mjs";
import { eventually, run, serve, tempDir } from "../support/weft.mjs";
import { project } from "../workers/support.mjs";
import { movableClock } from "./clock.mjs";
import { inTenant, redisServer, tenants } from "./kv.mjs";

const REPORTS = "export default { scheduled(controller) { console.log('ran', controller.cron, new Date(controller.scheduledTime).toISOString().slice(11, 16)); } };";
const timed = (name, crons, source = REPORTS, config = {}) => project(name, source, [], { triggers: { crons }, ...config });
const at = (time) => `2031-01-01T${time}Z`;
const runsOf = (server, tenant) => [...server.log.matchAll(new RegExp(` ${tenant}\\b.*: ran (.*)`, "g"))].map((match) => match[1]);
const count = (server, tenant, result, value) => server.reaches(`cron_runs_total{tenant="${tenant}",result="${result}"}`, value);

async function timedHost(t, files, flags = [], options = {}) {
  const clock = movableClock(t);
  clock.set(at("12:00:05"));
  const server = await host(t, { ...timed("beat", ["* * * * *"]), ...files }, flags, { threads: 2, env: clock.env, ...options });
  let beats = 0;
  // Goes to a later minute, and waits until the server has been there.
  const goTo = (time) => (clock.set(at(`${time}:01`)), count(server, "beat", "ok", ++beats));
  return { server, clock, goTo };
}

test("cron triggers", { concurrency: true }, (t) => Promise.all([
  t.test("each kind of handler runs without a request, under the tenant's limits, and others stay unloaded", async (t) => {
    const { server, goTo } = await timedHost(t, {
      ...timed("two", ["1 12 * * *", "*/2 * * * *", "0-5 12 1 jan wed"]),
      ...timed("class", ["* * * * *"], `import { WorkerEntrypoint } from "cloudflare:workers";
        export default class extends WorkerEntrypoint {
          scheduled(controller) {
            controller.noRetry();
            this.ctx.waitUntil(scheduler.wait(5).then(() => console.log("ran", String(controller), JSON.stringify(controller), this.env.WORD)));
          }
        }`, { vars: { WORD: "late" } }),
      ...timed("throws", ["* * * * *"], "export default { async scheduled() { throw new Error('mine'); } };"),
      ...timed("spins", ["* * * * *"], "export default { scheduled() { for (;;); } };"),
      ...timed("lacks", ["* * * * *"], "export default { fetch() {} };"),
      ...timed("staged", ["0 0 * * *"], REPORTS, { env: { eu: { triggers: { crons: ["1 * * * *"] } } } }),
      ...timed("later", ["0 0 * * *"]),
      ...timed("wrong", ["* * * * 0-5"]),
      ...timed("shadowed", ["* * * * *"]),
      "shadowed.js": REPORTS,
      "weft.ini": "[spins]\ncpu-ms = 50\n[staged]\nwrangler-env = eu\n",
    });
    await goTo("12:01");
    await Promise.all([count(server, "two", "ok", 2), count(server, "class", "ok", 1), count(server, "staged", "ok", 1), ...["throws", "spins", "lacks"].map((name) => count(server, name, "failed", 1))]);
    await server.logged(/ran \[object ScheduledController\] {"scheduledTime":1925035260000,"cron":"\* \* \* \* \*"} late/);
    await server.logged(/info two.*: cron "0-5 12 1 jan wed" for 2031-01-01T12:01Z: ok after [\d.]+ ms/);
    await server.logged(/error throws.*: cron "\* \* \* \* \*" for 2031-01-01T12:01Z: exception after/);
    await server.logged(/error spins.*: cron .*: over_cpu after/);
    await server.logged(/the default export has no scheduled\(\) method/);
    await server.logged(/error wrong: .*wrangler.json:1: 'triggers.crons\[0\]' is no cron expression/);
    assert.deepEqual(runsOf(server, "two"), ["1 12 * * * 12:01", "0-5 12 1 jan wed 12:01"]);
    assert.doesNotMatch((await server.admin("/metrics")).body, /tenant="(later|wrong|shadowed)"/);
    assert.equal(await server.get("two"), "500 Internal Server Error");
  }),

  t.test("triggers follow deploys and removals, of tenants that are loaded and of those that are not", async (t) => {
    const { server, goTo } = await timedHost(t, { ...timed("loaded", ["* * * * *"]), ...timed("idle", ["0 0 * * *"]), ...timed("gone", ["2,3 * * * *"]), ...timed("bad", ["* * * * *"]) });
    await goTo("12:01");
    await Promise.all([count(server, "loaded", "ok", 1), count(server, "bad", "ok", 1)]);
    fs.rmSync(path.join(server.dir, "gone"), { recursive: true });
    const files = { ...timed("idle", ["2 * * * *"]), ...timed("new", ["* * * * *"]), ...timed("bad", ["3 * * * *"], "throw 1"), ...timed("loaded", ["3 * * * *"]) };
    for (const [name, content] of Object.entries(files)) server.write(name, content);
    await Promise.all([server.logged(/loaded: deployed a new version/), server.logged(/bad: .*still serving/)]);
    await goTo("12:02");
    await goTo("12:03");
    await Promise.all([count(server, "loaded", "ok", 2), count(server, "idle", "ok", 1), count(server, "new", "ok", 2), count(server, "bad", "ok", 3)]);
    await server.stop();
    assert.deepEqual(["loaded", "idle", "gone", "bad"].map((name) => runsOf(server, name)), [
      ["* * * * * 12:01", "3 * * * * 12:03"], ["2 * * * * 12:02"], [], ["* * * * * 12:01", "* * * * * 12:02", "* * * * * 12:03"],
    ]);
  }),

  t.test("a step forward runs what it missed once, a step back repeats nothing, and a correction is followed", async (t) => {
    const { server, clock, goTo } = await timedHost(t, { ...timed("missed", ["*/10 * * * *"]), ...timed("long-ago", ["30 13 * * *"]) });
    await goTo("12:35");
    clock.set(at("12:19:59.5"));
    await new Promise((resolve) => setTimeout(resolve, 1100));
    await goTo("15:05");
    clock.set(at("09:09:30"));
    await server.logged(/the clock has gone back by over 60 minutes/);
    await goTo("09:10");
    await count(server, "missed", "ok", 3);
    await server.stop();
    assert.deepEqual([runsOf(server, "missed"), runsOf(server, "long-ago")], [["12:30", "15:00", "09:10"].map((time) => `*/10 * * * * ${time}`), []]);
  }),

  t.test("slow runs overlap only so far, and a drain waits for them and starts no more", async (t) => {
    const slow = `let held = true;
      const wait = async () => { while (held) await scheduler.wait(20); await scheduler.wait(50); console.log("ran to its end"); };
      export default { scheduled: (controller, env, ctx) => ctx.waitUntil(wait()), fetch: () => new Response(String(held = false)) };`;
    const { server, clock, goTo } = await timedHost(t, timed("slow", ["* * * * *"], slow), ["--drain-delay-ms", "1200"]);
    for (const time of ["12:01", "12:02", "12:03", "12:04"]) await goTo(time);
    await server.logged(/error slow: cron "\* \* \* \* \*" for 2031-01-01T12:04Z: skipped, as its earlier runs have not ended/);
    await count(server, "slow", "skipped", 1);
    server.child.kill("SIGTERM");
    await server.logged(/draining/);
    clock.set(at("12:05:01"));
    await server.get("slow");
    await server.stop();
    assert.deepEqual([runsOf(server, "slow").length, runsOf(server, "beat").length], [3, 4]);
  }),

  t.test("a project on every thread runs once, and not again after a restart in the same minute", async (t) => {
    const { server, clock, goTo } = await timedHost(t, {}, [], { file: "beat", threads: 4 });
    await goTo("12:01");
    await server.stop();
    const again = new Host(await serve(t, [path.join(server.dir, "beat"), "--threads", "4"], { env: clock.env }), server.dir);
    await new Promise((resolve) => setTimeout(resolve, 1100));
    clock.set(at("12:02:01"));
    await again.logged(/12:02Z: ok/);
    await again.stop();
    assert.deepEqual([runsOf(server, "beat"), runsOf(again, "beat")], [["* * * * * 12:01"], ["* * * * * 12:02"]]);
  }),

  t.test("of two nodes one has each run, also if the server is away at first", async (t) => {
    const [redis, clock] = [await redisServer(t), movableClock(t)];
    clock.set(at("12:00:05"));
    const nodes = await Promise.all([1, 2].map(() => host(t, timed("beat", ["* * * * *", "*/1 * * * *"]), ["--kv-url", `redis://127.0.0.1:${redis.port}`], { threads: 1, env: clock.env })));
    const total = async (result) => (await nodes[0].metric(`cron_runs_total{tenant="beat",result="${result}"}`)) + (await nodes[1].metric(`cron_runs_total{tenant="beat",result="${result}"}`));
    const reach = (runs) => eventually(async () => (await total("ok")) === runs && (await total("elsewhere")) === runs);
    clock.set(at("12:01:01"));
    await reach(2);
    await redis.stop();
    clock.set(at("12:02:01"));
    await Promise.all(nodes.map((node) => node.logged(/the KV server at .* cannot be reached/)));
    await redis.start();
    await reach(4);
    await Promise.all(nodes.map((node) => node.stop()));
    assert.deepEqual(nodes.flatMap((node) => runsOf(node, "beat")).sort(), ["* * * * * 12:01", "* * * * * 12:02", "*/1 * * * * 12:01", "*/1 * * * * 12:02"]);
  }),

  t.test("a host without triggers sleeps, also with keys that will expire", async (t) => {
    const clock = movableClock(t);
    clock.set(at("12:00:05"));
    // The admin address is left out, as its server has a tick of its own.
    const server = new Host(await serve(t, [tempDir(t, tenants("app", "unloaded")), "--threads", "1"], { env: clock.env }));
    const wakes = () => /^voluntary_ctxt_switches:.*/m.exec(fs.readFileSync(`/proc/${server.pid}/task/${server.pid}/status`, "latin1"))[0];
    await inTenant(server, "app", (kv) => kv.put("key", "", { expirationTtl: 3600 }));
    let [seen, since] = ["", 0];
    await eventually(() => {
      if (wakes() !== seen) [seen, since] = [wakes(), performance.now()];
      return performance.now() - since > 2200;
    });
    await server.stop();
  }),

  t.test("a bad expression is an error at its line", async (t) => {
    const config = 'main = "index.js"\nno_bundle = true\ncompatibility_date = "2026-01-01"\n[triggers]\ncrons = [\n"0 0 * * 0-5",\n"* * * * *",\n"* * * * *",\n5,\n]\n';
    const dir = tempDir(t, { "app/wrangler.toml": config, "app/index.js": REPORTS });
    const { code, stderr } = await run(["check", dir]);
    assert.equal(code, 1);
    assert.deepEqual(stderr.match(/wrangler.toml:.*/g), [
      "wrangler.toml:8: 'triggers.crons[2]' is ignored, as it repeats an earlier one",
      "wrangler.toml:6: 'triggers.crons[0]' is no cron expression: the weekday must be from 1 (Sunday) to 7, or from SUN to SAT",
      "wrangler.toml:9: 'triggers.crons[3]' must be a string, not a number; put it in quotes",
    ]);
  }),
]));
