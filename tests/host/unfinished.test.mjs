// Files that are still being written, or are away for a moment.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import path from "node:path";
import { test } from "node:test";
import { ROOT, WEFT, eventually, run, start, tempDir, threadCount } from "../support/weft.mjs";
import { COUNTER, host, says } from "./support.mjs";
import { NOBODY, at, backdate, canBeNobody, canLaunch, launch, link, seen } from "./deploying.mjs";

// The user and the capabilities that systemd gives to our unit.
const unit = fs.readFileSync(path.join(ROOT, "examples/hosting/weft.service"), "utf8");
const capabilities = (key) => ["-all", ...(new RegExp(`^${key}=(.*)`, "m").exec(unit)?.[1].match(/(?<=CAP_)\w+/g) ?? []).map((name) => `+${name.toLowerCase()}`)].join();
const AS_UNIT = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups", "--no-new-privs", `--bounding-set=${capabilities("CapabilityBoundingSet")}`,
  `--inh-caps=${capabilities("AmbientCapabilities")}`, `--ambient-caps=${capabilities("AmbientCapabilities")}`];

const LIST = "export const list = [];\nlist.push(1);\n";
const lister = (from) => `import { list } from "${from}"; export default { fetch: () => new Response(list.join()) };`;
const ENV = "export default { fetch: (request, env) => Response.json(env) };";
const CLOCK = { "clock.js": says("0") };

// Writes `first`, which is valid by itself. What it returns writes `rest`, and closes the file.
function begin(file, first, rest = "list.push(2);\n") {
  const fd = fs.openSync(file, "w");
  fs.writeSync(fd, first);
  return () => (fs.writeSync(fd, rest), fs.closeSync(fd));
}

