// From the folder to a version: what is left out, how changes deploy, and what a version holds.
import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { buffer } from "node:stream/consumers";
import { test } from "node:test";
import { inParallel, succeeds } from "../host/support.mjs";
import { eventually, run, tempDir } from "../support/weft.mjs";
import { hostProjects, project } from "./support.mjs";

const MIB = 1 << 20;
const versioned = (version) => `export default { fetch: async (request, env) => new Response("${version} " + await (await env.ASSETS.fetch("http://x/a.txt")).text()) };`;
const HOARD = `export default { async fetch(request, env) { for (const kept = []; ; ) kept.push(await env.ASSETS.fetch("http://x/large.bin")); } };`;
const hash = (bytes) => createHash("sha1").update(bytes).digest("hex");

// Larger than what a version keeps in memory. It is sparse, but no two of its MiBs are alike.
function writeHuge(file, mark) {
  const fd = fs.openSync(file, "w");
  for (let i = 0; i <= 33; i++) fs.writeSync(fd, `${mark} ${i}`, i * MIB);
  fs.closeSync(fd);
  return hash(fs.readFileSync(file));
}

test("what is no asset", async (t) => {
  const secrets = [".dev.vars", ".dev.vars.staging", ".env", "sub/.env.local", ".git/config", ".weft/db", ".wrangler/x", "_worker.js", "data/db"];
  const files = { ...Object.fromEntries(secrets.map((name) => [name, "A=1"])), "a.txt": "a", "sub/b.txt": "b", ".assetsignore": "!.env*\n!.dev.vars" };
  const args = ["--data-dir"];
  const prepare = (dir) => {
    const links = {
      "inside.txt": "sub/b.txt", "absolute.txt": path.join(dir, "site/public/a.txt"), alias: "sub", "sub/loop": "..", self: "self", "dangling.txt": "none",
      "config.json": "../wrangler.json", "out.txt": path.join(dir, "outside.txt"), up: "..", "vars.txt": ".dev.vars", "db.txt": "data/db",
    };
    for (const [name, target] of Object.entries(links)) fs.symlinkSync(target, path.join(dir, "site/public", name));
    args.push(path.join(dir, "site/public/data"));
  };
  const server = await hostProjects(t, [project("site", files), { "outside.txt": "outside" }], args, { file: "site", prepare });
  const toScript = (names) => Object.fromEntries(names.map((name) => [`/${name}`, "200 script"]));

  await t.test("secrets and the data folder, whatever .assetsignore says", () => server.table("site", toScript(secrets)));

  await t.test("a link is followed only inside the folder, and not to a secret", async () => {
    await server.table("site", { "/inside.txt": "200 b", "/absolute.txt": "200 a", "/alias/b.txt": "200 b" });
    await server.table("site", toScript(["config.json", "out.txt", "up/wrangler.json", "vars.txt", "db.txt", "alias/.env.local", "sub/loop/a.txt", "self", "dangling.txt"]));
    await server.logged(/public\/out\.txt is not served: it leads out of the assets' folder/);
  });
});

test("deploying assets", async (t) => {
  const server = await hostProjects(t, [
    project("site", { "a.txt": "one" }, {}, { script: versioned("v1") }),
    project("huge", { "small.txt": "small" }),
    project("tight", { "large.bin": Buffer.alloc(16 * MIB) }, {}, { script: null }),
    project("hoard", { "large.bin": Buffer.alloc(MIB) }, {}, { script: HOARD }),
    { "weft.ini": "[tight]\nmemory-mb = 8\n[hoard]\nmemory-mb = 8\n" },
  ], [], { threads: 1 });
  const at = (name) => path.join(server.dir, name);
  const bytesRead = () => Number(/rchar: (\d+)/.exec(fs.readFileSync(`/proc/${server.pid}/io`, "latin1"))[1]);
  const spool = () => fs.readdirSync(`/proc/${server.pid}/fd`).map((fd) => `/proc/${server.pid}/fd/${fd}`)
    .find((link) => fs.statSync(link, { throwIfNoEntry: false })?.isFile() && fs.readlinkSync(link).includes("weft-assets-"));
  const open = async (...request) => (await once(server.open(...request).end(), "response"))[0];

  await t.test("a file that is saved, added or removed makes a new version", async () => {
    assert.equal(await server.ask("site", "/a.txt"), "200 one");
    server.write("site/public/a.txt", "two");
    await server.answers("site", "200 two", "/a.txt");
    server.write("site/public/new/deep/b.txt", "added");
    await server.answers("site", "200 added", "/new/deep/b.txt");
    fs.rmSync(at("site/public/new/deep/b.txt"));
    await server.answers("site", "200 v1 two", "/new/deep/b.txt");
    server.write("site/public/_redirects", "/old /a.txt 200");
    await server.answers("site", "200 two", "/old");
  });

  await t.test("new assets wait for code that loads", async () => {
    server.write("site/src/index.js", "throw new Error('broken');");
    await server.reaches('deploys_total{tenant="site",result="failed"}', 1);
    server.write("site/public/a.txt", "three");
    await server.reaches('deploys_total{tenant="site",result="failed"}', 2);
    await server.table("site", { "/a.txt": "200 two", "/x": "200 v1 two" });
    server.write("site/src/index.js", versioned("v2"));
    await server.answers("site", "200 v2 three", "/x");
    assert.equal(await server.ask("site", "/a.txt"), "200 three");
  });

  await t.test("a file that is still open is not served in part", async () => {
    const fd = fs.openSync(at("site/public/a.txt"), "w");
    fs.writeSync(fd, "half");
    await new Promise((resolve) => setTimeout(resolve, 150));
    assert.equal(await server.ask("site", "/a.txt"), "200 three");
    fs.writeSync(fd, " and half");
    fs.closeSync(fd);
    await server.answers("site", "200 half and half", "/a.txt");
  });

  await t.test("a folder that a build has emptied keeps its version meanwhile", async () => {
    for (const name of fs.readdirSync(at("site/public"))) fs.rmSync(at(`site/public/${name}`), { recursive: true });
    await new Promise((resolve) => setTimeout(resolve, 150));
    assert.equal(await server.ask("site", "/a.txt"), "200 half and half");
    server.write("site/public/a.txt", "built");
    await server.answers("site", "200 built", "/a.txt");
  });

  await t.test("a download keeps its bytes when the file is overwritten and its version replaced", async () => {
    const first = writeHuge(at("huge/public/huge.bin"), "first");
    const responses = [await open("huge", "/huge.bin"), await open("huge", "/via/huge.bin")];
    writeHuge(at("huge/public/huge.bin"), "other");
    await eventually(async () => (await server.ask("huge", "/huge.bin", { headers: { range: "bytes=0-6" } })) === "206 other 0");
    // Out of the kernel's cache, so that the rest is read in the background.
    await succeeds("sync", [spool()]);
    await succeeds("dd", [`if=${spool()}`, "iflag=nocache", "count=0"]);
    for (const response of responses) assert.equal(hash(await buffer(response)), first);
  });

  await t.test("the copy of a file is freed with the last version and download that have it", async () => {
    await eventually(async () => (await server.ask("huge", "/script")) && fs.statSync(spool()).blocks * 512 < 40 * MIB);
  });

  await t.test("what a script leaves unread counts against its memory", async () => {
    assert.equal((await server.request("hoard", "/")).status, 503);
    assert.equal(await server.metric('kills_total{tenant="hoard",limit="memory"}'), 1);
    assert.equal((await server.request("hoard", "/large.bin")).body.length, MIB);
  });

  await t.test("a deploy does not read again what has not changed", async () => {
    let version = 0;
    // The first may, if the file was very new when it was last read.
    await eventually(async () => {
      const before = bytesRead();
      server.write("huge/public/small.txt", `v${++version}`);
      await server.answers("huge", `200 v${version}`, "/small.txt");
      assert.ok(version <= 2);
      return bytesRead() - before < MIB;
    });
  });

  await t.test("slow downloads are limited by the tenant's memory, and free their place when they end", async () => {
    const responses = [];
    for (let i = 0; i < 65; i++) responses.push(await open("tight", "/large.bin"));
    assert.deepEqual(responses.map((response) => response.statusCode), [...Array(64).fill(200), 503]);
    responses.forEach((response) => response.destroy());
    await eventually(async () => (await open("tight", "/large.bin")).destroy().statusCode === 200);
  });
});

test("large tenants leave memory for the assets of small ones", async (t) => {
  const large = Array.from({ length: 8 }, (_, i) => `large${i}`);
  const prepare = (dir) => large.forEach((name) => fs.truncateSync(path.join(dir, name, "public/a.bin"), 32 * MIB));
  const server = await hostProjects(t, [...large.map((name) => project(name, { "a.bin": "" })), project("small", ["a.txt"])], [],
    { prepare, threads: 1, env: { TMPDIR: "/nonexistent" } });
  const served = [];
  for (const name of large) served.push((await server.request(name, "/a.bin", { method: "HEAD" })).status === 200);
  assert.equal(served.filter(Boolean).length, 4);
  assert.equal(await server.ask("small", "/a.txt"), "200 a.txt");
});

test("each answer is of one whole version, while every thread serves during deploys", async (t) => {
  const bytes = (version) => String(version).repeat(200000), names = ["site/public/a.txt", "site/public/large.txt"];
  const server = await hostProjects(t, [project("site", { "a.txt": "0", "large.txt": bytes(0) })], [], { threads: 4 });
  let deploying = true;
  const deploys = (async () => {
    for (let version = 1; version <= 4; version++) {
      for (const [index, content] of [String(version), bytes(version)].entries()) {
        server.write("site/next", content);
        fs.renameSync(path.join(server.dir, "site/next"), path.join(server.dir, names[index]));
      }
      await server.answers("site", `200 ${bytes(version)}`, "/large.txt");
    }
  })().finally(() => (deploying = false));
  await Promise.all([deploys, inParallel(6, 6, async (i) => {
    const target = ["/a.txt", "/large.txt", "/via/large.txt"][i % 3];
    while (deploying) {
      const { status, body } = await server.request("site", target);
      assert.ok(status === 200 && body === (i % 3 ? bytes(body[0]) : body[0]), `${status}, ${body.length} bytes of ${target}`);
      (await once(server.open("site", target).end(), "response"))[0].destroy();
    }
  })]);
});

test("weft check says what is wrong with the assets", async (t) => {
  const check = async (files, prepare, env) => {
    const dir = path.join(tempDir(t, files), "site");
    prepare?.(path.join(dir, "public/big.bin"));
    const { code, stdout, stderr } = await run(["check", dir], { env });
    return `${code} ${stdout}${stderr}`;
  };
  const sized = (size) => (file) => fs.truncateSync(file, size);
  const site = project("site", { "big.bin": "" });
  const results = await Promise.all([
    check(project("site", {})),
    check(site, sized(128 * MIB + 1)),
    check(site, sized(33 * MIB), { TMPDIR: "/nonexistent" }),
    check(site, sized(MIB), { TMPDIR: "/nonexistent" }),
    check(project("site", ["a.txt"], { base_path: "https://example.com/" })),
  ]);
  assert.match(results[0], /^1 .*public: the folder of 'assets.directory' is missing/s);
  assert.match(results[1], /^1 .*big\.bin: an asset may have 128 MiB/s);
  assert.match(results[2], /^1 .*big\.bin: cannot keep a copy in \/nonexistent: No such file/s);
  assert.match(results[3], /^0 /);
  assert.match(results[4], /^1 .*'assets.base_path' must be a plain path/s);
});
