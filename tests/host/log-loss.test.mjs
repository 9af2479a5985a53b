// What becomes of log lines that stdout or stderr refuses.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { eventually, tempDir } from "../support/weft.mjs";
import { handler, succeeds } from "./support.mjs";
import { wrappedHost } from "./wrapped.mjs";

const APP = { "app.js": handler(`console[path.slice(1)](await request.text()); return new Response("ok");`) };
const say = (server, level, body) => server.get("app", `/${level}`, { method: "POST", body });
// Start-up says where its two addresses are.
const ANNOUNCEMENTS = 2;

for (const [redirection, level, broken, working, cause] of [
  [">/dev/full", "log", "stdout", "stderr", "No space left on device"],
  ["2>/dev/full", "error", "stderr", "stdout", "No space left on device"],
  ["<&- >&-", "log", "stdout", "stderr", "Bad file descriptor"],
]) {
  test(`with ${redirection}, each lost line is counted, and ${working} says so a few times`, async (t) => {
    const server = await wrappedHost(t, `exec "$@" ${redirection}`, APP);
    const lost = 30 + (broken === "stdout" ? ANNOUNCEMENTS : 0);
    for (let i = 0; i < 30; i++) assert.equal(await say(server, level, "two\nrows"), "200 ok");
    await server.reaches("log_lines_dropped_total", lost);
    const warning = new RegExp(`warn weft: lost (\\d+) lines?, as ${broken} cannot be written: ${cause}\n`, "g");
    await eventually(() => server.output[working].match(warning));
    await server.stop();
    const counts = [...server.output[working].matchAll(warning)].map((match) => Number(match[1]));
    // The drain has a line too.
    assert.equal(counts.reduce((a, b) => a + b), lost + (broken === "stdout"));
    assert.ok(counts.length < 6, String(counts));
  });
}

test("a line that a full file cuts is ended before the next, from either stream", async (t) => {
  const file = path.join(tempDir(t), "log");
  const server = await wrappedHost(t, `exec "$@" >>${file} 2>&1`, APP);
  const logged = (pattern) => eventually(() => pattern.test(fs.readFileSync(file, "utf8")));
  const limit = (bytes) => succeeds("prlimit", ["--pid", String(server.pid), `--fsize=${bytes}:`]);
  await logged(/metrics on .*\n/);
  const before = fs.statSync(file).size;
  await limit(before + 100);
  await say(server, "log", "x".repeat(200));
  await say(server, "log", "never seen");
  await server.reaches("log_lines_dropped_total", 2);
  await limit("unlimited");
  await say(server, "error", "after");
  await Promise.all([logged(/after\n/), logged(/lost .*\n/)]);
  const lines = fs.readFileSync(file, "utf8").slice(before).replace(/^\S+Z (\w+ \w+)( \w+)?/gm, "$1").trimEnd().split("\n");
  assert.deepEqual(lines.sort(), [
    "error app: after",
    `info app: ${"x".repeat(48)}...`,
    "warn weft: lost 2 lines, as stdout cannot be written: File too large",
  ]);
});
