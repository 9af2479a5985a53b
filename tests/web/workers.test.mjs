import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import test from "node:test";
import { SANITIZED, WEFT, eventually, run, serve, start, tempDir } from "../support/weft.mjs";

const PRELUDE = `const next = (target, type = "message") => new Promise((resolve) => (target["on" + type] = resolve));
const spawn = (name = "worker.js", options) => new Worker(name, { type: "module", ...options });\n`;

const mainOf = (t, main, files) => path.join(tempDir(t, { "main.js": PRELUDE + main, ...files }), "main.js");

// `main` must print exactly `lines`, and end by itself.
async function check(t, main, files, lines) {
  const { code, stdout, stderr } = await run(["run", mainOf(t, main, files)]);
  assert.deepEqual({ code, stdout, stderr }, { code: 0, stdout: lines.map((line) => `${line}\n`).join(""), stderr: "" });
}

async function checkFails(t, main, files, pattern) {
  const { code, stderr } = await run(["run", mainOf(t, main, files)]);
  assert.match(stderr, pattern);
  assert.equal(code, 1);
}

test("a classic worker has its name, its place and importScripts", (t) => check(t, `
  console.log(...(await next(new Worker(new URL("sub dir/worker.js", import.meta.url), { name: "n" }))).data);`, {
  "sub dir/lib.js": "var fromLib = 1;",
  "sub dir/worker.js": `importScripts("lib.js");
    postMessage([name, self.fromLib, location.pathname.split("/").at(-2), self instanceof DedicatedWorkerGlobalScope, typeof SharedWorker]);`,
}, ["n 1 sub%20dir true undefined"]));

test("the program waits for a worker's timers and messages, but not for an idle worker", (t) => check(t, `
  spawn().onmessage = ({ data }) => console.log(data);`, {
  "worker.js": `onmessage = () => {}; await new Promise((resolve) => setTimeout(resolve, 30)); postMessage("late");`,
}, ["late"]));

test("a worker blocked in Atomics.wait delays no other agent", (t) => check(t, `
  const cell = new Int32Array(new SharedArrayBuffer(4));
  const blocked = Array.from({ length: 2 * navigator.hardwareConcurrency }, () => spawn());
  await Promise.all(blocked.map((worker) => (worker.postMessage(cell), next(worker))));
  const woken = Promise.all(blocked.map((worker) => next(worker))).then((events) => console.log(...new Set(events.map((e) => e.data))));
  const echo = spawn("echo.js");
  for (const n of [1, 2]) {
    await new Promise((resolve) => setTimeout(resolve, 10));
    echo.postMessage(n);
    console.log("echo", (await next(echo)).data);
  }
  for (let left = blocked.length; left; await new Promise(setTimeout)) left -= Atomics.notify(cell, 0);
  await woken;`, {
  "worker.js": `onmessage = ({ data }) => { postMessage("waiting"); postMessage(Atomics.wait(data, 0, 0)); };`,
  "echo.js": "onmessage = ({ data }) => postMessage(data);",
}, ["echo 1", "echo 2", "ok"]));

test("terminate() ends a worker that waits or spins, with the workers that it started", (t) => check(t, `
  for (const name of ["wait.js", "parent.js", "closing.js"]) {
    const worker = spawn(name);
    console.log((await next(worker)).data);
    worker.onmessage = () => console.log("after terminate()");
    if (name !== "closing.js") worker.terminate();
  }`, {
  "wait.js": `postMessage("waiting"); postMessage("dropped"); Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0);`,
  "spin.js": `postMessage("spinning"); for (;;);`,
  "parent.js": `new Worker("spin.js").onmessage = ({ data }) => postMessage("child " + data);`,
  "closing.js": `new Worker("spin.js").onmessage = () => { postMessage("closing"); close(); };`,
}, ["waiting", "child spinning", "closing"]));

test("a port that hops between threads loses, repeats and reorders nothing", (t) => check(t, `
  const { port1, port2 } = new MessageChannel();
  const workers = [spawn(), spawn(), spawn()];
  let hops = 0;
  for (const worker of workers) {
    worker.onmessage = ({ data, ports }) =>
      ports.length ? workers[++hops % 3].postMessage(data, ports) : console.log(data, hops);
  }
  workers[0].postMessage(0, [port1]);
  spawn("sender.js").postMessage(0, [port2]);`, {
  "sender.js": `onmessage = async ({ ports: [port] }) => {
    for (let n = 0; n < 20000; n++) {
      port.postMessage(n);
      if (n % 50 === 0) await new Promise(setTimeout);
    }
  };`,
  "worker.js": `onmessage = ({ data: expected, ports: [port] }) => port.onmessage = ({ data }) => {
    if (data !== expected++) throw new Error(data + " is out of order");
    if (expected === 20000) postMessage("all");
    else if (expected % 40 === 0) postMessage(expected, [port]);
  };`,
}, ["all 499"]));

