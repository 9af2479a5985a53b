// Ordinary requests take no lock that serving threads would share.
import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";
import { ROOT, SANITIZED, tempDir } from "../support/weft.mjs";
import { ANSWERS, everyApi, use } from "./every_api.mjs";
import { host, succeeds } from "./support.mjs";

const skip = SANITIZED && "a sanitizer intercepts the same functions";

// `calls()` gives the distinct lines that watched_calls.c has written since it was last called.
async function watchedHost(t) {
  const dir = tempDir(t, { calls: "" });
  await succeeds("cc", ["-D_GNU_SOURCE", "-shared", "-fPIC", `${ROOT}/tests/host/watched_calls.c`, "-o", `${dir}/watch.so`]);
  const { files, flags, env } = await everyApi(t);
  // The seccomp filter would keep a thread from asking for its own name.
  const server = await host(t, files, [...flags, "--lockdown=off"], { env: { ...env, LD_PRELOAD: `${dir}/watch.so`, CALLS: `${dir}/calls` } });
  const calls = () => {
    const lines = fs.readFileSync(`${dir}/calls`, "latin1").split("\n").slice(0, -1);
    fs.truncateSync(`${dir}/calls`);
    return [...new Set(lines)];
  };
  return { server, calls };
}

test("no API makes a serving thread take glibc's time-zone lock", { skip }, async (t) => {
  const { server, calls } = await watchedHost(t);
  await use(server, Object.keys(ANSWERS));
  const seen = calls();
  assert.ok(seen.length, "the shim saw none of the locks that a TLS handshake takes");
  assert.deepEqual(seen.filter((line) => !line.startsWith("pthread_")), []);
});

test("a warm request that uses the ordinary APIs takes no lock", { skip }, async (t) => {
  const ordinary = ["plain", "http", "date", "random", "timers", "url", "text", "console", "form", "compression", "nodeHash", "cache"];
  const { server, calls } = await watchedHost(t);
  await use(server, ordinary);
  calls();
  for (let round = 0; round < 40; round++) await use(server, ordinary);
  // Those of jemalloc belong to the thread's own arena.
  assert.deepEqual(calls().filter((line) => !line.includes("jemalloc")), []);
});
