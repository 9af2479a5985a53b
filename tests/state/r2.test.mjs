// R2 on files: the API, and what becomes of files and the quota through readers, kills and damage.
/* global FixedLengthStream, scheduler */
import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import path from "node:path";
import { buffer } from "node:stream/consumers";
import { test } from "node:test";
import { host } from "../host/support.mjs";
import { eventually, listen, tempDir } from "../support/weft.mjs";
import { project } from "../workers/support.mjs";
import { movableClock } from "./clock.mjs";
import { helpers } from "./r2/cases.mjs";
import { download, inTenant, tenants, testBackEnd } from "./r2/support.mjs";

const { MiB, pattern } = helpers();
const DAY_MS = 86400000;
const md5 = (bytes) => createHash("md5").update(bytes).digest("hex");

async function site(t, files, args = [], { data = tempDir(t), ...options } = {}) {
  const server = await host(t, files, ["--data-dir", data, ...args], { threads: 2, ...options });
  const folder = (tenant) => path.join(data, "tenants", tenant, "r2");
  const filesOf = (tenant) => (fs.existsSync(folder(tenant)) ? fs.readdirSync(folder(tenant)).map((name) => path.join(folder(tenant), name)) : []);
  return Object.assign(server, {
    data,
    filesOf,
    hasFiles: (tenant, count) => eventually(() => filesOf(tenant).length === count, `${tenant} had ${count} files`),
    put: async (tenant, key, body) => (await server.request(tenant, `/${key}`, { method: "PUT", body })).body,
    // Sends the start of an upload, and gives its request.
    startPut(tenant, key, size) {
      const request = server.open(tenant, `/${key}`, { method: "PUT", headers: { "content-length": size } }).on("error", () => {});
      request.write(pattern(300000));
      return request;
    },
  });
}

