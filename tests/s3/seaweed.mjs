// R2 on a real S3 server, which checks each signature. `make test-s3` runs this, with $WEED set.
import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { buffer } from "node:stream/consumers";
import { test } from "node:test";
import { freePort, host, succeeds } from "../host/support.mjs";
import { helpers } from "../state/r2/cases.mjs";
import { download, inTenant, tenants, testBackEnd } from "../state/r2/support.mjs";
import { ROOT, WEFT, eventually, start, tempDir } from "../support/weft.mjs";

const [KEY, SECRET] = ["weft", "not/a+secret"];
const md5 = (bytes) => createHash("md5").update(bytes).digest("hex");

// All of it listens on loopback, and it reports to nobody.
async function seaweed(t) {
  let server;
  t.after(() => (server?.child.kill("SIGKILL"), server?.exited));
  const identities = [{ name: "weft", credentials: [{ accessKey: KEY, secretKey: SECRET }], actions: ["Admin", "Read", "Write", "List"] }];
  const dir = tempDir(t, { "s3.json": JSON.stringify({ identities }) });
  const ports = {};
  for (const name of ["master", "volume", "filer", "s3"].flatMap((part) => [`${part}.port`, `${part}.port.grpc`])) {
    let port;
    do port = await freePort();
    while (Object.values(ports).includes(port));
    ports[name] = port;
  }
  const options = {
    dir, ip: "127.0.0.1", "ip.bind": "127.0.0.1", "s3.ip.bind": "127.0.0.1", "master.telemetry": false, ...ports,
    s3: true, "s3.config": `${dir}/s3.json`, "s3.port.iceberg": 0, "s3.localSocket": `${dir}/s3.sock`, "filer.localSocket": `${dir}/filer.sock`,
    "master.volumeSizeLimitMB": 256, "volume.max": 32, "master.electionTimeout": "1s",
  };
  server = start(process.env.WEED, ["server", ...Object.entries(options).map(([name, value]) => `-${name}=${value}`)], { cwd: dir, timeout: 900000 });
  const answers = (url, init) => {
    assert.equal(server.child.exitCode, null, server.output.stderr);
    return fetch(url, { ...init, signal: AbortSignal.timeout(5000) }).then((response) => response.ok, () => false);
  };
  // A folder there is a bucket.
  await eventually(() => answers(`http://127.0.0.1:${ports["filer.port"]}/buckets/bucket/ready`, { method: "PUT", body: "x" }));
  await eventually(() => answers(`http://127.0.0.1:${ports["s3.port"]}/status`));
  return { signal: (name) => server.child.kill(name), url: (root, secret = SECRET) => `http://${KEY}:${secret}@127.0.0.1:${ports["s3.port"]}/bucket/${root}` };
}

test("R2 on SeaweedFS", async (t) => {
  const store = await seaweed(t);
  const server = await host(t, tenants("one", "two", "many"), ["--r2-url", store.url("cases")], { threads: 2, timeout: 900000 });
  // The gateway answers some time before it can store.
  await eventually(async () => (await inTenant(server, "many", async (bucket) => (await bucket.put("a", "x")).size)) === 1);
  await testBackEnd(t, server);

  await t.test("a listing folds more keys than the store gives at once", async () => {
    const steps = async (bucket, { keys }) => {
      const names = ["a", ...Array.from({ length: 1100 }, (_, i) => `b/${i}`), "c/1", "d"];
      for (let i = 0; i < names.length; i += 50) await Promise.all(names.slice(i, i + 50).map((name) => bucket.put(name, "")));
      const first = await bucket.list();
      const second = await bucket.list({ cursor: first.cursor });
      return [keys(await bucket.list({ delimiter: "/" })), String([...keys(first), ...keys(second)]) === String(names.sort()), second.truncated];
    };
    assert.deepEqual(await inTenant(server, "many", steps), [["a", "d", "[b/]", "[c/]"], true, false]);
  });

  await t.test("what one node streams in, another streams out, in less memory than it has", async (t) => {
    const small = await host(t, tenants("one"), ["--r2-url", store.url("cases"), "--memory-mb", "8"]);
    const body = helpers().pattern(48 << 20);
    assert.equal(await small.get("one", "/large", { method: "PUT", body }), `200 ${md5(body)}`);
    for (const node of [server, small]) assert.equal(md5(await buffer(await download(node, "one", "large"))), md5(body));
  });

  await t.test("a wrong secret is refused", async (t) => {
    const wrong = await host(t, tenants("one"), ["--r2-url", store.url("cases", "wrong")]);
    assert.equal(await wrong.get("one", "/k"), "200 Error: get: the object store answered 403 SignatureDoesNotMatch (10001)");
  });

  await t.test("a store that is stopped is an error, until it goes on", async (t) => {
    const hasty = await host(t, tenants("one"), ["--r2-url", `${store.url("hasty")}?timeout-ms=1000`]);
    const put = () => inTenant(hasty, "one", async (bucket) => (await bucket.put("k", "abc")).size);
    store.signal("SIGSTOP");
    assert.equal(await put().finally(() => store.signal("SIGCONT")), "Error: put: the object store is unavailable: Connection timed out (10043)");
    await eventually(async () => (await put()) === 3, "a put that works");
  });

  await t.test("the project r2-files passes", async () => {
    const serve = [WEFT, "serve", "{project}", "--listen", "127.0.0.1:{port}", "--data-dir", "{data}", "--r2-url", store.url("project")];
    assert.match(await succeeds(process.execPath, [`${ROOT}/tests/projects/check.mjs`, "--only", "r2-files", "--", ...serve], { timeout: 600000 }), /\b0 failed/);
  });
});
