// weft backup and weft restore, of a tenant that uses every store.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import path from "node:path";
import { test } from "node:test";
import { TOKEN, commandable, outcome } from "../host/commanding.mjs";
import { freePort, underLoad } from "../host/support.mjs";
import { ROOT, eventually, start, tempDir } from "../support/weft.mjs";
import { movableClock } from "./clock.mjs";
import { CLOSE, closeBody, connect } from "./websockets.mjs";

const SOURCE = fs.readFileSync(path.join(ROOT, "tests/state/backup_tenant.js"), "utf8");
// The first release with storage made this, after `write?first`. Every later one must read it, so it is never made anew.
const FORMAT_1 = path.join(ROOT, "tests/state/backup-format-1.tar.zst");

const tenants = (...names) => Object.fromEntries(names.flatMap((name) => [[`${name}/index.js`, SOURCE], [`${name}/wrangler.json`, JSON.stringify({
  name: `${name}-worker`, main: "index.js", no_bundle: true, compatibility_date: "2025-06-01",
  kv_namespaces: [{ binding: "KV", id: "kv" }],
  d1_databases: [{ binding: "DB", database_name: "db", database_id: "db" }],
  r2_buckets: [{ binding: "BUCKET", bucket_name: "bucket" }],
  durable_objects: { bindings: [{ name: "ROOMS", class_name: "Room" }] },
  migrations: [{ tag: "v1", new_sqlite_classes: ["Room"] }],
})]]));

async function ask(server, tenant, action) {
  const { status, body } = await server.request(tenant, `/${action}`);
  assert.equal(status, 200, server.log.slice(-2000));
  return JSON.parse(body);
}

async function succeed(server, ...words) {
  const { code, stdout, stderr } = await server.command(...words);
  assert.equal(code, 0, stderr);
  return stdout;
}

const shell = (cwd, script) => execFileSync("sh", ["-ec", script], { cwd, encoding: "utf8", stdio: "pipe" });
const leftovers = (data) => fs.readdirSync(path.join(data, "scratch"));

