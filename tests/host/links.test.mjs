// Deploying through links.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { at, link, seen } from "./deploying.mjs";
import { host, says } from "./support.mjs";

const ENV = "export default { fetch: (request, env) => new Response(env.V) };";
const IMPORTER = `import word from "./word.js"; export default { fetch: () => new Response(word) };`;
const word = (text) => `export default "${text}";`;

test("a link's target is followed through every hop", async (t) => {
  const files = { ".lib/a.js": says("1"), ".lib/b.js": says("3"), ".releases/1/index.js": says("1"), ".releases/2/index.js": says("2") };
  const server = await host(t, files, [], {
    prepare(dir) {
      link(dir, "a.js", ".lib/middle.js");
      link(dir, ".lib/middle.js", "file.js");
      link(dir, "1", ".releases/live");
      link(dir, ".releases/live", ".current");
      link(dir, ".current", "folder");
    },
  });
  assert.deepEqual([await server.get("file"), await server.get("folder")], ["200 1", "200 1"]);
  server.write(".lib/a.js", says("2"));
  await server.answers("file", "200 2");
  link(server.dir, "../.lib/b.js", ".lib/middle.js");
  await server.answers("file", "200 3");
  link(server.dir, "2", ".releases/live");
  await server.answers("folder", "200 2");
  server.write(".releases/2/index.js", says("edited"));
  await server.answers("folder", "200 edited");
  link(server.dir, ".releases/1", ".current");
  await server.answers("folder", "200 1");
});

test("so are links in a tenant's folder, and weft.ini as a link", async (t) => {
  const files = {
    "app/index.js": IMPORTER, "app/.v1/word.js": word("1"), "app/.v2/word.js": word("3"),
    "env.js": ENV, ".conf/1/ini": "[env]\nenv.V = 1", ".conf/2/ini": "[env]\nenv.V = 3",
  };
  const server = await host(t, files, [], {
    prepare(dir) {
      link(dir, ".v1", "app/.live");
      link(dir, ".live/word.js", "app/word.js");
      link(dir, "1", ".conf/live");
      link(dir, ".conf/live/ini", "weft.ini");
    },
  });
  assert.deepEqual([await server.get("app"), await server.get("env")], ["200 1", "200 1"]);
  server.write("app/.v1/word.js", word("2"));
  await server.answers("app", "200 2");
  link(server.dir, ".v2", "app/.live");
  await server.answers("app", "200 3");
  server.write(".conf/1/ini", "[env]\nenv.V = 2");
  await server.answers("env", "200 2");
  link(server.dir, "2", ".conf/live");
  await server.answers("env", "200 3");
});

test("a link that leads nowhere, or in a circle, becomes a tenant once it is mended", async (t) => {
  const server = await host(t, { "clock.js": says("0"), ".v1/index.js": says("1") }, [], {
    prepare: (dir) => (link(dir, ".a/b", "early"), link(dir, ".loop", "circle"), link(dir, "circle", ".loop")),
  });
  await seen(server);
  assert.deepEqual([await server.get("early"), await server.get("circle")], ["404 Not Found", "404 Not Found"]);
  server.write(".a/b/index.js", says("2"));
  await server.answers("early", "200 2");
  link(server.dir, ".v1", ".loop");
  await server.answers("circle", "200 1");
});

test("files made with O_TMPFILE or as hard links are deployed", async (t) => {
  const O_TMPFILE = 0o20000000 | fs.constants.O_DIRECTORY;
  const server = await host(t, { "clock.js": says("0"), ".store/a.js": says("1") });
  const publish = (name, content) => {
    const fd = fs.openSync(server.dir, O_TMPFILE | fs.constants.O_WRONLY);
    fs.writeSync(fd, content);
    execFileSync("ln", ["-L", `/proc/${process.pid}/fd/${fd}`, at(server, name)]);
    fs.closeSync(fd);
  };
  publish("env.js", ENV);
  await server.answers("env", "200 ");
  publish("weft.ini", "[env]\nenv.V = 1");
  await server.answers("env", "200 1");

  fs.linkSync(at(server, ".store/a.js"), at(server, "hard.js"));
  await server.answers("hard", "200 1");
  await seen(server);
  server.write(".store/a.js", says("2"));
  await server.answers("hard", "200 2");
});

// Replaces all the files of the volume at `dir`, in the steps that the kubelet takes.
function project(dir, version, files) {
  for (const [name, content] of Object.entries(files)) {
    fs.mkdirSync(path.dirname(path.join(dir, `..${version}`, name)), { recursive: true });
    fs.writeFileSync(path.join(dir, `..${version}`, name), content);
  }
  link(dir, `..${version}`, "..data");
  for (const [top] of Object.keys(files).map((name) => name.split("/")))
    if (!fs.existsSync(path.join(dir, top))) fs.symlinkSync(`..data/${top}`, path.join(dir, top));
  fs.rmSync(path.join(dir, `..${version - 1}`), { recursive: true, force: true });
}

for (const file of ["", "app.js", "dist/index.js"]) {
  test(`a Kubernetes volume is followed when ${file || "all of it"} is served`, async (t) => {
    const files = (n) => ({ "app.js": says(`${n}`), "dist/index.js": IMPORTER, "dist/word.js": word(n), "env.js": ENV, "weft.ini": `[env]\nenv.V = ${n}` });
    const server = await host(t, {}, [], { file, prepare: (dir) => project(dir, 1, files(1)) });
    for (let n = 1; n <= 3; n++) {
      if (n > 1) project(server.dir, n, files(n));
      for (const name of ["app", "dist", "env"]) await server.answers(name, `200 ${n}`);
    }
    assert.doesNotMatch(server.log, /still serving/);
  });
}

test("a single file that is a link imports from beside its target, wherever that moves", async (t) => {
  const files = { "1/main.js": IMPORTER, "1/word.js": word("1"), "2/main.js": IMPORTER, "2/word.js": word("2"), "word.js": word("beside the link"), "bin/.keep": "" };
  const server = await host(t, files, [], {
    file: "bin/app.js",
    prepare: (dir) => (link(dir, "1/main.js", "live.js"), link(dir, "../live.js", "bin/app.js")),
  });
  assert.equal(await server.get("any"), "200 1");
  link(server.dir, path.join(fs.realpathSync(server.dir), "2/main.js"), "live.js");
  await server.answers("any", "200 2");
});
