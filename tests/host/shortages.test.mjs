// A deploy that meets a shortage of watches, descriptors or threads is late, and never lost.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { test } from "node:test";
import { eventually } from "../support/weft.mjs";
import { NOBODY, canBeNobody, canLaunch, launch, link } from "./deploying.mjs";
import { BALLAST, host, says } from "./support.mjs";

const ENV = "export default { fetch: (request, env) => new Response(env.A) };";

// A new user namespace has inotify limits of its own, so the machine's stay as they are.
const withLimit = (name, value) => ["unshare", "-Ur", "sh", "-c", `echo ${value} > /proc/sys/user/${name} && exec "$@"`, "sh"];

// Sets a soft limit of the running server. What it returns puts the old one back.
function lower(server, resource, value, user) {
  const prlimit = (...args) => {
    const { status, stdout, stderr } = spawnSync("prlimit", ["--pid", String(server.pid), ...args], { encoding: "utf8", ...user });
    assert.equal(status, 0, stderr);
    return stdout.trim();
  };
  const old = prlimit(`--${resource}`, "--noheadings", "--output=SOFT");
  prlimit(`--${resource}=${value}:`);
  return () => prlimit(`--${resource}=${old}:`);
}

// Those threads alone have the batch policy.
const hasBackgroundThread = ({ pid }) => /SCHED_BATCH/.test(spawnSync("chrt", ["--all-tasks", "--pid", String(pid)]).stdout);

test("shortages", { concurrency: 6 }, async (suite) => {
  const running = [];
  const rule = (name, skip, body) => running.push(suite.test(name, { skip }, body));

  for (const [what, launcher] of [["one watch", withLimit("max_inotify_watches", 1)], ["no inotify", withLimit("max_inotify_instances", 0)]]) {
    rule(`with ${what}, every change is still noticed`, !canLaunch(launcher) && "it needs a user namespace", async (t) => {
      const files = { "app/index.js": says("old"), "env.js": ENV, ".config/weft.ini": "[env]\nenv.A = old", ".releases/.keep": "" };
      const server = await launch(t, launcher, files, (dir) => (link(dir, ".config/weft.ini", "weft.ini"), link(dir, ".releases/1", "late")));
      assert.deepEqual([await server.get("app"), await server.get("env")], ["200 old", "200 old"]);
      assert.match(server.log, /cannot watch .*raise the fs.inotify limits/);
      server.write("app/index.js", says("new"));
      server.write(".config/weft.ini", "[env]\nenv.A = new");
      await Promise.all(["app", "env"].map((name) => server.answers(name, "200 new")));
      server.write(".releases/1/index.js", says("new"));
      server.write("added.js", says("new"));
      await Promise.all(["late", "added"].map((name) => server.answers(name, "200 new")));
    });
  }

  rule("weft.ini is read once there are descriptors again", false, async (t) => {
    const server = await host(t, { "env.js": ENV, "app.js": says("old"), "weft.ini": "[env]\nenv.A = old" });
    assert.deepEqual([await server.get("app"), await server.get("env")], ["200 old", "200 old"]);
    const restore = lower(server, "nofile", 3);
    server.write("weft.ini", "[env]\nenv.A = new");
    server.write("app.js", says("new"));
    await server.logged(/app.js: Too many open files/);
    restore();
    await Promise.all(["app", "env"].map((name) => server.answers(name, "200 new")));
  });

  rule("a bundle is compiled once a thread can be started", !canBeNobody && "it needs a user that the limit binds", async (t) => {
    const server = await host(t, { "app.js": says("old") }, [], { ...NOBODY, prepare: (dir) => fs.chmodSync(dir, 0o755) });
    assert.equal(await server.get("app"), "200 old");
    const restore = lower(server, "nproc", 1, NOBODY);
    // On a slow machine even the first version needed a thread, which stays for a while.
    await eventually(() => !hasBackgroundThread(server), "the end of idle threads");
    server.write("app.js", says("new") + BALLAST);
    await server.logged(/no thread could be started/);
    restore();
    await server.answers("app", "200 new");
  });

  await Promise.all(running);
});