test("backups", async (t) => {
  const data = tempDir(t);
  const server = await commandable(t, { ...tenants("shop", "copy", "busy", "tiny"), "weft.ini": "[tiny]\nstorage-mb = 1\n" }, ["--data-dir", data]);
  const dir = tempDir(t);
  const [file, other] = [path.join(dir, "shop.tar.zst"), path.join(dir, "other")];
  await ask(server, "shop", "write?one");

  await t.test("a backup is a tar archive with checksums, for its owner alone", async () => {
    assert.equal(await succeed(server, "backup", "shop", file), "shop: backed up 5 databases and 1 R2 file\n");
    assert.equal(fs.statSync(file).mode & 0o777, 0o600);
    const checked = shell(dir, "mkdir out; cd out; tar -xf ../shop.tar.zst; sha256sum -c SHA256SUMS");
    assert.deepEqual(checked.replace(/[0-9a-f]{32,}/g, "ID").trimEnd().split("\n").sort(), ["data/d1/db.sqlite", "data/kv.sqlite", "data/objects/%52oom/ID.sqlite",
      "data/objects/%52oom/ID.sqlite", "data/r2.sqlite", "data/r2/ID", "weft-backup"].map((name) => `${name}: OK`));
    assert.match(fs.readFileSync(`${dir}/out/weft-backup`, "utf8"), /^weft backup format 1\nweft data format 1\ntenant shop\ntime \d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ\n$/);
  });

  await t.test("a restore leaves nothing of the later data, in a store or in memory, and spares the neighbours", async () => {
    await Promise.all([ask(server, "shop", "write?two"), ask(server, "copy", "write?near")]);
    assert.deepEqual(await ask(server, "shop", "remembered"), ["two", "two", "two"]);
    const straggler = server.request("shop", "/writeForEver");
    await eventually(async () => (await ask(server, "shop", "read")).includes("straggler"));
    assert.match(await succeed(server, "restore", "shop", file), /^shop: restored 5 databases and 1 R2 file from the backup of shop at 2\S+Z\n$/);
    assert.notEqual((await straggler).status, 200);
    assert.deepEqual(await ask(server, "shop", "remembered"), [null, null, null]);
    assert.deepEqual(await ask(server, "shop", "read"), ["one"]);
    assert.deepEqual(await ask(server, "copy", "remembered"), ["near", "near", "near"]);
    assert.deepEqual(leftovers(data), []);
    await eventually(() => fs.existsSync(`${data}/tenants/shop/r2.stamp`));
    assert.equal(await server.metric(`storage_bytes{tenant="shop"`), 4096 * Number(shell(data, "find tenants/shop -type f -printf '%s\\n' | awk '{ n += int(($1 + 4095) / 4096) } END { print n }'")));
  });

  await t.test("a call that an old instance made, and that had not started, is dropped", async () => {
    const caller = server.request("shop", "/callAndSpin");
    await server.logged(/the call is on its way/);
    await succeed(server, "restore", "shop", file);
    assert.equal((await caller).status, 503);
    assert.deepEqual(await ask(server, "shop", "read"), ["one"]);
  });

  await t.test("a hibernating WebSocket is closed, and the restored object hears nothing of it", async (t) => {
    const peer = await connect(t, server, "shop");
    await succeed(server, "restore", "shop", file);
    assert.equal(await peer.next(), "close 1012 The data has been restored from a backup");
    peer.send("late");
    peer.write(CLOSE, closeBody(1012));
    assert.equal(await peer.next(), "gone");
    assert.deepEqual(await ask(server, "shop", "read"), ["one"]);
  });

  await t.test("a request sees the old data or the new, never both", async () => {
    await succeed(server, "backup", "copy", other);
    const stop = underLoad(t, 4, () => server.get("copy", "/read"));
    for (const from of [file, other, file]) await succeed(server, "restore", "copy", from);
    const seen = Object.keys(await stop());
    assert.deepEqual(seen.filter((answer) => !/^(200 \["(one|near)"\]|50[03] .*)$/.test(answer)), []);
    assert.deepEqual(await ask(server, "copy", "read"), ["one"]);
  });

  await t.test("a backup of format 1 can be restored, and written to", async () => {
    await succeed(server, "restore", "copy", FORMAT_1);
    assert.deepEqual(await ask(server, "copy", "read"), ["first"]);
    await ask(server, "copy", "write?later");
    assert.deepEqual(await ask(server, "copy", "read"), ["later"]);
  });

  await t.test("a transaction that is open neither delays a backup nor gets into it", async () => {
    const held = server.request("shop", "/holdOpen");
    await server.logged(/the transaction is open/);
    await succeed(server, "backup", "shop", other);
    await succeed(server, "restore", "shop", other);
    assert.notEqual((await held).status, 200);
    assert.deepEqual(await ask(server, "shop", "read"), ["one"]);
  });

  await t.test("writes go on meanwhile, and each database is as of one instant after the start", async () => {
    await ask(server, "busy", "fill");
    let acknowledged = await ask(server, "busy", "round");
    const stop = underLoad(t, 2, async () => void (acknowledged = Math.max(await ask(server, "busy", "round"), acknowledged)));
    for (let i = 0; i < 2; i++) {
      const before = acknowledged;
      assert.equal(await succeed(server, "backup", "busy", other), "busy: backed up 2 databases and 1 R2 file\n");
      await succeed(server, "restore", "copy", other);
      const { rounds, churn } = await ask(server, "copy", "rounds");
      assert.deepEqual([rounds.length, rounds[0] >= before, churn], [1, true, true]);
    }
    assert.deepEqual(Object.keys(await stop()), ["undefined"]);
  });

  await t.test("a backup that is not sound changes nothing", async () => {
    const whole = fs.readFileSync(file);
    const refusal = async (bytes, tenant = "shop") => {
      if (bytes) fs.writeFileSync(other, bytes);
      const [, cause] = /^1 weft restore: (.*); nothing has changed$/.exec(outcome(await server.command("restore", tenant, other)));
      return cause.replace(/[0-9a-f]{32,}/g, "ID");
    };
    const flipped = (at) => whole.map((byte, i) => (i === at ? byte ^ 1 : byte));
    await ask(server, "shop", "write?kept");

    for (const length of [0, 3, whole.length >> 1, whole.length - 1]) assert.match(await refusal(whole.subarray(0, length)), /cut short/);
    for (const bytes of [flipped(whole.length >> 1), flipped(whole.length - 1), Buffer.concat([whole, Buffer.from("more")])]) assert.match(await refusal(bytes), /damaged/);
    assert.equal(await refusal(Buffer.alloc(1 << 20, "text")), "the file is damaged, or is no backup of weft's");

    const SUM = "sha256sum weft-backup $(find data -type f | sort) > SHA256SUMS";
    const repack = (change, flags = "") => shell(dir, `rm -rf in; cp -a out in; cd in; ${SUM}; ${change}
      tar -cPf ../other ${flags} weft-backup $(find data ! -type d | sort) SHA256SUMS`);
    const NO_DATA = "is no file of a tenant's data";
    for (const [change, flags, cause] of [
      ["sed -i '1s/1/2/' weft-backup", "", /^the backup has backup format 2, and this host, weft \S+, reads only up to format 1; upgrade it$/],
      ["sed -i '2s/1/37/' weft-backup", "", /^the backup has data format 37, /],
      ["echo more >> weft-backup", "", "'weft-backup' does not match its checksum"],
      ["rm data/r2/*", "", "'SHA256SUMS' lists a file that is missing"],
      [`rm data/r2/*; ${SUM}`, "", "'r2/ID' is not as R2's index has it"],
      [`printf x | dd of=$(echo data/r2/*) bs=1 seek=70000 conv=notrunc; ${SUM}`, "", "'data/r2/ID' has a part that is wrong or missing"],
      [`printf x | dd of=data/kv.sqlite bs=1 seek=5000 conv=notrunc; ${SUM}`, "", "'data/kv.sqlite' has a part that is wrong or missing"],
      [`truncate -s -4096 data/kv.sqlite; ${SUM}`, "", "'data/kv.sqlite' has a part that is wrong or missing"],
      ["true", "--transform s,data/kv,data/../copy/kv,", `'data/../copy/kv.sqlite' ${NO_DATA}`],
      ["true", `--transform s,data/kv,${dir}/kv,`, `'${dir}/kv.sqlite' ${NO_DATA}`],
      ["ln -s ../../copy/kv.sqlite data/link.sqlite", "", `'data/link.sqlite' ${NO_DATA}`],
      ["ln data/kv.sqlite data/link.sqlite", "", `'data/link.sqlite' ${NO_DATA}`],
      ["touch data/kv.sqlite-log", "", `'data/kv.sqlite-log' ${NO_DATA}`],
    ]) {
      repack(change, flags);
      if (typeof cause === "string") assert.equal(await refusal(), `the backup is damaged: ${cause}`);
      else assert.match(await refusal(), cause);
    }
    await succeed(server, "backup", "busy", other);
    assert.equal(await refusal(null, "tiny"), "the backup holds more than the storage quota of 1 MiB; raise storage-mb");
    assert.deepEqual([await ask(server, "shop", "remembered"), await ask(server, "shop", "read"), leftovers(data)], [["kept", "kept", "kept"], ["kept"], []]);

    repack("true");
    await succeed(server, "restore", "shop", other);
    assert.deepEqual(await ask(server, "shop", "read"), ["one"]);
  });

  await t.test("a client that stalls holds up no write, and one that leaves is cleared up after", async () => {
    await ask(server, "shop", "noise?16");
    const open = (command) => http.request(`${server.to}/commands/${command}/shop`, { method: "POST", headers: { authorization: `Bearer ${TOKEN}` }, agent: false }).on("error", () => {});
    const download = open("backup").end();
    await once(download, "response");
    await ask(server, "shop", "write?stalled");
    download.destroy();
    await server.logged(/shop: backup failed: its client left/);
    await eventually(() => fs.readdirSync(path.join(data, "tenants/shop/r2")).length === 2, "the file that was replaced meanwhile went");

    const upload = open("restore");
    upload.write(fs.readFileSync(file));
    await eventually(() => leftovers(data).length);
    upload.destroy();
    await server.logged(/shop: restore failed: its client left/);
    assert.deepEqual([await ask(server, "shop", "read"), leftovers(data)], [["stalled"], []]);
  });

  await t.test("damage on the disk fails a backup, and a restore mends it", async () => {
    await succeed(server, "restore", "shop", file);
    shell(data, "printf x | dd of=tenants/shop/kv.sqlite bs=1 seek=5000 conv=notrunc");
    assert.equal(outcome(await server.command("backup", "shop", file)), "1 weft backup: the stored file 'kv.sqlite' is damaged; restore a backup");
    await succeed(server, "restore", "shop", file);
    assert.deepEqual(await ask(server, "shop", "read"), ["one"]);
  });

  await t.test("a log whose database has gone is damage too, and does not make for a backup without it", async () => {
    await ask(server, "shop", "write?logged");
    fs.rmSync(path.join(data, "tenants/shop/d1/db.sqlite"));
    assert.equal(outcome(await server.command("backup", "shop", file)), "1 weft backup: the stored file 'd1/db.sqlite' is damaged; restore a backup");
  });

  await t.test("and so are R2's files without their index", async () => {
    await succeed(server, "restore", "shop", file);
    fs.rmSync(path.join(data, "tenants/shop/r2.sqlite"));
    assert.equal(outcome(await server.command("backup", "shop", file)), "1 weft backup: the stored file 'r2.sqlite' is damaged; restore a backup");
  });
});

