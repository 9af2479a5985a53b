// What the tests of deploys share.
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { WEFT, eventually, start, tempDir, threadCount } from "../support/weft.mjs";
import { Host, says, stopAfter } from "./support.mjs";

export const NOBODY = { uid: 65534, gid: 65534 };
export const canBeNobody = process.getuid() === 0 && spawnSync(WEFT, ["--version"], NOBODY).status === 0;

// `launcher` is a command that sets something up, and then executes the rest of its arguments.
export const canLaunch = ([program, ...args]) => spawnSync(program, [...args, WEFT, "--version"]).status === 0;

// As host(), through a launcher.
export async function launch(t, [program, ...args], files, prepare) {
  let server;
  t.after(() => stopAfter(t, server));
  const dir = tempDir(t, files);
  prepare?.(dir);
  const started = start(program, [...args, WEFT, "serve", dir, "--threads", String(threadCount()), "--listen", "127.0.0.1:0", "--admin", "127.0.0.1:0"]);
  t.after(() => started.child.kill("SIGKILL"));
  const [, port] = await eventually(() => /listening on .*:(\d+)\n/.exec(started.output.stdout));
  server = new Host({ ...started, port: Number(port) }, dir);
  await server.skipFirstThread();
  return server;
}

export const at = (server, name) => path.join(server.dir, name);

// Makes `name` a link to `target` in one step, whatever it was before.
export function link(dir, target, name) {
  fs.symlinkSync(target, path.join(dir, ".link"));
  fs.renameSync(path.join(dir, ".link"), path.join(dir, name));
}

// Makes every file under `dir` look as if it had been written `seconds` ago.
export function backdate(dir, seconds) {
  const time = new Date(Date.now() - seconds * 1000);
  for (const entry of fs.readdirSync(dir, { withFileTypes: true })) {
    if (entry.isDirectory()) backdate(path.join(dir, entry.name), seconds);
    else fs.utimesSync(path.join(dir, entry.name), time, time);
  }
}

let ticks = 0;

// Deploys the tenant "clock". Once that has been done, the server has acted on all earlier changes.
export async function seen(server) {
  const words = String(++ticks);
  await server.get("clock");
  server.write("clock.js", says(words));
  await server.answers("clock", `200 ${words}`);
}
