// Logs, the admin address, TLS, draining, and what still works once the process is locked down.
import assert from "node:assert/strict";
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import https from "node:https";
import path from "node:path";
import { text } from "node:stream/consumers";
import { test } from "node:test";
import { ROOT, eventually, listen, run, tempDir } from "../support/weft.mjs";
import { BALLAST, COUNTER, handler, host, says, succeeds } from "./support.mjs";

const jsonLines = (log) => log.trimEnd().split("\n").map((line) => JSON.parse(line));

test("a JSON log has the tenant, the request and the stack in fields of their own", async (t) => {
  const server = await host(t, {
    "app.js": handler(`await sleep(1); console.log('say "hi"\\n\\u001b\\ud800', 1); throw new Error("boom");`, "console.warn('loading');"),
  }, ["--log-format", "json", "--access-log"]);
  const request = (await server.request("app", "/p?q")).headers["x-request-id"];
  await Promise.all([server.logged(/GET/), server.logged(/boom/)]);
  const [said, access] = jsonLines(server.output.stdout).filter(({ tenant }) => tenant);
  const [loading, { stack, ...thrown }] = jsonLines(server.output.stderr);
  assert.match(said.time, /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z$/);
  assert.match(said.message, /^say "hi"\n.\uFFFD+ 1$/);
  assert.deepEqual(said, { time: said.time, level: "info", tenant: "app", request, message: said.message });
  assert.deepEqual(loading, { time: loading.time, level: "warn", tenant: "app", message: "loading" });
  assert.deepEqual(thrown, { time: thrown.time, level: "error", tenant: "app", request, message: "Uncaught Error: boom" });
  assert.match(stack, /^ {4}at Object\.fetch \(.*app\.js:6:\d+\)/);
  assert.match(access.message, /^GET \/p\?q 500 [\d.]+ ms$/);
});

test("stacks are traced through a source map, in a file or inline", async (t) => {
  const source = "function fail() {\n  throw new Error('mapped');\n}\nexport default { fetch: () => { fail(); } };\n";
  // Line 2 comes from line 10, column 5 of the first source, and line 4 from line 3 of the second.
  const map = JSON.stringify({ version: 3, sources: ["fail.ts", "main.ts"], sourceRoot: "src", mappings: ";EASI;;ACPJ" });
  const server = await host(t, {
    "linked.js": `${source}//# sourceMappingURL=linked.js.map\r\n`,
    "linked.js.map": map,
    "renamed.js": `${source}//# sourceMappingURL=index.js.map`,
    "renamed.js.map": map,
    "inline/index.js": `${source}//# sourceMappingURL=data:application/json;base64,${btoa(`${map} `)}`,
    "bad.js": source,
    "bad.js.map": "{",
  });
  for (const name of ["linked", "renamed", "inline"]) {
    await server.get(name);
    await server.logged(new RegExp(`${name} \\w+: Uncaught Error: mapped\n.*\\(src/fail.ts:10:5\\)\n.*\\(src/main.ts:3:1\\)`));
  }
  await server.get("bad");
  await server.logged(/bad\.js: ignoring its source map: .*SyntaxError[^]*bad\.js:2:/);
});

test("a log that nobody reads holds up no request, and a flood crowds out no other tenant", async (t) => {
  const server = await host(t, {
    "loud.js": handler(`for (let i = 0; i < 2000; i++) console.log("x".repeat(4000)); return new Response("done");`),
    "quiet.js": handler(`console.log("still here"); return new Response("ok");`),
  });
  await server.admin("/healthz");
  server.child.stdout.pause();
  for (let i = 0; i < 3; i++) assert.equal(await server.get("loud"), "200 done");
  assert.equal(await server.get("quiet"), "200 ok");
  assert.ok((await server.metric('log_lines_suppressed_total{tenant="loud"}')) > 2000);
  server.child.stdout.resume();
  await server.logged(/still here/);
  await server.logged(/loud: logging too fast/);
});