test("buffers move between threads, and shared memory is shared", (t) => check(t, `
  const worker = spawn();
  const shared = new Uint8Array(new SharedArrayBuffer(1));
  let bytes = new Uint8Array(1 << 20);
  for (let i = 0; i < 100; i++) {
    worker.postMessage({ bytes, shared }, [bytes.buffer]);
    bytes = (await next(worker)).data;
  }
  console.log(bytes.length, bytes.at(-1), shared[0]);
  worker.postMessage({ bytes, shared }, [bytes.buffer]);
  worker.terminate();`, {
  "worker.js": `onmessage = ({ data: { bytes, shared } }) => { bytes[bytes.length - 1]++; shared[0]++; postMessage(bytes, [bytes.buffer]); };`,
}, ["1048576 100 100"]));

test("each worker's broadcasts reach every other in order", (t) => check(t, `
  const workers = [1, 2, 3, 4].map((name) => spawn("worker.js", { name }));
  await Promise.all(workers.map((worker) => next(worker)));
  new BroadcastChannel("all").postMessage("go");
  console.log(...(await Promise.all(workers.map((worker) => next(worker)))).map(({ data }) => data));`, {
  "worker.js": `const channel = new BroadcastChannel("all");
    const counts = {};
    let total = 0;
    channel.onmessage = ({ data }) => {
      if (data === "go") for (let n = 0; n < 500; n++) channel.postMessage([name, n]);
      else if (data[1] !== (counts[data[0]] = (counts[data[0]] ?? -1) + 1)) throw new Error("out of order");
      else if (++total === 1500) postMessage(Object.keys(counts).join(""));
    };
    postMessage("ready");`,
}, ["234 134 124 123"]));

test("an error climbs from Worker object to global, through each creator", (t) => check(t, `
  const worker = spawn("parent.js");
  worker.onerror = ({ message, filename, lineno, error }) => console.log(message, filename.split("/").at(-1), lineno, error);
  onerror = (message) => (console.log("global", message), true);`, {
  "parent.js": `new Worker("worker.js");`,
  "worker.js": `\nthrow new RangeError("deep");`,
}, ["Uncaught RangeError: deep worker.js 2 null", "global Uncaught RangeError: deep"]));

