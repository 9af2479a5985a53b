// Request, Response and fetch() in a hosted function.
import assert from "node:assert/strict";
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import zlib from "node:zlib";
import { upstream } from "../support/upstream.mjs";
import { SANITIZED, eventually, listen, serve, tempDir } from "../support/weft.mjs";

// Serves `handler`, whose source is copied: it sees UP, an upstream's origin, and `kept`.
async function host(t, handler, ...flags) {
  const server = upstream();
  const up = `http://127.0.0.1:${await listen(t, server)}`;
  const dir = tempDir(t, { "a.js": `const UP = "${up}", kept = []; export default { fetch: ${handler} };` });
  const weft = await serve(t, [`${dir}/a.js`, "--threads", "1", "--allow-net", "127.0.0.1", ...flags]);
  // Unlike Node's fetch(), this sends the path as it is, and decodes nothing.
  const open = (path, { body, ...options } = {}) => http.request(weft.origin, { path, agent: false, ...options }).end(body);
  const ask = async (...request) => {
    const [response] = await once(open(...request), "response");
    const chunks = [];
    for await (const chunk of response) chunks.push(chunk);
    const bytes = Buffer.concat(chunks);
    return { status: response.statusCode, reason: response.statusMessage, headers: response.headers, bytes, text: String(bytes) };
  };
  return { ...weft, up, open, ask, state: server.state };
}

/* global UP, kept */

test("request.url has the Host header and a normalised path", async (t) => {
  const { ask } = await host(t, (request) => new Response(request.url));
  const cases = {
    "/a/b?c=d&e": "/a/b?c=d&e",
    "//a/./b/../c/%2e%2E/d?": "//a/d?",
    '/a"b\\c?d"e': "/a%22b/c?d%22e",
    "/a#b": "/a",
  };
  for (const [path, url] of Object.entries(cases)) {
    assert.equal((await ask(path, { headers: { host: "a.test:81" } })).text, `http://a.test:81${url}`);
  }
});

test("a Request or its Headers can be kept after the exchange has gone", async (t) => {
  const { ask } = await host(t, async (request) => {
    if (request.method === "PUT") kept.push(request.headers);
    else if (request.method !== "GET") kept.push(request);
    if (request.method !== "GET") return new Response();
    const [headers, old] = kept;
    return Response.json([headers.get("a"), old.method, new URL(old.url).pathname, old.headers.get("a"), await old.text()]);
  });
  await ask("/one", { method: "PUT", headers: { a: "1" } });
  await ask("/two", { method: "PROPFIND", headers: { a: "2" }, body: "hello" });
  assert.deepEqual(JSON.parse((await ask("/three", { headers: { a: "3" } })).text), ["1", "PROPFIND", "/two", "2", "hello"]);
});

test("a Response that cannot be sent gives 500, and the log says why", async (t) => {
  const { ask, output } = await host(t, async (request) => {
    const response = new Response("x", { status: 299, statusText: "Fine" });
    if (request.url.endsWith("used")) await response.text();
    if (request.url.endsWith("locked")) response.body.getReader();
    if (request.url.endsWith("string")) return "x";
    return request.url.endsWith("error") ? Response.error() : response;
  });
  const causes = { used: "used already", locked: "locked to a reader", string: "not a string", error: "Response.error()" };
  for (const [path, cause] of Object.entries(causes)) {
    assert.equal((await ask(`/${path}`)).status, 500);
    await eventually(() => (output.stdout + output.stderr).includes(cause), cause);
  }
  const { status, reason, text } = await ask("/");
  assert.deepEqual([status, reason, text], [299, "Fine", "x"]);
});

test("a body's stream may give text and any view, as on workerd", async (t) => {
  const { ask } = await host(t, (request) => {
    const bytes = Uint8Array.of(98, 99, 100, 101);
    const body = ReadableStream.from(["é", bytes.buffer.slice(0, 1), new DataView(bytes.buffer, 1, 1), new Uint16Array(bytes.buffer, 2)]);
    return new Response(request.url.endsWith("/gzip") ? body.pipeThrough(new CompressionStream("gzip")) : body);
  });
  assert.equal((await ask("/")).text, "ébcde");
  assert.equal(String(zlib.gunzipSync((await ask("/gzip")).bytes)), "ébcde");
});

test("header values are UTF-8, and Latin-1 if they come as that", async (t) => {
  const { ask } = await host(t, ({ headers }) => Response.json([headers.get("x-a"), new Map(headers).get("x-b")], { headers: { "x-c": "日本\u010a" } }));
  const { text, headers } = await ask("/", { headers: { "x-a": Buffer.from("é☕").toString("latin1"), "x-b": "café" } });
  assert.deepEqual(JSON.parse(text), ["é☕", "café"]);
  assert.equal(String(Buffer.from(headers["x-c"], "latin1")), "日本\u010a");
});

