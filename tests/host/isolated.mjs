// Namespaces where /etc and /run are empty and the only network is loopback, so that a test of DNS
// touches no real file and no real server; and a name server for them.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import dgram from "node:dgram";
import { once } from "node:events";
import fs from "node:fs";
import { fileURLToPath } from "node:url";

const SET_UP = `PATH=$PATH:/usr/sbin:/sbin; ip link set lo up && mount -t tmpfs none /run && cp /etc/ld.so.cache /run &&
  mount -t tmpfs none /etc && mv /run/ld.so.cache /etc && exec "$@"`;
const isolated = (command, options) => spawnSync("unshare", ["-Urnm", "sh", "-c", SET_UP, "sh", ...command], options);

// Runs the test file at `url` again in the namespaces, and exits. Gives false there, or why to skip.
export function isolate(url) {
  if (process.argv[2] === "--isolated") {
    assert.deepEqual(fs.readdirSync("/etc"), ["ld.so.cache"]);
    return false;
  }
  const trial = isolated(["true"], { encoding: "utf8" });
  if (trial.status === 0) process.exit(isolated([process.execPath, ...process.execArgv, fileURLToPath(url), "--isolated"], { stdio: "inherit" }).status ?? 1);
  return `no namespace can be made: ${trial.error?.message ?? trial.stderr.trim()}`;
}

export const [A, AAAA] = [1, 28];

// `decide(name, type)` gives an IPv4 address, null for no such name, or undefined to stay silent.
export function replyTo(query, decide) {
  const labels = [];
  let at = 12;
  for (; query[at]; at += query[at] + 1) labels.push(query.toString("latin1", at + 1, at + 1 + query[at]));
  const address = decide(labels.join(".").toLowerCase(), query[at + 2]);
  if (address === undefined) return null;
  const record = address && query[at + 2] === A ? [0xc0, 12, 0, A, 0, 1, 0, 0, 0, 200, 0, 4, ...address.split(".").map(Number)] : [];
  return Buffer.from([query[0], query[1], 0x81, address ? 0x80 : 0x83, 0, 1, 0, record.length && 1, 0, 0, 0, 0, ...query.subarray(12, at + 5), ...record]);
}

export async function nameServer(t, address, decide) {
  const socket = dgram.createSocket(address.includes(":") ? "udp6" : "udp4");
  t.after(() => socket.close());
  socket.on("message", (query, from) => {
    const reply = replyTo(query, decide);
    if (reply) socket.send(reply, from.port, from.address);
  });
  await once(socket.bind(53, address), "listening");
}

export function replace(file, content) {
  fs.writeFileSync(`${file}.new`, content);
  fs.renameSync(`${file}.new`, file);
}