test("what nobody cancels prints the worker's stack and exits 1", async (t) => {
  await checkFails(t, "spawn()", { "worker.js": `await null; (function inner() { null.x; })();` }, /^Uncaught TypeError: .*\n {4}at inner \(.*worker\.js:1:/);
  await checkFails(t, "spawn()", { "worker.js": `Promise.reject(new Error("no"));` }, /^Uncaught \(in promise\) Error: no\n/);
  await checkFails(t, `new SharedWorker("worker.js")`, { "worker.js": `throw new Error("shared");` }, /^Uncaught Error: shared\n/);
  await checkFails(t, `spawn("missing.js")`, {}, /missing\.js.*No such file/);
});

test("a script that cannot be loaded fires a plain error event that names the cause", (t) => check(t, `
  for (const worker of [() => new Worker("missing.js"), () => spawn("syntax.js"), () => spawn("imports.js")]) {
    const event = await next(worker(), "error");
    console.log(event.constructor.name, /missing\\.js|SyntaxError/.exec(event.message)[0]);
  }
  const both = [new SharedWorker("missing.js"), new SharedWorker("missing.js")];
  console.log((await Promise.all(both.map((worker) => next(worker, "error")))).length);
  for (const bad of [() => spawn("https://a.example/w.js"), () => spawn("w.js", { type: "other" }), () => new Worker()]) {
    try { bad(); } catch (error) { console.log(error.name); }
  }`, { "syntax.js": "let let;", "imports.js": `import "./missing.js";` },
["Event missing.js", "Event SyntaxError", "Event missing.js", "2", "SyntaxError", "TypeError", "TypeError"]));

test("a shared worker is found by its URL and name, until it closes", (t) => check(t, `
  const ask = async (options) => console.log((await next(new SharedWorker("worker.js", options).port)).data);
  for (const options of ["a", { name: "a" }, "b"]) await ask(options);
  console.log((await next(new SharedWorker("worker.js", { name: "a", type: "module" }), "error")).type);
  await ask("a");
  await ask("a");`, {
  "worker.js": `let count = 0; onconnect = ({ source }) => { if (++count === 3) close(); source.postMessage(name + count); };`,
}, ["a1", "a2", "b1", "error", "a3", "a1"]));

test("past the cap a worker is refused, until another is terminated", (t) => check(t, `
  const workers = [];
  try { for (;;) workers.push(spawn()); } catch (error) { console.log(workers.length, error.name, /256/.test(error.message)); }
  workers.pop().terminate();
  console.log((await next(spawn())).data);`, { "worker.js": `postMessage("started");` },
["256 QuotaExceededError true", "started"]));

test("creating and ending 10,000 workers leaks nothing", async (t) => {
  // Sanitizers keep what is freed, and find leaks by themselves.
  const count = SANITIZED ? 200 : 10000;
  const main = mainOf(t, `
    async function cycle(count) {
      for (let i = 0; i < count; i++) {
        const worker = spawn();
        worker.postMessage(i % 2);
        if (i % 5) await next(worker);
        if (i % 2 === 0) worker.terminate();
        if (i % 5 === 0) await new Promise(setTimeout);
      }
    }
    for (const [phase, count] of [["warm", ${count / 10}], ["done", ${count}]]) {
      // The pool keeps as many threads as were ever needed at once.
      const crowd = Array.from({ length: 64 }, () => spawn());
      await Promise.all(crowd.map((worker) => (worker.postMessage(0), next(worker))));
      crowd.forEach((worker) => worker.terminate());
      await cycle(count);
      console.log(phase);
      await new Promise((resolve) => setTimeout(resolve, 300));
    }`, {
    "worker.js": `new BroadcastChannel("b").onmessage = () => {}; setInterval(() => {}, 1e6);
      onmessage = ({ data }) => { postMessage(new ArrayBuffer(1000)); if (data) close(); };`,
  });
  const { child, output, exited } = start(WEFT, ["run", main], { env: { MALLOC_CONF: "dirty_decay_ms:0,tcache:false" } });
  const usage = (phase) => new Promise((resolve) => child.stdout.on("data", function read() {
    if (!output.stdout.includes(phase)) return;
    child.stdout.off("data", read);
    const entries = (name) => fs.readdirSync(`/proc/${child.pid}/${name}`).length;
    const kib = Number(/RssAnon:\s*(\d+)/.exec(fs.readFileSync(`/proc/${child.pid}/status`, "latin1"))[1]);
    resolve({ threads: entries("task"), descriptors: entries("fd"), kib });
  }));
  const [warm, done] = await Promise.race([Promise.all([usage("warm"), usage("done")]), exited.then(({ stderr }) => assert.fail(stderr))]);
  t.diagnostic(JSON.stringify({ warm, done }));
  assert.equal((await exited).code, 0, output.stderr);
  assert(done.threads <= warm.threads + 8 && done.descriptors <= warm.descriptors + 16, "threads or descriptors grew");
  assert(SANITIZED || done.kib < warm.kib + 1024, "memory grew");
});

test("a hosted function has ports, but no workers or broadcasts", async (t) => {
  const { origin } = await serve(t, [path.join(tempDir(t, { "f.js": `
    const { port1, port2 } = new MessageChannel();
    export default { fetch: () => new Promise((resolve) => {
      port1.onmessage = ({ data }) => resolve(new Response(data));
      port2.postMessage([typeof Worker, typeof SharedWorker, typeof BroadcastChannel].join());
    }) };` }), "f.js"), "--threads", "1"]);
  for (let i = 0; i < 2; i++) assert.equal(await (await fetch(origin)).text(), "undefined,undefined,undefined");
});

test("a hosted function's messages count against its request's limits, and end after it", async (t) => {
  const { origin, output } = await serve(t, [path.join(tempDir(t, { "f.js": `
    export default { fetch({ url }) {
      const { port1, port2 } = new MessageChannel();
      port1.onmessage = () => port2.postMessage(0);
      if (url.endsWith("/fill")) for (;;) port1.postMessage("x".repeat(1e5));
      port2.postMessage(0);
      return url.endsWith("/loop") ? new Promise(() => {}) : new Response();
    } };` }), "f.js"), "--threads", "1", "--cpu-ms", "500", "--memory-mb", "16"]);
  const statuses = [];
  for (const route of ["/loop", "/fill", "/after"]) statuses.push((await fetch(origin + route)).status);
  assert.deepEqual(statuses, [503, 503, 200]);
  await eventually(() => /QuotaExceededError.*1000 messages/.test(output.stdout + output.stderr));
});
