// A folder of tenants: routing, settings, what each may import, and weft check.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import http from "node:http";
import path from "node:path";
import { test } from "node:test";
import { ROOT, listen, run, tempDir } from "../support/weft.mjs";
import { BALLAST, COUNTER, handler, host, says } from "./support.mjs";

const ENV = handler("return Response.json(env);");
const IMPORTER = handler(`
  const specifier = new URL(request.url).searchParams.get("of");
  return new Response(await import(specifier).then((module) => JSON.stringify(module.default), (error) => error.name));`);

test("the first label of the Host header picks the tenant, unless a host setting does", async (t) => {
  const server = await host(t, {
    "shop.js": says("shop"),
    "Blog/index.js": says("blog"),
    "both.js": says("file"),
    "both/index.js": says("folder"),
    "assets/logo.txt": "",
    ".hidden.js": says("hidden"),
    "not.a.label.js": says("dots"),
    "weft.ini": "[blog]\nhost = example.com, shop.example.org\n",
  });
  for (const [name, answer] of Object.entries({
    "shop.localhost:80": "200 shop",
    "SHOP.example.com": "200 shop",
    "blog.localhost": "200 blog",
    "Example.COM.:8080": "200 blog",
    "shop.example.org": "200 blog",
    "both.localhost": "200 file",
    "www.example.com": "404 Not Found",
    "assets.localhost": "404 Not Found",
    ".hidden": "404 Not Found",
    "not.a.label": "404 Not Found",
    "weft.ini": "404 Not Found",
    "127.0.0.1": "404 Not Found",
  })) assert.equal(await server.get(name), answer, name);
  await server.logged(/not\.a\.label\.js is not served/);
});

test("a tenant's section beats the flags, which beat [global]", async (t) => {
  const server = await host(t, {
    "a.js": ENV,
    "b.js": ENV,
    "weft.ini": "[b]\nenv.THREE = section\n[global]\nenv.ONE = global\nenv.TWO = global\nenv.THREE = global\n",
  }, ["--env", "TWO=flag", "--env", "THREE=flag"]);
  assert.equal(await server.get("a"), '200 {"ONE":"global","TWO":"flag","THREE":"flag"}');
  assert.equal(await server.get("b"), '200 {"ONE":"global","TWO":"flag","THREE":"section"}');
});

test("limits and the outbound policy are each tenant's own", async (t) => {
  const port = await listen(t, http.createServer((_, response) => response.end("up")));
  const source = handler(`
    if (path === "/big") return new Response(String(new Uint8Array(20 << 20).length >> 20));
    return fetch("http://127.0.0.1:${port}/").catch(() => new Response("refused"));`);
  const server = await host(t, { "free.js": source, "held.js": source, "weft.ini": "[free]\nallow-net = 127.0.0.1\n[held]\nmemory-mb = 8" });
  assert.deepEqual(
    [await server.get("free"), await server.get("held"), await server.get("free", "/big"), await server.get("held", "/big")],
    ["200 up", "200 refused", "200 20", "503 Service Unavailable"],
  );
});

test("an error in weft.ini stops start-up, with its line", async (t) => {
  const dir = fs.realpathSync(tempDir(t, { "weft.ini": "[global]\n\ncpu-sm = 5\n" }));
  const { code, stderr } = await run(["serve", dir]);
  assert.deepEqual([code, stderr], [1, `weft: ${dir}/weft.ini:3: unknown option 'cpu-sm'; did you mean 'cpu-ms'?\n`]);
});

test("a running server keeps its settings until weft.ini is right again", async (t) => {
  const server = await host(t, { "a.js": ENV, "count.js": COUNTER, "weft.ini": "[a]\nenv.V = 1" });
  assert.deepEqual([await server.get("a"), await server.get("count")], ['200 {"V":"1"}', "200 1"]);
  server.write("weft.ini", "[a]\nenv.V = 2\nwall-ms = soon");
  await server.logged(/weft\.ini:3: bad value 'soon' for 'wall-ms'.*\(keeping the old settings\)/);
  assert.equal(await server.get("a"), '200 {"V":"1"}');
  assert.equal(await server.metric("config_errors_total"), 1);

  server.write("weft.ini", "[global]\nfreeze-ms = 9\n[a]\nenv.V = 3\nhost = new.test\n[nobody]");
  await server.answers("new.test", '200 {"V":"3"}');
  await server.logged(/a change of 'freeze-ms' needs a restart/);
  await server.logged(/weft\.ini:6: there is no tenant 'nobody'/);
  assert.equal(await server.get("count"), "200 2", "a tenant whose settings are the same keeps its instance");

  fs.rmSync(path.join(server.dir, "weft.ini"));
  await server.answers("a", "200 {}");
});

test("a tenant's modules may import each other, in cycles, as JSON and on demand", async (t) => {
  const server = await host(t, {
    "app/index.js": handler(`
      const late = await import("./lib/late.js");
      const named = await import(\`./words/\${path.slice(1)}.json\`, { with: { type: "json" } });
      return Response.json([a(), data, late.default, named.default, import.meta.url.endsWith("/app/index.js")]);`,
    `import { a } from "./lib/a.js"; import data from "./data.json" with { type: "json" };`),
    "app/lib/a.js": `import { b } from "./b.js"; export const a = () => "a" + b(); export const c = "c";`,
    "app/lib/b.js": `\uFEFFimport { c } from "../lib/a.js";\r\nexport const b = () => "b" + c;${BALLAST}`,
    "app/lib/late.js": "export default await Promise.resolve('late');",
    "app/data.json": '\uFEFF{ "n": 1 }',
    "app/words/en.json": '"one"',
    "app/unused.js": "this does not parse, and nothing imports it",
  });
  assert.equal(await server.get("app", "/en"), '200 ["abc",{"n":1},"late","one",true]');
});