test("Request, Headers and readers have workerd's habits", async (t) => {
  const { ask } = await host(t, async (request) => {
    const attempt = (steps) => Promise.resolve().then(steps).catch((error) => error.name);
    const reader = new Response("abcdef").body.getReader({ mode: "byob" });
    return Response.json({
      method: new Request("http://u:p@a/", { method: "purge", mode: "no-cors", referrer: "client", duplex: "full" }).method,
      emptied: new Request(request, { method: "GET", body: null }).body,
      cf: [request.cf, request.cf === request.cf, new Request(request).cf, typeof new Request("http://a/").cf],
      cookies: new Headers([["set-cookie", "a"], ["set-cookie", "b"]]).getAll("Set-Cookie"),
      read: (await reader.readAtLeast(3, new Uint8Array(4))).value.length,
      refused: await Promise.all([() => Response.redirect("/a"), () => new Request("a"), () => new Response(ReadableStream.from(["a"])).text()].map(attempt)),
    });
  });
  assert.deepEqual(JSON.parse((await ask("/", { method: "POST", body: "x" })).text), {
    method: "PURGE", emptied: null, cf: [{ clientIp: "127.0.0.1" }, true, { clientIp: "127.0.0.1" }, "undefined"], cookies: ["a", "b"], read: 4, refused: Array(3).fill("TypeError"),
  });
});

test("duplex is read beside a stream, and its value does not matter", async (t) => {
  const { ask } = await host(t, () => {
    const reads = (body) => {
      let count = 0;
      new Request("http://a/", { method: "POST", body, get duplex() { return count++; } });
      return count;
    };
    return Response.json([reads(new ReadableStream()), reads("text")]);
  });
  assert.deepEqual(JSON.parse((await ask("/")).text), [1, 0]);
});

test("a function's fetch adds no headers of its own", async (t) => {
  const { ask, up } = await host(t, (request) => fetch(`${UP}/echo`, request.method === "GET" ? {} : request));
  const sent = async (options) => JSON.parse((await ask("/", options)).text).headers;
  const { host: name } = new URL(up);
  assert.deepEqual(await sent(), { host: name });
  assert.deepEqual(await sent({ method: "OPTIONS", headers: { range: "bytes=0-1" } }), { "cf-connecting-ip": "127.0.0.1", host: name, range: "bytes=0-1" });
});

test("forms, keys and aborts have workerd's habits", async (t) => {
  const { ask } = await host(t, async () => {
    const form = new FormData();
    form.set("text", "a\nb\r\nc");
    form.set("blob", new Blob([]), "given");
    form.set("field", new Blob([]));
    form.set("file", new File([], "own"));
    const { publicKey } = await crypto.subtle.generateKey("Ed25519", true, ["sign"]);
    const timeout = AbortSignal.timeout(0);
    await new Promise((resolve) => (timeout.onabort = resolve));
    return Response.json({
      form: [...(await new Response(form).formData()).values()].map((value) => value.name ?? value),
      alg: (await crypto.subtle.exportKey("jwk", publicKey)).alg,
      reasons: [AbortSignal.abort().reason.message, timeout.reason.message],
    });
  });
  assert.deepEqual(JSON.parse((await ask("/")).text), {
    form: ["a\nb\r\nc", "given", "field", "own"], alg: "EdDSA", reasons: ["The operation was aborted", "The operation was aborted due to timeout"],
  });
});

test("a body is encoded as its Content-Encoding says, unless encodeBody is manual", async (t) => {
  const { ask } = await host(t, (request) => {
    const [, coding, kind, encodeBody] = new URL(request.url).pathname.split("/");
    const text = "é".repeat(50000);
    const body = kind === "string" ? text : new Response(text).body.pipeThrough(new TransformStream());
    return new Response(body, { headers: { "content-encoding": coding }, encodeBody });
  });
  const decoders = { gzip: zlib.gunzipSync, deflate: zlib.inflateSync, br: zlib.brotliDecompressSync, other: (bytes) => bytes };
  for (const kind of ["string", "stream"]) {
    for (const [coding, decode] of Object.entries(decoders)) {
      assert.equal(String(decode((await ask(`/${coding}/${kind}`)).bytes)), "é".repeat(50000));
    }
    assert.equal((await ask(`/gzip/${kind}/manual`)).text, "é".repeat(50000));
  }
});

test("a fetched, compressed body that is passed on stays right", async (t) => {
  const { ask } = await host(t, async (request) => {
    const response = await fetch(`${UP}/encoded/gzip?text=abc&times=100000`);
    if (request.url.endsWith("same")) return response;
    return new Response(request.url.endsWith("read") ? await response.text() : response.body, response);
  });
  const text = "abc".repeat(100000);
  for (const path of ["/same", "/copy", "/read"]) {
    const { headers, bytes } = await ask(path);
    assert.deepEqual([headers["content-encoding"], String(zlib.gunzipSync(bytes))], ["gzip", text]);
    assert.equal(bytes.equals(zlib.gzipSync(text, { level: 1 })), path !== "/read", "only a body that was read is encoded again");
  }
});

