// What goes over the wire when a function answers unusual requests, or passes messages on.
import assert from "node:assert/strict";
import { once } from "node:events";
import net from "node:net";
import { text } from "node:stream/consumers";
import { test } from "node:test";
import { eventually, listen } from "../support/weft.mjs";
import { handler, host } from "./support.mjs";

// Sends one request as it is written, and gives the whole answer without its Date.
async function exchange(server, line, headers = "", body = "") {
  const socket = net.connect(server.port, "127.0.0.1");
  socket.write(`${line} HTTP/1.1\r\nHost: a\r\n${headers}Connection: close\r\n\r\n${body}`);
  return (await text(socket)).replace(/Date: .*\r\n/, "");
}

const bodyOf = (answer) => answer.slice(answer.indexOf("\r\n\r\n") + 4);
const lengthOf = (answer) => /^content-length: (.*)/im.exec(answer)?.[1];

// A function with `body` in front of a server that answers a path with its `replies`, or else with
// the request that it got, which has no body or one that ends in "!".
async function proxy(t, body, replies = {}) {
  const port = await listen(t, net.createServer((socket) => {
    let got = "";
    socket.on("data", (data) => {
      got += data;
      if (!got.endsWith(/^content-length/im.test(got) ? "!" : "\r\n\r\n")) return;
      const echo = got.replace(`Host: 127.0.0.1:${port}\r\n`, "").replace("CF-Connecting-IP: 127.0.0.1\r\n", "");
      socket.end(replies[got.split(" ")[1]]?.replace("PORT", port) ?? `HTTP/1.0 200 OK\r\nContent-Length: ${echo.length}\r\n\r\n${echo}`);
    });
  }));
  const top = `const UP = "http://127.0.0.1:${port}";`;
  return host(t, { "a.js": handler(body, top) }, ["--allow-net", "127.0.0.1"]);
}

test("any token is a method, and a target may be UTF-8, coming and going", async (t) => {
  const server = await proxy(t, `return fetch(UP + request.url.slice("http://a".length), { method: request.method });`);
  for (const method of ["QUERY", "TRACE", "X-1.0"]) {
    assert.equal(bodyOf(await exchange(server, `${method} /é?city=Zürich`)), `${method} /%C3%A9?city=Z%C3%BCrich HTTP/1.1\r\n\r\n`);
  }
});

test("untidy responses are passed on tidy, and ambiguous ones are not passed on", async (t) => {
  const server = await proxy(t, "return fetch(UP + path).catch((error) => new Response(error.cause.code));", {
    "/tab": "HTTP/1.1 200\nTransfer-Encoding: chunked\t\nA : b\n c\n\n4  \nfine\n0\n\n",
    "/twice": "HTTP/1.1 103 Hints\r\nConnection: close\r\n\r\nHTTP/1.0 200 OK\r\nContent-Length: 4, 4\r\n\r\nfine",
    "/unknown": "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked, other\r\n\r\n4\r\nfine\r\n0\r\n\r\n",
  });
  assert.equal(bodyOf(await exchange(server, "GET /twice")), "fine");
  assert.equal(lengthOf(await exchange(server, "HEAD /twice")), "4");
  assert.equal(bodyOf(await exchange(server, "GET /unknown")), "EBADMSG");
  assert.equal(await exchange(server, "GET /tab"), "HTTP/1.1 200 OK\r\nA: b c\r\nContent-Length: 4\r\nConnection: close\r\n\r\nfine");
});

const HOP_BY_HOP = "Connection: X-A, upgrade\r\nconnection: x-b\r\nx-a: 1\r\nX-B: 2\r\nKeep-Alive: timeout=5\r\nUpgrade: h2c\r\n" +
  "HTTP2-Settings: AA\r\nTE: trailers\r\nTrailer: x-sum\r\nProxy-Connection: keep-alive\r\n";

