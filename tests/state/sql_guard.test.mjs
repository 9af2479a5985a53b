// The rules for a tenant's SQL, which D1 and Durable Objects share: what is refused, added and stopped.
import assert from "node:assert/strict";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import test from "node:test";
import { host } from "../host/support.mjs";
import { SANITIZED, eventually } from "../support/weft.mjs";
import { database, project } from "./d1_support.mjs";
import { Site, tenant } from "./storage/support.mjs";

const REFUSED = /^D1_ERROR: (.*: )?not authorized/;
const list = (count, item, between = ", ") => Array.from({ length: count }, (_, i) => item(i)).join(between);
// Text of `count` times `text`, made by SQLite. In two steps, as a sanitizer checks all the rest of the text for each match.
const times = (expression, count) => `replace(hex(zeroblob(${count / 2})), '0', ${expression})`;
const repeat = (text, count) => (count % 200 ? times(`'${text}'`, count) : times(times(`'${text}'`, count / 100), 100));

test("a tenant's SQL", async (t) => {
  const server = await host(t, { ...project("app"), ...project("hog"), "weft.ini": "[app]\ncpu-ms = 20000\n[hog]\ncpu-ms = 40\n" });
  const db = database(server, "app");
  await db.setUp("CREATE TABLE t (a)", "CREATE VIRTUAL TABLE docs USING fts5 (title, body)");

  await t.test("reaches no file, extension or inner part of SQLite", async () => {
    const outside = path.join(server.dir, ".weft/copy.sqlite");
    for (const sql of [`ATTACH '${outside}' AS other`, "ATTACH ':memory:' AS other", "DETACH main", "CREATE TEMP TABLE x (a)", "CREATE TABLE temp.x (a)",
      "CREATE TEMP TRIGGER x AFTER INSERT ON t BEGIN SELECT 1; END", "CREATE VIRTUAL TABLE temp.x USING fts5 (a)", "SELECT load_extension('x')",
      "SELECT fts3_tokenizer('simple')", "SELECT fts5(1)", "SELECT rtreenode(1, x'00')", "SELECT rtreecheck('t')", "SELECT sqlite_version()",
      "SELECT sqlite_rename_test(1, 2, 3, 4, 5, 6, 7)", "SELECT * FROM pragma_database_list", "SELECT * FROM pragma_optimize"]) {
      assert.match(await db.raw(sql), REFUSED, sql);
    }
    assert.equal(await db.raw(`VACUUM INTO '${outside}'`), "D1_ERROR: cannot VACUUM from within a transaction: SQLITE_ERROR");
    assert.equal(fs.existsSync(outside), false);
    for (const name of ["sqlite_dbpage", "sqlite_stmt", "dbstat"]) assert.equal(await db.raw(`SELECT * FROM ${name}`), `D1_ERROR: no such table: ${name}: SQLITE_ERROR`);
    for (const name of ["fts3", "fts4", "fts3tokenize", "dbstat"]) assert.equal(await db.raw(`CREATE VIRTUAL TABLE x USING ${name}`), `D1_ERROR: no such module: ${name}: SQLITE_ERROR`);
    assert.equal(await db.raw("UPDATE sqlite_schema SET sql = ''"), "D1_ERROR: table sqlite_master may not be modified: SQLITE_ERROR");
  });

  await t.test("calls no refused function from a default or an added constraint", async () => {
    for (const [name, args] of [["rtreenode", "1, x'00'"], ["fts3_tokenizer", "'simple'"], ["sqlite_rename_table", "1, 2, 3, 4, 5, 6, 7"]]) {
      const refusal = `D1_ERROR: not authorized to use function: ${name}: SQLITE_ERROR`;
      assert.equal(await db.call("batch", `CREATE TABLE x (a DEFAULT (${name}(${args})))`, "INSERT INTO x DEFAULT VALUES"), refusal);
      assert.equal(await db.call("batch", `ALTER TABLE t ADD b CHECK (${name}(${args}))`, "INSERT INTO t DEFAULT VALUES"), refusal);
    }
    await db.setUp("CREATE TABLE x (a, b)", "ALTER TABLE x RENAME a TO c", "ALTER TABLE x DROP b", "ALTER TABLE x RENAME TO y", "DROP TABLE y");
  });

  await t.test("has only the pragmas that change neither durability, size nor paths", async () => {
    for (const pragma of ["synchronous = OFF", "journal_mode = OFF", "locking_mode = NORMAL", "max_page_count = 1e9", "page_size = 512", "cache_size = 1e9",
      "mmap_size = 1e9", "temp_store_directory = '/'", "writable_schema = ON", "schema_version = 1", "wal_checkpoint", "auto_vacuum = 0", "hard_heap_limit = 1",
      "trusted_schema = ON", "database_list", "temp.table_info(t)", '"page_size data_version"']) {
      assert.equal(await db.raw(`PRAGMA ${pragma}`), "D1_ERROR: not authorized: SQLITE_AUTH", pragma);
    }
    assert.deepEqual(await db.raw("PRAGMA Table_Info(t)"), [[0, "a", "", 0, null, 0]]);
    assert.deepEqual(await db.raw("PRAGMA optimize; ANALYZE; PRAGMA quick_check"), [["ok"]]);
  });

  await t.test("begins and ends no transaction", async () => {
    for (const sql of ["BEGIN", "COMMIT", "END", "ROLLBACK", "SAVEPOINT a", "RELEASE a", "SELECT 1; /* */ commit"]) {
      assert.match(await db.raw(sql), /^D1_ERROR: To execute a transaction, .* In D1, use batch\(\)\.$/, sql);
    }
  });

  await t.test("names no reserved table, but may mention one", async () => {
    for (const sql of ["CREATE TABLE _cf_x (a)", "CREATE VIEW _CF_x AS SELECT 1", "CREATE INDEX _cf_x ON t (a)", "ALTER TABLE t RENAME TO _cf_x",
      "ALTER TABLE t RENAME/**/TO'_Cf_x'", "ALTER TABLE docs RENAME TO [_cf]", "CREATE VIRTUAL TABLE _cf USING fts5 (a)", "CREATE TABLE x (a REFERENCES _cf_KV)",
      "CREATE VIEW x AS SELECT 1 FROM t NATURAL JOIN main.'_cf_KV'", "CREATE VIEW x AS SELECT 1 FROM t, ((`_cf_KV`)) USING (a)",
      "CREATE TRIGGER x AFTER DELETE ON t BEGIN INSERT INTO t SELECT * FROM _cf_KV; END", "PRAGMA table_info(_cf_KV)", "SELECT * FROM pragma_index_list('_cf' || '_KV')"]) {
      assert.match(await db.raw(sql), REFUSED, sql);
    }
    assert.deepEqual(await db.raw("SELECT '_cf_KV', 1 AS _cf_a FROM t RIGHT JOIN (SELECT '_cf_KV') ON 1 IN ('_cf_a', '_cf_b') WHERE a IS DISTINCT FROM '_cf_KV'"), [["_cf_KV", 1]]);
  });

  await t.test("cannot write, or be called from, the tables that hold an index of text or space", async () => {
    const watched = /^D1_ERROR: not authorized: the tables that hold a virtual table's data/;
    assert.equal(await db.raw("DELETE FROM docs_data"), "D1_ERROR: table docs_data may not be modified: SQLITE_ERROR");
    assert.match(await db.raw("CREATE TRIGGER x AFTER INSERT ON DOCS_content BEGIN DELETE FROM docs; END"), watched);
    assert.match(await db.raw("CREATE TABLE x (a REFERENCES Docs_idx ON DELETE CASCADE)"), watched);
    await db.setUp("CREATE TABLE early (a REFERENCES places_node)", "CREATE TABLE pragma_table_list (name, type)");
    assert.match(await db.raw("CREATE VIRTUAL TABLE places USING rtree (id, x0, x1)"), watched);
    await db.setUp("DROP TABLE early", "CREATE VIRTUAL TABLE places USING rtree (id, x0, x1)", "INSERT INTO places VALUES (1, 2, 3)");
    assert.deepEqual(await db.raw("SELECT * FROM places WHERE x0 < 5"), [[1, 2, 3]]);
  });

  await t.test("has the newer functions, and the replaced ones answer as SQLite's do", async () => {
    const cases = {
      "instr('héllo', 'l')": 3, "instr('a', '')": 1, "instr('a', 'b')": 0, "instr(x'00c3a901', x'01')": 4, "instr(NULL, 1)": null,
      "replace('aXbXX', 'X', '--')": "a--b----", "replace('a', 'a', '')": "", "replace(12, '', 3)": "12", "replace('a', 'a', NULL)": null,
      "trim('éaébé', 'éb')": "a", "ltrim('xax', 'x')": "ax", "rtrim('xax', 'x')": "xa", "trim('aa', 'a')": "", "trim(' a ')": "a",
      "concat(1, NULL, 'a')": "1a", "concat_ws(',', 1, NULL, '', 2)": "1,,2", "concat_ws(NULL, 1)": null, "octet_length('é')": 2,
      "unhex('0a-Ff', '-')": [10, 255], "unhex('0')": null, "unhex('0-a', '-')": null, "unhex('')": [],
      "string_agg(value, '+') FROM json_each('[1, null, 2]')": "1+2", "string_agg(1, 2) WHERE 0": null,
      "group_concat(s, ' ') FROM (SELECT string_agg(value, key) OVER (ROWS 1 PRECEDING) AS s FROM json_each('[7, null, 8, 9, 0]'))": "7 7 8 839 940",
      "printf('%5d %.*c %% %s', 1e9, 3, 'x', 'é')": "1000000000 xxx % é", "format()": null,
      "json_array(json_set('{}', '$.a', json('[1]'), '$.b', '[1]'))": '[{"a":[1],"b":"[1]"}]', "json_insert('[]', '$[#]', 1)": "[1]",
      "json_patch('{\"a\":1}', '{\"a\":null,\"b\":2}')": '{"b":2}', "json_set('{', '$.a', 1)": "D1_ERROR: malformed JSON: SQLITE_ERROR",
      "unixepoch('2020-01-01 00:00:01.234', 'subsec')": 1577836801.234, "strftime('%s', '2020-01-01 00:00:01.2', 'subsec')": "1577836801.200",
      "datetime('2020-01-01 00:00:01.234', '+1 day', 'SUBSECOND')": "2020-01-02 00:00:01.234", "time('12:00:00.5', 'subsec')": "12:00:00.500",
      "strftime('%FT%TZ %R %%F', 86461, 'unixepoch')": "1970-01-02T00:01:01Z 00:01 %F", "strftime()": null, "length(strftime('%F'))": 10,
      "strftime('%e|%k|%l|%I|%p|%P|%u|%U|%V|%G|%g', '2021-01-03 00:05')": " 3| 0|12|12|AM|am|7|01|53|2020|20", "strftime('%I', 'x')": null,
      "strftime('%V %G %u %U %l%P', '2024-12-30 23:59:59.999')": "01 2025 1 52 11pm", "instr('é', CAST(x'a9' AS TEXT))": 0,
      "group_concat(instr(CAST(value AS BLOB), x'61')) FROM json_each('[\"éa\", \"éa\"]')": "3,3",
      "datetime(0, 'unixepoch')": "1970-01-01 00:00:00", "unixepoch() = CAST(unixepoch('subsec') AS INT)": 1, "date(NULL)": null,
    };
    for (const [expression, expected] of Object.entries(cases)) assert.deepEqual(await db.value(expression), expected, expression);
  });

  await t.test("ranks and marks a search as workerd does", async () => {
    await db.setUp("INSERT INTO docs VALUES ('Foxes', 'The quick brown fox. It jumps over the lazy dog: a dog that sleeps'), ('Dog', NULL), ('x', 'y'), ('x', 'z'), ('z', 'z')");
    const search = (columns, query) => db.raw(`SELECT ${columns} FROM docs (?) ORDER BY rank`, query);
    assert.deepEqual(await search("highlight(docs, 1, '<', '>')", '"brown fox" OR "fox it" OR quick'), [["The <quick> <brown fox. It> jumps over the lazy dog: a dog that sleeps"]]);
    assert.deepEqual(await search("snippet(docs, -1, '[', ']', '…', 4), round(bm25(docs, 2), 6)", "dog"), [["[Dog]", -0.591116], ["…a [dog] that sleeps", -0.275788]]);
    assert.deepEqual(await search("snippet(docs, 1, '[', ']', '…', 4)", "over"), [["…It jumps [over] the…"]]);
    await db.setUp("CREATE VIRTUAL TABLE grams USING fts5 (a, tokenize = 'trigram')", "INSERT INTO grams VALUES ('banana ȺȺȺ')");
    assert.equal(await db.value("count(*) FROM grams WHERE a LIKE '%ȺȺ%'"), 1);
    assert.deepEqual(await db.raw("SELECT highlight(grams, 0, '<', '>') FROM grams ('ana OR ⱥⱥⱥ')"), [["b<anana> <ȺȺȺ>"]]);
  });

  await t.test("does not reach SQLite's known faults, or the end of its stack", async () => {
    assert.equal(await db.raw("CREATE VIRTUAL TABLE x USING fts5 (a, tokenize = 'trigram case_sensitive')"), "D1_ERROR: error in tokenizer constructor: SQLITE_ERROR");
    await db.setUp(`CREATE VIRTUAL TABLE stems USING fts5 (a, tokenize = '${"porter ".repeat(14_000)}ascii')`, `INSERT INTO stems VALUES (${repeat("runs ", 100_000)})`);
    assert.equal(await db.value("count(*) FROM stems ('running')"), 1);
    await db.setUp(`CREATE TABLE wide (${list(64, (i) => `c${i}`)})`, "CREATE INDEX by_first ON wide (c0)");
    assert.deepEqual(await db.raw(`SELECT DISTINCT ${list(63, () => "c0")} FROM wide ORDER BY ${list(64, (i) => `c${i}`)}`), []);
    assert.equal(await db.value(`json_set('{}', '$' || ${repeat(".a", 100_000)}, 1)`), "D1_ERROR: JSON path too deep: SQLITE_ERROR");
    const chain = (from) => `WITH c0 AS (SELECT * FROM ${from}), ${list(2500, (i) => `c${i + 1} AS (SELECT * FROM c${i})`)} SELECT * FROM c2500`;
    await db.setUp(`CREATE VIEW v1 AS ${chain("t")}`, `CREATE VIEW v2 AS ${chain("v1")}`);
    assert.equal(await db.raw(chain("v2")), "D1_ERROR: the statement is nested too deeply: SQLITE_TOOBIG");
    assert.equal(await db.raw("CREATE TABLE x (a)"), "D1_ERROR: the statement is nested too deeply: SQLITE_TOOBIG", "also in the check of the schema");
    await db.setUp("DROP VIEW v1", "DROP VIEW v2");
    // A sanitizer's realloc() always copies, which makes parsing this take minutes.
    if (!SANITIZED) {
      // A tenant that has been busy gets threads that are kept for later work, and this keeps them.
      const busy = () => db.raw("WITH n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 3e5) SELECT count(*) FROM n");
      await busy();
      assert.match(await db.value(`count(*) FROM docs ('""' || ${repeat('NOT""', 400_000)})`), /^D1_ERROR: out of memory/);
      const stacks = () => [...fs.readFileSync(`/proc/${server.pid}/smaps`, "latin1").matchAll(/^Size: +98304 kB\n(?:.*\n){2}Rss: +(\d+)/gm)].map(([, kib]) => Number(kib));
      await eventually(async () => (await busy()) && Math.max(...stacks()) < 1024, "the stack given back");
    }
    assert.equal(await db.value(`count(*) FROM docs ('a ' || ${repeat("NOT a ", 30_000)})`), "D1_ERROR: the statement is nested too deeply: SQLITE_TOOBIG");
  });

  await t.test("is refused work that nothing could stop", async () => {
    assert.equal(await db.value("printf('%.2000000000c', 'x')"), "D1_ERROR: string or blob too big: SQLITE_TOOBIG");
    assert.equal(await db.value("printf('%d %*.*c', 1, 1, -2e9, 'x')"), "D1_ERROR: string or blob too big: SQLITE_TOOBIG");
    assert.equal(await db.value(`json_patch('{}', '{' || ${repeat('"a":1,', 20_000)} || '"b":1}')`), "D1_ERROR: json_patch() was given too many keys: SQLITE_ERROR");
    assert.equal(await db.value(`rank FROM docs (${repeat("x ", 1002)})`), "D1_ERROR: a search that is ranked or marked may have 1000 phrases: SQLITE_ERROR");
    assert.equal(await db.value(`instr(${repeat("a", 400_000)}, ${repeat("a", 200_000)} || 'b')`), 0);
  });

  // Each would take minutes or more. A database runs one job at a time, so the next shows that it has ended.
  await t.test("ends at the CPU limit, wherever it is, and what it wrote is undone", async () => {
    const hog = database(server, "hog"), text = (size) => `printf('%.${size}c', 'a')`;
    await hog.setUp("CREATE TABLE t (a)", "CREATE VIRTUAL TABLE docs USING fts5 (a)");
    await hog.setUp(`INSERT INTO docs VALUES (${repeat("a ", 30_000)})`);
    const endless = {
      "a loop": "WITH n (i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT count(*) FROM n",
      "trim": `SELECT ltrim(${text(200_000)}, printf('%.200000c', 'b') || 'a')`,
      "no loop": `WITH one (a) AS MATERIALIZED (SELECT ${text(300_000)}) SELECT ${list(60, () => `max(${list(60, () => "a LIKE ?1")})`)} FROM one`,
      "preparing": `WITH c0 (a) AS (SELECT random()), ${list(40, (i) => `c${i + 1} (a) AS (SELECT a + a FROM c${i})`)} SELECT a FROM c40`,
      "parsing a search": `SELECT * FROM docs ('b' || ${repeat(" OR b", 400_000)})`,
      "a snippet": `SELECT snippet(docs, 0, '', '', '', 1e6) FROM docs (${repeat("a ", 30)})`,
    };
    for (const [name, sql] of Object.entries(endless)) {
      const values = sql.includes("?1") ? [`%${"a".repeat(48)}b`] : [];
      const [answer, neighbour] = await Promise.all([hog.send("raw", `INSERT INTO t VALUES (1); ${sql}`, ...values), db.value("1")]);
      assert.deepEqual([answer.status, neighbour, await hog.value("count(*) FROM t")], [503, 1, 0], name);
    }
  });
});

