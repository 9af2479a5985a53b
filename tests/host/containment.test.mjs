// More ways for a tenant to go wrong than tests/faults has. After each, it must work again, and its
// neighbour must have lost nothing.
import assert from "node:assert/strict";
import http from "node:http";
import { test } from "node:test";
import { eventually, listen } from "../support/weft.mjs";
import { BALLAST, COUNTER, handler, host, says } from "./support.mjs";

const SANDBOX = 'import { runScript } from "weft:sandbox";';
const tenant = (body) => handler(`if (path === "/ok") return new Response("ok"); ${body}`, SANDBOX);
const hoard = (value) => `const kept = []; for (;;) kept.push(${value});`;
const forks = (schedule) => `(function again() { ${schedule}(again); ${schedule}(again); })(); await sleep(1e6);`;
const DOUBLED = "let value = [1]; for (let i = 0; i < 60; i++) value = [value, value];";

const RUNAWAYS = {
  bigint: "for (;;) (7n ** 20000n).toString();",
  sort: "for (;;) Array.from({ length: 1e4 }, Math.random).sort();",
  json: `${DOUBLED} JSON.stringify(value);`,
  copies: "const bytes = new Uint8Array(4 << 20); for (;;) new Response(new Blob([structuredClone(bytes.slice())]));",
  intl: hoard('new Intl.Collator("de")'),
  digests: 'for (;;) crypto.subtle.digest("SHA-256", new Uint8Array(100000));',
  codecs: hoard('new CompressionStream("gzip")'),
  piping: "await new ReadableStream({ pull: (controller) => controller.enqueue(1) }).pipeTo(new WritableStream());",
  tee: "for await (const chunk of new ReadableStream({ pull: (controller) => controller.enqueue(new Uint8Array(65536)) }).tee()[0]);",
  messages: "const channel = new MessageChannel(); for (;;) channel.port1.postMessage(new Uint8Array(65536));",
  timers: forks("setTimeout"),
  microtasks: forks("queueMicrotask"),
  tasks: forks("scheduler.postTask"),
  rejections: "for (;;) Promise.reject(new Error());",
  extensions: "for (;;) ctx.waitUntil(new Promise(() => {}));",
  logs: `${DOUBLED} for (;;) console.dir(value, { depth: null });`,
  fetches: "for (;;) fetch(env.SILENT).catch(() => {});",
  children: 'for (;;) runScript("for (;;);", { sandbox: true, timeoutMs: 5 });',
  child_memory: `runScript("${hoard("new Uint8Array(1e6)")}", { sandbox: true, memoryMb: 4000 });`,
  doubling: 'setInterval(() => {}, 1e6); await 0; for (let text = "x"; ; text.includes("y")) text += text;',
  realms: hoard("new ShadowRealm()"),
  native_code: hoard('((hot) => (hot(), hot))(new Function(`for (let i = 0; i < 2000; i++); return ${kept.length};`))'),
};

test("whatever a tenant spins or allocates in, it is stopped", async (t) => {
  const silent = await listen(t, http.createServer(() => {}));
  const server = await host(t, {
    ...Object.fromEntries(Object.entries(RUNAWAYS).map(([name, body]) => [`${name}.js`, tenant(body)])),
    "neighbour.js": COUNTER,
    "weft.ini": "[neighbour]\ncpu-ms = 60000",
  }, ["--cpu-ms", "150", "--memory-mb", "32", "--allow-net", "127.0.0.1", "--env", `SILENT=http://127.0.0.1:${silent}`]);
  let served = 0;
  await server.admin("/readyz");
  const descriptors = server.descriptors();
  for (const name of Object.keys(RUNAWAYS)) {
    await server.answers(name, "200 ok", "/ok");
    assert.deepEqual([name, ...(await Promise.all([server.get(name), server.get("neighbour")]))], [name, "503 Service Unavailable", `200 ${++served}`]);
    await server.answers(name, "200 ok", "/ok");
  }
  await eventually(() => server.descriptors() <= descriptors);
});

