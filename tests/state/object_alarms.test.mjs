// Durable Objects' alarms. Time passes by moving the server's clock.
/* global scheduler */
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { eventually } from "../support/weft.mjs";
import { movableClock } from "./clock.mjs";
import { Site, tenant } from "./storage/support.mjs";

const HOUR = 3600_000;
const WITH_OTHER = {
  durable_objects: { bindings: [{ name: "SUBJECTS", class_name: "Subject" }, { name: "OTHERS", class_name: "Other" }] },
  migrations: [{ tag: "v1", new_sqlite_classes: ["Subject", "Other"] }],
};
const FILES = {
  ...tenant("one", undefined, WITH_OTHER),
  ...["brief", "crowd", "idle", "away", "vain"].reduce((files, name) => ({ ...files, ...tenant(name) }), {}),
  "weft.ini": "[global]\ncpu-ms = 30000\n[brief]\ncpu-ms = 300\n",
};

test("alarms", async (t) => {
  const clock = movableClock(t);
  const site = await new Site(t, FILES, [], { env: clock.env }).start();
  const run = site.run.bind(site);
  const arm = (object, delay, handler) => run(object, (storage, _, delay, handler) => (handler && storage.put("handler", handler), storage.setAlarm(Date.now() + delay)), delay, handler && String(handler));
  const runs = (name) => [...site.server.log.matchAll(new RegExp(`alarm of ${name}: retry (.*)`, "g"))].map((match) => match[1]);
  const hasRun = (name, count = 1) => eventually(() => runs(name).length >= count, `${count} runs of ${name}`);
  const isCleared = (object) => eventually(async () => (await run(object, (storage) => storage.getAlarm())) === null, `${object} has no alarm`);
  let skipped = 0;
  // An alarm that is due at once has the tenant's index read, without a wait for the host to see the step.
  const skip = async (ms, name = "one") => {
    clock.set(Date.now() + (skipped += ms));
    await arm(`${name}/nudge`, 0);
    await isCleared(`${name}/nudge`);
  };

  await t.test("one runs once, is not seen by its own handler, and may set the next", async () => {
    await arm("one/chain", 20, async (storage) => {
      const seen = [...(storage.kv.get("seen") ?? []), await storage.getAlarm()];
      storage.kv.put("seen", seen);
      if (seen.length < 3) await storage.setAlarm(1);
    });
    await hasRun("chain", 3);
    await isCleared("one/chain");
    assert.deepEqual([runs("chain"), await run("one/chain", (storage) => storage.get("seen"))], [Array(3).fill("false 0, due"), [null, null, null]]);
  });

  await t.test("a class without a handler cannot set one", async () => {
    assert.equal(await run("one/a", (_, { env }) => env.OTHERS.getByName("a").setAlarm()), "Your Durable Object class must have an alarm() handler in order to call setAlarm()");
  });

  await t.test("only the last time that was committed counts", async () => {
    await Promise.all([arm("one/later", HOUR), arm("one/sooner", 3 * HOUR), arm("one/deleted", HOUR), arm("one/undone", HOUR)]);
    await Promise.all([arm("one/later", 3 * HOUR), arm("one/sooner", HOUR), run("one/deleted", (storage) => storage.deleteAlarm())]);
    await run("one/undone", (storage) => storage.transaction(async (txn) => (await txn.deleteAlarm(), txn.rollback())));
    await run("one/aborted", (storage, { ctx }) => (storage.setAlarm(1), ctx.abort()));
    const counts = () => ["later", "sooner", "deleted", "undone", "aborted"].map((name) => runs(name).length);
    await skip(2 * HOUR);
    await Promise.all([isCleared("one/sooner"), isCleared("one/undone")]);
    assert.deepEqual(counts(), [0, 1, 0, 1, 0]);
    // The host notices this step by itself.
    clock.set(Date.now() + (skipped += 2 * HOUR));
    await hasRun("later");
    assert.deepEqual(counts(), [1, 1, 0, 1, 0]);
  });

  await t.test("a handler that throws is retried six times, after pauses that double", async () => {
    await arm("one/failing", 0, () => Promise.reject(new Error("no luck")));
    for (let count = 1; count < 7; count++) {
      await hasRun("failing", count);
      await skip(0);
      await skip(500 * 2 ** count * (count > 2));
      assert.equal(runs("failing").length, count);
      assert.notEqual(await run("one/failing", (storage) => storage.getAlarm()), null);
      await skip(1000 * 2 ** count);
    }
    await isCleared("one/failing");
    await skip(HOUR);
    assert.deepEqual(runs("failing"), [0, 1, 2, 3, 4, 5, 6].map((count) => `${count > 0} ${count}, due`));
    assert.match(site.server.log, /Uncaught Error: no luck/);
  });

  await t.test("a handler that is killed is retried, and a new alarm begins the count again", async () => {
    await arm("brief/killed", 0, (storage, _, { isRetry }) => {
      while (!isRetry);
      storage.delete("handler");
      storage.setAlarm(1);
      throw new Error("after the next was set");
    });
    await site.server.logged(/brief.*CPU/);
    await skip(0, "brief");
    await skip(2000, "brief");
    await hasRun("killed", 3);
    assert.deepEqual(runs("killed"), ["false 0, due", "true 1, due", "false 0, due"]);
  });

  await t.test("an object runs one at a time, a tenant 64, and its neighbours do not wait", async () => {
    const waits = async (storage) => {
      if (storage.kv.delete("again")) await storage.setAlarm(1);
      while (!globalThis.released) await scheduler.wait(20);
    };
    await run("crowd/twice", (storage) => storage.put("again", true));
    await arm("crowd/twice", 0, waits);
    await hasRun("twice");
    const armAll = (_, { env }, handler) => Promise.all(Array.from({ length: 70 }, (_, i) => env.SUBJECTS.getByName(`member${i}`).run("(storage, _, handler) => (storage.put({ handler }), storage.setAlarm(1))", [handler])));
    await run("crowd/a", armAll, String(waits));
    await hasRun("member\\d+", 63);
    await skip(0);
    assert.deepEqual([runs("twice").length, runs("member\\d+").length], [1, 63]);
    await run("crowd/a", () => void (globalThis.released = true));
    await Promise.all([hasRun("twice", 2), hasRun("member\\d+", 70)]);
  });

  await t.test("after a kill they run with no request, also if cut short, or when their tenant returns", async () => {
    await Promise.all([arm("one/woken", HOUR), arm("idle/distant", 9 * HOUR), arm("away/returned", HOUR), arm("vain/gone", HOUR)]);
    await arm("one/cut", 0, (storage) => (storage.kv.delete("handler"), storage.sync().then(() => (console.log("hanging"), scheduler.wait(1e6)))));
    await site.server.logged(/hanging/);
    await site.kill();
    const [present, hidden] = ["away", ".away"].map((name) => path.join(site.dir, name));
    fs.renameSync(present, hidden);
    fs.rmSync(path.join(site.dir, ".weft/tenants/vain/objects"), { recursive: true });
    clock.set(Date.now() + (skipped += 2 * HOUR));
    await site.start();
    await Promise.all([hasRun("woken"), hasRun("cut")]);
    assert.deepEqual([runs("returned"), await site.server.metric('cold_starts_total{tenant="idle"')], [[], 0]);
    fs.renameSync(hidden, present);
    await hasRun("returned");
    assert.deepEqual([runs("woken"), runs("returned"), runs("distant")], [["false 0, due"], ["false 0, due"], []]);
  });

  await t.test("an entry that has outlived its object is removed, and makes no database", async () => {
    await eventually(() => site.server.metric('storage_operations_total{tenant="vain",store="objects",kind="write"'));
    assert.deepEqual([runs("gone"), site.databases("vain")], [[], ["alarms.sqlite"]]);
  });
});
