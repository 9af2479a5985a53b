// weft serve FILE: starting, and what a handler is given and may do.
import assert from "node:assert/strict";
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import net from "node:net";
import path from "node:path";
import { text } from "node:stream/consumers";
import { test } from "node:test";
import zlib from "node:zlib";
import { ROOT, WEFT, eventually, listen, run, start, tempDir, threadCount } from "../support/weft.mjs";
import { COUNTER, Host, handler, host, says } from "./support.mjs";

const single = (t, source, args, options) => host(t, { "app.js": source }, args, { file: "app.js", ...options });
const fromEachThread = (answer) => Array(threadCount()).fill(answer);

// Connections go to the threads in turn.
async function askEachThread(server) {
  const answers = [];
  while (answers.length < threadCount()) answers.push(await server.get("app"));
  return answers;
}

test("the example answers whatever the Host header is", async (t) => {
  const server = await single(t, fs.readFileSync(path.join(ROOT, "examples/hello.js")));
  assert.equal(await server.get("anything", "/?name=you"), "200 Hello, you!");
});

test("a file that cannot load stops start-up, with the cause", async (t) => {
  const cases = {
    "let a = 1;\nlet b = (;": /app\.js:2:\d+: SyntaxError: /,
    "export const fetch = () => {};": /app\.js: it has no default export; expected export default \{ fetch/,
    "export default { fetch: 1 };": /app\.js: its default export has no fetch\(\) method/,
    "\n\nthrow new RangeError('early');": /app\.js: RangeError: early\n.*app\.js:3:/,
    "import './gone.js';": /cannot read .*gone\.js: No such file or directory/,
    "import 'hono';": /app\.js: cannot import 'hono': .*bundle/,
    "import 'weft:debug';": /app\.js: cannot import 'weft:debug'/,
    "import { nothing } from './app.js';": /app\.js: SyntaxError: .*'nothing'/,
    "await new Promise(() => {});": /app\.js: its top-level await can never finish/,
    "await new Promise((r) => setTimeout(r, 1e6));": /took more than the wall limit of 2000 ms/,
    "for (;;);": /app\.js: loading it went over the CPU limit of 500 ms/,
    "new ArrayBuffer(1e9);": /app\.js: loading it went over the memory limit of 128 MiB/,
  };
  await Promise.all(Object.entries(cases).map(async ([source, message]) => {
    const file = path.join(tempDir(t, { "app.js": source }), "app.js");
    // On a busy machine, the others could reach a short wall limit before their own end.
    const wall = source.includes("setTimeout") ? 2000 : 60000;
    const { code, stdout, stderr } = await run(["serve", file, "--listen=127.0.0.1:0", "--cpu-ms=500", `--wall-ms=${wall}`]);
    assert.deepEqual({ code, stdout }, { code: 1, stdout: "" });
    assert.match(stderr, message);
  }));
});

test("a missing file and a port in use are named", async (t) => {
  const port = await listen(t, net.createServer());
  const outcome = async (...args) => (({ code, stderr }) => `${code} ${stderr}`)(await run(["serve", ...args]));
  assert.equal(await outcome("no/such.js"), "1 weft: cannot read no/such.js: No such file or directory\n");
  assert.equal(
    await outcome(path.join(ROOT, "examples/hello.js"), "--listen", `127.0.0.1:${port}`),
    `1 weft: cannot listen on 127.0.0.1:${port}: Address already in use\n`,
  );
});

test("a wrong call exits 2 and names the option", async () => {
  for (const [args, message] of [
    [[], /a file or a folder is needed/],
    [["a", "b"], /unexpected argument 'b'/],
    [["a", "--cpu-ms", "0"], /bad value '0' for '--cpu-ms': expected a whole number from 1 to/],
    [["a", "--treads=2"], /unknown option '--treads'; did you mean '--threads'\?/],
    [["a", "--listen"], /option '--listen' needs a value/],
    [["a", "--listen", "8080"], /'--listen': expected an address and a port/],
    [["a", "--env", "KEY"], /'--env': expected KEY=VALUE/],
    [["a", "--allow-net", "10.0.0.0/33"], /'--allow-net': expected addresses or ranges/],
    [["a", "--io", "select"], /'--io': expected uring or epoll/],
  ]) {
    const { code, stderr } = await run(["serve", ...args]);
    assert.equal(code, 2);
    assert.match(stderr, message);
  }
  for (const command of ["serve", "check"]) assert.match((await run([command, "--help"])).stdout, /--memory-mb N .*\(default 128\)/);
});

test("PORT means all interfaces", async (t) => {
  const server = start(WEFT, ["serve", path.join(ROOT, "examples/hello.js")], { env: { PORT: "0" } });
  t.after(() => server.child.kill("SIGKILL"));
  const [, port] = await eventually(() => /http:\/\/0\.0\.0\.0:(\d+)/.exec(server.output.stdout));
  assert.equal(await new Host({ ...server, port }).get("any"), "200 Hello, world!");
  assert.match((await run(["serve", path.join(ROOT, "examples/hello.js")], { env: { PORT: "http" } })).stderr, /'http' for PORT/);
});

test("the handler is called on its export, with the request and the variables", async (t) => {
  const source = `export default {
    name: "me",
    async fetch(request, env) {
      return Response.json([this.name, request.method, request.url, await request.text(), env]);
    },
  };`;
  const server = await single(t, source, ["--env", "A=1", "--env=B=x=y", "--env", "A=é", "--env", "__proto__="]);
  assert.equal(
    await server.get("app", "/p?q", { method: "PUT", body: "data" }),
    '200 ["me","PUT","http://app.localhost/p?q","data",{"A":"é","B":"x=y","__proto__":""}]',
  );
});

test("with a single file, each thread has an instance and an equal share of the connections", async (t) => {
  const server = await single(t, COUNTER);
  for (const count of [1, 2, 3]) assert.deepEqual(await askEachThread(server), fromEachThread(`200 ${count}`));
  assert.equal(await server.metric("thread_forwarded_total"), 0);
});

test("a failure is a 500 that gives the client an identifier, and the log the cause", async (t) => {
  const server = await single(t, `export default { fetch: (request) => ({
    "/throw"() { throw new TypeError("secret"); },
    "/reject": async () => { await null; throw "a string"; },
    "/late": () => new Promise((_, reject) => setTimeout(reject, 1, new Error("later"))),
    "/value": () => "text",
    "/never": () => new Promise(() => {}),
  })[new URL(request.url).pathname]() };`);
  for (const [target, cause] of Object.entries({
    "/throw": "Uncaught TypeError: secret\n\t    at .*app.js:2:",
    "/reject": "Uncaught .*a string",
    "/late": "Uncaught Error: later",
    "/value": "Uncaught TypeError: .*Response",
    "/never": "the handler's promise will never settle",
  })) {
    const { status, headers, body } = await server.request("app", target);
    assert.deepEqual([status, body], [500, "Internal Server Error\n"]);
    await server.logged(new RegExp(`error app ${headers["x-request-id"]}: ${cause}`));
  }
  assert.doesNotMatch(server.log, /in promise/);
});

test("a thenable is awaited as a promise is", async (t) => {
  const server = await single(t, `export default { fetch: () => ({ then: (resolve) => resolve(new Response("kept")) }) };`);
  assert.equal(await server.get("app"), "200 kept");
});

test("a request's timers end with it, unless waitUntil holds it open", async (t) => {
  const server = await single(t, handler(`
    if (path === "/seen") return Response.json(await sleep(200).then(() => seen));
    sleep(1).then(() => sleep(20)).then(() => seen.push("timer of " + path));
    if (path === "/held") ctx.waitUntil(sleep(1).then(() => ctx.waitUntil(sleep(60).then(() => seen.push("nested")))));
    return new Response("sent");`, "const seen = [];"));
  assert.equal(await server.get("app", "/dropped"), "200 sent");
  assert.equal(await server.get("app", "/held"), "200 sent");
  await server.answers("app", '200 ["timer of /held","nested"]', "/seen");
});

test("waitUntil has the wall limit again, and its failures are logged", async (t) => {
  const server = await single(t, handler(`
    if (path === "/reject") ctx.waitUntil(Promise.reject(new Error("behind")));
    if (path === "/never") ctx.waitUntil(new Promise(() => {}));
    if (path === "/long") ctx.waitUntil(sleep(1e6));
    ctx.passThroughOnException();
    return new Response(request.url.slice(-2));`), ["--wall-ms", "1500"]);
  assert.equal(await server.get("app", "/reject"), "200 ct");
  await server.logged(/Uncaught \(in waitUntil\) Error: behind/);
  assert.equal(await server.get("app", "/never"), "200 er");
  await server.logged(/a promise given to waitUntil\(\) will never settle/);
  assert.equal(await server.get("app", "/long"), "200 ng");
  await server.logged(/waitUntil\(\) did not finish within the wall limit of 1500 ms/);
});

test("a request that is kept stays readable after its response", async (t) => {
  // In a folder, since a single file would have another instance for the second connection.
  const server = await host(t, { "app.js": handler(`
    const answer = kept ? kept.url + " " + kept.headers.get("x-note") : "first";
    kept = request;
    return new Response(answer);`, "let kept;") });
  await server.get("app", "/one", { headers: { "x-note": "noted" } });
  assert.equal(await server.get("app", "/two"), "200 http://app.localhost/one noted");
});

test("outbound fetch reaches loopback only where that is allowed", async (t) => {
  const upstream = `UPSTREAM=http://localhost:${await listen(t, http.createServer((_, response) => response.end("up")))}/`;
  const source = handler("return fetch(env.UPSTREAM).catch((error) => new Response(error.name));");
  assert.equal(await (await single(t, source, ["--env", upstream])).get("app"), "200 TypeError");
  assert.equal(await (await single(t, source, ["--env", upstream, "--allow-net", "127.0.0.0/8"])).get("app"), "200 up");
});

test("a single file is deployed again on every thread when it is written", async (t) => {
  const server = await single(t, says("one"));
  assert.deepEqual(await askEachThread(server), fromEachThread("200 one"));
  server.write("app.js", says("two"));
  await server.logged(/deployed a new version/);
  assert.deepEqual(await askEachThread(server), fromEachThread("200 two"));
});

test("a request without a Host header is served", async (t) => {
  const server = await single(t, handler("return new Response(request.url);"));
  const socket = net.connect(server.port, "127.0.0.1").setEncoding("latin1");
  socket.write("GET /old HTTP/1.0\r\n\r\n");
  assert.match((await once(socket, "data"))[0], /^HTTP\/1\.1 200 OK\r\n.*\r\n\r\nhttp:\/\/localhost\/old$/s);
  socket.destroy();
});

test("a large body is left out of an answer to HEAD, and can be compressed", async (t) => {
  const server = await host(t, {
    "app.js": handler(`return new Response("x".repeat(3 << 20), { headers: path === "/gzip" ? { "content-encoding": "gzip" } : {} });`),
  });
  const head = await server.request("app", "/", { method: "HEAD" });
  assert.deepEqual([head.headers["content-length"], head.body], [String(3 << 20), ""]);
  const [response] = await once(server.open("app", "/gzip").end(), "response");
  assert.ok((await text(response.pipe(zlib.createGunzip()))) === "x".repeat(3 << 20));
});
