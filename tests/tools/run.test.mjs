import assert from "node:assert/strict";
import test from "node:test";
import { run, tempDir } from "../support/weft.mjs";

const runFiles = (t, files, ...args) => run(["run", ...(args.length ? args : ["main.js"])], { cwd: tempDir(t, files) });

async function prints(t, files, stdout, ...args) {
  assert.deepEqual(await runFiles(t, files, ...args), { code: 0, signal: null, stdout, stderr: "" });
}

async function fails(t, files, pattern, ...args) {
  const { code, stderr, stdout } = await runFiles(t, files, ...args);
  assert.match(stderr, pattern);
  assert.deepEqual([code, stdout], [1, ""]);
}

test("modules import each other, JSON too, by relative URLs", (t) => prints(t, {
  "main.js": `import { b } from "./a b/b.js"; import data from "./d.JSON" with { type: "json" };
    console.log(b, Object.entries(data)[0], (await import("./a%20b/b.js")).b === b)`,
  "a b/b.js": `export const b = import.meta.url.split("/").slice(-2).join("/");`,
  "d.JSON": `\ufeff{"__proto__": "é"}\r\n`,
}, "a%20b/b.js [ '__proto__', 'é' ] true\n"));

test("a query or a fragment makes another module, and another shared worker", (t) => prints(t, {
  "main.js": `for (const suffix of ["", "?a/b", "#c", "?a/b", ""]) await import("./C%23/m.js" + suffix);
    console.log((await import("./d.json?v=1.2", { with: { type: "json" } })).default);
    for (const url of ["w.js?a", "w.js?b", "w.js?a"]) {
      console.log((await new Promise((resolve) => (new SharedWorker(url).port.onmessage = resolve))).data);
    }
    onerror = (message, file, line) => (console.log(file.split("/").pop(), line), true);
    await import("./e.js?x");`,
  "C#/m.js": `import { name } from "./n.js"; console.log(name(import.meta.url), name(import.meta.resolve("./o.js?p")));`,
  "C#/n.js": `export const name = (url) => url.split("C%23/")[1];`,
  "d.json": "7",
  "w.js": "let n = 0; onconnect = ({ source }) => source.postMessage(location.search + ++n);",
  "e.js": "\nreportError(new Error());",
}, "m.js o.js?p\nm.js?a/b o.js?p\nm.js#c o.js?p\n7\n?a1\n?b1\n?a2\ne.js?x 2\n"));

test("import.meta.resolve takes any URL, and no package's name", async (t) => {
  await prints(t, { "main.js": `console.log(import.meta.resolve("HTTP://A/b/../c"))` }, "http://a/c\n");
  await fails(t, { "main.js": `import.meta.resolve("hono")` }, /TypeError: .*'hono' is not a URL/);
});

test("a module's microtasks come before its importer's", (t) => prints(t, {
  "main.js": `await import("./m.js"); console.log("imported")`,
  "m.js": `(async () => { for (let i = 0; i < 9; i++) await 0; console.log("module"); })()`,
}, "module\nimported\n"));

test("a module's throw is reported in a microtask", (t) => prints(t, {
  "main.js": `onerror = () => (console.log("error"), true);
    queueMicrotask(() => (console.log("first"), queueMicrotask(() => console.log("last"))));
    throw 0;`,
}, "first\nerror\nlast\n"));

test("one task reports all the rejections of a checkpoint", (t) => prints(t, {
  "main.js": `onunhandledrejection = ({ reason }) => (console.log(reason), scheduler.postTask(() => console.log("task")), false);
    Promise.reject("a"); Promise.reject("b");`,
}, "a\nb\ntask\ntask\n"));

test("a yield in an idle callback continues in the background", (t) => prints(t, {
  "main.js": `requestIdleCallback(async () => {
    for (const priority of ["background", "user-visible"]) scheduler.postTask(() => console.log(priority), { priority });
    await scheduler.yield();
    console.log("continued");
  })`,
}, "user-visible\ncontinued\nbackground\n"));

