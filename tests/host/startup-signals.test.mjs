// Signals that come before the host is ready.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { WEFT, eventually, start, tempDir, threadCount } from "../support/weft.mjs";
import { says, succeeds } from "./support.mjs";

const NEVER_LOADS = `console.log("loading"); for (;;); export default {};`;
const PATIENT = ["--cpu-ms", "600000", "--wall-ms", "600000", "--drain-delay-ms", "600000"];

function launch(t, command, target, args = [], options) {
  const weft = start(WEFT, [command, target, "--listen", "127.0.0.1:0", "--threads", String(threadCount()), ...args], options);
  t.after(() => weft.child.kill("SIGKILL"));
  return weft;
}

async function status({ child, exited }, signal) {
  child.kill(signal);
  const result = await exited;
  return result.code ?? result.signal;
}

// Holds start-up where it reads its authorities, from a pipe. Gives the pipe's writing end.
async function heldEarly(t) {
  const dir = tempDir(t, { "app.js": says("") });
  const pipe = path.join(dir, "pipe");
  await succeeds("mkfifo", [pipe]);
  const weft = launch(t, "serve", dir, [], { env: { SSL_CERT_FILE: pipe } });
  const writer = await eventually(() => fs.promises.open(pipe, fs.constants.O_WRONLY | fs.constants.O_NONBLOCK).catch(() => null));
  t.after(() => writer.close());
  return { ...weft, writer };
}

for (const signal of ["SIGTERM", "SIGINT"]) {
  test(`${signal} exits 0 while start-up waits for a file`, async (t) => {
    assert.equal(await status(await heldEarly(t), signal), 0);
  });

  test(`${signal} exits 0 while a module loads, but a check that it cuts short has not passed`, async (t) => {
    const file = path.join(tempDir(t, { "app.js": NEVER_LOADS }), "app.js");
    for (const [command, expected] of [["serve", 0], ["check", signal === "SIGINT" ? 130 : 143]]) {
      const weft = launch(t, command, file, PATIENT);
      await eventually(() => weft.output.stdout.includes("loading"));
      assert.equal(await status(weft, signal), expected);
    }
  });
}

test("SIGHUP does not end a host that is starting", async (t) => {
  const weft = await heldEarly(t);
  weft.child.kill("SIGHUP");
  await weft.writer.close();
  await eventually(() => weft.child.signalCode || weft.output.stdout.includes("listening"));
  assert.equal(await status(weft, "SIGTERM"), 0);
});

test("SIGTERM exits 0 at each moment from the reading of files to the first client", async (t) => {
  for (const delay of [0, 1, 2, 3, 4, 6, 8, 12]) {
    const weft = await heldEarly(t);
    await weft.writer.close();
    await sleep(delay);
    assert.equal(await status(weft, "SIGTERM"), 0, `after ${delay} ms`);
  }
});
