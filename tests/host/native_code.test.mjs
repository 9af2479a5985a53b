// The host's side of native code: its memory, its switch, its counters and its perf map.
import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";
import { SANITIZED } from "../support/weft.mjs";
import { COUNTER, host } from "./support.mjs";
import { wrappedHost } from "./wrapped.mjs";

const maps = ({ pid }) => fs.readFileSync(`/proc/${pid}/maps`, "latin1").trimEnd().split("\n");
const rightsOf = (lines) => lines.map((line) => line.split(" ")[1]).sort();
const views = (server, name = "memfd:weft-code") => rightsOf(maps(server).filter((line) => line.includes(name)));

test("off for every tenant, there is no memory for code, and turning it on needs a restart", async (t) => {
  const server = await host(t, { "app.js": COUNTER }, ["--jit", "off"]);
  assert.equal(await server.get("app"), "200 1");
  assert.deepEqual(views(server), []);
  server.write("weft.ini", "[app]\njit = on\n");
  await server.logged(/weft.ini: a change of 'jit' needs a restart/);
  await server.answers("app", "200 1");
});

test("if the system refuses that memory, weft warns once and interprets", { skip: SANITIZED && "a report may need a file" }, async (t) => {
  const server = await wrappedHost(t, 'ulimit -f 100000; exec "$@"', { "app.js": COUNTER });
  assert.equal(await server.get("app"), "200 1");
  assert.equal(server.log.match(/the system gives no memory for native code \(File too large\), so scripts are interpreted/g).length, 1);
  assert.deepEqual(views(server), []);
});
