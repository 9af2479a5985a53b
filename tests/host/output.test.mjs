// Responses that take long to send: streams that last, and clients that read slowly.
import assert from "node:assert/strict";
import { once } from "node:events";
import http from "node:http";
import { buffer } from "node:stream/consumers";
import { test } from "node:test";
import zlib from "node:zlib";
import { SANITIZED, eventually } from "../support/weft.mjs";
import { ONE_INSTANCE, handler, host } from "./support.mjs";

const MIB = 1 << 20;
const BURN = "const burn = (ms) => { for (const end = performance.now() + ms; performance.now() < end; ); };";

// A response whose body is not being read; or undefined if it was cut before its head.
async function stall(t, server, target) {
  const request = server.open("app", target).end();
  t.after(() => request.destroy());
  const [response] = await once(request, "response").catch(() => []);
  request.on("error", () => {});
  return response?.on("error", () => {});
}

const outcome = (response) => !response ? "cut" : buffer(response).then((body) => response.statusCode === 200 ? body.length : response.statusCode, () => "cut");

test("each task of a stream gets the CPU limit anew, and so does what follows the stream", async (t) => {
  const server = await host(t, {
    "app.js": handler(`let n = 0;
      const step = (c) => (burn(path === "/spin" && n ? 1e9 : 20), n++ < 40 ? c.enqueue("x") : c.close());
      if (path === "/after") ctx.waitUntil((async () => { for (;;) await sleep(0).then(() => burn(n > 40 ? 20 : 0)); })());
      return new Response(new ReadableStream({ pull: (c) => path === "/eager" ? step(c) : sleep(0).then(() => step(c)) }));`, BURN),
  }, ["--cpu-ms", "200"]);
  for (const target of ["/timed", "/eager"]) assert.equal(await server.get("app", target), `200 ${"x".repeat(40)}`);
  assert.equal(await server.metric("kills_total"), 0);
  await assert.rejects(server.get("app", "/spin"), { code: "ECONNRESET" });
  assert.equal(await server.get("app", "/after"), `200 ${"x".repeat(40)}`);
  await server.reaches('kills_total{tenant="app",limit="cpu"}', 2);
});

const SIZE = 8 * MIB;
const SHARED = {
  "a buffer": ["new Uint8Array(SIZE)", "new Response(file)"],
  "parts of a buffer": ["new Uint8Array(SIZE + 100)", "(kept ??= new Response(file), new Response(file.subarray(++n, n + SIZE)))"],
  "ASCII text": ["'x'.repeat(SIZE)", "new Response(file)"],
  "other text": ["'é'.repeat(SIZE / 2)", "new Response(file)"],
  "a Blob's stream": ["new Blob([new Uint8Array(SIZE)])", "new Response(file.stream())"],
  "a clone": ["new Response(new Uint8Array(SIZE))", "file.clone()"],
  "a response that is made again, as frameworks do": ["new Uint8Array(SIZE)", "new Response(new Response(file).body)"],
  "a body that is piped through script": ["new Uint8Array(SIZE)", "new Response(new Response(file).body.pipeThrough(new TransformStream()))"],
  "a stream's chunk": ["new Uint8Array(SIZE)", "new Response(new ReadableStream({ start: (c) => (c.enqueue(file), c.close()) }))"],
};
for (const [kind, [file, response]] of Object.entries(SHARED)) {
  test(`slow clients share one copy of ${kind}`, async (t) => {
    const server = await host(t, { "app.js": handler(`return ${response};`, `const SIZE = ${SIZE}, file = ${file}; let n = 0, kept;`) }, ["--memory-mb", "40", ...ONE_INSTANCE]);
    const responses = [];
    for (let i = 0; i < 8; i++) responses.push(await stall(t, server));
    assert.deepEqual(await Promise.all(responses.map(outcome)), Array(8).fill(SIZE));
    assert.equal(await server.metric("kills_total"), 0);
  });
}

test("a body has the bytes that its buffer had when it was made", async (t) => {
  const server = await host(t, { "app.js": handler(`
    const responses = [1, 1, 2, 1].map((last) => ((file[file.length - 1] = last), new Response(file)));
    file.fill(9);
    const lasts = await Promise.all(responses.map(async (response, i) => {
      const bytes = await (i % 2 ? new Response(response.body) : response).bytes();
      const last = bytes.at(-1);
      return bytes.fill(7), last;
    }));
    return Response.json(lasts);`, "const file = new Uint8Array(1 << 20);") });
  assert.equal(await server.get("app"), "200 [1,1,2,1]");
});

test("a burst of requests for one body of middling size is answered whole", async (t) => {
  const server = await host(t, {
    "app.js": handler("if (++n === 60) go(); await all; return new Response(file);",
      "const file = new Uint8Array(1 << 20); let n = 0, go; const all = new Promise((resolve) => (go = resolve)); setInterval(() => {}, 1e3);"),
  }, ["--memory-mb", "16", ...ONE_INSTANCE]);
  assert.deepEqual(await Promise.all(Array.from({ length: 60 }, () => stall(t, server).then(outcome))), Array(60).fill(MIB));
});

