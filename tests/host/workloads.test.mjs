// The benchmarks' functions answer correctly.
import assert from "node:assert/strict";
import fs from "node:fs";
import http from "node:http";
import path from "node:path";
import { test } from "node:test";
import { ROOT, listen, tempDir } from "../support/weft.mjs";
import { host, inParallel, keepAlive, succeeds } from "./support.mjs";

const read = (file) => fs.readFileSync(path.join(ROOT, file), "utf8");

// With the apps' own bundler, and their versions of the packages.
async function bundleHono(t) {
  const { esbuild, hono } = JSON.parse(read("tests/apps/package.json")).dependencies;
  const dir = tempDir(t, {
    "package.json": JSON.stringify({ private: true, dependencies: { esbuild, hono } }),
    "hono/index.js": read("bench/workloads/hono.js"),
    "hono/cases.json": "[]",
  });
  await succeeds(process.execPath, [path.join(ROOT, "tests/apps/check.mjs"), "--apps", dir, "--bundle-only", path.join(dir, "out")]);
  return fs.readFileSync(path.join(dir, "out/hono.js"));
}

test("hono", async (t) => {
  const server = await host(t, { "hono.js": await bundleHono(t) }, [], { file: "hono.js" });
  const agent = keepAlive(t);
  await inParallel(500, 16, async (i) => {
    const { status, headers, body } = await server.request("any", `/users/${i}?q=x${i}`, { agent });
    assert.deepEqual(
      [status, headers["x-served-by"], headers["content-type"], JSON.parse(body)],
      [200, "bench", "application/json", { id: String(i), q: `x${i}`, name: "user", tags: ["a", "b", "c"] }],
    );
  });
  assert.equal(await server.get("any", "/other"), "404 404 Not Found");
});

test("proxy", async (t) => {
  let served = 0;
  const port = await listen(t, http.createServer((_, response) => response.end(String(served++))));
  const flags = ["--env", `UPSTREAM=http://127.0.0.1:${port}/`, "--allow-net", "127.0.0.1"];
  const server = await host(t, { "proxy.js": read("bench/workloads/proxy.js") }, flags, { file: "proxy.js" });
  const [agent, seen] = [keepAlive(t), []];
  await inParallel(500, 16, async () => {
    const { status, headers, body } = await server.request("any", "/", { agent });
    assert.deepEqual([status, headers["x-proxied"]], [200, "1"]);
    seen.push(Number(body));
  });
  assert.deepEqual(seen.sort((a, b) => a - b), Array.from({ length: 500 }, (_, i) => i));
});