test("no hop-by-hop header is passed on, in either direction", async (t) => {
  const server = await proxy(t, "return fetch(UP + path, request);", {
    "/hops": `HTTP/1.1 200 OK\r\n${HOP_BY_HOP}X-C: 3\r\nContent-Length: 0\r\n\r\n`,
  });
  assert.equal(bodyOf(await exchange(server, "GET /", `${HOP_BY_HOP}X-C: 3\r\n`)), "GET / HTTP/1.1\r\nX-C: 3\r\n\r\n");
  assert.equal(await exchange(server, "GET /hops"), "HTTP/1.1 200 OK\r\nX-C: 3\r\nContent-Length: 0\r\nConnection: close\r\n\r\n");
});

test("a client's Connection header cannot remove what the function adds", async (t) => {
  const server = await proxy(t, `return fetch(UP, { headers: { ...Object.fromEntries(request.headers), "x-user": "checked" } });`);
  const answer = await exchange(server, "GET /", "Connection: x-user, cf-connecting-ip\r\nX-User: own\r\n");
  assert.equal(bodyOf(answer), "GET / HTTP/1.1\r\ncf-connecting-ip: 127.0.0.1\r\nx-user: checked\r\n\r\n");
});

test("HEAD and 304 state a length only if it is known", async (t) => {
  const server = await proxy(t, `
    if (path === "/copy") return new Response(null, new Response("hello"));
    if (path === "/empty") return new Response("");
    return path === "/whole" ? new Response("hello") : fetch(UP + path, request);`, {
    "/sized": "HTTP/1.0 200 OK\r\nContent-Length: 7\r\n\r\n",
    "/zero": "HTTP/1.0 200 OK\r\nContent-Length: 0\r\n\r\n",
    "/chunked": "HTTP/1.1 200 OK\r\nConnection: close\r\nTransfer-Encoding: chunked\r\n\r\n",
    "/304": "HTTP/1.0 304 Not Modified\r\nContent-Length: 7\r\n\r\n",
    "/304-zero": "HTTP/1.0 304 Not Modified\r\nContent-Length: 0\r\n\r\n",
  });
  const lengths = {
    "HEAD /copy": undefined, "HEAD /empty": undefined, "GET /empty": "0", "HEAD /whole": "5", "HEAD /sized": "7", "HEAD /zero": "0",
    "HEAD /chunked": undefined, "GET /304": "7", "GET /304-zero": undefined,
  };
  for (const [line, length] of Object.entries(lengths)) assert.equal(lengthOf(await exchange(server, line)), length, line);
});

test("a GET's body can be passed on, but not made up", async (t) => {
  const server = await proxy(t, `
    const ways = {
      "/options": () => fetch(UP, request),
      "/copy": () => fetch(new Request(new Request(UP, request), { redirect: "follow" })),
      "/303": () => fetch(new Request(UP + path, request.clone()), { redirect: "follow" }),
      "/made": () => fetch(UP, { body: "x" }),
      "/changed": () => fetch(new Request(UP, { method: "POST", body: "x" }), { method: "GET" }),
    };
    return ways[path]().catch((error) => new Response(error.message));`, {
    "/303": "HTTP/1.0 303 See Other\r\nLocation: /\r\n\r\n",
  });
  const send = async (target, body) => bodyOf(await exchange(server, `GET ${target}`, `Content-Length: ${body.length}\r\n`, body));
  for (const body of ["!", `${"x".repeat(300000)}!`]) {
    for (const way of ["/options", "/copy"]) assert.ok((await send(way, body)) === `GET / HTTP/1.1\r\nContent-Length: ${body.length}\r\n\r\n${body}`, way);
  }
  assert.equal(await send("/303", "!"), "GET / HTTP/1.1\r\n\r\n");
  for (const way of ["/made", "/changed"]) assert.equal(await send(way, "!"), "a GET or HEAD request cannot have a body");
});