const DISTINCT = {
  bodies: "new Response(make())",
  "chunks that come later": "new Response(new ReadableStream({ start: (c) => sleep(20).then(() => (c.enqueue(make()), c.close())) }))",
};
for (const [kind, response] of Object.entries(DISTINCT)) {
  test(`when ${kind} really fill the limit, the newest give way and nothing else does`, async (t) => {
    const server = await host(t, {
      "weft.ini": "[app]\nspread = 1",
      "app.js": handler(`if (path === "/count") return new Response(String(made)); return ${response};`,
        `let made = 0; const make = () => new Uint8Array(${SIZE}).fill(++made);`),
    }, ["--memory-mb", "40"]);
    const responses = [];
    for (let made = 0; responses.length < 8; ) {
      responses.push(await stall(t, server));
      // A stream that is refused at its head never gets to make its chunk.
      if (kind === "bodies" || responses.at(-1)?.statusCode !== 503) made++;
      await server.answers("app", `200 ${made}`, "/count");
    }
    const outcomes = await Promise.all(responses.map(outcome));
    const whole = outcomes.findIndex((each) => each !== SIZE);
    assert.ok(whole >= 2 && outcomes.slice(whole).every((each) => each === 503 || each === "cut"), outcomes.join());
    assert.deepEqual([await server.metric("kills_total"), await server.metric("overloads_total")], [0, 8 - whole]);
    await server.logged(/those that clients have not taken fill the memory limit/);
    assert.equal(await outcome(await stall(t, server)), SIZE);
  });
}

test("a script that outgrows the limit by itself is killed, whatever is being sent", async (t) => {
  const server = await host(t, { "app.js": handler(`
    if (path === "/file") return new Response(new Uint8Array(${SIZE}));
    for (let i = 0; i < 44; i++) {
      kept.push(new Uint8Array(1e6));
      if (path === "/slowly") await sleep(1);
    }
    return await sleep(1e4), new Response("kept");`, "const kept = [];") }, ["--memory-mb", "40"]);
  for (const [i, target] of ["/at-once", "/slowly"].entries()) {
    await stall(t, server, "/file");
    assert.equal(await server.get("app", target), "503 Service Unavailable");
    await server.reaches('kills_total{tenant="app",limit="memory"}', i + 1);
  }
});

test("many brotli streams fit in little memory, and each decodes", async (t) => {
  const COUNT = SANITIZED ? 60 : 150;
  const server = await host(t, { "app.js": handler(`let part = 0; open++;
    return new Response(new ReadableStream({ async pull(c) {
      while (part === 2 && open < ${COUNT}) await sleep(20);
      await sleep(2);
      part < 4 ? c.enqueue(\`<p>part \${part++} of \${path}</p>\`.repeat(100)) : c.close();
    } }), { headers: { "content-encoding": "br" } });`, "let open = 0;") }, ["--memory-mb", "24", ...ONE_INSTANCE]);
  const texts = await Promise.all(Array.from({ length: COUNT }, async (_, i) => String(zlib.brotliDecompressSync(await buffer(await stall(t, server, `/${i}`))))));
  texts.forEach((text, i) => assert.equal(text, [0, 1, 2, 3].map((part) => `<p>part ${part} of /${i}</p>`.repeat(100)).join("")));
  await eventually(async () => (await server.metric("memory_bytes")) < 8 * MIB);
});

test("encoding a body counts as its tenant's CPU time", async (t) => {
  const server = await host(t, { "app.js": handler(`return new Response(file, { headers: path === "/gzip" ? { "content-encoding": "gzip" } : {} });`,
    "const file = new Uint8Array(16 << 20); for (let at = 0; at < file.length; at += 65536) crypto.getRandomValues(file.subarray(at, at + 65536));") });
  const cost = async (target) => {
    const before = await server.metric("cpu_seconds_total");
    await outcome(await stall(t, server, target));
    return (await server.metric("cpu_seconds_total")) - before;
  };
  await cost("/");
  const [plain, encoded] = [await cost("/"), await cost("/gzip")];
  assert.ok(encoded > 3 * plain, `${encoded} s with gzip, ${plain} s without`);
});

test("a large body is sent by fetch() without a copy, and again after a redirect", async (t) => {
  const waiting = [];
  const upstream = http.createServer(async (request, response) => {
    if (request.url === "/moved") return request.resume().on("end", () => response.writeHead(307, { location: "/" }).end());
    await new Promise((resolve) => waiting.push(resolve) === 6 && waiting.forEach((each) => each()));
    const body = await buffer(request);
    response.end(`${request.headers["content-length"]} ${body.length} ${body.at(-1)}`);
  });
  await once(upstream.listen(0, "127.0.0.1"), "listening");
  t.after(() => (upstream.closeAllConnections(), upstream.close()));
  const server = await host(t, { "app.js": handler(`
    const put = () => fetch("http://127.0.0.1:${upstream.address().port}/moved", { method: "PUT", body: file }).then((r) => r.text());
    return new Response([...new Set(await Promise.all(Array.from({ length: 6 }, put)))].join());`, `const file = new Uint8Array(${SIZE}).fill(7);`) },
  ["--memory-mb", "40", "--allow-net", "127.0.0.1"]);
  assert.equal(await server.get("app"), `200 ${SIZE} ${SIZE} 7`);
});
