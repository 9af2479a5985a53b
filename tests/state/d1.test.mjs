// D1's API: values, results, transactions, sessions, and which data a binding reaches.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import test from "node:test";
import { host } from "../host/support.mjs";
import { database, project } from "./d1_support.mjs";

const extra = `globalThis.more = {
  first: (db, sql, ...column) => db.prepare(sql).first(...column),
  named: (db, sql) => db.prepare(sql).raw({ columnNames: true }),
  async bytes(db) {
    const bytes = new Uint8Array([1, 2, 3, 4]);
    const statement = db.prepare("SELECT ?, ?, ?, ?, ?, typeof(?5)").bind(bytes.buffer, bytes.subarray(1, 3), new DataView(bytes.buffer, 3), [9, 255], []);
    bytes.fill(0);
    return statement.raw();
  },
  async refused(db) {
    return [undefined, 1n, {}, [256], ["1"]].map((value) => {
      try { db.prepare("SELECT ?").bind(value); } catch (error) { return error.message + " / " + error.cause.message; }
    });
  },
  async session(db) {
    const session = db.withSession("first-primary"), before = session.getBookmark();
    await session.batch([session.prepare("CREATE TABLE visits (n)"), session.prepare("INSERT INTO visits VALUES (7)")]);
    const written = session.getBookmark(), later = db.withSession(" " + written), given = later.getBookmark();
    return [before, given === written, await later.prepare("SELECT n FROM visits").first("n"), later.getBookmark() > written];
  },
  async many(db, count) {
    const all = await Promise.all(Array.from({ length: 2 * count }, (_, i) => db.prepare("SELECT " + (i % count) + " + ? AS n").bind(i).first("n")));
    return all.every((n, i) => n === (i % count) + i);
  },
  tampered(db) {
    const fields = { name: "../../other/d1/shop", path: "../other/d1/shop.sqlite" };
    for (const [key, value] of Object.entries(fields)) Object.defineProperty(Object.prototype, key, { get: () => value, set() {}, configurable: true });
    const rows = db.withSession().prepare("SELECT name FROM sqlite_schema").raw();
    for (const key in fields) delete Object.prototype[key];
    return rows;
  },
  long: (db, size) => db.prepare("SELECT length(?)").bind("x".repeat(size)).raw(),
};`;
const FOREIGN_KEY = "D1_ERROR: FOREIGN KEY constraint failed: SQLITE_CONSTRAINT (extended: SQLITE_CONSTRAINT_FOREIGNKEY)";

