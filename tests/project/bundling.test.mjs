// Projects that weft bundles: with Debian's esbuild, and with a script that stands in for wrangler.
import assert from "node:assert/strict";
import fs from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, test } from "node:test";
import { host, says } from "../host/support.mjs";
import { WEFT, eventually, start, tempDir } from "../support/weft.mjs";
import { answers, check, config, ok } from "./deploying.mjs";

const serve = (t, files, args, options) => host(t, files, args, { threads: 1, ...options });
const read = (file) => (fs.existsSync(file) ? fs.readFileSync(file, "utf8") : "");
const executable = (name) => (dir) => fs.chmodSync(`${dir}/${name}`, 0o755);
const WRANGLER = "node_modules/.bin/wrangler";

describe("bundling", { concurrency: true }, () => {
  test("esbuild honours the config as wrangler does", async (t) => {
    const server = await serve(t, {
      "wrangler.json": config({
        main: "src/index.ts", compatibility_flags: ["nodejs_compat"], define: { MODE: '"a b"' }, alias: { absent: "./src/shim.js" },
        tsconfig: "other.json", rules: [{ type: "Text", globs: ["**/*.md"], fallthrough: true }],
      }),
      "other.json": '{"compilerOptions":{"baseUrl":".","paths":{"@/*":["src/*"]}}}',
      "src/index.ts": answers("[MODE as string, process.env.NODE_ENV, where, old, shim, note, [...new Uint8Array(data)], typeof env]", `
        import where from "where"; import old from "old"; import shim from "absent"; import note from "@/note.md"; import data from "./d.bin";
        import { env } from "cloudflare:workers";`),
      "src/shim.js": "export default 'shim';",
      "src/note.md": "# é",
      "src/d.bin": Buffer.of(0, 255),
      "node_modules/where/package.json": '{"exports":{"node":"./node.js","workerd":"./workerd.js","default":"./node.js"}}',
      "node_modules/where/workerd.js": "export default 'workerd';",
      "node_modules/old/index.js": "module.exports = [new (require('events'))().emit('x'), require('node:buffer').Buffer === require('buffer/').Buffer];",
    });
    assert.equal(await server.get("any"), ok(["a b", "production", "workerd", [false, true], "shim", "# é", [0, 255], "object"]));
    server.write("src/note.md", "saved");
    await eventually(async () => (await server.get("any")).includes("saved"));
  });

  test("a save of any source redeploys, and errors and stacks name their places in the sources", async (t) => {
    const server = await serve(t, {
      "app/wrangler.json": config({ main: "src/index.ts" }),
      "app/src/index.ts": answers("word()", 'import { word } from "../../shared/word";'),
      "shared/word.ts": "export const word = (): string => 'one';",
    }, [], { file: "app" });
    assert.equal(await server.get("any"), ok("one"));
    server.write("shared/word.ts", "\nexport const word = (: string;");
    await server.logged(/cannot bundle .*index\.ts: esbuild failed.*\(still serving the previous version\)\n[^]*shared\/word\.ts:2:21/);
    server.write("shared/word.ts", 'export { word } from "../app/src/new";');
    await server.logged(/Could not resolve/);
    assert.equal(await server.get("any"), ok("one"));
    server.write("app/src/new.ts", "type T = 1;\n\nexport function word(): T {\n  throw new Error('new');\n}");
    await server.answers("any", "500 Internal Server Error");
    await server.logged(new RegExp(`at word \\(${fs.realpathSync(server.dir)}/app/src/new\\.ts:4:`));
  });

  test("new variables never go out with the old code", async (t) => {
    const version = (v) => config({ main: "index.js", define: { V: `${v}` }, vars: { V: v }, build: { command: "sleep 0.2" } });
    const server = await serve(t, { "wrangler.json": version(1), "index.js": answers("[V, env.V]") });
    const seen = new Set([await server.get("any")]);
    server.write("wrangler.json", version(2));
    await eventually(async () => seen.add(await server.get("any")).has(ok([2, 2])));
    assert.deepEqual([...seen], [ok([1, 1]), ok([2, 2])]);
  });

  test("a build command runs for a save, but not for what it writes itself nor for variables", async (t) => {
    const server = await serve(t, {
      "wrangler.json": config({ main: "dist/index.js", build: { command: "echo >> runs; mkdir -p dist; cp src/index.js dist; echo same > src/made.txt" } }),
      "src/index.js": answers("[1, env.A]"),
    });
    const runs = () => read(`${server.dir}/runs`).length;
    server.write("src/index.js", answers("[2, env.A]"));
    await server.answers("any", ok([2, null]));
    const before = runs();
    server.write(".dev.vars", "A=a");
    await server.answers("any", ok([2, "a"]));
    await sleep(300);
    assert.equal(runs(), before);
    server.child.kill("SIGHUP");
    await eventually(() => runs() > before);
    server.child.kill("SIGTERM");
  });

  test("the project's own wrangler is preferred, and only asked for a dry run with no telemetry", async (t) => {
    const server = await serve(t, {
      [WRANGLER]: `#!/bin/sh
        echo "$WRANGLER_SEND_METRICS $DO_NOT_TRACK $(helper) $*" > asked
        for arg; do case $arg in --outdir=*) out=\${arg#*=};; --metafile=*) echo "Unknown argument: metafile"; exit 1;; esac; done
        mkdir "$out"; cat src/*.js > "$out/main.js"; cp src/a.txt "$out/${"0".repeat(40)}-a.txt"`,
      "node_modules/.bin/helper": "#!/bin/sh\necho local",
      "app/wrangler.json": config({ main: "src/main.js", env: { live: {} } }),
      "app/src/main.js": answers("[a, b]", `import a from "./${"0".repeat(40)}-a.txt";`),
      "app/src/more.js": "const b = 1;",
      "app/src/a.txt": "one",
    }, ["--wrangler-env", "live"], { file: "app", prepare: (dir) => [WRANGLER, "node_modules/.bin/helper"].forEach((name) => executable(name)(dir)) });
    assert.equal(await server.get("any"), ok(["one", 1]));
    assert.match(read(`${server.dir}/app/asked`), /^false 1 local deploy --dry-run --outdir=\S+ --config=\S+app\/wrangler\.json --env=live /);
    server.write("app/src/a.txt", "two");
    await server.answers("any", ok(["two", 1]));
    server.write("app/src/more.js", "const b = 2;");
    await server.answers("any", ok(["two", 2]));
  });

  test("a wrangler that has no Node.js to run on gives way to esbuild", async (t) => {
    const scripts = ["#!/bin/sh\necho 'Wrangler requires at least Node.js v99.0.0.'; exit 1", "#!/usr/bin/env node-that-is-absent"];
    await Promise.all(scripts.map(async (script) => {
      const files = { [WRANGLER]: script, "wrangler.json": config({ main: "index.ts" }), "index.ts": answers("1 as number") };
      const server = await serve(t, files, [], { prepare: executable(WRANGLER) });
      assert.equal(await server.get("any"), ok(1));
      await server.logged(/wrangler cannot run, so esbuild is used; install a Node\.js.*\n.*(v99|absent)/);
    }));
  });

  test("a project's path and its config's text stay text, and a config that was broken can be mended", async (t) => {
    const home = `my é=ü [name] $(touch ran) 'a' 100% #1`, text = '$(touch ran) `b` "c" --minify';
    const toml = (value) => `main = "src/-a b.ts"\ncompatibility_date = "2026-01-01"\n[[rules]]\ntype = "Text"\nglobs = ["**/*.md"]
      [vars]\nV = "top"\n[env.x.vars]\nV = ${value}\n[env.x.define]\nD = '${JSON.stringify(text)}'`;
    const server = await serve(t, {
      [`${home}/wrangler.toml`]: toml(1),
      [`${home}/src/-a b.ts`]: answers("[env.V, D, note, process.env.NODE_ENV]", 'import note from "./né w.md";'),
      [`${home}/src/né w.md`]: "note",
    }, ["--wrangler-env", "x"], { file: "link", prepare: (dir) => fs.symlinkSync(home, `${dir}/link`), env: { NODE_ENV: 'a"b' } });
    assert.equal(await server.get("any"), ok([1, text, "note", 'a"b']));
    server.write(`${home}/wrangler.toml`, toml("="));
    await server.logged(/wrangler\.toml:9: .*\(still serving the previous version\)/);
    server.write(`${home}/wrangler.toml`, toml(2));
    await server.answers("any", ok([2, text, "note", 'a"b']));
    assert.equal(fs.existsSync(`${server.dir}/${home}/ran`), false);
  });

  test("the tools and their files go when weft is killed", async (t) => {
    const temporary = tempDir(t);
    const script = "#!/bin/sh\ntouch own\ntrap '' TERM\nsleep 60 &\ntrap 'rm own; exit' TERM\necho $! > pid\nwait";
    const dir = tempDir(t, { "wrangler.json": config({ main: "index.js" }), "index.js": says(""), [WRANGLER]: script });
    executable(WRANGLER)(dir);
    const weft = start(WEFT, ["serve", dir, "--listen=127.0.0.1:0"], { env: { TMPDIR: temporary } });
    t.after(() => weft.child.kill("SIGKILL"));
    const pid = await eventually(() => read(`${dir}/pid`).trim());
    assert.equal(fs.readdirSync(temporary).length, 1);
    weft.child.kill("SIGKILL");
    await eventually(() => !/^\d+ \(.*\) [RS]/.test(read(`/proc/${pid}/stat`)) && !fs.readdirSync(temporary).length);
    assert.equal(fs.existsSync(`${dir}/own`), false);
  });

  test("what keeps a project from being bundled is named", async (t) => {
    const project = (source, fields) => ({ "wrangler.json": config({ main: "index.ts", ...fields }), "index.ts": source, "a.wasm": "", ".dev.vars": "A=1" });
    const cases = [
      [/cannot bundle gone\.ts: wrangler\.json:4: 'main': No such file/, project("", { main: "gone.ts" })],
      [/no wrangler and there is no esbuild/, project(says("")), { env: { PATH: "/nonexistent" } }],
      [/'build\.command' failed with status 3\n\s+why/, project("", { build: { command: "echo why; exit 3" } })],
      [/resolve "one"[^]*resolve "two"/, project('import "one"; import "two";')],
      [/a\.wasm: \w+ modules are not supported/, project(answers("a", 'import a from "./a.wasm";'))],
      [/\.dev\.vars, but variables and stored data are never modules/, project(answers("a", 'import a from "./.dev.vars";'), { rules: [{ type: "Text", globs: ["**/*.vars"] }] })],
      [/index\.ts: 'node:events' has no export named 'nope'/, project(answers("nope", 'import { nope } from "node:events";'))],
    ];
    await Promise.all(cases.map(async ([cause, files, options]) => {
      const [status, ...lines] = await check(t, files, "", [], options);
      assert.match(lines.join("\n"), cause);
      assert.equal(status, 1);
    }));
  });
});
