// What the tests of deploys share.
import fs from "node:fs";
import path from "node:path";
import { says } from "./support.mjs";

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
