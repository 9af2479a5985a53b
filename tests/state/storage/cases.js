// The API of ctx.storage. Each case gets an empty storage.
import assert from "node:assert/strict";

const same = assert.deepEqual;
const keysOf = async (storage, options) => [...(await storage.list(options)).keys()];
const column = (storage, query) => [...storage.sql.exec(query).raw()].map(([value]) => value);
const NUMBERS = (count) => `WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < ${count})`;
const boom = () => {
  throw new RangeError("boom");
};

export const shared = {
  async "get, put and delete take one key or many"(storage) {
    same([await storage.get("a"), await storage.delete("a"), await storage.get(["a"]), await storage.list()], [undefined, false, new Map(), new Map()]);
    same(await storage.put("a", 1), undefined);
    await storage.put({ c: null, b: { two: 2 }, skipped: undefined });
    same([...(await storage.get(["c", "z", "a", "b", "a", "skipped"]))], [["a", 1], ["b", { two: 2 }], ["c", null]]);
    same([await storage.delete(["a", "z", "b", "a"]), await storage.delete("c"), await storage.delete("c")], [2, true, false]);
    await storage.put(7, "number");
    await storage.put("", "empty");
    same([...(await storage.list())], [["", "empty"], ["7", "number"]]);
    await assert.rejects(storage.put("a"), { name: "TypeError", message: "put() called with undefined value." });
    for (const call of [() => storage.put({ a: 1 }, 5), () => storage.get(), async () => storage.delete(), async () => storage.kv.put("a")]) await assert.rejects(call, TypeError);
    same(await storage.get(undefined), undefined);
  },

  async "a value is a copy, both ways"(storage) {
    const value = { at: new Date(5), big: -(2n ** 70n), bytes: new Uint16Array([1, 2]), map: new Map([[1, new Set([/a/g])]]), holes: Object.assign([], { 2: -0 }) };
    value.self = value;
    storage.put("a", value);
    const expected = structuredClone(value);
    value.big = 0;
    (await storage.get("a")).map.clear();
    same(await storage.get("a"), expected);
    await storage.put("b", [new RangeError("no"), new (class Point { x = 1; })()]);
    const [error, point] = await storage.get("b");
    same([error instanceof RangeError, error.message, point], [true, "no", { x: 1 }]);
  },

  async "a value that cannot be stored leaves the others of its put unwritten"(storage) {
    await assert.rejects(storage.put({ a: 1, b() {} }), { name: "DataCloneError" });
    await assert.rejects(storage.put("key", await crypto.subtle.generateKey({ name: "HMAC", hash: "SHA-256" }, true, ["sign"])), { name: "DataCloneError" });
    await assert.rejects(storage.put("large", "x".repeat(20_000_000)), /string or blob too big: SQLITE_TOOBIG/);
    await storage.put("fits", "x".repeat(2_000_000));
    same(await keysOf(storage), ["fits"]);
  },

  async "keys are ordered by their bytes in UTF-8"(storage) {
    const keys = ["A", "a", "a\0", "a\0b", "ab", "é", "\ud7ff", "\ud7ffz", "\ue000", "\uffff", "😀", "\u{10ffff}", "\u{10ffff}x"];
    await storage.put(Object.fromEntries(keys.toReversed().map((key) => [key, 1])));
    same(await keysOf(storage), keys);
    same([...(await storage.get(keys.toReversed())).keys()], keys);
    for (const prefix of keys) same(await keysOf(storage, { prefix }), keys.filter((key) => key.startsWith(prefix)));
    for (const [i, startAfter] of keys.entries()) same(await keysOf(storage, { startAfter }), keys.slice(i + 1));
    same(await keysOf(storage, { start: "\uffff", prefix: "😀" }), ["😀"]);
  },

  async "list combines its options"(storage) {
    await storage.put({ a: 1, b1: 1, b2: 1, b3: 1, c: 1 });
    for (const [options, keys] of [
      [{ start: "b1", end: "b3" }, "b1 b2"],
      [{ startAfter: "b1", end: "c", reverse: true }, "b3 b2"],
      [{ prefix: "b", reverse: true, limit: 2 }, "b3 b2"],
      [{ prefix: "b", start: "b2" }, "b2 b3"],
      [{ prefix: "b", start: "a", end: "z" }, "b1 b2 b3"],
      [{ prefix: "b", end: "b2" }, "b1"],
      [{ prefix: "b", start: "c" }, ""],
      [{ start: "c", end: "a" }, ""],
      [{ prefix: "", limit: 1.9, start: undefined, noCache: true }, "a"],
    ]) {
      same((await keysOf(storage, options)).join(" "), keys);
      same([...storage.kv.list(options)].map(([key]) => key).join(" "), keys);
    }
    await assert.rejects(storage.list({ limit: 0 }), { name: "TypeError", message: "List limit must be positive." });
    await assert.rejects(storage.list({ start: "a", startAfter: "a" }), { message: "list() cannot be called with both start and startAfter values." });
  },

  async "a listing of more than the cache and a batch hold is whole"(storage) {
    const keys = Array.from({ length: 600 }, (_, i) => String(1000 + i));
    for (const key of keys) storage.put(key, key.repeat(2000));
    same(await keysOf(storage), keys);
    same(await keysOf(storage, { reverse: true, limit: 400 }), keys.slice(200).reverse());
    same([...storage.kv.list()].map(([key, value]) => value === key.repeat(2000) && key), keys);
    for (const key of keys) same(storage.kv.get(key), key.repeat(2000));
  },

  "kv is the same store, and its listing sees later writes"({ kv }) {
    for (const key of "abcd") kv.put(key, key === "d" ? undefined : key);
    const seen = [];
    for (const [key, value] of kv.list()) {
      seen.push(`${key}=${value}`);
      if (key === "a") kv.delete("b"), kv.put("c", "new"), kv.put("e", "added");
      kv.delete(key);
    }
    same([seen, kv.delete("a"), [...kv.list()]], [["a=a", "c=new", "d=undefined", "e=added"], false, []]);
    kv.put("a", 1);
    const first = kv.list();
    kv.list();
    assert.throws(() => first.next(), /^Error: kv.list\(\) iterator was invalidated/);
  },

  async "transactionSync nests, and undoes keys, rows and the alarm"(storage) {
    const { kv, sql } = storage;
    sql.exec("CREATE TABLE t (n)");
    const write = (n) => (kv.put("last", n), sql.exec("INSERT INTO t VALUES (?)", n), storage.setAlarm(4e12 + n));
    const result = storage.transactionSync(() => {
      write(1);
      assert.throws(() => storage.transactionSync(() => (write(2), storage.transactionSync(() => write(3)), boom())), RangeError);
      assert.throws(() => storage.transactionSync(boom), RangeError);
      return kv.get("last");
    });
    assert.throws(() => storage.transactionSync(() => (kv.delete("last"), sql.exec("DROP TABLE t"), boom())), RangeError);
    same([result, kv.get("last"), column(storage, "SELECT n FROM t"), await storage.getAlarm()], [1, 1, [1], 4e12 + 1]);
  },

  async "transaction commits, or rolls back on a throw or when told to"(storage) {
    storage.put("before", 0);
    let kept;
    same(await storage.transaction(async (txn) => ((kept = txn), await txn.put("a", 1), await scheduler.wait(1), txn.get("a"))), 1);
    await assert.rejects(kept.get("a"), { message: "Cannot call get() on transaction that has already committed: did you move `txn` outside of the closure?" });
    await assert.rejects(storage.transaction(async (txn) => (await txn.delete("a"), await storage.put("b", 2), await txn.setAlarm(4e12), boom())), RangeError);
    const result = await storage.transaction(async (txn) => {
      await txn.put("c", 3);
      txn.rollback();
      txn.rollback();
      await assert.rejects(txn.put("d", 4), { message: "Cannot put() on rolled back transaction" });
      await storage.put("after", 5);
      return "done";
    });
    same([result, await keysOf(storage), await storage.getAlarm()], ["done", ["a", "after", "before"], null]);
  },

  async "transactions nest, and those that begin together take turns"(storage) {
    await storage.transaction(async () => {
      await storage.put("outer", 1);
      await assert.rejects(storage.transaction(async () => (await storage.put("inner", 1), boom())), RangeError);
      await storage.transaction((txn) => txn.put("kept", 1));
      await assert.rejects(storage.deleteAll(), { message: "Cannot call deleteAll() within a transaction" });
    });
    const add = (fails) => storage.transaction(async (txn) => {
      const count = (await txn.get("count")) ?? 0;
      await scheduler.wait(1);
      await txn.put("count", count + 1);
      if (fails) boom();
    });
    await Promise.allSettled([add(), add(true), add()]);
    same([...(await storage.list())], [["count", 2], ["kept", 1], ["outer", 1]]);
  },

  async "a transaction may call out after writes from before it and in it"(storage, { env }) {
    storage.put("a", 1);
    await storage.transaction(async (txn) => {
      await txn.put("b", 1);
      await env.SUBJECTS.getByName("another").run("sync settles");
    });
  },

  async "sync settles"(storage) {
    await storage.sync();
    storage.put("a", 1, { allowUnconfirmed: true });
    same(await storage.sync(), undefined);
  },

  async "code that waited for sync does not go on during a transaction"(storage) {
    const order = [];
    storage.put("a", 1);
    const synced = storage.sync().then(() => (order.push("synced"), storage.put("b", 1)));
    await storage.transaction(async (txn) => (order.push("begun"), await storage.sync(), await scheduler.wait(5), order.push("ended"), txn.rollback()));
    await synced;
    same([order.indexOf("ended") - order.indexOf("begun"), await keysOf(storage)], [1, ["a", "b"]]);
  },

  async "deleteAll drops keys, tables and views, whatever refers to them"(storage) {
    await storage.deleteAll();
    storage.sql.exec(`
      CREATE TABLE parent (id INTEGER PRIMARY KEY AUTOINCREMENT);
      CREATE TABLE child (id NOT NULL REFERENCES parent ON DELETE SET NULL);
      CREATE VIEW both AS SELECT * FROM parent, child;
      CREATE VIRTUAL TABLE words USING fts5 (text);
      INSERT INTO parent VALUES (1); INSERT INTO child VALUES (1)`);
    await storage.put("a", 1);
    await storage.setAlarm(4e12);
    await storage.deleteAll();
    same(column(storage, "SELECT name FROM sqlite_master WHERE name NOT GLOB '_cf_*' AND name NOT GLOB 'sqlite_*'"), []);
    same([await storage.get("a"), await storage.getAlarm()], [undefined, 4e12]);
    await storage.put("b", 2);
    same(await keysOf(storage), ["b"]);
  },

  "exec binds values, and runs several statements"({ sql, kv }) {
    const cursor = sql.exec("CREATE TABLE t (id INTEGER PRIMARY KEY, v); INSERT INTO t (v) VALUES (0); INSERT INTO t (v) VALUES (?), (?), (?), (?), (?), (?)", 1.5, "é\0😀", null, undefined, true, new Uint8Array([9, 1, 2]).subarray(1));
    same([cursor.toArray(), cursor.columnNames], [[], []]);
    kv.put("between", 1);
    same(sql.exec("SELECT last_insert_rowid() AS id").one(), { id: 7 });
    same([...sql.exec("SELECT v FROM t").raw()].flat(), [0, 1.5, "é\0😀", null, null, "true", new Uint8Array([1, 2]).buffer]);
    same(sql.exec("UPDATE t SET v = 1 WHERE id < 4").rowsWritten, 3);
    assert.ok(sql.databaseSize > 0 && sql.databaseSize % 4096 === 0);
  },

  "a cursor's methods share one position"({ sql }) {
    sql.exec(`CREATE TABLE t (a, b); ${NUMBERS(5)} INSERT INTO t SELECT i, -i FROM n`);
    const cursor = sql.exec("SELECT a, b FROM t");
    same([cursor.next(), cursor.raw().next(), cursor[Symbol.iterator]().next().value], [{ done: false, value: { a: 1, b: -1 } }, { done: false, value: [2, -2] }, { a: 3, b: -3 }]);
    for (const row of cursor) if (row.a === 4) break;
    same([cursor.toArray(), cursor.next().done, cursor.toArray(), cursor.columnNames, cursor.rowsRead, cursor.rowsWritten], [[{ a: 5, b: -5 }], true, [], ["a", "b"], 5, 0]);
    same([sql.exec("SELECT a FROM t").raw().map(([a]) => a).toArray(), cursor instanceof sql.Cursor], [[1, 2, 3, 4, 5], true]);
    assert.throws(() => sql.exec("SELECT a FROM t").one(), { message: "Expected exactly one result from SQL query, but got multiple results." });
    assert.throws(() => sql.exec("SELECT a FROM t WHERE 0").one(), { message: "Expected exactly one result from SQL query, but got no results." });
  },

  async "a long cursor lasts through writes, commits and other cursors"(storage) {
    const { sql } = storage;
    sql.exec("CREATE TABLE log (i)");
    const query = `${NUMBERS(3000)} SELECT i, zeroblob(500) AS filler FROM n`;
    const other = sql.exec(query);
    let sum = 0;
    for (const { i } of sql.exec(query)) {
      sum += i + other.next().value.i;
      if (i % 1000) continue;
      sql.exec("INSERT INTO log VALUES (?)", i);
      await storage.sync();
    }
    same([sum, column(storage, "SELECT i FROM log"), sql.exec(query).toArray().length], [3000 * 3001, [1000, 2000, 3000], 3000]);
  },

  async "a statement that fails undoes only itself"(storage) {
    const { sql } = storage;
    storage.put("a", 1);
    sql.exec("CREATE TABLE t (n UNIQUE); INSERT INTO t VALUES (1)");
    assert.throws(() => sql.exec("INSERT INTO t VALUES (2); INSERT INTO t VALUES (3), (1)"), /^Error: UNIQUE constraint failed: t.n: SQLITE_CONSTRAINT/);
    assert.throws(() => sql.exec("SELECT ?"), { message: "Wrong number of parameter bindings for SQL query." });
    assert.throws(() => sql.exec("BEGIN"), /^Error: To execute a transaction, please use the state.storage.transaction\(\)/);
    for (const query of ["SELECT * FROM _cf_KV", "DELETE FROM _CF_kv", "DROP TABLE _cf_KV", "CREATE TABLE _cf_METADATA (a)", "ATTACH 'x' AS x"]) assert.throws(() => sql.exec(query), /SQLITE_AUTH/, query);
    await storage.sync();
    same([column(storage, "SELECT n FROM t"), await storage.get("a")], [[1, 2], 1]);
  },

  async "an alarm is set, replaced and deleted"(storage) {
    same([await storage.getAlarm(), await storage.deleteAlarm()], [null, undefined]);
    await storage.setAlarm(new Date(4e12));
    same(await storage.getAlarm(), 4e12);
    const before = Date.now();
    await storage.setAlarm(1);
    assert.ok((await storage.getAlarm()) >= before);
    await storage.deleteAlarm();
    same(await storage.getAlarm(), null);
    await assert.rejects(storage.setAlarm(0), { name: "TypeError", message: "setAlarm() cannot be called with an alarm time <= 0" });
    for (const time of [NaN, Infinity, "2100-01-01", undefined, new Date(NaN)]) await assert.rejects(storage.setAlarm(time), TypeError, String(time));
  },
};

