// In every store, a fault gives a clear error, loses nothing, harms no other tenant, and ends when its cause does.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { test } from "node:test";
import { succeeds } from "../host/support.mjs";
import { ROOT, eventually, run, tempDir } from "../support/weft.mjs";
import { STORES, eachStore, filesIn, serveStores, tenants } from "./stores.mjs";

// Each store has a tenant of its name, so that one's fault does not hide another's.
const everyone = (t, files = {}) => tempDir(t, { ...tenants([...STORES, "neighbour"]), ...files });

function fails(store, answer, cause) {
  assert.ok(answer.startsWith("error: ") && cause.test(answer), `${store} answered: ${answer}`);
}

async function neighbourWorks(server, version) {
  await eachStore(async (store) => {
    await server.writes("neighbour", store, 0, version);
    await server.has("neighbour", store, 0, version);
  });
}

// Writes version 1 to one slot after another, until that fails for `cause`. Gives the slot that failed.
async function fill(server, store, size, cause, from = 0) {
  for (let slot = from; ; slot++) {
    const answer = await server.put(store, store, slot, 1, size);
    assert.ok(slot < 500, `${store} never fills`);
    if (answer === "done") continue;
    fails(store, answer, cause);
    return slot;
  }
}

async function hasSlots(server, store, from, end) {
  for (let slot = from; slot <= end; slot++) await server.has(store, store, slot, slot < end ? 1 : 0);
}

test("a full quota refuses writes, and allows reading and deleting", async (t) => {
  const [SIZE, FULL] = [100000, /the storage quota of 1 MiB is full/];
  const [dir, data] = [everyone(t), tempDir(t)], ends = {};
  let server = await serveStores(t, dir, data, ["--storage-mb", "1"]);
  await eachStore(async (store) => {
    const end = (ends[store] = await fill(server, store, SIZE, FULL));
    assert.ok(end >= 8 && end <= 10, `${store} took ${end} records`);
    fails(store, await server.put(store, store, 0, 2, 3 * SIZE), FULL);
    await hasSlots(server, store, 0, end);
  });
  await neighbourWorks(server, 1);

  await server.crash();
  server = await serveStores(t, dir, data, ["--storage-mb", "1"]);
  await eachStore(async (store) => {
    await hasSlots(server, store, 0, ends[store]);
    fails(store, await server.put(store, store, ends[store], 1, SIZE), FULL);
    // Smaller ones leave no room at all.
    const brim = await fill(server, store, 3000, FULL, await fill(server, store, 20000, FULL, 100));
    for (const slot of [0, 1]) assert.equal(await server.remove(store, store, slot), "done", store);
    await server.writes(store, store, ends[store]++, 1, SIZE);
    await hasSlots(server, store, 2, ends[store]);
    await hasSlots(server, store, 100, brim);
  });

  server.write("weft.ini", STORES.map((store) => `[${store}]\nstorage-mb = 2\n`).join(""));
  await eachStore((store) => eventually(async () => (await server.put(store, store, 0, 2, 5 * SIZE)) === "done", `${store} has more room`));
});

const noMounts = spawnSync("unshare", ["-rm", "true"]).status !== 0 && "this user may make no mount namespace";

test("a full disk refuses writes until there is room", { skip: noMounts }, async (t) => {
  const [dir, disk, FULL] = [everyone(t, tenants(["newcomer"])), tempDir(t), /the disk is full/], ends = {};
  const launcher = ["unshare", "-rm", "sh", "-c", 'mount -t tmpfs -o size=24m tmpfs "$0" && exec "$@"', disk];
  let server = await serveStores(t, dir, disk, [], { launcher });
  const mounted = `/proc/${server.pid}/root${disk}`;
  const leaveFree = (bytes) => {
    const { bavail, bsize } = fs.statfsSync(mounted);
    fs.appendFileSync(`${mounted}/filler`, Buffer.alloc(bavail * bsize - bytes));
  };
  await neighbourWorks(server, 1);
  // Each runs out in the middle of a write.
  for (const store of STORES) {
    fs.rmSync(`${mounted}/filler`, { force: true });
    leaveFree(500000);
    ends[store] = await fill(server, store, 100000, FULL);
    assert.ok(ends[store] > 1, store);
  }
  leaveFree(0);
  await eachStore(async (store) => {
    fails(store, await server.put(store, store, 0, 2, 900000), FULL);
    fails(store, await server.put("newcomer", store, 0, 1), FULL);
  });
  await eachStore(async (store) => {
    await hasSlots(server, store, 0, ends[store]);
    await server.has("neighbour", store, 0, 1);
  });

  // This is what a crash now would leave.
  const copy = tempDir(t);
  server.child.kill("SIGSTOP");
  fs.cpSync(mounted, copy, { recursive: true, filter: (file) => !file.endsWith("/filler") });
  server.child.kill("SIGCONT");

  fs.rmSync(`${mounted}/filler`);
  for (const restart of [false, true]) {
    if (restart) server = await serveStores(t, dir, copy);
    await neighbourWorks(server, 2);
    await eachStore(async (store) => {
      await server.has("newcomer", store, 0, 0);
      await server.writes("newcomer", store, 0, 1);
      await server.writes(store, store, ends[store], 1, 100000);
      await hasSlots(server, store, 0, ends[store] + 1);
    });
    server.child.kill("SIGTERM");
    await server.stop();
  }
});