test("a tenant reads nothing outside its own folder", async (t) => {
  const outside = tempDir(t, { "secret.js": "export default 'secret';" });
  const server = await host(t, {
    "other/index.js": "export default 'secret';",
    "sibling.js": "export default 'secret';",
    "weft.ini": "[global]\nenv.SECRET = secret",
    "lone.js": IMPORTER,
    "box/index.js": IMPORTER,
    "box/own.js": "export default 'own';",
    "up/index.js": `import "../other/index.js";${says("loaded")}`,
    "linked/index.js": `import "./link.js";${says("loaded")}`,
    "peer.js": `import "./sibling.js";${says("loaded")}`,
  }, [], {
    prepare(dir) {
      fs.symlinkSync("../other/index.js", path.join(dir, "box/link.js"));
      fs.symlinkSync("../other", path.join(dir, "box/door"));
      fs.symlinkSync(path.join(outside, "secret.js"), path.join(dir, "box/far.js"));
      fs.symlinkSync("own.js", path.join(dir, "box/near.js"));
      fs.symlinkSync("../sibling.js", path.join(dir, "linked/link.js"));
      fs.symlinkSync(path.join(outside, "secret.js"), path.join(dir, "away.js"));
      execFileSync("mkfifo", [path.join(dir, "fifo.js")]);
    },
  });
  const imports = (tenant, specifier) => server.get(tenant, `/?of=${encodeURIComponent(specifier)}`);
  assert.equal(await imports("box", "./own.js"), '200 "own"');
  assert.equal(await imports("box", "./near.js"), '200 "own"');
  for (const specifier of [
    "../other/index.js", "./%2e%2e/sibling.js", "./link.js", "./door/index.js", "./far.js", "../weft.ini",
    path.join(outside, "secret.js"), `file://${server.dir}/sibling.js`,
  ]) assert.equal(await imports("box", specifier), "200 TypeError", specifier);
  for (const specifier of ["./sibling.js", "./weft.ini", "./box/own.js"]) assert.equal(await imports("lone", specifier), "200 TypeError");
  for (const [tenant, cause] of Object.entries({
    up: /up\/index\.js: cannot import '\.\.\/other\/index\.js': it is outside the tenant's own folder/,
    linked: /linked\/link\.js: it is outside the tenant's own folder/,
    peer: /peer\.js: cannot import '\.\/sibling\.js': a tenant that is one file can import no other/,
    away: /away\.js: it is outside/,
    fifo: /fifo\.js: it is not a regular file/,
  })) {
    assert.equal(await server.get(tenant), "500 Internal Server Error");
    await server.logged(cause);
  }
});

test("weft check reports each tenant that cannot load", async (t) => {
  const dir = fs.realpathSync(tempDir(t, {
    "good.js": says("ok") + BALLAST,
    "syntax.js": "\nlet let;",
    "throws/index.js": "null.x;",
    "empty.js": "",
    "assets/logo.txt": "",
  }));
  const { code, stdout, stderr } = await run(["check", dir]);
  assert.deepEqual([code, stdout], [1, ""]);
  assert.deepEqual(
    stderr.replaceAll(`${dir}/`, "").match(/^weft: [^:\n]*(:\d)?/gm).sort(),
    ["weft: 3 of 4 tenants failed to load", "weft: empty.js", "weft: syntax.js:2", "weft: throws/index.js"],
  );
  assert.deepEqual(await run(["check", path.join(dir, "good.js")]), { code: 0, signal: null, stdout: "ok: 1 tenant loads\n", stderr: "" });
  assert.match((await run(["check", path.join(dir, "assets")])).stderr, /has no NAME\.js and no NAME\/index\.js/);
});

test("the example folder does what its comments say", async (t) => {
  const example = path.join(ROOT, "examples/hosting/tenants");
  assert.equal((await run(["check", example])).stdout, "ok: 3 tenants load\n");
  const server = await host(t, {}, [], { prepare: (dir) => fs.cpSync(example, dir, { recursive: true }) });
  assert.equal(await server.get("hello"), "200 Good day from hello.localhost");
  assert.equal(await server.get("www.shop.example", "/tea"), '200 {"name":"tea","price":4,"currency":"EUR"}');
  assert.equal(await server.get("spin"), "503 Service Unavailable");
});

test("files that were meant to be tenants or settings, but are misnamed, are pointed out", async (t) => {
  const early = ["my shop.js", "shop.v2.js", "shop.mjs", "shop.JS", "caf\u00e9/index.js"];
  const server = await host(t, { ...Object.fromEntries(early.map((name) => [name, says("")])), "Weft.INI": "", "notes.txt": "", ".hidden.js": "" });
  server.write("late\nline.js", says(""));
  await server.logged(/late\n\tline.js is not served: a tenant is NAME.js or NAME\/index.js/);
  for (const name of early) assert.ok(server.log.includes(`/${name.split("/")[0]} is not served`), name);
  assert.match(server.log, /Weft.INI is not read: name it weft.ini/);
  assert.doesNotMatch(server.log, /notes|hidden/);
});

test("a module loads the same with a BOM, CRLF and a shebang", async (t) => {
  const source = "import data from './data.json' with { type: 'json' };\nexport default { fetch: () => Response.json([data, `a\nb`]) };\n";
  const saved = (text) => `\uFEFF${text.replaceAll("\n", "\r\n")}`;
  const server = await host(t, {
    "bom/index.js": saved(source), "bom/data.json": saved("[\n1]\n"),
    "bang/index.js": saved(`#!/usr/bin/env weft\n${source}`), "bang/data.json": "[1]",
  });
  for (const name of ["bom", "bang"]) assert.equal(await server.get(name), '200 [[1],"a\\nb"]');
});
