// SQLite can commit frames to its log without their checksums, which the store must make good.
import assert from "node:assert/strict";
import { test } from "node:test";
import { Site, tenant } from "./storage/support.mjs";

test("commits survive a kill after a savepoint that had reached the log was rolled back", async (t) => {
  const site = await new Site(t, tenant("app")).start();
  await site.run("app/a", async (storage) => {
    storage.sql.exec("CREATE TABLE notes (note); CREATE TABLE filler (bytes)");
    await storage.sync();
    storage.sql.exec("INSERT INTO notes VALUES ('before')");
    try {
      // More than the cache holds is written twice, so that frames are overwritten in place.
      storage.transactionSync(() => {
        storage.sql.exec("WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 800) INSERT INTO filler SELECT zeroblob(3000) FROM n");
        storage.sql.exec("UPDATE filler SET bytes = randomblob(3000) WHERE rowid > 100");
        throw new Error("undone");
      });
    } catch {
      storage.sql.exec("INSERT INTO notes VALUES ('after')");
    }
  });
  await site.run("app/a", (storage) => void storage.sql.exec("INSERT INTO notes VALUES ('later')"));
  await site.kill();
  await site.start();
  assert.deepEqual(await site.run("app/a", (storage) => [...storage.sql.exec("SELECT note FROM notes").raw()].flat()), ["before", "after", "later"]);
});
