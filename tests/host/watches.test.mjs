// inotify's watches last only while something that is served depends on them.
import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";
import { eventually } from "../support/weft.mjs";
import { inTenant, tenants } from "../state/kv.mjs";
import { at, link } from "./deploying.mjs";
import { host, says } from "./support.mjs";

function watches({ pid }) {
  const fd = fs.readdirSync(`/proc/${pid}/fd`).find((name) => {
    try {
      return fs.readlinkSync(`/proc/${pid}/fd/${name}`).includes("inotify");
    } catch {
      return false;
    }
  });
  return fs.readFileSync(`/proc/${pid}/fdinfo/${fd}`, "latin1").match(/^inotify wd:/gm).length;
}

test("old releases, unused folders and removed tenants keep no watch", async (t) => {
  const server = await host(t, { ".releases/.keep": "" });
  for (let n = 1; n <= 10; n++) {
    server.write(`.releases/${n}/lib/word.js`, `export default "${n}";`);
    server.write(`.releases/${n}/index.js`, `import word from "./lib/word.js"; export default { fetch: () => new Response(word) };`);
    link(server.dir, `.releases/${n}`, "app");
    await server.answers("app", `200 ${n}`);
  }
  assert.equal(watches(server), 4, "the folder, .releases, the last release and its lib");
  server.write(".releases/unused/lib/word.js", "");
  fs.rmSync(at(server, "app"));
  await server.reaches("tenants", 0);
  await eventually(() => watches(server) === 1);
});

test("a data folder that is made in the served one gets no watch, which each write would wake", async (t) => {
  const server = await host(t, tenants("app"));
  await inTenant(server, "app", (kv) => kv.put("key", ""));
  // Once this has been seen, so has the data folder.
  server.write("late.js", says("late"));
  await server.reaches("tenants", 2);
  assert.equal(watches(server), 2, "the folder and the project");
});

test("moving the served folder away is logged, since its successor is not watched", async (t) => {
  const server = await host(t, {});
  fs.renameSync(server.dir, `${server.dir}.old`);
  t.after(() => fs.rmdirSync(`${server.dir}.old`));
  await server.logged(/has been moved; a new folder of that name needs a restart/);
});
