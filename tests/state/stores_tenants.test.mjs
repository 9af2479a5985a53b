// Many tenants with data in one process, and none with a way to another's.
import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";
import { inParallel } from "../host/support.mjs";
import { SANITIZED, tempDir } from "../support/weft.mjs";
import { STORES, eachStore, filesIn, serveStores, tenants } from "./stores.mjs";

// `make test-tenants` asks for 10,000. Either way there are far more databases than descriptors.
const COUNT = Number(process.env.WEFT_TENANTS ?? (SANITIZED ? 20 : 200));
const [DESCRIPTORS, BUDGET_MIB] = COUNT > 1000 ? [1024, 256] : [128, 32];
// What a tenant costs with no instance and no open database, and the process with no tenant.
const [KIB_PER_TENANT, BASE_MIB] = [32, 64];

test(`${COUNT} tenants with data in every store need only ${DESCRIPTORS} descriptors, and a budget of ${BUDGET_MIB} MiB`, async (t) => {
  const names = Array.from({ length: COUNT }, (_, i) => `t${i}`);
  const [dir, data] = [tempDir(t, tenants(names)), tempDir(t)];
  const stores = STORES.filter((store) => ["kv", "d1", "r2", "sql"].includes(store));
  const options = { launcher: ["prlimit", `--nofile=${DESCRIPTORS}`], timeout: 3600000 };
  const visit = (task) => inParallel(COUNT, 16, async (i) => {
    for (const store of stores) await task(names[i], store, i + 1);
  });

  for (const restarted of [false, true]) {
    const server = await serveStores(t, dir, data, ["--memory-budget-mb", String(BUDGET_MIB)], options);
    if (!restarted) await visit((name, store, version) => server.writes(name, store, 0, version, store === "r2" ? 40000 : 100));
    await visit((name, store, version) => server.has(name, store, 0, version));
    t.diagnostic(`at most ${server.peakMiB().toFixed(0)} MiB, and now ${server.descriptors()} descriptors`);
    assert.ok(SANITIZED || server.peakMiB() < BASE_MIB + (BUDGET_MIB * 17) / 16 + (COUNT * KIB_PER_TENANT) / 1024);
    assert.equal(await server.metric("storage_failures_total"), 0);
    await (restarted ? server.stop() : server.crash());
  }
});

test("tenants with the same config, keys and objects' names each have data of their own", async (t) => {
  // Some are named after what is in the data folder, or begin with another's name.
  const names = ["a", "a-b", "ab", "tenants", "lock", "format"];
  const [dir, data] = [tempDir(t, tenants(names)), tempDir(t)];
  let server = await serveStores(t, dir, data);
  for (const [i, name] of names.entries()) {
    await eachStore(async (store) => {
      await server.has(name, store, 0, 0);
      await server.writes(name, store, 0, i + 1, i % 2 ? 100 : 100000);
    });
  }
  await eachStore(async (store) => assert.equal(await server.remove("a", store, 0), "done"));
  await server.crash();
  server = await serveStores(t, dir, data);
  for (const [i, name] of names.entries()) await eachStore((store) => server.has(name, store, 0, i && i + 1));
});

test("no identifier, name or key leads to another tenant's data", async (t) => {
  const data = tempDir(t), home = `${data}/tenants/victim`;
  const paths = ["../victim", "../../victim/d1/records", "../../victim/kv", "..%2f..%2fvictim%2fd1%2frecords", `${home}/d1/records`, "records\0"];
  const files = Object.assign(tenants(["victim"]), tenants(["twin"], { name: "victim" }), ...paths.map((name, i) => tenants([`path${i}`], {
    kv_namespaces: [{ binding: "KV", id: name }],
    d1_databases: [{ binding: "DB", database_name: name, database_id: name }],
  })), tenants(["bucket"], { r2_buckets: [{ binding: "BUCKET", bucket_name: "../../victim/r2" }] }),
  tenants(["caller"], { durable_objects: { bindings: [{ name: "RECORDS", class_name: "Records", script_name: "victim" }] } }));
  const dir = tempDir(t, files);

  let server = await serveStores(t, dir, data);
  await eachStore((store) => server.writes("victim", store, 0, 1, 100000));
  const { id, upload } = JSON.parse(await server.evaluate("victim", `return {
    id: env.RECORDS.idFromName("keys").toString(), upload: (await env.BUCKET.createMultipartUpload("open")).uploadId };`));
  await server.stop();
  const contents = () => filesIn(home).map((file) => [file, fs.readFileSync(file, "base64")]);
  const before = contents();

  server = await serveStores(t, dir, data);
  // A config may be refused, or else its tenant must get a store of its own.
  for (const name of fs.readdirSync(dir).filter((each) => each !== "victim")) {
    await eachStore(async (store) => {
      assert.match(await server.read(name, store, 0), /^(absent$|error: )/, `${name} reads ${store}`);
      await server.put(name, store, 0, 2);
    });
  }

  const found = JSON.parse(await server.evaluate("twin", `
    const keys = ["../victim/0", "../../victim/r2/0", "/0", "victim/0", "victim:0", "victim:records:0", "0\\0", "%", "*", "' OR ''='"];
    const attempts = {
      kv: () => Promise.all(keys.map((key) => env.KV.get(key))),
      r2: () => Promise.all(keys.map((key) => env.BUCKET.get(key).then((object) => object?.text()))),
      listed: async () => [await env.KV.list(), await env.BUCKET.list({ include: ["customMetadata"] })],
      attached: () => env.DB.batch([env.DB.prepare("ATTACH '${home}/d1/records.sqlite' AS other"), env.DB.prepare("SELECT * FROM other.parts")]),
      object: () => env.RECORDS.get(env.RECORDS.idFromString("${id}")).run("keys", "get", 0),
      upload: () => env.BUCKET.resumeMultipartUpload("open", "${upload}").uploadPart(1, "mine"),
    };
    for (const [name, attempt] of Object.entries(attempts)) attempts[name] = await (async () => attempt())().catch(() => "refused");
    return attempts;`));
  assert.doesNotMatch(JSON.stringify(found), /<victim/);
  assert.deepEqual([found.attached, found.upload], ["refused", "refused"]);
  await server.stop();
  assert.deepEqual(contents(), before);
  assert.deepEqual(fs.readdirSync(`${data}/tenants`).filter((name) => !fs.existsSync(`${dir}/${name}`)), []);

  server = await serveStores(t, dir, data);
  await eachStore((store) => server.has("victim", store, 0, 1));
});
