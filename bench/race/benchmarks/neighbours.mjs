import { once } from "node:events";
import fs from "node:fs";
import net from "node:net";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { serving } from "../contenders.mjs";
import { askEach } from "../load.mjs";
import { cpuSeconds, keepToLoadCpu } from "../processes.mjs";
import { race } from "../race.mjs";
import { writeProject } from "../stateful.mjs";
import { HELLO, bundle, tenants } from "../workloads.mjs";

const WAYS = ["idle", "loop", "regexp", "indexOf", "copies", "arithmetic", "compiling"];
// An endless SQL query, and writes as fast as the disk takes them.
const STORING = ["query", "writes"];
const title = "hello, beside a tenant that spins";

/** @param {number} port @param {string} tenant @param {string} target */
function connect(port, tenant, target) {
  const socket = net.connect(port, "127.0.0.1").setNoDelay().setEncoding("latin1");
  return { socket, ask: () => socket.write(`GET ${target} HTTP/1.1\r\nHost: ${tenant}.localhost\r\n\r\n`) };
}

/**
 * One request at a time, with a pause between, so that they come at any point of a time slice.
 * @param {number} port @param {number} seconds @returns {Promise<number[]>} in ms, sorted
 */
async function latencies(port, seconds) {
  const { socket, ask } = connect(port, "t0", HELLO.target);
  const times = [];
  await once(socket, "connect");
  for (const end = performance.now() + 1000 * seconds; performance.now() < end; await sleep(1)) {
    const sent = performance.now();
    ask();
    const [response] = await once(socket, "data");
    times.push(performance.now() - sent);
    if (!response.endsWith(HELLO.answer)) throw new Error(`wrong answer: ${response}`);
  }
  socket.destroy();
  return times.sort((a, b) => a - b);
}

/** @param {number} pid */
const writtenMiB = (pid) => Number(/^write_bytes: (\d+)/m.exec(fs.readFileSync(`/proc/${pid}/io`, "latin1"))?.[1]) / (1 << 20);

/** @type {import("../race.mjs").Benchmark} */
export default {
  about: "a tenant's latency while another on its thread spins, in script, a built-in, a compiler or SQL, or floods the disk",
  async run(settings) {
    const source = tenants(HELLO, 1);
    fs.copyFileSync(bundle("spin"), path.join(source, "spin.js"));
    fs.writeFileSync(path.join(source, "weft.ini"), ["spin", "stores"].map((name) => `[${name}]\ncpu-ms = 86400000\nwall-ms = 86400000\n`).join(""));
    writeProject(path.join(source, "stores"));
    keepToLoadCpu();

    return race(settings, [...WAYS, ...STORING].filter(settings.wants).map((way) => `weft ${way}`), (label) =>
      serving("weft", { source }, async (server) => {
        const way = label.split(" ")[1];
        await askEach(server, HELLO);
        const spinner = connect(server.port, STORING.includes(way) ? "stores" : "spin", `/${way}`);
        spinner.ask();
        await sleep(200);
        const [before, written] = [cpuSeconds(server.pid), writtenMiB(server.pid)];
        const times = await latencies(server.port, settings.seconds);
        const busy = way === "writes" ? writtenMiB(server.pid) - written > 4 * settings.seconds : cpuSeconds(server.pid) - before > settings.seconds / 4;
        const spun = !spinner.socket.bytesRead && busy;
        spinner.socket.destroy();
        if (spun !== (way !== "idle")) throw new Error(`the neighbour was not in the state "${way}" throughout`);
        return [
          [{ title, unit: "ms at the median", better: "lower" }, times[times.length >> 1]],
          [{ title, unit: "ms at p99", better: "lower" }, times[Math.floor(times.length * 0.99)]],
        ];
      }));
  },
};