test("a write whose sync fails is not acknowledged, and the next one is", async (t) => {
  const [dir, data, shim] = [everyone(t), tempDir(t), tempDir(t, { control: "" })];
  await succeeds("cc", ["-shared", "-fPIC", `${ROOT}/tests/state/failing_sync.c`, "-o", `${shim}/sync.so`]);
  const env = { LD_PRELOAD: `${shim}/sync.so`, FAIL_SYNCS: `${shim}/control`, ASAN_OPTIONS: `verify_asan_link_order=0 ${process.env.ASAN_OPTIONS ?? ""}` };
  let server = await serveStores(t, dir, data, [], { env });
  const failing = async (store, version, size) => {
    fs.writeFileSync(`${shim}/control`, `/tenants/${store}`);
    fails(store, await server.put(store, store, 1, version, size), /the disk has failed|Input\/output error/);
    await server.writes("neighbour", store, 0, version);
    fs.writeFileSync(`${shim}/control`, "");
  };
  // It may or may not have been made, but not in part.
  const isWhole = async (store) => assert.match(await server.read(store, store, 1), new RegExp(`^(absent|${store} [123])$`));

  for (const store of STORES) {
    await failing(store, 1, 100);
    await server.writes(store, store, 0, 1);
    await failing(store, 2, 100);
    await failing(store, 3, 200000);
    await server.has(store, store, 0, 1);
    await server.writes(store, store, 2, 1);
    await isWhole(store);
  }
  await server.crash();
  server = await serveStores(t, dir, data);
  await eachStore(async (store) => {
    for (const slot of [0, 2]) await server.has(store, store, slot, 1);
    await isWhole(store);
    await server.has("neighbour", store, 0, 3);
  });
});

// Each is given a file's bytes, and the place of some that belong to the record.
const DAMAGE = {
  "one bit has changed": (bytes, at) => bytes.map((byte, i) => (i === at ? byte ^ 1 : byte)),
  "a block has become zeroes": (bytes, at) => Buffer.from(bytes).fill(0, at & ~4095, Math.min((at | 4095) + 1, bytes.length)),
  "its end is gone": (bytes, at) => bytes.subarray(0, at & ~4095),
  "it is empty": () => "",
};

for (const [what, damage] of Object.entries(DAMAGE)) {
  test(`a file is refused, and left as it is, if ${what}`, async (t) => {
    const [dir, data] = [everyone(t), tempDir(t)];
    let server = await serveStores(t, dir, data);
    await eachStore((store) => server.writes(store, store, 0, 1, 200000));
    await server.stop();

    const damaged = STORES.map((store) => {
      const label = `<${store} 0 1 200000>`;
      const [file] = filesIn(`${data}/tenants/${store}`).sort((a, b) => fs.statSync(b).size - fs.statSync(a).size);
      const good = fs.readFileSync(file), at = good.indexOf(label, good.length >> 1), bad = Buffer.from(damage(good, at));
      assert.ok(at > 0, `${file} has the record`);
      fs.writeFileSync(file, bad);
      return { file, good, bad };
    });
    server = await serveStores(t, dir, data);
    await eachStore(async (store) => fails(store, await server.read(store, store, 0), /the stored file '.*' is damaged/));
    await neighbourWorks(server, 1);
    await server.stop();

    for (const { file, good, bad } of damaged) {
      assert.ok(fs.readFileSync(file).equals(bad), `${file} is as it was`);
      fs.writeFileSync(file, good);
    }
    server = await serveStores(t, dir, data);
    await eachStore((store) => server.has(store, store, 0, 1));
    await server.stop();
  });
}

test("a second process has no use of the folder until the first has gone", async (t) => {
  const [dir, data, HELD] = [everyone(t), tempDir(t), /cannot use the data folder.*another process holds it/];
  // Neither takes the folder while it is empty.
  const [first, second] = [await serveStores(t, dir, data), await serveStores(t, dir, data)];
  await neighbourWorks(first, 1);
  await eachStore(async (store) => {
    fails(store, await second.put("neighbour", store, 0, 2), HELD);
    fails(store, await second.read("neighbour", store, 0), HELD);
  });
  const third = await run(["serve", dir, "--listen", "127.0.0.1:0", "--data-dir", data]);
  assert.equal(third.code, 1);
  assert.match(third.stderr, HELD);

  await neighbourWorks(first, 3);
  await first.crash();
  await eachStore((store) => second.has("neighbour", store, 0, 3));
  await neighbourWorks(second, 4);
});
