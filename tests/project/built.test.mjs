// Projects that need no bundler, alone and as tenants.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, test } from "node:test";
import { host, says } from "../host/support.mjs";
import { answers, built, config, ok } from "./deploying.mjs";

const serve = (t, files, args, options) => host(t, files, args, { threads: 2, ...options });
const remove = (server, name) => fs.rmSync(path.join(server.dir, name), { recursive: true });
const HASH = "0123456789abcdef0123456789abcdef01234567";

describe("a built project", { concurrency: true }, () => {
  test("is redeployed when its config or its variables change, unless they are broken", async (t) => {
    const files = { "wrangler.jsonc": built({ vars: { A: { n: 1 }, B: "config", C: "config" } }), ".dev.vars": "B=file\nC=file", "out/index.js": answers("[env.A, env.B, env.C]") };
    const server = await serve(t, files, ["--env", "C=operator"]);
    assert.equal(await server.get("any"), ok([{ n: 1 }, "file", "operator"]));
    server.write(".dev.vars", "B=saved");
    await server.answers("any", ok([{ n: 1 }, "saved", "operator"]));
    server.write("wrangler.jsonc", built({ vectorize: [{ binding: "V", index_name: "v" }] }));
    await server.logged(/wrangler\.jsonc:6: 'vectorize' is not supported.*\(still serving the previous version\)/);
    assert.equal(await server.get("any"), ok([{ n: 1 }, "saved", "operator"]));
    server.write("wrangler.jsonc", built({ vars: { A: 2 } }));
    await server.answers("any", ok([2, "saved", "operator"]));
  });

  test("keeps its variables and assets while they are away for a moment", async (t) => {
    const files = { "wrangler.json": built({ assets: { directory: "public" } }), ".dev.vars": "A=1", "out/index.js": answers("env.A"), "public/a.txt": "one" };
    const server = await serve(t, files);
    for (const name of [".dev.vars", "public/a.txt", "wrangler.json"]) {
      remove(server, name);
      await sleep(150);
      assert.deepEqual([await server.get("any"), await server.get("any", "/a.txt")], [ok("1"), "200 one"]);
      server.write(name, files[name]);
    }
    assert.doesNotMatch(server.log, /error|deployed/);
  });

  test("imports text, data, JSON and CommonJS by its rules, also under wrangler's hashed names", async (t) => {
    const server = await serve(t, {
      "wrangler.json": built({ rules: [{ type: "Text", globs: ["notes/*.md"], fallthrough: true }, { type: "CommonJS", globs: ["old/*.js"] }] }),
      "out/index.js": answers("[page, note, [...new Uint8Array(data)], json, a, (await import('./late.mjs')).default, (await import(`./notes/${'b'}.md`)).default]", `
        import page from "./page.html"; import note from "./${HASH}-a.md"; import data from "./d.bin"; import json from "./j.json"; import a from "./old/a.js";`),
      "out/page.html": "<é>",
      [`out/${HASH}-a.md`]: "# a",
      "out/notes/b.md": "# b",
      "out/d.bin": Buffer.of(0, 255),
      "out/j.json": "[1]",
      "out/late.mjs": "export default 'late';",
      "out/old/a.js": "#!/usr/bin/env node\nexports.early = 1; sloppy = require('./b.cjs'); exports.b = sloppy; // no line break follows",
      "out/old/b.cjs": "module.exports = [require('./a').early, require('../j.json'), typeof require('node:events').once];",
    });
    assert.equal(await server.get("any"), ok(["<é>", "# a", [0, 255], [1], { early: 1, b: [1, [1], "function"] }, "late", "# b"]));
  });

  test("follows a framework's pointer, also while its build writes everything again", async (t) => {
    const output = (version) => ({
      "build/client/v.txt": version,
      [`build/server/chunk-${version}.js`]: `export default "${version}";`,
      "build/server/index.js": answers("[code, env.V, await (await env.ASSETS.fetch('http://a/v.txt')).text()]", `import code from "./chunk-${version}.js";`),
      "build/server/wrangler.json": built({ main: "index.js", vars: { V: version }, assets: { directory: "../client", binding: "ASSETS" } }),
      ".wrangler/deploy/config.json": '{"configPath":"../../build/server/wrangler.json"}',
    });
    const server = await serve(t, { "wrangler.toml": 'main = "missing.ts"', ...output("a") });
    const seen = new Set([await server.get("any")]);
    remove(server, "build");
    for (const [name, content] of Object.entries(output("b"))) {
      await sleep(40);
      seen.add(await server.get("any"));
      server.write(name, content);
    }
    await server.answers("any", ok(["b", "b", "b"]));
    seen.delete(ok(["b", "b", "b"]));
    assert.deepEqual([...seen], [ok(["a", "a", "a"])]);
  });

  test("may be given by a config whose assets are beside its folder, and needs no script", async (t) => {
    const files = { "server/site.jsonc": config({ assets: { directory: "..\\client" } }), "client/index.html": "home" };
    const server = await serve(t, files, [], { file: "server/site.jsonc" });
    assert.deepEqual([await server.get("any"), await server.get("any", "/none")], ["200 home", "404 "]);
    server.write("client/index.html", "new");
    await server.answers("any", "200 new");
  });

  test("may have links to a monorepo's variables and assets", async (t) => {
    const files = { "apps/a/wrangler.json": built({ assets: { directory: "public" } }), "apps/a/out/index.js": answers("env.A"), ".env": "A=1", "shared/a.txt": "one" };
    const prepare = (dir) => [["../../.env", ".env"], ["../../shared", "public"]].forEach(([to, name]) => fs.symlinkSync(to, `${dir}/apps/a/${name}`));
    const server = await serve(t, files, [], { file: "apps/a", prepare });
    assert.deepEqual([await server.get("any"), await server.get("any", "/a.txt")], [ok("1"), "200 one"]);
    server.write(".env", "A=2");
    await server.answers("any", ok("2"));
  });

  test("takes its environment from the option, or else from CLOUDFLARE_ENV", async (t) => {
    const files = { "wrangler.json": built({ env: { a: { vars: { E: "a" } }, b: { vars: { E: "b" } } } }), "out/index.js": answers("env.E") };
    const options = { env: { CLOUDFLARE_ENV: "a" } };
    const servers = await Promise.all([[], ["--wrangler-env", "b"]].map((args) => serve(t, files, args, options)));
    assert.deepEqual(await Promise.all(servers.map((server) => server.get("any"))), [ok("a"), ok("b")]);
  });

  test("is a tenant, whose environment and secrets the operator's settings give", async (t) => {
    const server = await serve(t, {
      "weft.ini": "[global]\nwrangler-env = a",
      "shop/wrangler.json": built({ env: { a: { vars: { E: "a" } }, b: { vars: { E: "b" } } } }),
      "shop/out/index.js": answers("env.E"),
      "plain/wrangler.json": config({ main: "src/main.js", vars: { E: "top" }, env: { other: {} } }),
      "plain/src/main.js": answers("env.E"),
      "needy/wrangler.json": built({ secrets: { required: ["KEY"] } }),
      "needy/out/index.js": answers("env.KEY"),
      "becomes/index.js": answers("env.E ?? null"),
    }, [], { env: { CLOUDFLARE_ENV: "b" } });
    assert.deepEqual([await server.get("shop"), await server.get("plain"), await server.get("becomes")], [ok("a"), ok("top"), ok(null)]);
    assert.equal(await server.get("needy"), "500 Internal Server Error");
    await server.logged(/needy\/wrangler\.json:\d+: the required secret 'KEY' has no value/);
    server.write("weft.ini", "[shop]\nwrangler-env = b\n[needy]\nenv.KEY = k");
    server.write("becomes/wrangler.json", config({ main: "index.js", vars: { E: "project" } }));
    await server.answers("shop", ok("b"));
    await server.answers("needy", ok("k"));
    await server.answers("becomes", ok("project"));
  });

  test("as a tenant, has no tool run for it and reads nothing that is not its own", async (t) => {
    const everything = { rules: [{ type: "Text", globs: ["**/*.vars", "**/.env*", "**/*.txt"] }] };
    const importing = (name, specifier) => ({ [`${name}/wrangler.json`]: built(everything), [`${name}/out/index.js`]: answers("x", `import x from "${specifier}";`) });
    const causes = {
      typed: /typed\/wrangler\.json:4: 'main' needs a bundler; the host runs no tenant's build tools/,
      packaged: /cannot import 'hono': it is a package; the host runs no tenant's build tools/,
      up: /up\/wrangler\.json:4: 'main' leads to .*other\.js, outside the tenant's own folder/,
      site: /site\/wrangler\.json:\d+: 'assets\.directory' leads to .*, outside the tenant's own folder/,
      pointer: /vars\/wrangler\.json.*outside the tenant's own folder/,
      peek: /peek\/\.wrangler.*'configPath' must name a \.json/,
      misled: /misled\/wrangler\.json:1: expected a value.*not 'KEY'/,
      folder: /folder\/wrangler\.json:4: 'main' is a folder/,
      based: /cannot import '\.\.\/\.\.\/vars\/a\.txt': it is outside the tenant's own folder/,
      door: /door\/out\/index\.js: it is outside the tenant's own folder/,
      window: /window\/wrangler\.json:\d+: 'assets': .*it leads out of its folder/,
      linked: /linked\/\.dev\.vars.*outside the tenant's own folder/,
      vars: /vars\/\.dev\.vars: a file of variables is never a module/,
      alias: /alias\/out\/a\.txt: a file of variables is never a module/,
      stored: /stored\/data\/a\.txt: it is in the data folder/,
      wasm: /wasm\/out\/a\.wasm: \w+ modules are not supported/,
    };
    const server = await serve(t, {
      "weft.ini": "[global]\ndata-dir = stored/data",
      "other.js": says("other"),
      "typed/wrangler.json": config({ main: "src/index.ts", build: { command: "touch ran" } }),
      "typed/src/index.ts": says("typed"),
      "packaged/wrangler.json": config({ main: "main.js" }),
      "packaged/main.js": 'import "hono";',
      "up/wrangler.json": built({ main: "../other.js" }),
      "site/wrangler.json": config({ assets: { directory: ".." } }),
      "pointer/.wrangler/deploy/config.json": '{"configPath":"../../../vars/wrangler.json"}',
      "peek/.wrangler/deploy/config.json": '{"configPath":"../../.dev.vars"}', "peek/.dev.vars": "SECRET=1",
      "misled/wrangler.json": "KEY=SECRET",
      "folder/wrangler.json": built({ main: "." }),
      ...importing("based", "../../vars/a.txt"), "based/wrangler.json": built({ base_dir: "../vars", ...everything }), "vars/a.txt": "SECRET",
      "door/wrangler.json": built(),
      "window/wrangler.json": config({ assets: { directory: "public" } }),
      "linked/wrangler.json": built(),
      "linked/out/index.js": answers("env"),
      ...importing("vars", "../.dev.vars"), "vars/.dev.vars": "SECRET=1",
      ...importing("alias", "./a.txt"), "alias/.env.local": "SECRET=1",
      ...importing("stored", "../data/a.txt"), "stored/data/a.txt": "",
      ...importing("wasm", "./a.wasm"), "wasm/out/a.wasm": "\0asm",
    }, [], {
      prepare(dir) {
        fs.symlinkSync("../vars/.dev.vars", `${dir}/linked/.dev.vars`);
        fs.symlinkSync("../linked/out", `${dir}/door/out`);
        fs.symlinkSync("../vars", `${dir}/window/public`);
        fs.symlinkSync("../.env.local", `${dir}/alias/out/a.txt`);
      },
    });
    for (const [tenant, cause] of Object.entries(causes)) {
      assert.equal(await server.get(tenant), "500 Internal Server Error", tenant);
      await server.logged(cause);
    }
    assert.equal(fs.existsSync(`${server.dir}/typed/ran`), false);
    assert.doesNotMatch(server.log, /SECRET/);
  });
});