// Most of their time is spent waiting, so they run side by side.
test("unfinished files", { concurrency: 6 }, async (suite) => {
  const running = [];
  const rule = (name, body, options = {}) => running.push(suite.test(name, options, body));

  for (const [who, user] of [["their owner", {}], ["another user", NOBODY]]) {
    const options = { skip: user === NOBODY && !canBeNobody && "only root can run it as another user" };
    const ruleForUser = (name, body) => rule(`${name}, for ${who}`, body, options);
    const serving = (t, files) => host(t, { ...CLOCK, ...files }, [], { ...user, prepare: (dir) => (fs.chmodSync(dir, 0o755), backdate(dir, 10)) });

    ruleForUser("a redeploy waits for each open file, through SIGHUP and a long pause", async (t) => {
      const server = await serving(t, {
        "module/index.js": lister("./list.js"), "module/list.js": "export const list = [0];",
        "json/index.js": `import n from "./n.json" with { type: "json" }; export default { fetch: () => Response.json(n) };`, "json/n.json": "0",
        "map.js": says("0"),
        "fresh/index.js": says("0"),
        "env.js": ENV, "weft.ini": "[env]\nenv.A = 0",
      });
      const all = () => Promise.all(["module", "json", "map", "fresh", "env"].map((name) => server.get(name)));
      const before = ["200 0", "200 0", "200 0", "200 0", '200 {"A":"0"}'];
      assert.deepEqual(await all(), before);
      fs.mkdirSync(at(server, "fresh/new/er"), { recursive: true });
      await seen(server);
      const writers = [
        begin(at(server, "module/list.js"), LIST),
        begin(at(server, "json/n.json"), "1", "2"),
        begin(at(server, "map.js.map"), '{"sources":[],', '"mappings":""}'),
        begin(at(server, "fresh/new/er/list.js"), LIST),
        begin(at(server, "weft.ini"), "[env]\nenv.A = 1", "2"),
      ];
      server.write("module/other.txt", "");
      server.write("map.js", says("1,2"));
      server.write("fresh/index.js", lister("./new/er/list.js"));
      process.kill(server.pid, "SIGHUP");
      for (const name of ["list.js", "n.json", "map.js.map", "er/list.js", "weft.ini"])
        await server.logged(new RegExp(`waiting for .*/${name}: it is still being written`));
      assert.deepEqual(await all(), before);
      writers.forEach((finish) => finish());
      for (const [name, answer] of Object.entries({ module: "1,2", json: "12", map: "1,2", fresh: "1,2", env: '{"A":"12"}' }))
        await server.answers(name, `200 ${answer}`);
      assert.doesNotMatch(server.log, /still serving|ignoring its source map/);
    });

    ruleForUser("a first request waits for an open file, and is refused if that takes long", async (t) => {
      const server = await serving(t, { "app/index.js": lister("./lib/list.js"), "app/lib/list.js": "" });
      const writers = [begin(at(server, "app/lib/list.js"), LIST), begin(at(server, ".new.js"), says("half"), "")];
      fs.renameSync(at(server, ".new.js"), at(server, "new.js"));
      await seen(server);
      assert.deepEqual(await Promise.all([server.get("app"), server.get("new")]), Array(2).fill("503 Service Unavailable"));
      await server.logged(/cannot read .*app\/lib\/list.js: it is still being written/);
      const waiting = server.get("app");
      await seen(server);
      writers.forEach((finish) => finish());
      assert.equal(await waiting, "200 1,2");
    });

    ruleForUser("a file that only its writer may read until it is written is waited for", async (t) => {
      const index = `export default { fetch: async () => new Response((await import("./list.js")).list.join()) };`;
      const server = await serving(t, { "app/index.js": index, "app/list.js": "export const list = [0];", "weft.ini": "[global]" });
      assert.equal(await server.get("app"), "200 0");
      const files = { "app/list.js": LIST, "weft.ini": "[global]" };
      const fds = Object.entries(files).map(([name, text]) => {
        fs.rmSync(at(server, name));
        const fd = fs.openSync(at(server, name), "w", 0o600);
        fs.writeSync(fd, text);
        return fd;
      });
      await server.logged(/waiting for .*list.js|denied|deployed/);
      assert.equal(await server.get("app"), "200 0");
      fds.forEach((fd) => (fs.fchmodSync(fd, 0o644), fs.closeSync(fd)));
      await server.answers("app", "200 1");
      assert.doesNotMatch(server.log, /denied/);
    });

    ruleForUser("a writer that overwrites a file and hangs is logged without another event", async (t) => {
      const server = await serving(t, { "app.js": says("old") });
      assert.equal(await server.get("app"), "200 old");
      await seen(server);
      const finish = begin(at(server, "app.js"), says("new"), "");
      await server.logged(/waiting for .*app.js/);
      finish();
      await server.answers("app", "200 new");
    });

    ruleForUser("a release that is linked too early is not deployed until it is written", async (t) => {
      const server = await serving(t, { "app/index.js": says("old") });
      assert.equal(await server.get("app"), "200 old");
      fs.mkdirSync(at(server, ".next"));
      await seen(server);
      server.write(".next/index.js", lister("./list.js"));
      const finish = begin(at(server, ".next/list.js"), LIST);
      fs.rmSync(at(server, "app"), { recursive: true });
      link(server.dir, ".next", "app");
      await server.logged(/waiting for .*app\/list.js/);
      assert.equal(await server.get("app"), "200 old");
      finish();
      await server.answers("app", "200 1,2");
    });

    ruleForUser("a writer that dies, hangs or is replaced does not stop deploys", async (t) => {
      const names = ["dies", "hangs", "replaced"];
      const server = await serving(t, Object.fromEntries(names.map((name) => [`${name}.js`, says("old")])));
      for (const name of names) assert.equal(await server.get(name), "200 old");
      const fds = names.map((name) => fs.openSync(at(server, `${name}.js`), "w"));
      fds.forEach((fd) => fs.writeSync(fd, says("written")));
      const writer = spawn("sleep", ["60"], { stdio: ["ignore", ...fds] });
      t.after(() => writer.kill());
      fds.forEach((fd) => fs.closeSync(fd));
      process.kill(server.pid, "SIGHUP");
      await seen(server);
      for (const name of names) assert.equal(await server.get(name), "200 old");

      const longAgo = new Date(Date.now() - 301000);
      fs.utimesSync(at(server, "hangs.js"), longAgo, longAgo);
      await server.answers("hangs", "200 written");
      fs.rmSync(at(server, "replaced.js"));
      server.write("replaced.js", says("new"));
      await server.answers("replaced", "200 new");
      writer.kill("SIGKILL");
      await server.answers("dies", "200 written");
    });
  }

  for (const [name, target, first, rest, answer] of [
    ["weft.ini", "", "[env]\nenv.A = 1", "2", '{"A":"12"}'],
    ["list.js", "app.js", LIST, undefined, "1,2"],
  ]) {
    rule(`start-up waits for ${name}`, async (t) => {
      const dir = tempDir(t, { "env.js": ENV, "app.js": lister("./list.js") });
      const finish = begin(path.join(dir, name), first, rest);
      const { child, output, exited } = start(WEFT, ["serve", path.join(dir, target), "--listen", "127.0.0.1:0", "--threads", String(threadCount())]);
      t.after(() => (child.kill("SIGKILL"), exited));
      await eventually(() => /waiting for|listening/.test(output.stderr + output.stdout));
      assert.match(output.stderr, new RegExp(`waiting for .*/${name}: it is still being written`));
      finish();
      const [, port] = await eventually(() => /listening on .*:(\d+)/.exec(output.stdout));
      const request = http.get({ host: "127.0.0.1", port, agent: false, headers: { host: "env" } });
      const [response] = await once(request, "response");
      assert.equal(String((await once(response, "data"))[0]), answer);
    });
  }

  rule("under the systemd unit, a file that was begun long before start-up is waited for", async (t) => {
    let finish;
    const server = await launch(t, AS_UNIT, { "app/index.js": lister("./list.js") }, (dir) => {
      fs.chmodSync(dir, 0o755);
      finish = begin(path.join(dir, "app/list.js"), LIST);
      backdate(dir, 10);
    });
    assert.equal(await server.get("app"), "503 Service Unavailable");
    finish();
    await server.answers("app", "200 1,2");
  }, { skip: !canLaunch(AS_UNIT) && "only root can run it as another user" });

  rule("a module in a folder that others may not enter yet counts as away", async (t) => {
    const index = `export default { fetch: async () => new Response((await import("./lib/list.js")).list.join()) };`;
    const server = await host(t, { ...CLOCK, "app/index.js": index, "app/lib/list.js": LIST }, [], { ...NOBODY, prepare: (dir) => (fs.chmodSync(dir, 0o755), backdate(dir, 10)) });
    assert.equal(await server.get("app"), "200 1");
    fs.chmodSync(at(server, "app/lib"), 0o700);
    server.write("app/lib/list.js", `${LIST}list.push(2);`);
    await seen(server);
    await seen(server);
    assert.equal(await server.get("app"), "200 1");
    fs.chmodSync(at(server, "app/lib"), 0o755);
    await server.answers("app", "200 1,2");
  }, { skip: !canBeNobody && "only root can run it as another user" });

  rule("weft check names a module that is being written", async (t) => {
    const dir = tempDir(t);
    t.after(begin(path.join(dir, "app.js"), says("half"), ""));
    const { code, stderr } = await run(["check", dir]);
    assert.equal(code, 1);
    assert.match(stderr, /app.js: it is still being written/);
  });

  rule("a tenant that is away for a moment keeps its instance", async (t) => {
    const folder = { "copied/index.js": `import "./part.js";${COUNTER}`, "copied/part.js": "globalThis.part = 1;" };
    const files = { "removed.js": COUNTER, "saved.js": COUNTER, "bundle.js": COUNTER, ...folder, "emptied/index.js": folder["copied/index.js"], "emptied/part.js": "1" };
    const server = await host(t, { ...CLOCK, ...files, "bundle/index.js": says("its sources") });
    const names = ["removed", "saved", "bundle", "copied", "emptied"];
    const counts = async (count) => assert.deepEqual(await Promise.all(names.map((name) => server.get(name))), names.map(() => `200 ${count}`));
    await counts(1);
    for (const name of ["removed.js", "bundle.js", "copied"]) fs.rmSync(at(server, name), { recursive: true });
    fs.renameSync(at(server, "saved.js"), at(server, "saved.js~"));
    server.write("emptied/part.js", "");
    await seen(server);
    await counts(2);
    server.write("copied/index.js", folder["copied/index.js"]);
    await seen(server);
    await counts(3);
    for (const [name, source] of Object.entries(files)) server.write(name, source);
    await seen(server);
    await counts(4);
    assert.doesNotMatch(server.log, /still serving|: removed\n/);
  });

  rule("a module that only import() names is waited for, and then done without", async (t) => {
    const source = (specifier) => `export default { fetch: async () => new Response(await import(${specifier}).then(() => "has", () => "lacks")) };`;
    const server = await host(t, { ...CLOCK, "a/index.js": source('"./late.js"'), "a/late.js": "1", "b/index.js": source('"./late" + ".js"'), "b/late.js": "1" });
    const both = async () => [await server.get("a"), await server.get("b")];
    assert.deepEqual(await both(), ["200 has", "200 has"]);
    for (const name of ["a", "b"]) fs.rmSync(at(server, `${name}/late.js`));
    await seen(server);
    assert.deepEqual(await both(), ["200 has", "200 has"]);
    for (const name of ["a", "b"]) await server.answers(name, "200 lacks");
  });

  rule("a tenant that stays away is removed, and starts afresh if it comes back", async (t) => {
    const server = await host(t, { "app.js": COUNTER, ".v1/index.js": COUNTER }, [], { prepare: (dir) => link(dir, ".v1", "linked") });
    assert.deepEqual([await server.get("app"), await server.get("linked")], ["200 1", "200 1"]);
    for (const name of ["app.js", ".v1"]) fs.rmSync(at(server, name), { recursive: true });
    await server.reaches("tenants", 0);
    assert.deepEqual([await server.get("app"), await server.get("linked")], ["404 Not Found", "404 Not Found"]);
    server.write(".v1/index.js", COUNTER);
    await server.answers("linked", "200 1");
    server.write("app.js", COUNTER);
    await server.answers("app", "200 1");
  });

  rule("weft.ini keeps its settings while it is away or empty, until that lasts", async (t) => {
    const ini = "[env]\nenv.A = 1\nhost = www.test";
    const server = await host(t, { ...CLOCK, "env.js": ENV, "weft.ini": ini });
    const file = at(server, "weft.ini");
    for (const away of [() => fs.rmSync(file), () => fs.renameSync(file, `${file}~`), () => fs.writeFileSync(file, "\n")]) {
      away();
      process.kill(server.pid, "SIGHUP");
      await seen(server);
      assert.equal(await server.get("www.test"), '200 {"A":"1"}');
      server.write("weft.ini", ini);
      await seen(server);
    }
    server.write("weft.ini", "");
    await server.answers("env", "200 {}");
  });

  await Promise.all(running);
});