test("a nested run that waits for ever costs its instance after the wall limit, whoever started it", async (t) => {
  const HANG = 'runScript("setInterval(() => {}, 1e6)")';
  const server = await host(t, {
    "now.js": tenant(`for (;;) ${HANG};`),
    "later.js": tenant(`ctx.waitUntil(sleep(1).then(() => ${HANG})); return new Response("sent");`),
  }, ["--wall-ms", "1000"]);
  assert.deepEqual(await Promise.all([server.get("now"), server.get("later")]), ["504 Gateway Timeout", "200 sent"]);
  for (const name of ["now", "later"]) {
    await server.logged(new RegExp(`${name} \\w+: runScript\\(\\) went over the wall limit of 1000 ms`));
    assert.equal(await server.get(name, "/ok"), "200 ok");
  }
  assert.equal(await server.metric("kills_total"), 2);
});

test("a tenant's slow cryptography holds up neither another's, nor a compilation", async (t) => {
  const derive = (count, iterations) => tenant(`
    const key = await crypto.subtle.importKey("raw", new Uint8Array(8), "PBKDF2", false, ["deriveBits"]);
    const params = { name: "PBKDF2", hash: "SHA-256", salt: new Uint8Array(8), iterations: ${iterations} };
    const all = Array.from({ length: ${count} }, () => crypto.subtle.deriveBits(params, key, 256));
    console.log("queued");
    await Promise.all(all);
    return new Response("derived");`);
  const server = await host(t, { "greedy.js": derive(3000, 50000), "modest.js": derive(1, 50000), "large.js": says("compiled") + BALLAST },
    // The greedy one keeps a core busy until the drain gives up on it.
    ["--cpu-ms", "600000", "--drain-timeout-ms", "200"]);
  let answered = false;
  const greedy = server.open("greedy").on("response", () => (answered = true)).on("error", () => {}).end();
  await server.logged(/queued/);
  assert.deepEqual([await server.get("modest"), await server.get("large"), answered], ["200 derived", "200 compiled", false]);
  greedy.socket.resetAndDestroy();
});

test("functions that fetch themselves, or each other, are stopped after eight hops", async (t) => {
  const port = await listen(t, http.createServer((request, response) => response.end(String(request.headers["weft-hops"]))));
  const calls = (target) => handler(`return fetch(${target}).catch((error) => new Response(error.message, { status: 508 }));`);
  const server = await host(t, {
    "self.js": calls("request"),
    "ping.js": calls('request.url.replace("ping", "pong")'),
    "pong.js": calls('request.url.replace("pong", "ping")'),
    "out.js": calls(`"http://127.0.0.1:${port}"`),
  }, ["--allow-net", "127.0.0.1"]);
  for (const name of ["self", "ping"]) assert.match(await server.get(`${name}.localhost:${server.port}`), /^508 Failed to fetch \(a loop/);
  assert.equal(await server.metric("requests_total"), 2 * 9);
  assert.equal(await server.get("out"), "200 undefined");
});

test("text that would keep the collator for minutes is refused", async (t) => {
  const server = await host(t, { "app.js": handler(String.raw`const text = "a" + "\u0301\u0323".repeat(path.slice(1)); return new Response(text.localeCompare(text.slice(1)));`) });
  assert.deepEqual([await server.get("app", "/64"), await server.get("app", "/100000")], ["200 1", "500 Internal Server Error"]);
  await server.logged(/RangeError: Intl compares texts with at most 128 combining marks in a row/);
});

test("script that a syntax error runs may not overdraw a sandbox's memory, as the compiler may", async (t) => {
  const source = 'Error.prepareStackTrace = () => new ArrayBuffer(1e9); eval("(")';
  const server = await host(t, { "app.js": tenant(`return new Response(runScript('${source}', { sandbox: true, memoryMb: 4 }).error.name);`) });
  assert.equal(await server.get("app"), "200 RangeError");
});