test("a tenant moves through a pipe to a new host and another name, with its objects and their alarms", async (t) => {
  const clock = movableClock(t);
  const [from, to] = await Promise.all([commandable(t, tenants("shop")), commandable(t, tenants("moved"), [], { file: "moved", env: clock.env })]);
  await ask(from, "shop", "write?moving");
  await ask(from, "shop", "setAlarm?3600000");
  assert.equal(outcome(await to.command("restore", "shop", FORMAT_1)), "1 weft restore: there is no tenant 'shop'; this host serves only 'moved-worker' (HTTP 404)");

  const backup = from.begin(["backup", "shop", "-"]);
  const restore = to.begin(["restore", "moved-worker", "-"], { stdio: [backup.child.stdout, "pipe", "pipe"] });
  backup.child.stdout.destroy();
  assert.match(outcome(await restore.exited), /^0 moved-worker: restored 6 databases and 1 R2 file from the backup of shop/);
  assert.deepEqual(await ask(to, "moved", "read"), ["moving"]);
  clock.set(Date.now() + 3600000);
  await to.logged(/the alarm rang for sleeper/);
});

// Has strace hold the thread that exchanges the folders, with an `injection` such as "delay_enter=1s".
async function pauseExchange(t, server, injection) {
  const tracer = start("strace", ["-f", "-p", String(server.pid), "-e", "trace=renameat2", "-e", `inject=renameat2:${injection}`]);
  t.after(() => tracer.child.kill("SIGKILL"));
  await eventually(() => /attached/.test(tracer.output.stderr));
  return tracer;
}

