// A Durable Object's storage: its API, and what is kept and lost when things go wrong.
import assert from "node:assert/strict";
import { test } from "node:test";
import { eventually } from "../support/weft.mjs";
import { own, shared } from "./storage/cases.js";
import { Site, fixture, tenant } from "./storage/support.mjs";

const FILES = {
  ...tenant("api", fixture("worker.js"), { compatibility_flags: ["nodejs_compat"] }),
  "api/cases.js": fixture("cases.js"),
  ...tenant("one", undefined, { kv_namespaces: [{ binding: "KV", id: "kv" }] }),
  ...tenant("two"),
  ...tenant("small"),
  ...tenant("pinned"),
  ...tenant("brief"),
  ...tenant("recent", undefined, { compatibility_date: "2026-03-01" }),
  "weft.ini": "[global]\ncpu-ms = 30000\n[api]\nmemory-mb = 64\n[small]\nstorage-mb = 1\n[pinned]\nstorage-mb = 2\n[brief]\ncpu-ms = 300\n",
};

const contents = async (storage) => Object.fromEntries(await storage.list());

test("a Durable Object's storage", async (t) => {
  const site = await new Site(t, FILES).start();
  const run = site.run.bind(site);

  for (const name of Object.keys({ ...shared, ...own }))
    await t.test(name, async () => assert.equal((await site.server.request("api", "/", { method: "POST", body: name })).body, "ok"));

  await t.test("nothing is made until something is written, and what is emptied is removed", async () => {
    const read = async (storage) => {
      await storage.transaction((txn) => txn.get("a"));
      return [await storage.get("a"), await storage.delete("a"), await storage.deleteAlarm(), await storage.deleteAll(), storage.sql.databaseSize].join();
    };
    assert.equal(await run("two/a", read), ",false,,,4096");
    assert.deepEqual(site.databases("two"), []);
    await run("two/a", (storage) => storage.put("a", 1));
    assert.match(site.databases("two").join(), /^objects\/%53ubject\/[0-9a-f]{64}\.sqlite$/);
    await run("two/a", (storage) => storage.deleteAll());
    await run("two/a", (storage, { ctx }) => ctx.abort("enough"));
    await eventually(() => !site.databases("two").length);
  });

  await t.test("objects and tenants of one name share nothing", async () => {
    for (const object of ["one/a", "one/b", "two/a"]) await run(object, (storage, _, name) => storage.put(name, 1), object);
    for (const object of ["one/a", "one/b", "two/a"]) assert.deepEqual(await run(object, contents), { [object]: 1 });
  });

  await t.test("deleteAll deletes the alarm too from the date of its flag", async () => {
    assert.equal(await run("recent/a", async (storage) => (await storage.setAlarm(4e12), await storage.deleteAll(), storage.getAlarm())), null);
  });

  await t.test("a reset undoes the writes since the last commit, and the old instance can write no more", async () => {
    const steps = async (storage, { ctx }) => {
      await storage.put("kept", 1);
      await storage.sync();
      storage.put("lost", 1);
      storage.sql.exec("CREATE TABLE lost (a)");
      globalThis.old = storage;
      ctx.abort("enough");
    };
    assert.equal(await run("one/reset", steps), "enough");
    assert.equal(await run("one/reset", () => globalThis.old.put("late", 1).catch((error) => error.message)), "enough");
    assert.deepEqual(await run("one/reset", contents), { kept: 1 });
    assert.equal(await run("one/reset", (storage) => storage.sql.exec("SELECT * FROM lost")), "no such table: lost: SQLITE_ERROR");
  });

  await t.test("what another store has been told is not undone by a reset", async () => {
    const steps = async (storage, { ctx, env }) => {
      storage.put("a", 1);
      storage.setAlarm(4e12);
      await env.KV.put("told", "yes");
      ctx.abort("enough");
    };
    assert.equal(await run("one/tells", steps), "enough");
    assert.deepEqual(await run("one/tells", async (storage) => [await storage.get("a"), await storage.getAlarm()]), [1, 4e12]);
  });

  await t.test("a write that slips into a transaction from outside is not answered if that rolls back", async () => {
    const steps = async (storage) => {
      const { promise, resolve } = Promise.withResolvers();
      const outside = promise.then(() => storage.put("outside", 1));
      await storage.transaction(async (txn) => (resolve(), await outside, txn.rollback()));
    };
    assert.equal(await run("one/slips", steps), "Durable Object was reset, as a transaction that was rolled back held writes from outside it.");
  });

  await t.test("built-ins that a tenant has replaced give errors, and harm nothing", async () => {
    const steps = async (storage) => {
      const { toWellFormed } = String.prototype;
      const { min } = Math;
      storage.put("a", 1);
      String.prototype.toWellFormed = () => ({ toString: () => (storage.sql.exec("SELECT 1"), "b") });
      const refusal = await storage.put("b", 1).catch((error) => error.message);
      String.prototype.toWellFormed = toWellFormed;
      Math.min = () => "1";
      const rows = [...storage.kv.list()];
      Math.min = min;
      return [refusal, rows, [...storage.kv.list()]];
    };
    assert.deepEqual(await run("one/patched", steps), ["a key must be a string", [], [["a", 1]]]);
  });

  await t.test("a kill undoes what was open, in script and in a query", async () => {
    await run("brief/a", (storage) => (storage.put("kept", 1), void storage.sql.exec("CREATE TABLE t (a)")));
    const spins = (storage, _, inQuery) => storage.transaction(async () => {
      storage.put("lost", 1);
      storage.sql.exec("INSERT INTO t VALUES (1)");
      while (!inQuery);
      storage.sql.exec("WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT count(*) FROM n");
    });
    for (const inQuery of [false, true]) {
      assert.notEqual(await run("brief/a", spins, inQuery), undefined);
      assert.deepEqual(await run("brief/a", (storage) => [[...storage.kv.list()], storage.sql.exec("SELECT * FROM t").toArray()]), [[["kept", 1]], []]);
    }
  });

  await t.test("a write past the quota is never answered, and takes the writes beside it along", async () => {
    await run("small/a", (storage, object) => ((object.mark = 1), storage.put("kept", 1)));
    const overfill = (storage) => (storage.put("beside", 1), storage.put("large", "x".repeat(1_000_000)), storage.put("more", "x".repeat(40_000)), "written");
    assert.equal(await run("small/a", overfill), "Durable Object storage failed: the storage quota of 1 MiB is full; delete data, or raise storage-mb");
    assert.deepEqual([await run("small/a", contents), await run("small/a", (_, object) => object.mark)], [{ kept: 1 }, undefined]);
  });

  await t.test("a cursor outlasts commits, but is closed before they fill the disk", async () => {
    const steps = async (storage, _, commits) => {
      const cursor = storage.sql.exec("WITH RECURSIVE n(i) AS (SELECT count(*) FROM sqlite_master UNION ALL SELECT i + 1 FROM n LIMIT 20000) SELECT i FROM n");
      for (let i = 0; i < commits; i++) {
        storage.kv.put("a", String(i % 10).repeat(800_000));
        await storage.sync();
      }
      return cursor.toArray().length;
    };
    assert.equal(await run("pinned/a", steps, 5), 20000);
    assert.equal(await run("pinned/a", steps, 25), "SQL cursor was closed.");
    assert.equal(await run("pinned/a", ({ kv }) => kv.get("a")[0]), "4");
  });

  await t.test("a deferred key that is left broken resets the object", async () => {
    await run("one/keys", ({ sql }) => void sql.exec("CREATE TABLE p (id PRIMARY KEY); CREATE TABLE c (p REFERENCES p DEFERRABLE INITIALLY DEFERRED)"));
    assert.match(await run("one/keys", ({ sql, kv }) => (kv.put("a", 1), void sql.exec("INSERT INTO c VALUES (1)"))), /^Durable Object was reset and rolled back .*: FOREIGN KEY constraint failed/);
    assert.deepEqual(await run("one/keys", contents), {});
  });

  await t.test("OR ROLLBACK resets the object only if it undoes other writes, also when it is caught", async () => {
    await run("one/rollback", ({ sql }) => void sql.exec("CREATE TABLE t (a UNIQUE); INSERT INTO t VALUES (1)"));
    const steps = ({ sql, kv }, _, writesFirst) => {
      if (writesFirst) kv.put("a", 1);
      try {
        sql.exec("INSERT OR ROLLBACK INTO t VALUES (1)");
      } catch {
        return "caught";
      }
    };
    assert.equal(await run("one/rollback", steps, false), "caught");
    assert.match(await run("one/rollback", steps, true), /^Durable Object storage failed: UNIQUE constraint failed/);
    assert.deepEqual(await run("one/rollback", contents), {});
  });

  await t.test("concurrent calls share syncs, and every answered write outlasts a kill of the process, untorn", async () => {
    const move = ({ kv, sql }) => {
      sql.exec("CREATE TABLE IF NOT EXISTS moves (n)");
      kv.put("count", (kv.get("count") ?? 0) + 1);
      return sql.exec("INSERT INTO moves VALUES (1) RETURNING rowid AS n").one().n;
    };
    const many = (_, { env }, source) => Promise.all(Array.from({ length: 200 }, () => env.SUBJECTS.getByName("bank").run(source, [])));
    const syncs = () => site.server.metric('storage_syncs_total{tenant="one"');
    const before = await syncs();
    let answered = Math.max(...(await run("one/caller", many, String(move))));
    assert.equal(answered, 200);
    assert.ok((await syncs()) - before < 100);

    const writers = Array.from({ length: 4 }, async () => {
      for (let n; typeof (n = await run("one/bank", move).catch(() => {})) === "number"; ) answered = Math.max(answered, n);
    });
    await eventually(() => answered > 240);
    await site.kill();
    await Promise.all(writers);
    await site.start();
    const [count, rows] = await run("one/bank", ({ kv, sql }) => [kv.get("count"), sql.exec("SELECT count(*) AS n FROM moves").one().n]);
    assert.ok(count === rows && count >= answered && count <= answered + 4, `${count} and ${rows}, after ${answered} answers`);
  });
});
