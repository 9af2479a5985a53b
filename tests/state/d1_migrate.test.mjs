// weft migrate and weft sql, on a data folder and on a running host.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import test from "node:test";
import { commandable, outcome } from "../host/commanding.mjs";
import { host } from "../host/support.mjs";
import { run, tempDir } from "../support/weft.mjs";
import { database, project } from "./d1_support.mjs";

// Runs weft in `dir`. The line that says where the data is comes only with `where`.
const weftIn = (dir, where = false) => async (...args) => {
  const result = await run(args, { cwd: dir });
  if (!where) result.stdout = result.stdout.replace(/^database '.*\n/, "");
  return outcome(result).replaceAll(fs.realpathSync(dir), "DIR");
};
const log = (name) => `CREATE TABLE IF NOT EXISTS log (name); INSERT INTO log VALUES ('${name}')`;

test("migrations are applied once, in wrangler's order, as users save them", async (t) => {
  const dir = tempDir(t, {
    ...project(".", undefined, { name: "app" }),
    "migrations/10_last.sql": "-- a dump\rBEGIN TRANSACTION;\rINSERT INTO users (name) VALUES ('a;b');\rCOMMIT;\r-- the end",
    "migrations/2_it's.sql": "\ufeff-- Migration\r\nCREATE TRIGGER noted AFTER INSERT ON users BEGIN\r\n  UPDATE users SET seen = CASE WHEN 1 THEN 1 END;\r\nEND;\r\n",
    "migrations/0001_users.sql": "CREATE TABLE `users` (\n\t`name` text\n);\n--> statement-breakpoint\n" +
      "ALTER TABLE `users` ADD `seen` integer;--> statement-breakpoint\nCREATE TABLE visits (at DEFAULT (cast(unixepoch('subsecond') * 1000 as integer)) NOT NULL, n);",
    "migrations/empty.sql": "",
    "migrations/.hidden.sql": "nonsense",
    "migrations/meta/0001_snapshot.sql": "nonsense",
  });
  const weft = weftIn(dir), each = (word) => ["0001_users", "2_it's", "10_last", "empty"].map((name) => `${word} ${name}.sql`).join("\n");
  assert.equal(await weftIn(dir, true)("migrate", ".", "--list"), `0 database 'shop' of 'app', in DIR/.weft\n${each("pending")}`);
  assert.equal(fs.existsSync(path.join(dir, ".weft")), false);
  assert.equal(await weft("migrate", "."), `0 ${each("applied")}`);
  assert.equal(await weft("migrate", "wrangler.json", "shop"), "0 no migration is pending");
  assert.equal(await weft("sql", ".", "DB", "--command", "SELECT id, name, length(applied_at) AS n FROM d1_migrations WHERE id = 2"), `0 {"id":2,"name":"2_it's.sql","n":19}`);

  const db = database(await host(t, {}, [], { file: path.relative(tempDir(t), dir) }), "any");
  assert.deepEqual(await db.raw("SELECT * FROM users"), [["a;b", 1]]);
  assert.deepEqual(await db.raw("INSERT INTO visits (n) VALUES (1) RETURNING at > 1e12"), [[1]]);
  assert.match(await weft("migrate", "."), /^1 weft migrate: cannot use the data folder DIR\/.weft: another process holds it.*\n.*use --to ADMIN_URL\.$/);
});

test("a migration that fails is undone, and its error names the file and the line", async (t) => {
  const dir = tempDir(t, { ...project("."), "migrations/1.sql": log(1), "migrations/3.sql": log(3) });
  const weft = weftIn(dir), write = (text) => fs.writeFileSync(path.join(dir, "migrations/2.sql"), text);
  const undone = "; nothing of this file or of later ones was applied";
  write(`${log(2)};\r\n\r\nCREATE TABLE t (\r\n  a,\r\n  b,,\r\n);`);
  assert.equal(await weft("migrate", "."), `1 applied 1.sql\nweft migrate: migrations/2.sql:5: near ",": syntax error at offset 28: SQLITE_ERROR${undone}`);
  write(`${log(2)};\n/* a\ncomment */ INSERT INTO log\nVALUES (abs(-9223372036854775808));`);
  assert.equal(await weft("migrate", "."), `1 weft migrate: migrations/2.sql:3: integer overflow: SQLITE_ERROR${undone}`);
  write(`${log(2)};\nCOMMIT;\nATTACH 'x' AS x;`);
  assert.equal(await weft("migrate", "."), `1 weft migrate: migrations/2.sql:3: not authorized: SQLITE_AUTH${undone}`);
  write(Buffer.from("\ufeffSELECT 1", "utf16le"));
  assert.equal(await weft("migrate", "."), "1 weft migrate: migrations/2.sql has a NUL in it; save it as UTF-8");
  assert.equal(await weft("sql", ".", "--command", "SELECT * FROM log"), '0 {"name":"1"}');
});

test("a file that turns foreign keys off to rebuild a table keeps its children, and leaves no orphan", async (t) => {
  const rebuild = (which) => `PRAGMA foreign_keys=OFF;\nCREATE TABLE new (id INTEGER PRIMARY KEY); INSERT INTO new SELECT id FROM parent WHERE ${which};
    DROP TABLE parent; ALTER TABLE new RENAME TO parent;\nPRAGMA foreign_keys=ON;`;
  const weft = weftIn(tempDir(t, {
    ...project("."),
    "seed.sql": "CREATE TABLE parent (id INTEGER PRIMARY KEY); CREATE TABLE child (p REFERENCES parent ON DELETE CASCADE);\n" +
      "INSERT INTO parent VALUES (1); INSERT INTO child VALUES (1);",
    "migrations/1.sql": rebuild("true"),
    "migrations/2.sql": rebuild("false"),
  }));
  assert.equal(await weft("sql", ".", "--file", "seed.sql"), "0 changed 2 rows");
  assert.match(await weft("migrate", "."), /^1 applied 1.sql\nweft migrate: migrations\/2.sql: FOREIGN KEY constraint failed: a row of child has no parent in parent/);
  assert.equal(await weft("sql", ".", "--command", `SELECT p, 1.5 AS "a""b", x'01ff' AS c, NULL AS d, char(10) AS e FROM child`), '0 {"p":1,"a\\"b":1.5,"c":[1,255],"d":null,"e":"\\n"}');
});

test("the config chooses the database, the folder, the pattern and the table", async (t) => {
  const databases = [
    { binding: "A", database_name: "one", migrations_dir: ".\\db\\", migrations_pattern: "db/**/migration.sql", migrations_table: 'my "table"' },
    { binding: "B", database_id: "two", migrations_dir: "db" },
    { binding: "C", migrations_dir: "db", migrations_pattern: "elsewhere/*.sql" },
    { binding: "D" },
  ];
  const env = { staging: { d1_databases: [{ binding: "A", database_name: "trial", migrations_dir: "db/9_a" }] } };
  const dir = tempDir(t, { ...project(".", databases, { name: "app", env }), "db/10_b/deep/migration.sql": log("b"), "db/9_a/migration.sql": log("a") });
  const weft = weftIn(dir);
  assert.equal(await weft("migrate", "."), "1 weft migrate: DIR/wrangler.json has several databases; name one of A, B, C, D");
  assert.equal(await weft("migrate", ".", "three"), "1 weft migrate: DIR/wrangler.json has no database 'three'; name one of A, B, C, D");
  assert.equal(await weft("migrate", ".", "one"), "0 applied 9_a/migration.sql\napplied 10_b/deep/migration.sql");
  assert.equal(await weft("sql", ".", "A", "--command", "SELECT count(*) AS n FROM [my \"table\"]"), '0 {"n":2}');
  assert.equal(await weft("migrate", ".", "B"), `1 weft migrate: DIR/db has its migrations in folders; set 'migrations_pattern' to "db/*/migration.sql"`);
  assert.equal(await weft("migrate", ".", "C"), "1 weft migrate: 'migrations_pattern' must begin with 'migrations_dir'");
  assert.equal(await weft("migrate", ".", "D"), "1 weft migrate: cannot read DIR/migrations/: No such file or directory; set 'migrations_dir' to the migrations' folder");
  assert.equal(await weftIn(dir, true)("migrate", ".", "--wrangler-env", "staging", "--data-dir", "data"), "0 database 'trial' of 'app-staging', in DIR/data\napplied migration.sql");
});

test("a framework's generated config leaves the migrations where the user's has them", async (t) => {
  const databases = [{ binding: "DB", database_name: "shop", migrations_dir: "db" }];
  const weft = weftIn(tempDir(t, {
    ...project(".", databases),
    ...project("dist/server", databases),
    ".wrangler/deploy/config.json": JSON.stringify({ configPath: "../../dist/server/wrangler.json" }),
    "db/1.sql": log(1),
  }));
  assert.equal(await weft("migrate", "."), "0 applied 1.sql");
});

test("a tenant of a folder is migrated in that folder's data, under its own name", async (t) => {
  const weft = weftIn(tempDir(t, { ...project("Shop", undefined, { name: "other" }), "Shop/migrations/1.sql": log(1), "weft.ini": "[global]\ndata-dir = stored\n" }), true);
  assert.equal(await weft("migrate", "Shop"), "0 database 'shop' of 'shop', in DIR/stored\napplied 1.sql");
  assert.equal(await weft("migrate", ".", "--name", "Shop"), "0 database 'shop' of 'shop', in DIR/stored\nno migration is pending");
  assert.equal(await weft("migrate", "."), "1 weft migrate: . is not a wrangler project; for a folder of tenants, add --name NAME");
});

test("a running host applies migrations, and until then a missing table says how", async (t) => {
  const server = await commandable(t, { ...project("app"), "app/migrations/1.sql": log(1), "app/migrations/2.sql": "\nSELEKT", "weft.ini": "" });
  const db = database(server, "app"), dir = path.join(server.dir, "app"), command = async (...words) => outcome(await server.command(...words));
  const missing = (table) => `D1_ERROR: no such table: ${table}: SQLITE_ERROR; if a migration makes it, run \`weft migrate PATH DB\``;
  assert.equal(await db.raw("SELECT * FROM log"), missing("log"));
  assert.equal(await command("migrate", dir, "--list"), "0 pending 1.sql\npending 2.sql");
  assert.match(await command("migrate", dir), /^1 applied 1.sql\nweft migrate: .*app\/migrations\/2.sql:2: near "SELEKT"/);
  assert.equal(await command("sql", dir, "--command", "INSERT INTO log VALUES (2) RETURNING name"), '0 {"name":2}');
  assert.deepEqual(await db.raw("SELECT * FROM log"), [["1"], [2]]);
  assert.equal(await db.raw("SELECT * FROM later"), missing("later"));
  assert.match(await command("migrate", dir, "--name", "nobody"), /^1 weft migrate: there is no tenant 'nobody'/);
});