test("D1", async (t) => {
  const bindings = [
    { binding: "DB", database_name: "shop", database_id: "1" },
    { binding: "SAME", database_name: "shop", database_id: "2", preview_database_id: "3", jurisdiction: "eu", remote: true },
    { binding: "BY_ID", database_name: "", database_id: "../../other/d1/shop" },
    { binding: "BARE" },
  ];
  const server = await host(t, {
    ...project("app", bindings, { extra }),
    ...project("other"),
    ...project("small"),
    "weft.ini": "[small]\nstorage-mb = 1\nmemory-mb = 8\n",
  });
  const db = database(server, "app");
  await db.setUp("CREATE TABLE t (id INTEGER PRIMARY KEY, a TEXT UNIQUE, b)", "CREATE TABLE child (parent REFERENCES t)");

  await t.test("values keep their types, and bytes are copied when they are bound", async () => {
    assert.deepEqual(await db.raw("SELECT ?, ?, ?, ?, typeof(?), ?", null, -2.5, true, "é\0😀", 1, 2 ** 53), [[null, -2.5, 1, "é\0😀", "real", 2 ** 53]]);
    assert.deepEqual(await db.call("bytes"), [[[1, 2, 3, 4], [2, 3], [4], [9, 255], [], "blob"]]);
    const refusal = (type, text) => `Type '${type}' not supported for value '${text}'`;
    const causes = [refusal("undefined", "undefined"), refusal("bigint", 1), refusal("object", {}), refusal("object", 256), refusal("object", 1)];
    assert.deepEqual(await db.call("refused"), causes.map((cause) => `D1_TYPE_ERROR: ${cause} / ${cause}`));
  });

  await t.test("any text can name a column", async () => {
    const sql = 'SELECT 1 AS __proto__, 2 AS é, 3 AS é, 4 AS "0", NULL AS ""';
    assert.equal(JSON.stringify(await db.call("first", sql)), '{"0":4,"__proto__":1,"é":3,"":null}');
    assert.deepEqual(await db.call("named", sql), [["__proto__", "é", "é", "0", ""], [1, 2, 3, 4, null]]);
    assert.equal(await db.call("first", sql, ""), null);
    assert.equal(await db.call("first", sql, "toString"), "D1_COLUMN_NOTFOUND: Column not found (toString)");
  });

  await t.test("meta counts rows and the entries of their indexes", async () => {
    const figures = async (sql) => {
      const { meta } = await db.call("all", sql);
      return [meta.changes, meta.rows_read, meta.rows_written, meta.changed_db];
    };
    assert.deepEqual(await figures("INSERT INTO t VALUES (1, 'a', 1), (2, 'b', 2), (3, 'c', 3)"), [3, 1, 6, true]);
    for (let again = 0; again < 2; again++) assert.deepEqual(await figures("SELECT sum(b) FROM t"), [0, 3, 0, false]);
    assert.deepEqual(await figures("SELECT * FROM t WHERE a = 'b'"), [0, 1, 0, false]);
    assert.deepEqual(await figures("SELECT * FROM t ORDER BY b"), [0, 6, 0, false]);
    assert.deepEqual(await figures("UPDATE t SET b = b + 1"), [3, 3, 3, true]);
    assert.deepEqual(await figures("UPDATE t SET a = 'z' WHERE id = 3"), [1, 1, 2, true]);
    assert.deepEqual(await figures("SELECT 1"), [0, 0, 0, false]);
  });

  await t.test("first() of a statement that writes does all of it", async () => {
    assert.deepEqual(await db.call("first", "UPDATE t SET b = 0 RETURNING b"), { b: 0 });
    assert.deepEqual(await db.call("first", "SELECT id FROM t ORDER BY id"), { id: 1 });
    assert.equal(await db.value("sum(b) FROM t"), 0);
  });

  await t.test("a batch, a script and a text with several statements are each one transaction", async () => {
    const taken = "UNIQUE constraint failed: t.a: SQLITE_CONSTRAINT (extended: SQLITE_CONSTRAINT_UNIQUE)";
    const [good, bad] = ["INSERT INTO t (a) VALUES ('new')", "INSERT OR FAIL INTO t (a) VALUES ('newer'), ('a')"];
    assert.equal(await db.call("batch", good, bad), `D1_ERROR: ${taken}`);
    assert.equal(await db.call("batch", good, bad.replace("FAIL", "ROLLBACK")), `D1_ERROR: ${taken}`);
    assert.equal(await db.raw(`${good}; ${bad}`), `D1_ERROR: ${taken}`);
    assert.equal(await db.call("exec", `${good}\n\n${bad}`), `D1_EXEC_ERROR: Error in line 3: ${bad}: ${taken}`);
    assert.equal(await db.value("count(*) FROM t"), 3);
    assert.equal(await db.call("exec", "\ufeff-- a comment\r\nSELECT 1; SELECT 2\r\n\r\nSELECT ';'; -- another\r\n"), 2);
  });

  await t.test("foreign keys cannot be turned off, but can wait for the end of a transaction", async () => {
    const orphan = "INSERT INTO child VALUES (9)";
    assert.equal(await db.call("batch", "PRAGMA foreign_keys = OFF", orphan), FOREIGN_KEY);
    assert.equal(await db.call("batch", "PRAGMA defer_foreign_keys = ON", orphan), FOREIGN_KEY);
    assert.deepEqual(await db.call("batch", "PRAGMA defer_foreign_keys = ON", orphan, "INSERT INTO t (id) VALUES (9)"), [[], [], []]);
    assert.deepEqual(await db.raw("SELECT * FROM child"), [[9]]);
  });

  await t.test("a pragma lasts as long as its transaction", async () => {
    const like = "SELECT 'a' LIKE 'A' AS same";
    assert.deepEqual(await db.call("batch", like, "PRAGMA case_sensitive_like = ON", like), [[{ same: 1 }], [], [{ same: 0 }]]);
    assert.deepEqual(await db.raw(like), [[1]]);
  });

  await t.test("a statement that is kept follows the schema, and more are used than are kept", async () => {
    await db.setUp("CREATE TABLE grows (a)", "INSERT INTO grows VALUES (1)", "SELECT * FROM grows");
    assert.match(await db.call("batch", "ALTER TABLE grows ADD undone", "SELECT * FROM grows", "SELEKT"), /syntax error/);
    assert.deepEqual(await db.call("named", "SELECT * FROM grows"), [["a"], [1]]);
    await db.setUp("ALTER TABLE grows ADD b DEFAULT 2");
    assert.deepEqual(await db.call("named", "SELECT * FROM grows"), [["a", "b"], [1, 2]]);
    assert.equal(await db.call("many", 120), true);
  });

  await t.test("a session's bookmark moves forward, and can begin another", async () => {
    assert.deepEqual(await db.call("session"), [null, true, 7, true]);
  });

  await t.test("mistakes and limits have workerd's words", async () => {
    const cases = [
      [["SELEKT 1"], 'near "SELEKT": syntax error at offset 0: SQLITE_ERROR'],
      [["SELECT * FROM nothing_here"], "no such table: nothing_here: SQLITE_ERROR"],
      [[" -- nothing"], "No SQL statements detected."],
      [["SELECT ?"], "Wrong number of parameter bindings for SQL query."],
      [["SELECT 1", 1], "Wrong number of parameter bindings for SQL query."],
      [["SELECT ?; SELECT 1", 1], "When executing multiple SQL statements in a single call, only the last statement can have parameters."],
      [["DELETE FROM t\0 WHERE 0"], "SQL code cannot contain a NUL character."],
      [[`SELECT '${"x".repeat(100_000)}'`], "string or blob too big: SQLITE_TOOBIG"],
      [["SELECT ?101"], "variable number must be between ?1 and ?100 at offset 7: SQLITE_ERROR"],
      [[`SELECT ${"1, ".repeat(100)}1`], "too many columns in result set: SQLITE_ERROR"],
      [["SELECT 'a' LIKE ?", "a".repeat(51)], "LIKE or GLOB pattern too complex: SQLITE_ERROR"],
      [["SELECT zeroblob(2200001)"], "string or blob too big: SQLITE_TOOBIG"],
    ];
    for (const [args, cause] of cases) assert.equal(await db.raw(...args), `D1_ERROR: ${cause}`);
    assert.deepEqual(await db.call("long", 2_200_000), [[2_200_000]]);
    assert.equal(await db.call("long", 2_200_001), "D1_ERROR: string or blob too big: SQLITE_TOOBIG");
    assert.equal(await db.call("batch"), "D1_ERROR: No SQL statements detected.");
  });

  await t.test("a database goes by its name, its identifier or its binding, within its tenant", async () => {
    const other = database(server, "other"), tables = "count(*) FROM sqlite_schema WHERE name = 't'";
    await other.setUp("CREATE TABLE secret (a)");
    assert.equal(await database(server, "app", "SAME").value(tables), 1);
    assert.equal(await other.value(tables), 0);
    assert.deepEqual(await db.call("tampered"), []);
    const files = () => fs.readdirSync(path.join(server.dir, ".weft/tenants/app/d1")).filter((name) => name.endsWith(".sqlite")).sort();
    const unused = [database(server, "app", "BARE"), database(server, "app", "BY_ID")];
    for (const empty of unused) assert.equal(await empty.value("count(*) FROM sqlite_schema"), 0);
    assert.deepEqual(files(), ["shop.sqlite"], "reading makes no file");
    for (const empty of unused) assert.deepEqual(await empty.call("batch", "SELECT 1 AS n", "CREATE TABLE t (a)"), [[{ n: 1 }], []]);
    assert.deepEqual(files(), ["%2e%2e%2f%2e%2e%2fother%2fd1%2fshop.sqlite", "%42%41%52%45.sqlite", "shop.sqlite"]);
  });

  await t.test("a query that only reads makes no sync", async () => {
    const syncs = () => server.metric('storage_syncs_total{tenant="app"'), before = await syncs();
    await db.setUp("SELECT * FROM t", "PRAGMA table_info(t)");
    assert.equal(await syncs(), before);
    await db.setUp("UPDATE t SET b = 5");
    assert.equal(await syncs(), before + 1);
  });

  await t.test("past the quota or the memory limit a query fails whole, and the database goes on", async () => {
    const small = database(server, "small"), rows = (count) => `WITH n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT ${count})`;
    await small.setUp("CREATE TABLE t (a)");
    assert.equal(await small.raw(`${rows(12)} INSERT INTO t SELECT zeroblob(100000) FROM n`), "D1_ERROR: the storage quota of 1 MiB is full; delete data, or raise storage-mb");
    assert.match(await small.raw(`${rows(100)} SELECT hex(zeroblob(100000)) FROM n`), /^D1_ERROR: out of memory: .* 8 MiB at once$/);
    await small.setUp(`${rows(9)} INSERT INTO t SELECT zeroblob(100000) FROM n`);
    assert.equal(await small.value("count(*) FROM t"), 9);
  });
});
