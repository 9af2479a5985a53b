// A Buffer's native loops have preemption points, so a neighbour runs while one works through many megabytes.
import assert from "node:assert/strict";
import { test } from "node:test";
import { handler, host } from "../host/support.mjs";

const WORKER = handler(`
  const bytes = Buffer.alloc(16 << 20, 200), text = bytes.toString("latin1"), spans = [];
  for (const [name, call] of Object.entries({
    toBase64: () => bytes.toString("base64"),
    byteLength: () => Buffer.byteLength(text),
    lastIndexOf: () => bytes.lastIndexOf("ab"),
    swap: () => bytes.swap16(),
    skipBase64: () => bytes.write(text, "base64"),
    writeUtf8: () => bytes.write(text),
  })) spans.push([name, Date.now(), (call(), Date.now())]);
  return Response.json(spans);`, 'import { Buffer } from "node:buffer";');

const WATCHER = handler(`
  if (path === "/watch") for (turns = [], console.log("watching"); turns; await sleep(0)) turns.push(Date.now());
  const seen = turns;
  turns = null;
  return Response.json(seen);`, "let turns;");

test("a neighbour gets turns during one call on a large Buffer", async (t) => {
  const limits = ["--memory-mb", "512", "--cpu-ms", "600000", "--wall-ms", "600000", "--memory-budget-mb", "2048"];
  const server = await host(t, { "worker.js": WORKER, "watcher.js": WATCHER }, limits, { threads: 1 });
  const watching = server.get("watcher", "/watch");
  await server.logged(/watching/);
  const spans = JSON.parse((await server.request("worker")).body);
  const turns = JSON.parse((await server.request("watcher")).body);
  await watching;
  assert.deepEqual(spans.filter(([, start, end]) => !turns.some((at) => at > start && at < end)), []);
});