export const own = {
  async "bookmarks are refused by name"(storage) {
    for (const method of ["getCurrentBookmark", "getBookmarkForTime", "onNextSessionRestoreBookmark"])
      await assert.rejects(storage[method](), { message: `${method}() is not supported: weft has no point-in-time recovery; use 'weft backup' and 'weft restore'.` });
  },

  async "the largest entry is stored, and one byte more is refused"(storage) {
    await storage.put("k", "x".repeat(2_199_977));
    await assert.rejects(storage.put("kk", "x".repeat(2_199_977)), { message: "string or blob too big: SQLITE_TOOBIG: a key and its value may take 2199984 bytes, and these take 2199985" });
    same([...(await storage.list())].map(([key, value]) => [key, value.length]), [["k", 2_199_977]]);
  },

  "a result that is larger than the memory limit can be read row by row"({ sql }) {
    let bytes = 0;
    for (const [blob] of sql.exec(`${NUMBERS(1000)} SELECT zeroblob(100000) FROM n`).raw()) bytes += blob.byteLength;
    same(bytes, 100_000_000);
  },

  async "endless recursion through transactionSync leaves nothing written"(storage) {
    const recurse = (depth) => storage.transactionSync(() => (storage.kv.put("depth", depth), recurse(depth + 1)));
    assert.throws(() => recurse(0), { name: "RangeError", message: "Transactions cannot be nested over 256 deep." });
    same([storage.kv.get("depth"), await storage.deleteAll()], [undefined, undefined]);
  },

  "cursors that are dropped are closed"({ sql }) {
    sql.exec(`CREATE TABLE t (b); ${NUMBERS(3)} INSERT INTO t SELECT zeroblob(70000) FROM n`);
    for (let i = 0; i < 1100; i++) sql.exec("SELECT b FROM t").next();
    sql.exec("DROP TABLE t");
  },

  async "seeded steps in nested transactions agree with a Map"(storage) {
    let seed = 17;
    const below = (limit) => (seed = (seed * 48271) % 2147483647) % limit;
    let model = new Map();
    const step = (depth) => {
      const [key, choice] = ["abcdef"[below(6)], below(8)];
      if (choice < 2) storage.kv.put(key, seed), model.set(key, seed);
      else if (choice === 2) same(storage.kv.delete(key), model.delete(key));
      else if (choice === 3) same(storage.kv.get(key), model.get(key));
      else if (choice === 4) same([...storage.kv.list()], [...model].sort());
      else if (depth < 4) {
        const before = new Map(model);
        try {
          storage.transactionSync(() => (Array.from({ length: below(4) }, () => step(depth + 1)), below(2) && boom()));
        } catch (error) {
          if (error.message !== "boom") throw error;
          model = before;
        }
      }
    };
    for (let round = 0; round < 10; round++) {
      for (let i = 0; i < 40; i++) step(0);
      await storage.transaction(async (txn) => {
        const before = new Map(model);
        for (let i = 0; i < 10; i++) step(1);
        if (below(2)) txn.rollback(), (model = before);
      });
    }
    same([...(await storage.list())], [...model].sort());
  },

  "a parameter's toString() may use the storage"({ sql, kv }) {
    same(sql.exec("SELECT ? AS v", { toString: () => (kv.put("a", 1), sql.exec("SELECT 'inner' AS v").one().v) }).one(), { v: "inner" });
  },
};