describe("a wrangler config that merely lies", { concurrency: true }, () => {
  const tenants = { "wrangler.toml": 'main = "a.js"\ncompatibility_date = "2026-01-01"', "a.js": says("a"), "b/index.js": says("b") };

  test("beside a weft.ini and tenants is passed over", async (t) => {
    const server = await serve(t, { ...tenants, "weft.ini": "[b]\nhost = shop.example" });
    assert.deepEqual([await server.get("a"), await server.get("shop.example"), await server.get("c")], ["200 a", "200 b", "404 Not Found"]);
    await server.logged(/is a folder of tenants.*to serve the project, give the path of that config/);
  });

  test("beside tenants alone makes a project, and the log has the way back", async (t) => {
    const server = await serve(t, tenants);
    assert.equal(await server.get("b"), "200 a");
    await server.logged(/if b is meant to be a tenant, add a weft\.ini/);
  });

  test("beside a tenant's index.js is passed over if it names nothing, and else the error has the way back", async (t) => {
    const server = await serve(t, {
      "idle/wrangler.toml": 'name = "idle"\ntype = "javascript"', "idle/index.js": says("idle"),
      "bound/wrangler.json": config({ main: "index.js", vectorize: [{ binding: "V" }] }), "bound/index.js": says("bound"),
      "unbuilt/wrangler.json": built(), "unbuilt/index.js": says("unbuilt"),
      "site/wrangler.json": config({ assets: { directory: "public" } }), "site/public/index.html": "page", "site/index.js": says("site"),
    });
    assert.deepEqual([await server.get("idle"), await server.get("site")], ["200 idle", "200 page"]);
    await server.logged(/site\/wrangler\.json has no 'main'; to serve \S+index\.js by itself/);
    for (const name of ["bound", "unbuilt"]) {
      assert.equal(await server.get(name), "500 Internal Server Error");
      await server.logged(new RegExp(`to serve \\S+/${name}/index\\.js by itself, move the wrangler config`));
    }
  });
});