test("the answer to HEAD cancels a stream without reading it", async (t) => {
  const { ask } = await host(t, (request) => {
    if (request.method === "GET") return Response.json(kept);
    const source = { pull: () => kept.push("pull"), cancel: () => kept.push("cancel") };
    return new Response(new ReadableStream(source, { highWaterMark: 0 }));
  });
  assert.equal((await ask("/", { method: "HEAD" })).status, 200);
  assert.equal((await ask("/")).text, '["cancel"]');
});

test("a client that leaves aborts request.signal, and closes what was fetched with that or passed on", async (t) => {
  const { open, ask, state } = await host(t, (request) => {
    if (request.url.endsWith("kept")) return Response.json(kept);
    const { signal } = new Request(request);
    signal.onabort = () => kept.push(signal.reason.name);
    return fetch(UP + new URL(request.url).pathname, request.url.endsWith("body") ? {} : { signal });
  });
  const early = open("/hold").on("error", () => {});
  await eventually(() => state.opened === 1);
  early.destroy();
  await eventually(() => state.closed === 1);
  (await once(open("/hold/body"), "response"))[0].destroy();
  await eventually(() => state.closed === 2);
  await eventually(async () => (await ask("/kept")).text === '["AbortError","AbortError"]');
});

test("a timeout cuts a body that was passed on", async (t) => {
  const { ask, state } = await host(t, async () => {
    const controller = new AbortController();
    const response = await fetch(`${UP}/hold/body`, { signal: controller.signal });
    setTimeout(() => controller.abort(), 20);
    return response;
  });
  await assert.rejects(ask("/"), { code: "ECONNRESET" });
  await eventually(() => state.closed === 1);
});

test("the network policy is applied at each redirect", async (t) => {
  let reached = 0;
  const other = http.createServer((request, response) => response.end(String(++reached)));
  t.after(() => other.close());
  await once(other.listen(0, "127.0.0.2"), "listening");
  const { ask } = await host(t, (request) =>
    fetch(`${UP}/status/302${new URL(request.url).search}`).catch((error) => new Response(error.cause.code)));
  assert.equal((await ask(`/?location=http://127.0.0.2:${other.address().port}/`)).text, "EACCES");
  assert.equal(reached, 0);
});

const memoryMib = (pid, field) => new RegExp(`${field}:\\s*(\\d+)`).exec(fs.readFileSync(`/proc/${pid}/status`, "utf8"))[1] / 1024;

test("proxying 1 GiB to a slow reader grows the process by under 16 MiB", { skip: SANITIZED }, async (t) => {
  const { open, ask, child } = await host(t, async (request) => {
    const response = await fetch(UP + new URL(request.url).pathname);
    return new Response(response.body, response);
  });
  await ask("/status/200");
  const before = memoryMib(child.pid, "VmRSS");
  const [response] = await once(open("/mebibytes/1024"), "response");
  let received = 0;
  for await (const chunk of response) {
    // It stalls at the start, and after every 128 MiB.
    if (received % 2 ** 27 < chunk.length) await sleep(received ? 100 : 500);
    received += chunk.length;
  }
  const growth = memoryMib(child.pid, "VmHWM") - before;
  t.diagnostic(`grew by ${growth.toFixed(1)} MiB`);
  assert.equal(received, 2 ** 30);
  assert(growth < 16, `grew by ${growth} MiB`);
});

test("slow readers of a proxy each hold little of its memory limit", async (t) => {
  const { open } = await host(t, () => fetch(`${UP}/mebibytes/16`), "--memory-mb", "24");
  const sizes = await Promise.all(Array.from({ length: 20 }, async () => {
    const [response] = await once(open("/"), "response");
    let received = 0;
    await sleep(500);
    for await (const chunk of response) received += chunk.length;
    return received;
  }));
  assert.deepEqual(sizes, Array(20).fill(16 << 20));
});

test("a decompression bomb ends at the memory limit", async (t) => {
  const { ask, child, output } = await host(t, async (request) => {
    const response = await fetch(UP + new URL(request.url).pathname);
    return new Response(await response.text().then((text) => text.length, () => "caught"));
  }, "--memory-mb", "32");
  assert.equal((await ask("/bomb")).status, 503);
  await eventually(() => /memory/.test(output.stdout + output.stderr));
  assert(SANITIZED || memoryMib(child.pid, "VmHWM") < 128);
  assert.equal((await ask("/status/200")).text, "4");
});