test("R2 on files", async (t) => {
  const relay = `
    import { WorkerEntrypoint } from "cloudflare:workers";
    export class Saver extends WorkerEntrypoint {
      async save(stream) { return (await this.env.R2.put("k", stream, { customMetadata: { a: "b" } })).size; }
      async load() { return [await this.env.R2.get("k", { range: { offset: 5 } }), await this.env.R2.list()]; }
    }
    export default {
      async fetch(request, env) {
        if (request.method === "GET") {
          const [found, { objects: [listed] }] = await env.SAVER.load();
          return Response.json([found.range, (await found.bytes()).length, listed.customMetadata, listed.checksums, "body" in listed]);
        }
        const size = await env.SAVER.save(request.clone().body);
        return Response.json([size, (await env.R2.list()).objects[0].customMetadata]);
      },
    };`;
  const old = project("old", relay, [{ binding: "SAVER", service: "old", entrypoint: "Saver" }], { r2_buckets: [{ binding: "R2" }], compatibility_flags: [], compatibility_date: "2022-08-03" });
  const server = await site(t, { ...tenants("one", "two", "idle", "read", "damaged", "cut"), ...old });
  await testBackEnd(t, server);

  await t.test("nothing is stored until something is written", async () => {
    const steps = async (bucket) => [await bucket.get("k"), await bucket.delete("k"), await bucket.resumeMultipartUpload("k", "id").abort(), (await bucket.list()).objects];
    assert.deepEqual([await inTenant(server, "idle", steps), fs.existsSync(`${server.data}/tenants/idle`)], [[null, null, null, []], false]);
  });

  await t.test("a body keeps its length through a clone and a call, and an old date lists all metadata", async () => {
    assert.equal(await server.get("old", "/", { method: "POST", body: pattern(200000) }), '200 [200000,{"a":"b"}]');
  });

  await t.test("an object and a listing pass through a call", async () => {
    const expected = [{ offset: 5, length: 199995 }, 199995, { a: "b" }, { md5: md5(pattern(200000)) }, false];
    assert.equal(await server.get("old"), `200 ${JSON.stringify(expected)}`);
  });

  await t.test("calls that are not awaited take effect in order, with the bytes that their buffers had", async () => {
    const steps = async (bucket, { pattern, same }) => {
      const [small, large] = [Uint8Array.of(65), pattern(1e6)];
      const writes = [bucket.put("k", "old"), bucket.delete("k"), bucket.put("k", small), bucket.put("large", large)];
      const read = bucket.get("k");
      for (const bytes of [small, large]) bytes.fill(0);
      await Promise.all(writes);
      return [await (await read).text(), await same(await bucket.get("large"), pattern(1e6))];
    };
    assert.deepEqual(await inTenant(server, "two", steps), ["A", true]);
  });

  await t.test("a large buffer is stored as it was when it was given", async () => {
    const steps = async (bucket, { MiB }) => {
      const bytes = new Uint8Array(17 * MiB).fill(65);
      await [bucket.put("k", bytes), bytes.fill(66)][0];
      return [await (await bucket.get("k", { range: { suffix: 1 } })).text(), await bucket.delete("k")][0];
    };
    assert.equal(await inTenant(server, "two", steps), "A");
  });

  await t.test("a script that defeats the built-in checks still cannot complete small parts", async () => {
    const steps = async (bucket, { outcome }) => {
      const upload = await bucket.createMultipartUpload("k");
      const [parts, { some }] = [[await upload.uploadPart(1, "a"), await upload.uploadPart(2, "b")], Array.prototype];
      Array.prototype.some = () => false;
      return outcome(() => upload.complete(parts)).finally(() => (Array.prototype.some = some));
    };
    assert.equal(await inTenant(server, "two", steps), "Error: completeMultipartUpload: a part that is not the last is too small (10001)");
  });

  await t.test("a part that is replaced or not chosen is gone, and so is a completed upload", async () => {
    const steps = async (bucket, { outcome }) => {
      const upload = await bucket.createMultipartUpload("k");
      const [replaced, part] = [await upload.uploadPart(1, "a"), await upload.uploadPart(1, "b"), await upload.uploadPart(2, "c")];
      const outcomes = [];
      for (const chosen of [replaced, part, part]) outcomes.push((await outcome(async () => (await upload.complete([chosen])).key)).slice(-7));
      return [outcomes, await (await bucket.get("k")).text()];
    };
    assert.deepEqual([await inTenant(server, "read", steps), server.filesOf("read").length], [[["(10025)", "k", "(10024)"], "b"], 1]);
  });

  await t.test("a reader keeps its version while the key is replaced and deleted, and then the file goes", async () => {
    const steps = async (bucket, { MiB, pattern, same }) => {
      await bucket.put("k", pattern(2 * MiB, 1));
      const first = await bucket.get("k");
      await bucket.put("k", pattern(2 * MiB, 2));
      const [second, unread] = [await bucket.get("k"), await bucket.get("k")];
      await bucket.delete("k");
      return [await same(first, pattern(2 * MiB, 1)), await same(second, pattern(2 * MiB, 2)), unread.size];
    };
    assert.deepEqual(await inTenant(server, "read", steps), [true, true, 2 * MiB]);
    await server.hasFiles("read", 0);
  });

  await t.test("readers that wait hold no descriptors", async () => {
    const before = server.descriptors();
    const steps = async (bucket, { MiB, pattern }) => {
      await bucket.put("k", pattern(MiB));
      const readers = await Promise.all(Array.from({ length: 600 }, () => bucket.get("k")));
      await Promise.all(readers.map(({ body }) => body.getReader().read()));
      console.log("all have begun");
      while (await bucket.head("k")) await scheduler.wait(20);
      return readers.length;
    };
    const reading = inTenant(server, "read", steps);
    await server.logged(/all have begun/);
    await eventually(() => server.descriptors() < before + 10);
    await inTenant(server, "read", (bucket) => bucket.delete("k"));
    assert.equal(await reading, 600);
    await server.hasFiles("read", 0);
  });

  await t.test("a file that is changed, short, swapped or missing is an error, and never wrong bytes", async () => {
    await server.put("damaged", "k", pattern(200000));
    const [file] = server.filesOf("damaged");
    await server.put("damaged", "other", pattern(200000, 1));
    const other = server.filesOf("damaged").find((name) => name !== file);
    const read = async (range) => (await inTenant(server, "damaged", async (bucket, _, range) => String((await (await bucket.get("k", { range })).bytes()).length), range)).replace(path.basename(file), "NAME");
    const damaged = "the stored file 'r2/NAME' is damaged; restore a backup";
    const bytes = fs.readFileSync(file);
    bytes[150000] ^= 1;
    fs.writeFileSync(file, bytes);
    assert.deepEqual([await read({ length: 131072 }), await read({ offset: 131072, length: 1 })], ["131072", `TypeError: the body was cut short: ${damaged}`]);
    await assert.rejects(async () => buffer(await download(server, "damaged", "k")), { code: "ECONNRESET" });
    fs.copyFileSync(other, file);
    assert.equal(await read({}), `TypeError: the body was cut short: ${damaged}`);
    fs.truncateSync(file, 100000);
    assert.equal(await read({}), `Error: get: ${damaged} (10001)`);
    fs.rmSync(file);
    assert.equal(await read({}), "Error: get: the stored file 'r2/NAME' is missing; restore a backup (10001)");
    await server.put("damaged", "k", "new");
    assert.equal(await read({}), "3");
  });

  await t.test("an upload that is cut, or that its request does not wait for, leaves the old object and no file", async () => {
    await server.put("cut", "k", "old");
    const bytes = await server.metric('storage_bytes{tenant="cut"');
    const request = server.startPut("cut", "k", MiB);
    await server.hasFiles("cut", 1);
    request.destroy();
    await server.hasFiles("cut", 0);
    const leave = async (bucket, { pattern }) => {
      const { readable, writable } = (globalThis.kept = new FixedLengthStream(1e6));
      bucket.put("k", readable).catch(() => {});
      const writer = writable.getWriter();
      for (let i = 0; i < 3; i++) await writer.write(pattern(300000));
    };
    await inTenant(server, "cut", leave);
    await server.hasFiles("cut", 0);
    await server.reaches('storage_bytes{tenant="cut"', bytes);
    assert.equal(await server.get("cut", "/k"), "200 old");
  });
});

