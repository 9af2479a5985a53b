// What process, fs and zlib show and cost a function, and how they end a program.
import assert from "node:assert/strict";
import test from "node:test";
import { compareWithNode } from "../support/compare.mjs";
import { eventually, run, serve, tempDir } from "../support/weft.mjs";

await compareWithNode(new URL("system-corpus.js", import.meta.url).href);

const FUNCTION = `
  import fs from "node:fs";
  import { createRequire } from "node:module";
  import zlib from "node:zlib";
  import "./data/note.txt";
  import "./data/table.json";
  const outcome = (steps) => { try { return steps(); } catch (error) { return error.code; } };
  let served = 0, meet;
  const routes = {
    served: () => ++served,
    globals: () => [process.env, global === globalThis, typeof Buffer, typeof setTimeout(() => {}), process.argv],
    bundle: () => [
      process.cwd(), fs.readdirSync(".", { recursive: true }).sort(), fs.readFileSync("data/note.txt", "utf8"),
      ...["/bundle/index.js", new URL(import.meta.url), "../etc/passwd"].map((path) => outcome(() => fs.readFileSync(path))),
      outcome(() => fs.unlinkSync("data/note.txt")),
    ],
    require: () => ["./data/table", "/bundle/data/note.txt", "../wrangler.json", "native:process"]
      .map((id) => outcome(() => createRequire(import.meta.url)(id))),
    async tmp(name) {
      fs.writeFileSync("/tmp/" + name, name);
      process.chdir("/tmp");
      await (meet ? meet() : new Promise((resolve) => { meet = resolve; setTimeout(resolve, 5000); }));
      return fs.readdirSync(".");
    },
    scratch: () => fs.writeFileSync("/tmp/large", new Uint8Array(6 << 20)) ?? process.cwd(),
    fill() { for (let i = 0; ; i++) fs.writeFileSync("/tmp/" + i, new Uint8Array(1 << 20)); },
    expand: () => outcome(() => zlib.gunzipSync(Buffer.concat(Array(40).fill(zlib.gzipSync(new Uint8Array(1 << 20)))))),
    frame: () => outcome(() => zlib.zstdDecompressSync(Buffer.from("28b52ffd008809000061", "hex"))),
    hoard() { for (const all = []; ; ) all.push(zlib.createGzip()); },
    window: () => zlib.brotliCompressSync(new Uint8Array(1 << 20), { params: { [zlib.constants.BROTLI_PARAM_LGWIN]: 24 } }),
    grind() { for (const bytes = crypto.getRandomValues(new Uint8Array(60000)); ; ) zlib.brotliCompressSync(bytes); },
    print: () => [process.stdout.isTTY, process.stdout.write("one "), process.stdout.write("line\\n"), fs.writeSync(2, "rest")],
    exit() { try { process.exit(3); } finally { console.log("went on"); } },
  };
  export default {
    async fetch(request) {
      const [, name, argument] = new URL(request.url).pathname.split("/");
      return Response.json(await routes[name](argument));
    },
  };`;

test("in a function", async (t) => {
  const project = tempDir(t, {
    "wrangler.json": JSON.stringify({
      name: "system", main: "out/index.js", no_bundle: true, compatibility_date: "2026-03-01",
      compatibility_flags: ["nodejs_compat"], vars: { TEXT: "text", JSON: { a: [1] } },
    }),
    "out/index.js": FUNCTION,
    "out/data/note.txt": "a note",
    "out/data/table.json": "[1, 2]",
  });
  const server = await serve(t, [project, "--threads", "1", "--memory-mb", "32", "--cpu-ms", "600"]);
  const ask = (path) => fetch(new URL(path, server.origin)).then(async (response) => (response.ok ? response.json() : response.status));
  const log = () => server.output.stdout + server.output.stderr;

  await t.test("process.env has the variables, and nothing of the host's", async () => {
    assert.deepEqual(await ask("globals"), [{ TEXT: "text", JSON: '{"a":[1]}' }, true, "function", "object", ["weft"]]);
  });

  await t.test("fs and require() reach the bundle and nothing else", async () => {
    assert.deepEqual(await ask("bundle"), [
      "/bundle", ["data", "data/note.txt", "data/table.json", "index.js"], "a note", "EACCES", "ENOENT", "ENOENT", "EPERM",
    ]);
    assert.deepEqual(await ask("require"), [[1, 2], "a note", "MODULE_NOT_FOUND", "MODULE_NOT_FOUND"]);
  });

  await t.test("each request has its own /tmp and working folder, which go with it", async () => {
    assert.deepEqual(await Promise.all([ask("tmp/a"), ask("tmp/b")]), [["a"], ["b"]]);
    for (let i = 0; i < 10; i++) assert.equal(await ask("scratch"), "/bundle");
  });

  await t.test("output that cannot fit is refused, and the instance goes on", async () => {
    assert.deepEqual([await ask("served"), await ask("expand"), await ask("served")], [1, "ERR_BUFFER_TOO_LARGE", 2]);
    assert.deepEqual([await ask("frame"), await ask("served")], ["ZSTD_error_frameParameter_windowTooLarge", 3]);
  });

  await t.test("the standard streams go to the log by lines", async () => {
    assert.deepEqual(await ask("print"), [null, true, true, 4]);
    await eventually(() => /info .*: one line\n/.test(log()) && /error .*: rest\n/.test(log()));
  });

  await t.test("/tmp and the coders count towards the limits", async () => {
    for (const path of ["fill", "hoard", "window", "grind"]) assert.deepEqual([await ask(path), await ask("served")], [503, 1], path);
    await eventually(() => log().match(/over the \w+/g)?.join() === "over the memory,over the memory,over the memory,over the CPU");
  });

  await t.test("process.exit() runs no more of the request", async () => {
    assert.deepEqual([await ask("exit"), await ask("served")], [503, 1]);
    await eventually(() => log().includes("process.exit(3) API was called"));
    assert.doesNotMatch(log(), /went on/);
  });
});

async function program(t, source, ...args) {
  const cwd = tempDir(t, { "main.js": `import process from "node:process"; ${source}` });
  const { code, stdout, stderr } = await run(["run", "main.js", ...args], { cwd, env: { ...process.env, GREETING: "a=b" } });
  return [code, stdout, stderr];
}

test("a program has its own arguments, environment and streams", async (t) => {
  const source = `process.stdout.write(process.argv.slice(2) + process.env.GREETING); process.stderr.write("!"); process.exit(4);`;
  assert.deepEqual(await program(t, source, "x", "y"), [4, "x,ya=b", "!"]);
});

test("a program ends with its exitCode, after `exit`, and does not wait for a timer that is not referenced", async (t) => {
  const source = `import { setInterval } from "node:timers";
    setInterval(() => {}, 1).unref();
    process.on("unhandledRejection", (reason) => (process.exitCode = reason));
    process.on("exit", (code) => console.log("exit", code));
    Promise.reject(5);`;
  assert.deepEqual(await program(t, source), [5, "exit 5\n", ""]);
});

test("importing process, fs and zlib does not load node:stream", async (t) => {
  const source = `import "node:fs"; import { gzipSync } from "node:zlib"; gzipSync("a");
    const loaded = () => Symbol.for("nodejs.stream.errored") in ReadableStream.prototype;
    console.log(process.stdout.isTTY, process.stdout.fd, loaded(), process.stdout.writable, loaded());`;
  assert.deepEqual(await program(t, source), [0, "undefined 1 false true true\n", ""]);
});
