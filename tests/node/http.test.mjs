// node:http's server and client, each against Node's other half, compared with Node on both sides.
import assert from "node:assert/strict";
import fs from "node:fs";
import http from "node:http";
import test from "node:test";
import { listen, run, serve, tempDir } from "../support/weft.mjs";
import { callAll, listener } from "./http_app.mjs";

const files = { "app.mjs": fs.readFileSync(new URL("http_app.mjs", import.meta.url)) };

async function inNode(t) {
  const port = await listen(t, http.createServer(listener));
  return { port, expected: JSON.parse(await callAll(port)) };
}

async function output(t, script) {
  const { code, stdout, stderr } = await run(["run", "main.js"], { cwd: tempDir(t, { ...files, "main.js": script }) });
  assert.deepEqual([code, stderr], [0, ""]);
  return JSON.parse(stdout);
}

test("a server answers as Node's does", async (t) => {
  const cwd = tempDir(t, { ...files, "main.js": `
    import { httpServerHandler } from "cloudflare:node";
    import { createServer } from "node:http";
    import { listener } from "./app.mjs";
    export default httpServerHandler(createServer(listener));` });
  const server = await serve(t, ["main.js", "--threads", "1"], { cwd });
  assert.deepEqual(JSON.parse(await callAll(server.port)), (await inNode(t)).expected);
  assert.doesNotMatch(server.output.stderr, /AbortError/, "a client that leaves is no error");
});

test("a connection closes with its response, and requests share a queue although its driver is over", async (t) => {
  const cwd = tempDir(t, { "main.js": `
    import { httpServerHandler } from "cloudflare:node";
    import { AsyncLocalStorage } from "node:async_hooks";
    import { createServer } from "node:http";
    import { Writable } from "node:stream";
    const storage = new AsyncLocalStorage(), open = new Set();
    const queue = new Writable({ write: (chunk, _, done) => setTimeout(done, 20) });
    const server = createServer((req, res) => storage.run(req.url, async () => {
      if (req.url === "/open") return res.end(String(open.size));
      await new Promise((resolve) => queue.write("a", resolve));
      res.end(storage.getStore());
    }));
    server.on("connection", (socket) => open.add(socket.on("close", () => open.delete(socket))));
    export default httpServerHandler(server);` });
  const server = await serve(t, ["main.js", "--threads", "1"], { cwd });
  const ask = async (path) => (await fetch(server.origin + path)).text(), paths = ["/a", "/b", "/c", "/d"];
  assert.deepEqual(await Promise.all(paths.map(ask)), paths);
  assert.equal(await ask("/open"), "1");
});

test("a client sees what Node's does", async (t) => {
  const { port, expected } = await inNode(t);
  assert.deepEqual(await output(t, `import { callAll } from "./app.mjs"; console.log(await callAll(${port}));`), expected);
});

test("a client refuses what would send it elsewhere, or needs a socket of its own", async (t) => {
  const codes = await output(t, `import https from "node:https";
    const cases = [{ path: "@localhost/" }, { host: "a@localhost" }, { socketPath: "/a" }, { agent: new https.Agent({ ca: "a" }) }];
    console.log(JSON.stringify(cases.map((options) => { try { https.request(options); } catch (error) { return error.code; } })));`);
  assert.deepEqual(codes, ["ERR_INVALID_ARG_VALUE", "ERR_INVALID_ARG_VALUE", "ERR_OPTION_NOT_IMPLEMENTED", "ERR_OPTION_NOT_IMPLEMENTED"]);
});

test("a GET that is given a body fails, and does not go without it", async (t) => {
  const script = `import http from "node:http";
    http.request("http://127.0.0.1:1/").end("a").on("error", (error) => console.log(JSON.stringify(error.code)));`;
  assert.equal(await output(t, script), "ERR_HTTP_BODY_NOT_ALLOWED");
});

test("a TLS socket over a stream sends nothing until it is used, as importing got needs", async (t) => {
  const script = `import { PassThrough } from "node:stream"; import { TLSSocket } from "node:tls";
    let writes = 0;
    const socket = new TLSSocket(new PassThrough({ write: () => writes++ }));
    const turn = () => new Promise((resolve) => setTimeout(() => resolve(writes)));
    console.log(JSON.stringify([socket._handle._parentWrap.constructor.name, await turn(), socket.write("a"), await turn()]));`;
  assert.deepEqual(await output(t, script), ["JSStreamSocket", 0, true, 1]);
});

test("a response that has no server is written to the stream that it is assigned", async (t) => {
  const wire = await output(t, `import { ServerResponse } from "node:http"; import { PassThrough } from "node:stream";
    const response = new ServerResponse({ method: "GET" }), socket = new PassThrough();
    response.assignSocket(socket);
    response.writeHead(201, { A: "b" }).end("body", () => console.log(JSON.stringify(String(socket.read()))));`);
  assert.equal(wire, "HTTP/1.1 201 Created\r\nA: b\r\n\r\nbody");
});
