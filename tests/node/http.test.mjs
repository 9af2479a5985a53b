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

test("a response that has no server is written to the stream that it is assigned", async (t) => {
  const wire = await output(t, `import { ServerResponse } from "node:http"; import { PassThrough } from "node:stream";
    const response = new ServerResponse({ method: "GET" }), socket = new PassThrough();
    response.assignSocket(socket);
    response.writeHead(201, { A: "b" }).end("body", () => console.log(JSON.stringify(String(socket.read()))));`);
  assert.equal(wire, "HTTP/1.1 201 Created\r\nA: b\r\n\r\nbody");
});