test("a BOM, a shebang and CRLF change nothing, line numbers included", (t) =>
  fails(t, { "main.js": "\ufeff#!/usr/bin/env weft\r\n\r\nfunction f() { null.x; }\r\nf();\r\n" }, /at f \(.*main\.js:3:/));

test("a syntax error names its file and line", (t) =>
  fails(t, { "main.js": `import "./b.js"`, "b.js": "\n\nlet = = 1" }, /SyntaxError.*\n\s+at .*b\.js:3/));

test("a missing file is named", async (t) => {
  await fails(t, {}, /^weft: main\.js: No such file or directory\n$/);
  await fails(t, { "main.js": `import "./gone.js"` }, /cannot load .*gone\.js: No such file/);
  await fails(t, { "main.js/x": "" }, /main\.js: Is a directory/);
});

test("a failed import can be tried again, also in a cycle", (t) => prints(t, {
  "main.js": `for (const name of "aab") await import("./" + name + ".js").catch((e) => console.log(/gone/.test(e)))`,
  "a.js": `import "./b.js"; import "./gone.js";`,
  "b.js": `import "./a.js";`,
}, "true\ntrue\ntrue\n"));

test("importing what is absent says so by name", async (t) => {
  const cases = {
    "node:fss": /'node:fss'.*Node\.js has no such module/,
    hono: /'hono'.*bundle them/,
    "weft:nothing": /'weft:nothing'.*no such module/,
    "native:console": /'native:console'.*no such module/,
    "weft:web/console/inspect.js": /no such module/,
    "http://127.0.0.1:1/x.js": /only local files/,
  };
  for (const [specifier, pattern] of Object.entries(cases)) await fails(t, { "main.js": `import "${specifier}"` }, pattern);
});

test("an uncaught error or rejection ends the program at once, with its causes", async (t) => {
  const later = "setTimeout(console.log, 20, 'later');";
  await fails(t, { "main.js": `${later} setTimeout(() => { throw new Error("a", { cause: new TypeError("b") }) })` },
    /^Uncaught Error: a\n\s+at .*main\.js:1.*\nCaused by: TypeError: b/);
  await fails(t, { "main.js": `Promise.reject({ code: 7 }); ${later}` }, /^Uncaught \(in promise\) { code: 7 }\n$/);
  await fails(t, { "main.js": `await 0; queueMicrotask(() => {}); throw new RangeError("late")` }, /RangeError: late/);
});

test("a top-level await or spin that can never finish is an error", async (t) => {
  for (const source of ["await new Promise(() => {})", `import { spin } from "weft:agents"; spin(new Promise(() => {}))`]) {
    await fails(t, { "main.js": source }, /main\.js: a top-level await can never finish/);
  }
});

test("an endless waitAsync and a finalization registry are not pending", (t) => prints(t, {
  "main.js": `Atomics.waitAsync(new Int32Array(new SharedArrayBuffer(4)), 0, 0);
    self.r = new FinalizationRegistry(console.log); r.register(self, "never"); console.log("end")`,
}, "end\n"));

test("--script runs a classic script", (t) =>
  prints(t, { "s.js": "var a = 1; console.log(this.a)" }, "1\n", "--script", "s.js"));

test("--globals may await", (t) => prints(t, {
  "g.js": "export const a = await new Promise((resolve) => setTimeout(resolve, 1, 5))",
  "main.js": "console.log(a)",
}, "5\n", "--globals", "g.js", "main.js"));

test("--can-block allows Atomics.wait, which a child's time limit ends", (t) => prints(t, {
  "main.js": `import { runScript } from "weft:sandbox";
    const cell = new Int32Array(new SharedArrayBuffer(4));
    console.log(Atomics.wait(cell, 0, 0, 1));
    console.log(runScript("for (;;) Atomics.wait(cell, 0, 0)", { globals: { cell }, timeoutMs: 10 }).error.name);`,
}, "timed-out\nTimeoutError\n", "--can-block", "main.js"));

test("a script gets what follows its name, and sets the exit status", async (t) => {
  const files = { "main.js": `import { args, exit } from "weft:process"; console.log(args); try { exit(3); } finally { console.log("no"); }` };
  const { code, stdout } = await runFiles(t, files, "main.js", "--help", "é");
  assert.deepEqual([code, stdout], [3, "[ '--help', 'é' ]\n"]);
});

test("a wrong call exits 2 and names the option", async () => {
  const cases = [[[], /a command is needed/], [["rnu"], /did you mean 'run'/], [["run"], /a FILE is needed/],
    [["run", "--scrpt", "x"], /scrpt/], [["run", "--io", "kqueue", "x"], /io.*kqueue|kqueue.*io/]];
  for (const [args, pattern] of cases) {
    const { code, stderr } = await run(args);
    assert.match(stderr, pattern);
    assert.equal(code, 2);
  }
});

test("every command has --help and --version", async () => {
  for (const command of [[], ["run"], ["serve"], ["check"]]) {
    assert.match((await run([...command, "--help"])).stdout, new RegExp(`^usage: ${["weft", ...command].join(" ")}`, "i"));
    assert.match((await run([...command, "--version"])).stdout, /^weft.* \d+\.\d+\.\d+\n$/);
  }
});