test("the admin address reports health, and each tenant's figures over all threads", async (t) => {
  const server = await host(t, {
    "app.js": handler(`if (path === "/big") new ArrayBuffer(1e9); return new Response(null, { status: Number(path.slice(1)) });`),
    "unused.js": COUNTER,
  });
  for (const target of ["/200", "/204", "/302", "/404", "/big", "/200"]) await server.get("app", target);
  await server.get("nobody");
  assert.deepEqual(
    await Promise.all(["/healthz", "/readyz?verbose", "/"].map(async (target) => (await server.admin(target)).status)),
    [200, 200, 404],
  );
  for (const [name, value] of Object.entries({
    'requests_total{tenant="app",code="2xx"}': 3,
    'requests_total{tenant="app",code="3xx"}': 1,
    'requests_total{tenant="app",code="4xx"}': 1,
    'requests_total{tenant="app",code="5xx"}': 1,
    'request_duration_seconds_bucket{tenant="app",le="+Inf"}': 6,
    'request_duration_seconds_count{tenant="app"}': 6,
    'cold_starts_total{tenant="app"}': 2,
    'kills_total{tenant="app",limit="memory"}': 1,
    'kills_total{tenant="app",limit="cpu"}': 0,
    thread_unrouted_total: 1,
    tenants: 2,
  })) assert.equal(await server.metric(name), value, name);
  for (const name of ["cpu_seconds_total", "memory_bytes", "request_duration_seconds_sum"]) assert.ok((await server.metric(`${name}{tenant="app"}`)) > 0, name);

  const { body } = await server.admin("/metrics");
  const types = [...body.matchAll(/^# TYPE (\w+) (counter|gauge|histogram)$/gm)].map((match) => match[1]);
  assert.equal(new Set(types).size, types.length);
  for (const line of body.trimEnd().split("\n").filter((one) => !one.startsWith("# "))) {
    const [, name] = /^(weft_\w+?)(?:_bucket|_sum|_count)?(?:\{\w+="[^"]*"(?:,\w+="[^"]*")*\})? \d+(?:\.\d+)?$/.exec(line);
    assert.ok(types.includes(name), line);
  }
});

test("TLS is terminated, and the request's URL says so", async (t) => {
  const certs = tempDir(t);
  await succeeds(path.join(ROOT, "tests/support/make-certs"), [certs]);
  const flags = ["--tls-cert", path.join(certs, "good.pem"), "--tls-key", path.join(certs, "key.pem")];
  const server = await host(t, { "good.js": handler("return new Response(request.url);") }, flags);
  const options = { ca: fs.readFileSync(path.join(certs, "ca.pem")), headers: { host: "good.localhost" }, agent: false };
  for (let i = 0; i < 2; i++) {
    const [response] = await once(https.get(`${server.origin}/p`, options), "response");
    assert.equal(await text(response), "https://good.localhost/p");
  }
  assert.match((await run(["serve", server.dir, ...flags.slice(0, 2)])).stderr, /--tls-cert and --tls-key go together/);
  assert.match((await run(["serve", server.dir, ...flags.slice(0, 3), "no-key.pem"])).stderr, /no-key\.pem/);
});

test("a drain fails /readyz first, then finishes requests and waitUntil work on every thread", async (t) => {
  const server = await host(t, {
    "app.js": handler(`
      console.log("began", path);
      const body = await request.text();
      ctx.waitUntil(sleep(400).then(() => console.log("finished", path)));
      return new Response(body);`),
  }, ["--drain-delay-ms", "1000"]);
  const open = ["/a", "/b"].map((target) => server.open("app", target, { method: "POST" }));
  open.forEach((request) => request.write("one "));
  await Promise.all([server.logged(/began \/a/), server.logged(/began \/b/)]);
  server.child.kill("SIGTERM");
  await server.logged(/draining/);
  assert.deepEqual(await Promise.all([server.admin("/readyz"), server.get("app")]), [{ status: 503, body: "draining\n" }, "200 "]);
  await eventually(() => server.get("nobody").then(() => false, ({ code }) => code === "ECONNREFUSED"));
  for (const request of open) assert.equal(await text((await once(request.end("two"), "response"))[0]), "one two");
  await server.stop();
  assert.deepEqual(server.log.match(/finished \/\w/g).sort(), ["finished /a", "finished /b"]);
});

test("an endless body is cut by the drain's timeout, or by a second signal", async (t) => {
  for (const [args, exit] of [[["--drain-timeout-ms", "300"], 0], [[], 130]]) {
    const server = await host(t, { "app.js": handler("return new Response(new ReadableStream());") }, args);
    const [response] = await once(server.open("app").on("error", () => {}).end(), "response");
    server.expectedExit = exit;
    server.child.kill("SIGTERM");
    await server.logged(/draining/);
    if (exit) server.child.kill("SIGINT");
    await assert.rejects(text(response), { code: "ECONNRESET" });
    await server.stop();
  }
});

test("every thread is under the filter, and what libraries need still works", async (t) => {
  const certs = tempDir(t);
  await succeeds(path.join(ROOT, "tests/support/make-certs"), [certs]);
  const [key, cert] = ["key.pem", "good.pem"].map((name) => fs.readFileSync(path.join(certs, name)));
  const secure = await listen(t, https.createServer({ key, cert }, (_, response) => response.end("tls")));
  const plain = await listen(t, http.createServer((_, response) => response.end("dns")));
  const server = await host(t, {
    "app.js": handler(`
      const key = await crypto.subtle.importKey("raw", new Uint8Array(8), "PBKDF2", false, ["deriveBits"]);
      const bits = await crypto.subtle.deriveBits({ name: "PBKDF2", hash: "SHA-256", salt: new Uint8Array(8), iterations: 50000 }, key, 64);
      return Response.json([
        bits.byteLength,
        new Date(0).getHours(),
        new Intl.DateTimeFormat("de", { timeZone: "America/New_York", month: "long" }).format(0),
        await (await fetch("http://localhost:${plain}/")).text(),
        await (await fetch("https://localhost:${secure}/")).text(),
      ]);`) + BALLAST,
  }, ["--allow-net", "127.0.0.1"], { env: { TZ: "JST-9", WEFT_CA_FILE: path.join(certs, "ca.pem") } });
  assert.equal(await server.get("app"), '200 [8,9,"Dezember","dns","tls"]');
  const filters = (status) => Number(/Seccomp_filters:\s*(\d+)/.exec(fs.readFileSync(status, "latin1"))[1]);
  const added = ({ pid }) => new Set(fs.readdirSync(`/proc/${pid}/task`).map((id) => filters(`/proc/${pid}/task/${id}/status`) - filters("/proc/self/status")));
  assert.deepEqual(added(server), new Set([1]));
  assert.deepEqual(added(await host(t, { "app.js": says("") }, ["--lockdown=off"])), new Set([0]));
});

test("an upstream's status of 600 or more is passed on, and counted with the 5xx", async (t) => {
  const port = await listen(t, http.createServer((request, response) => response.writeHead(Number(request.url.slice(1))).end()));
  const server = await host(t, { "app.js": handler(`return fetch("http://127.0.0.1:${port}" + path);`) }, ["--allow-net", "127.0.0.1"]);
  for (const status of [600, 999]) assert.equal((await server.request("app", `/${status}`)).status, status);
  assert.deepEqual([await server.metric('requests_total{tenant="app",code="5xx"}'), await server.metric("request_duration_seconds_count")], [2, 2]);
});

test("a source map cannot make a log line long", async (t) => {
  const server = await host(t, {
    "app.js": `export default { fetch: () => new Response(console.log(new Error().stack.repeat(1000))) };`,
    "app.js.map": JSON.stringify({ version: 3, sources: ["s".repeat(1 << 20)], mappings: "AAAA" }),
  });
  const before = server.peakMiB();
  assert.equal(await server.get("app"), "200 ");
  await server.logged(/sss:1:1[^]*\.\.\.\n/);
  assert.ok(server.log.length < 40000 && server.peakMiB() < before + 100);
});

test("the figures of a tenant are current while its request is under way", async (t) => {
  const server = await host(t, { "app.js": handler("await sleep(1); globalThis.kept = new Uint8Array(20 << 20); await scheduler.wait(1e6, { signal: request.signal });") }, ["--freeze-ms", "600000"]);
  const request = server.open("app").on("error", () => {}).end();
  await eventually(async () => (await server.metric("memory_bytes")) > 20 << 20);
  assert.equal(await server.metric("requests_total"), 0);
  request.socket.resetAndDestroy();
});
