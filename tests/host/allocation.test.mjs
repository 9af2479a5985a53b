// Fails each allocation along a request's path in turn. The request may fail; the server may not.
import assert from "node:assert/strict";
import fs from "node:fs";
import http from "node:http";
import test from "node:test";
import { ROOT, SANITIZED, eventually, listen, serve, start, tempDir, threadCount } from "../support/weft.mjs";

const FUNCTION = `export default {
  async fetch(request, env, ctx) {
    const { searchParams } = new URL(request.url);
    ctx.waitUntil(new Promise((resolve) => setTimeout(resolve)));
    const upstream = await fetch(env.UPSTREAM, { method: "POST", body: await request.text() });
    console.log(upstream.status);
    const body = searchParams.has("stream") ? upstream.body.pipeThrough(new TransformStream()) : await upstream.text();
    return new Response(body, { headers: { "x-name": searchParams.get("name") } });
  },
};`;
const BODY = "x".repeat(40000);

// Gives "right", or how it failed.
const ask = (port, tenant, query) => new Promise((resolve) => {
  const options = { port, host: "127.0.0.1", method: "POST", path: `/?name=ada&${query}`, agent: false, headers: { host: tenant } };
  http.request(options, (response) => {
    let body = "";
    response.on("data", (text) => (body += text)).on("error", () => resolve("cut")).on("end", () => {
      if (response.statusCode !== 200) resolve(response.statusCode);
      else resolve(body === BODY && response.headers["x-name"] === "ada" ? "right" : "wrong");
    });
  }).on("error", () => resolve("cut")).end(BODY);
});

async function sweep(t, { tenants, query = "", threads = threadCount() }) {
  const names = Array.from({ length: tenants }, (_, i) => `t${i}`);
  const dir = tempDir(t, { count: Buffer.alloc(4), ...Object.fromEntries(names.map((name) => [`tenants/${name}.js`, FUNCTION])) });
  const source = `${ROOT}/tests/host/failing_malloc.c`;
  assert.equal((await start("cc", ["-D_GNU_SOURCE", "-shared", "-fPIC", source, "-o", `${dir}/fail.so`]).exited).code, 0);
  const echo = (request, response) => request.on("error", () => {}).pipe(response.setHeader("connection", "close"));
  const upstream = await listen(t, http.createServer(echo));
  const server = await serve(t,
    [`${dir}/tenants`, `--threads=${threads}`, "--allow-net=127.0.0.1", `--env=UPSTREAM=http://127.0.0.1:${upstream}`],
    { env: { LD_PRELOAD: `${dir}/fail.so`, FAIL_AT: `${dir}/count`, ASAN_OPTIONS: `verify_asan_link_order=0 ${process.env.ASAN_OPTIONS ?? ""}` } });
  const setCount = (count) => fs.writeFileSync(`${dir}/count`, Int32Array.of(count), { flag: "r+" });

  assert.equal(await ask(server.port, names[0], query), "right");
  let failures = 0;
  // Under ASan the engine allocates each object by itself, which makes more than there are cold tenants.
  for (let count = 1, round = 1; ; count += 1 + (SANITIZED && tenants > 1 ? count >> 6 : 0), round++) {
    const name = names[round % tenants];
    setCount(count);
    const outcome = await ask(server.port, name, query);
    const left = fs.readFileSync(`${dir}/count`).readInt32LE();
    setCount(0);
    const context = () => `allocation ${count}: ${outcome}\n${server.output.stderr.slice(-3000)}`;
    assert.ok(["right", "cut", 500, 503].includes(outcome), context());
    failures += outcome !== "right";
    await eventually(async () => {
      assert.equal(server.child.exitCode ?? server.child.signalCode, null, context());
      return await ask(server.port, name, query) === "right";
    }, `recovery from ${context()}`);
    if (left > 0) break;
  }
  assert.ok(failures > 3, `only ${failures} allocations mattered`);
  server.child.kill("SIGTERM");
  assert.equal((await server.exited).code, 0, server.output.stderr.slice(-3000));
}

test("a warm tenant", (t) => sweep(t, { tenants: 1 }));
test("a streamed answer", (t) => sweep(t, { tenants: 1, query: "stream" }));
test("a cold start", (t) => sweep(t, { tenants: 600 }));