test("a request and a deploy that come during the exchange wait for the restored data", async (t) => {
  const server = await commandable(t, tenants("shop"), ["--data-dir", tempDir(t)]);
  await ask(server, "shop", "write?old");
  const tracer = await pauseExchange(t, server, "delay_enter=700ms");
  const restore = succeed(server, "restore", "shop", FORMAT_1);
  await eventually(() => /RENAME_EXCHANGE/.test(tracer.output.stderr));
  server.write("shop/index.js", `${SOURCE}\nimport { env } from "cloudflare:workers"; console.log("loaded with", await env.KV.get("word"));`);
  assert.equal(await ask(server, "shop", "word"), "first");
  await restore;
  await server.logged(/loaded with first/);
  assert.doesNotMatch(server.log, /loaded with old|error/);
  tracer.child.kill("SIGKILL");
  await tracer.exited;
});

test("a tenant that is removed and comes back during a restore remembers nothing of the old data", async (t) => {
  const server = await commandable(t, tenants("shop"), ["--data-dir", tempDir(t)]);
  await ask(server, "shop", "write?old");
  const tracer = await pauseExchange(t, server, "delay_enter=60s");
  const restore = succeed(server, "restore", "shop", FORMAT_1);
  await eventually(() => /RENAME_EXCHANGE/.test(tracer.output.stderr));
  const [home, away] = [path.join(server.dir, "shop"), path.join(tempDir(t), "shop")];
  fs.renameSync(home, away);
  await server.reaches("tenants", 0);
  fs.renameSync(away, home);
  await eventually(async () => (await server.request("shop", "/write?late")).status === 500);
  tracer.child.kill("SIGKILL");
  await restore;
  assert.deepEqual([await ask(server, "shop", "remembered"), await ask(server, "shop", "read")], [[null, null, null], ["first"]]);
});

