// The host's side of native code: its memory, its switch, its counters and its perf map.
import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";
import { SANITIZED, eventually, run, tempDir } from "../support/weft.mjs";
import { COUNTER, ONE_INSTANCE, handler, host } from "./support.mjs";
import { wrappedHost } from "./wrapped.mjs";

// With a count of its own in every test, the runner does not repeat this file.
const TWO = { threads: 2 };

const maps = ({ pid }) => fs.readFileSync(`/proc/${pid}/maps`, "latin1").trimEnd().split("\n");
const rightsOf = (lines) => lines.map((line) => line.split(" ")[1]).sort();
const views = (server, name = "memfd:weft-code") => rightsOf(maps(server).filter((line) => line.includes(name)));

// Of the view that runs. The kernel counts a page there from its first use until it is freed.
function residentKiB({ pid }) {
  return Number(/ r-xs .*memfd:weft-code.*\n(?:.*\n)*?Rss: +(\d+)/.exec(fs.readFileSync(`/proc/${pid}/smaps`, "latin1"))[1]);
}

const HOT = handler(`
  if (path !== "/") globalThis.kept = new Uint8Array(path.slice(1) << 20);
  return new Response(String(work()));`, `
  const text = "ab1 ".repeat(20000);
  // Between requests it is suspended in the middle of its compiled loop.
  const sums = (function* sum() {
    for (;;) {
      let total = 0;
      for (let i = 0; i < 60000; i++) total = (total + i) | 0;
      yield total;
    }
  })();
  const work = () => text.match(/[a-z]+\\d/g).length + sums.next().value;`);
const HOT_ANSWER = "200 1799990000";
const KINDS = ["function", "pattern"];
const compilations = (tenant, kind) => `jit_compilations_total{tenant="${tenant}",kind="${kind}"}`;

async function warm(server, tenant) {
  for (const kind of KINDS) {
    await eventually(async () => {
      assert.equal(await server.get(tenant), HOT_ANSWER);
      return server.metric(compilations(tenant, kind));
    }, `${tenant} compiled a ${kind}`);
  }
}

test("a locked-down host compiles, with no page both writable and executable, and counts it", async (t) => {
  const server = await host(t, { "hot.js": HOT }, ["--freeze-ms", "600000"], TWO);
  assert.deepEqual([views(server), residentKiB(server)], [["r-xs", "rw-s"], 0]);
  await warm(server, "hot");
  assert.deepEqual(rightsOf(maps(server)).filter((rights) => rights.includes("wx")), []);
  const bytes = await server.metric('jit_code_bytes{tenant="hot"}');
  assert.ok(bytes > 0 && bytes >= residentKiB(server) * 1024 && residentKiB(server) > 0);
  assert.equal(await server.metric("jit_refusals_total"), 0);
});

test("a tenant's own section turns it off or on, and a change replaces its instance", async (t) => {
  const server = await host(t, { "fast.js": HOT, "slow.js": HOT, "weft.ini": "[fast]\njit = on\n" }, ["--jit", "off", "--freeze-ms", "600000"], TWO);
  assert.equal(await server.get("slow"), HOT_ANSWER);
  await warm(server, "fast");
  assert.doesNotMatch((await server.admin("/metrics")).body, /^weft_jit_.*"slow"/m);

  server.write("weft.ini", "[slow]\njit = on\n");
  await eventually(async () => (await server.get("slow")) && server.metric('jit_code_bytes{tenant="slow"}'));
  await eventually(async () => (await server.get("fast")) === HOT_ANSWER && !(await server.metric('jit_code_bytes{tenant="fast"}')));
  assert.doesNotMatch(server.log, /needs a restart/);
});

const ENDINGS = {
  "a kill": [["--memory-mb", "32", "--freeze-ms", "600000"], async (server) => assert.equal(await server.get("hot", "/64"), "503 Service Unavailable")],
  "a freeze": [["--freeze-ms", "100"], (server) => server.reaches("thread_frozen_instances", 1)],
  "an eviction": [["--memory-budget-mb", "8", "--freeze-ms", "600000"], async (server) => {
    for (const tenant of ["hot", "other"]) assert.equal(await server.get(tenant, "/4"), HOT_ANSWER);
    await server.reaches('evictions_total{tenant="hot"}', 1);
  }],
};