test("a body streams both ways in less memory than it has, and the quota is exact through refusals and kills", async (t) => {
  const server = await site(t, tenants("app"), ["--memory-mb", "8", "--storage-mb", "32", "--cpu-ms", "60000"]);
  const body = pattern(24 * MiB);
  assert.equal(await server.put("app", "k", body), md5(body));
  assert.equal(md5(await buffer(await download(server, "app", "k"))), md5(body));
  const bytes = await server.metric("storage_bytes");

  // Each fits by itself, so one of them finds the quota full on its way.
  const race = async (bucket, { MiB, outcome, pattern, streamOf }) => {
    const streams = [1, 2].map(() => new FixedLengthStream(6 * MiB));
    const puts = streams.map(({ readable }, i) => outcome(async () => (await bucket.put(`race${i}`, readable)) && "stored"));
    const writers = streams.map(({ writable }) => writable.getWriter());
    for (let i = 0; i < 24; i++) await Promise.allSettled(writers.map((writer) => writer.write(pattern(MiB / 4))));
    await Promise.allSettled(writers.map((writer) => writer.close()));
    const outcomes = await Promise.all(puts);
    await bucket.delete(["race0", "race1"]);
    return [outcomes.find((text) => text !== "stored"), await outcome(() => bucket.put("k", streamOf(pattern(100000), 100000, { size: 33 * MiB, end() {} })))];
  };
  const FULL = "Error: put: the storage quota of 32 MiB is full; delete data, or raise storage-mb (10001)";
  assert.deepEqual(await inTenant(server, "app", race), [FULL, FULL]);
  await server.reaches("storage_bytes", bytes);

  server.startPut("app", "k", MiB);
  await server.hasFiles("app", 2);
  await inTenant(server, "app", () => Array.from({ length: 1e3 }, () => new Uint8Array(1e6)) && "unreached").catch(() => {});
  await server.hasFiles("app", 1);
  await server.reaches("storage_bytes", bytes);
  const again = async (bucket, { MiB, pattern, streamOf }) => (await bucket.delete("k"), (await bucket.put("k", streamOf(pattern(MiB), MiB / 4))).size);
  assert.equal(await inTenant(server, "app", again), MiB);

  // There is no room to copy this buffer.
  const inPlace = async (bucket, { MiB, outcome, pattern }) => {
    const bytes = pattern(4 * MiB);
    const { etag } = await bucket.put("k", bytes);
    const changes = [() => bytes[3 * MiB]++, () => bytes.buffer.transfer(0)];
    const outcomes = [];
    for (const change of changes) outcomes.push(await outcome(() => [bucket.put("k", bytes), change()][0]));
    return [etag, outcomes, (await bucket.head("k")).etag];
  };
  const [etag, CHANGED] = [md5(pattern(4 * MiB)), "TypeError: the buffer was changed while it was being stored, and there was no memory for a copy"];
  assert.deepEqual(await inTenant(server, "app", inPlace), [etag, [CHANGED, CHANGED], etag]);
});

test("many clients at once each get a whole body, and those that wait do not hold up a stop", async (t) => {
  const server = await site(t, tenants("app"));
  const body = pattern(400000);
  await server.put("app", "k", body);
  const responses = await Promise.all(Array.from({ length: 60 }, () => download(server, "app", "k")));
  assert.deepEqual(new Set(await Promise.all(responses.map(async (response) => md5(await buffer(response))))), new Set([md5(body)]));
  // The request ends while most of its readers wait for a turn.
  const leave = (bucket) => Promise.race(Array.from({ length: 100 }, async () => (await (await bucket.get("k")).bytes()).length));
  assert.equal(await inTenant(server, "app", leave), body.length);
  server.child.kill("SIGTERM");
  await server.exited;
  assert.doesNotMatch(server.log, /cutting/);
});