test("a kill during a restore leaves the old data or the new, and the next start clears up", async (t) => {
  const data = tempDir(t);
  const serve = () => commandable(t, tenants("shop"), ["--data-dir", data]);
  let server = await serve();
  await ask(server, "shop", "write?old");
  for (const [pause, expected] of [["delay_enter", "old"], ["delay_exit", "first"]]) {
    const tracer = await pauseExchange(t, server, `${pause}=60s`);
    const restore = server.begin(["restore", "shop", FORMAT_1]);
    await eventually(() => (pause === "delay_enter" ? /RENAME_EXCHANGE/ : /RENAME_EXCHANGE.*= 0/).test(tracer.output.stderr));
    server.expectedExit = "SIGKILL";
    server.child.kill("SIGKILL");
    tracer.child.kill("SIGKILL");
    assert.match(outcome(await restore.exited), /^1 .*may or may not have taken effect$/);
    await server.exited;
    server = await serve();
    assert.deepEqual([await ask(server, "shop", "read"), fs.existsSync(path.join(data, "scratch"))], [[expected], false]);
  }
});

test("both commands say what they leave out when KV and R2 are on other machines", async (t) => {
  const port = await freePort();
  const env = { AWS_ACCESS_KEY_ID: "key", AWS_SECRET_ACCESS_KEY: "secret" };
  const files = { "shop.js": "export default { fetch: () => new Response() };" };
  const [local, remote] = await Promise.all([commandable(t, files),
    commandable(t, files, ["--kv-url", `redis://127.0.0.1:${port}`, "--r2-url", `http://127.0.0.1:${port}/bucket`], { env })]);
  const file = path.join(tempDir(t), "file");
  const notes = async (...args) => (await succeed(...args, "shop", file)).trimEnd().split("\n").slice(1);
  assert.deepEqual(await notes(remote, "backup"), ["KV is not in the backup: this host keeps it at --kv-url", "R2 is not in the backup: this host keeps it at --r2-url"]);
  assert.deepEqual(await notes(remote, "restore"), ["KV is as it was: this host keeps it at --kv-url", "R2 is as it was: this host keeps it at --r2-url"]);
  assert.deepEqual(await notes(local, "restore"), ["KV was not in the backup, whose host kept it at --kv-url", "R2 was not in the backup, whose host kept it at --r2-url"]);
});