for (const [ending, [flags, cause]] of Object.entries(ENDINGS)) {
  test(`${ending} gives the pages of code back, and the tenant compiles again`, async (t) => {
    const server = await host(t, { "hot.js": HOT, "other.js": HOT, "weft.ini": "[other]\njit = off\n" }, flags, { threads: 1 });
    await warm(server, "hot");
    await cause(server);
    await server.reaches("jit_code_bytes", 0);
    assert.equal(residentKiB(server), 0);
    const before = await server.metric("jit_compilations_total");
    assert.equal(await server.get("hot"), HOT_ANSWER);
    await eventually(async () => (await server.metric("jit_compilations_total")) > before);
  });
}

// Each is killed at its CPU limit, wherever it then is. In the last two that is mostly a compiler.
const RUNAWAYS = {
  loop: "for (let i = 0, cells = new Int32Array(64); ; i = (i + 1) & 63) cells[i] += i;",
  recursion: "(function fan(depth) { return depth && fan(depth - 1) + fan(depth - 1); })(64);",
  pattern: String.raw`/^(a+)+\1$/.test("a".repeat(64) + "!");`,
  functions: `for (let i = 0; ; i++) new Function("a", "a = a < 9 ? a + 1 : [a].length;".repeat(40) + "return a + " + i)(i);`,
  patterns: 'for (let i = 0; ; i++) new RegExp("(a|[b-y]+?z){2,}".repeat(20) + i).test("ab");',
};

test("kills in compiled code and in the compilers free all code, and cost a neighbour on the thread nothing", async (t) => {
  const files = Object.fromEntries(Object.entries(RUNAWAYS).map(([name, body]) => [`${name}.js`, handler(body)]));
  const server = await host(t, { ...files, "hot.js": HOT, "weft.ini": "[hot]\ncpu-ms = 60000\n" },
    ["--cpu-ms", SANITIZED ? "150" : "30", "--freeze-ms", "600000"], { threads: 1, env: { WEFT_JIT_TEST: "eager" } });
  for (let round = 0; round < (SANITIZED ? 2 : 4); round++) {
    const answers = await Promise.all([...Object.keys(RUNAWAYS), "hot"].map((name) => server.get(name)));
    assert.deepEqual(answers, [...Object.keys(RUNAWAYS).map(() => "503 Service Unavailable"), HOT_ANSWER]);
  }
  for (const name of Object.keys(RUNAWAYS)) {
    await server.reaches(`jit_code_bytes{tenant="${name}"}`, 0);
    assert.ok(await server.metric(`jit_compilations_total{tenant="${name}"`), name);
  }
  assert.ok(residentKiB(server) * 1024 <= (await server.metric('jit_code_bytes{tenant="hot"}')));
});

test("a neighbour is answered while those run on its thread, and the code of one that compiles for ever stays bounded", async (t) => {
  const DAY_MS = "86400000", names = Object.keys(RUNAWAYS);
  const files = Object.fromEntries(names.map((name) => [`${name}.js`, handler(RUNAWAYS[name])]));
  const server = await wrappedHost(t, 'exec "$@"', { ...files, "neighbour.js": COUNTER }, ["--cpu-ms", DAY_MS, "--wall-ms", DAY_MS],
    { threads: 1, env: { WEFT_JIT_TEST: "eager" } });
  const ended = [];
  for (const name of names) server.get(name).catch(() => {}).then(() => ended.push(name));
  for (const name of names) await eventually(() => server.metric(`jit_code_bytes{tenant="${name}"}`), `${name} was compiled`);
  let served = 0;
  await eventually(async () => {
    assert.equal(await server.get("neighbour"), `200 ${++served}`);
    return served > 3 && (await server.metric(compilations("functions", "function"))) > 150;
  });
  assert.ok((await server.metric('jit_code_bytes{tenant="functions"}')) < 256 * 1024);
  assert.deepEqual([ended, await server.metric("jit_refusals_total")], [[], 0]);
});