test("what a crash leaves is swept, and an abandoned upload expires after a week", async (t) => {
  const clock = movableClock(t);
  const first = await site(t, tenants("app"));
  await first.put("app", "k", pattern(100000));
  const begin = async (bucket) => {
    const upload = await bucket.createMultipartUpload("parts");
    return (await upload.uploadPart(1, "x")) && upload.uploadId;
  };
  const id = await inTenant(first, "app", begin);
  first.startPut("app", "k", MiB);
  await first.hasFiles("app", 3);
  first.expectedExit = "SIGKILL";
  first.child.kill("SIGKILL");
  await first.exited;
  for (let i = 0; i < 600; i++) fs.writeFileSync(`${first.data}/tenants/app/r2/${md5(String(i))}`, "");

  const server = await site(t, tenants("app"), [], { data: first.data, env: clock.env });
  const resume = (bucket, { outcome }, id) => outcome(async () => (await bucket.resumeMultipartUpload("parts", id).uploadPart(1, "y")).partNumber);
  assert.equal(md5(await buffer(await download(server, "app", "k"))), md5(pattern(100000)));
  await server.hasFiles("app", 2);

  // This sweep meets a file that is being written.
  const request = server.startPut("app", "slow", 300001);
  await server.hasFiles("app", 3);
  clock.set(Date.now() + 6 * DAY_MS);
  assert.equal(await inTenant(server, "app", resume, id), 1);
  clock.set(Date.now() + 8 * DAY_MS);
  assert.equal(await inTenant(server, "app", resume, id), "Error: uploadPart: The specified multipart upload does not exist. (10024)");
  await server.hasFiles("app", 2);
  (await once(request.end("!"), "response"))[0].resume();
  assert.equal((await buffer(await download(server, "app", "slow"))).length, 300001);
});

test("an index that is missing, older or another's is an error, and no file is removed", async (t) => {
  const [data, aside, names] = [tempDir(t), tempDir(t), ["missing", "older", "foreign"]];
  const index = (tenant) => `${data}/tenants/${tenant}/r2.sqlite`;
  const stamp = (tenant) => fs.readFileSync(`${data}/tenants/${tenant}/r2.stamp`);
  async function putEverywhere(key, count) {
    const server = await site(t, tenants(...names), [], { data });
    for (const name of names) await server.put(name, key, pattern(100000));
    await eventually(() => names.every((name) => stamp(name)[4] === count));
    server.child.kill("SIGTERM");
    await server.exited;
    for (const name of names) fs.copyFileSync(index(name), `${aside}/${name}${count}`);
  }
  await putEverywhere("a", 1);
  await putEverywhere("b", 2);
  fs.rmSync(index("missing"));
  fs.copyFileSync(`${aside}/older1`, index("older"));
  fs.copyFileSync(`${aside}/older2`, index("foreign"));

  const server = await site(t, tenants(...names), [], { data });
  const steps = (bucket, { outcome }) => Promise.all([() => bucket.head("b"), () => bucket.put("c", "")].map(outcome));
  for (const name of names) {
    const fault = name === "missing" ? "is missing" : "is older than R2's files, or is not theirs";
    assert.deepEqual(await inTenant(server, name, steps), ["head", "put"].map((method) => `Error: ${method}: the stored file 'r2.sqlite' ${fault}; restore a backup (10001)`));
    fs.copyFileSync(`${aside}/${name}2`, index(name));
    for (const key of ["a", "b"]) assert.equal(md5(await buffer(await download(server, name, key))), md5(pattern(100000)));
  }
});

test("reading a body counts towards cpu-ms, also if no script sees its bytes", async (t) => {
  const port = await listen(t, http.createServer((request, response) => request.on("end", () => response.end()).resume()));
  const server = await site(t, tenants("app"), ["--cpu-ms", "250", "--allow-net", "127.0.0.1"]);
  await server.put("app", "k", pattern(4 * MiB));
  const relay = async (bucket, _, port) => {
    for (let i = 0; i < 400; i++) await fetch(`http://127.0.0.1:${port}/`, { method: "PUT", body: (await bucket.get("k")).body });
    return "unreached";
  };
  assert.notEqual(await inTenant(server, "app", relay, port), "unreached");
  await server.logged(/CPU/);
});