const skip = process.env.WEFT_SAN === "tsan" && "it holds a signal back until libc is called, which this search never does";
test("a search that nothing can stop sinks to the lowest priority, and does not hold up the host's end", { skip }, async (t) => {
  const server = await host(t, { ...project("hog"), ...project("app"), "weft.ini": `[hog]\ncpu-ms = ${SANITIZED ? 1000 : 150}\n` }, ["--drain-timeout-ms", "1"]);
  const hog = database(server, "hog"), tasks = `/proc/${server.pid}/task`;
  await hog.setUp("CREATE VIRTUAL TABLE docs USING fts5 (a)", `INSERT INTO docs VALUES (${repeat("a ", 3000)})`);
  assert.equal((await hog.send("raw", `SELECT * FROM docs ('NEAR(' || ${repeat("a ", 2000)} || ')')`)).status, 503);
  const priorityOf = (thread) => { try { return os.getPriority(Number(thread)); } catch { return 0; } };
  await eventually(() => fs.readdirSync(tasks).some((thread) => priorityOf(thread) === 19), "a thread that has sunk");
  assert.equal(await database(server, "app").value("1"), 1);
});

test("an object's SQL", async (t) => {
  const site = await new Site(t, tenant("app")).start();

  await t.test("reaches its keys by no way", async () => {
    const ways = ["SELECT count(*) FROM _cf_KV", "DELETE FROM _CF_kv", "DROP TABLE _cf_KV", "ALTER TABLE _cf_KV RENAME TO mine", "CREATE INDEX x ON _cf_KV (value)",
      "CREATE TRIGGER x AFTER INSERT ON _cf_KV BEGIN SELECT 1; END", "SELECT 1 FROM copy NATURAL JOIN _cf_KV", "INSERT INTO copy SELECT * FROM _cf_KV",
      "SELECT 1 WHERE (1, 2) IN _cf_KV", "CREATE TRIGGER x AFTER INSERT ON copy BEGIN UPDATE _cf_KV SET value = 1; END; INSERT INTO copy VALUES (1, 2)",
      "CREATE VIRTUAL TABLE found USING fts5 (key, content = _cf_KV, content_rowid = key); SELECT * FROM found", "SELECT * FROM pragma_table_xinfo('_cf_KV')"];
    const allowed = await site.run("app/keys", ({ kv, sql }, _, ways) => {
      kv.put("a", 1);
      sql.exec("CREATE TABLE copy (key, value)");
      return ways.filter((way) => {
        try {
          return sql.exec(way).toArray();
        } catch (error) {
          return !/SQLITE_AUTH$/.test(error.message);
        }
      }).concat(kv.get("a"));
    }, ways);
    assert.deepEqual(allowed, [1]);
  });

  await t.test("can first use 'subsec' while a cursor is open, and its schema finds the added functions after a restart", async () => {
    await site.run("app/times", ({ sql }) => {
      const cursor = sql.exec("WITH n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT i FROM n");
      sql.exec("CREATE TABLE t (a, b DEFAULT (unixepoch('2020-01-01 00:00:00.5', 'subsec')), c AS (concat(a, '!'))); CREATE INDEX i ON t (replace(c, '!', '?'))");
      return cursor.next().value;
    });
    await site.kill();
    await site.start();
    const rows = await site.run("app/times", ({ sql }) => sql.exec("INSERT INTO t (a) VALUES ('x'); SELECT * FROM t WHERE replace(c, '!', '?') = 'x?'").toArray());
    assert.deepEqual(rows, [{ a: "x", b: 1577836800.5, c: "x!" }]);
  });
});
