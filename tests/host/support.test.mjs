// What the other tests of this folder rely on when they run on several threads.
import assert from "node:assert/strict";
import { test } from "node:test";
import { threadCount } from "../support/weft.mjs";
import { host, says } from "./support.mjs";

test("a test's host has the runner's count of threads, and forwards even its first request", async (t) => {
  const server = await host(t, { "app.js": says("hello") });
  assert.equal(await server.get("app"), "200 hello");
  const { body } = await server.admin("/metrics");
  assert.equal(body.match(/^weft_thread_connections_total/gm).length, threadCount());
  assert.equal(await server.metric("thread_forwarded_total"), threadCount() > 1 ? 1 : 0);
});