test("the perf map names each piece of code, in a new private file, in printable ASCII", async (t) => {
  const source = `${HOT}\n(function café() { for (let i = 0; i < 1e6; i++); })();`;
  const target = `${tempDir(t, { target: "untouched" })}/target`;
  const server = await wrappedHost(t, `ln -sf ${target} /tmp/perf-$$.map; exec "$@"`, { "hot.js": source }, ["--perf-map", ...ONE_INSTANCE], TWO);
  const file = `/tmp/perf-${server.pid}.map`, lines = () => fs.readFileSync(file, "latin1").split("\n").slice(0, -1);
  t.after(() => fs.rmSync(file));
  assert.equal(await server.get("hot"), HOT_ANSWER);
  // The one more is the code that an instance's functions share.
  await eventually(async () => lines().length > 3 && lines().length === (await server.metric("jit_compilations_total")) + 1);
  assert.deepEqual([fs.lstatSync(file).mode, fs.readFileSync(target, "utf8")], [fs.constants.S_IFREG | 0o600, "untouched"]);

  // perf reads the map only for addresses in memory that it takes for anonymous.
  assert.deepEqual(views(server, "/dev/zero"), ["r-xs", "rw-s"]);
  const [from, to] = maps(server).find((line) => line.includes(" r-xs ")).split(/[- ]/, 2).map((hex) => parseInt(hex, 16));
  const names = lines().map((line) => {
    const [, address, name] = /^([0-9a-f]+) [0-9a-f]+ js:hot:([ -~]*)$/.exec(line);
    assert.ok(parseInt(address, 16) >= from && parseInt(address, 16) < to);
    return name;
  });
  assert.ok(names.includes("/[a-z]+\\d/g") && ["sum ", "caf?? "].every((word) => names.some((name) => name.startsWith(word))), names.join("\n"));
});

test("weft run says what it compiled, and off beats the test modes", async (t) => {
  const cwd = tempDir(t, { "main.js": `${HOT}\nconsole.log(work());` });
  const stats = async (...flags) => {
    const { code, stdout, stderr } = await run(["run", "--jit-stats", ...flags, "main.js"], { cwd, env: { WEFT_JIT_TEST: "eager" } });
    assert.deepEqual([code, `200 ${stdout}`], [0, `${HOT_ANSWER}\n`]);
    return JSON.parse(stderr);
  };
  const [on, off] = [await stats(), await stats("--jit", "off")];
  assert.ok(KINDS.every((kind) => on[`${kind}s`] > 0) && on.written > 0);
  assert.deepEqual([off.functions, off.patterns, off.written], [0, 0, 0]);
});

test("off for every tenant, there is no memory for code, and turning it on needs a restart", async (t) => {
  const server = await host(t, { "app.js": COUNTER }, ["--jit", "off"], TWO);
  assert.equal(await server.get("app"), "200 1");
  assert.deepEqual(views(server), []);
  server.write("weft.ini", "[app]\njit = on\n");
  await server.logged(/weft.ini: a change of 'jit' needs a restart/);
  await server.answers("app", "200 1");
});

test("if the system refuses that memory, weft warns once and interprets", { skip: SANITIZED && "a report may need a file" }, async (t) => {
  const server = await wrappedHost(t, 'ulimit -f 100000; exec "$@"', { "app.js": COUNTER }, [], TWO);
  assert.equal(await server.get("app"), "200 1");
  assert.equal(server.log.match(/the system gives no memory for native code \(File too large\), so scripts are interpreted/g).length, 1);
  assert.deepEqual(views(server), []);
});

test("a stack of native and inlined frames is traced through a source map", async (t) => {
  const source = `const read = (o) =>
  o.x;
const sum = (all) => { let total = 0; for (const o of all) total += read(o); return total; };
export default { fetch: () => { sum(new Array(500000).fill({ x: 1 }).concat(null)); } };`;
  // Lines 2, 3 and 4 come from lines 10, 11 and 12.
  const map = JSON.stringify({ version: 3, sources: ["app.ts"], mappings: ";AASA;AACA;AACA" });
  const server = await host(t, { "app.js": source, "app.js.map": map }, ["--cpu-ms", "60000"], TWO);
  await server.get("app");
  await server.logged(/Uncaught TypeError: .*\n.*read \(app.ts:10:1\)\n.*sum \(app.ts:11:1\)\n.*\(app.ts:12:1\)/);
  await eventually(() => server.metric(compilations("app", "function")));
});