test("a redirect's credentials are allowed, and not sent", async (t) => {
  const server = await proxy(t, "return fetch(UP + path);", { "/moved": "HTTP/1.0 302 Found\r\nLocation: http://u:p@127.0.0.1:PORT/there\r\n\r\n" });
  assert.equal(bodyOf(await exchange(server, "GET /moved")), "GET /there HTTP/1.1\r\n\r\n");
});

const STREAM = handler(`return new Response(new ReadableStream({
  start: (controller) => controller.enqueue("x"),
  pull: (controller) => sleep(path === "/whole" ? 1 : 60000).then(() => controller.close()),
}));`);

// Asks as an HTTP/1.0 client. Once the body has begun, it gives `ended`: how the connection did.
async function download(server, target) {
  const socket = net.connect({ port: server.port, host: "127.0.0.1", allowHalfOpen: true });
  let got = "";
  socket.on("data", (data) => (got += data)).write(`GET ${target} HTTP/1.0\r\nHost: a\r\n\r\n`);
  const ended = once(socket, "end").then(() => "closed", (error) => error.code);
  await eventually(() => got.endsWith("x"));
  return { ended: ended.finally(() => socket.destroy()) };
}

test("an HTTP/1.0 body that is cut is reset, however the process ends", async (t) => {
  for (const [signal, exit] of [["SIGTERM", 0], ["SIGKILL", "SIGKILL"]]) {
    const server = await host(t, { "a.js": STREAM }, ["--drain-timeout-ms", "50"]);
    assert.equal(await (await download(server, "/whole")).ended, "closed");
    const { ended } = await download(server, "/endless");
    server.expectedExit = exit;
    server.child.kill(signal);
    assert.equal(await ended, "ECONNRESET");
  }
});

test("a server's Connection header ends at fetch(), and so does a function's", async (t) => {
  const server = await proxy(t, `
    const upstream = await fetch(UP + path, { headers: { connection: "x-a", "x-a": "1" } });
    const response = new Response(upstream.body, upstream);
    response.headers.set("x-added", "1");
    return response;`, { "/closes": "HTTP/1.1 200 OK\r\nConnection: close, x-added\r\nContent-Length: 0\r\n\r\n" });
  const { headers } = await server.request("a", "/closes", { headers: { connection: "keep-alive" } });
  assert.deepEqual([headers.connection, headers["x-added"]], [undefined, "1"]);
  assert.equal(bodyOf(await exchange(server, "GET /")), "GET / HTTP/1.1\r\n\r\n");
});

test("a status text is UTF-8, both made and fetched", async (t) => {
  const server = await proxy(t, `
    if (path === "/made") return new Response(null, { status: 400, statusText: "Bad – é" });
    const { statusText } = await fetch(UP + path);
    return new Response(statusText, { statusText });`, { "/fetched": "HTTP/1.0 200 Gut – é\r\n\r\n" });
  assert.match(await exchange(server, "GET /made"), /^HTTP\/1.1 400 Bad – é\r\n/);
  assert.match(await exchange(server, "GET /fetched"), /^HTTP\/1.1 200 Gut – é\r\n.*\r\n\r\nGut – é$/s);
});

test("HEAD states no length that encoding the body would make false", async (t) => {
  const server = await proxy(t, `
    if (path === "/fetched") return fetch(UP + path, request);
    const headers = { "content-encoding": "gzip", ...(path === "/stream" && { "content-length": "5" }) };
    return new Response(path === "/stream" ? ReadableStream.from(["hello"]) : "", { headers });`, {
    "/fetched": "HTTP/1.0 200 OK\r\nContent-Encoding: gzip\r\nContent-Length: 25\r\n\r\n",
  });
  const lengths = { "/stream": undefined, "/empty": undefined, "/fetched": "25" };
  for (const [target, length] of Object.entries(lengths)) assert.equal(lengthOf(await exchange(server, `HEAD ${target}`)), length, target);
});
