// Putting a server under load, and what that costs it.
import { once } from "node:events";
import http from "node:http";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { CPUS, cpuSeconds, start } from "./processes.mjs";

/**
 * @typedef {import("./contenders.mjs").Server} Server
 * @typedef {import("./workloads.mjs").Workload} Workload
 * @typedef {{ seconds: number, warmUpSeconds?: number, connections?: number, tenants?: number }} Load
 */

const SCRIPT = new URL("load.lua", import.meta.url).pathname;
export const CONNECTIONS = 64;

/**
 * Asks each tenant once, in turn, and checks its answer.
 * @param {Server} server @param {Workload} workload @param {number} [tenants]
 * @returns {Promise<string>} the last answer
 */
export async function askEach({ port }, { name, target, method, headers, body, answer }, tenants = 1) {
  const agent = new http.Agent({ keepAlive: true });
  let got = "";
  for (let i = 0; i < tenants; i++) {
    const request = http.request({ host: "127.0.0.1", port, path: target, method, agent, headers: { ...headers, host: `t${i}.localhost` } });
    const [response] = await once(request.end(body), "response");
    got = await text(response);
    if (response.statusCode >= 300 || got !== (answer ?? got)) throw new Error(`wrong answer to ${name}: ${response.statusCode} ${got.slice(0, 200)}`);
  }
  agent.destroy();
  return got;
}

/**
 * @param {Server} server @param {Workload} workload @param {Load} load
 * @returns {Promise<number>} how many requests were answered
 */
export async function wrk({ port }, { target, method = "GET", headers = {}, body }, { seconds, connections = CONNECTIONS, tenants = 1 }) {
  const output = await start(CPUS.load, [
    "wrk", "--threads=1", `--connections=${connections}`, `--duration=${seconds}s`, `--script=${SCRIPT}`,
    ...Object.entries(headers).map(([name, value]) => `--header=${name}: ${value}`),
    `http://127.0.0.1:${port}${target}`, "--", String(tenants), method, ...(body === undefined ? [] : [body]),
  ]).output;
  const { requests, failed } = JSON.parse(output.slice(output.lastIndexOf("{")));
  if (failed || !requests) throw new Error(`${failed} requests failed (is ulimit -n high enough?)\n${output}`);
  return requests;
}

/**
 * Checks the answers and warms the server up, which a JIT needs, before it measures.
 * @param {Server} server @param {Workload} workload @param {Load} load
 * @returns {Promise<number>} requests per second of the server's CPU time
 */
export async function cpuRate(server, workload, load) {
  await askEach(server, workload, load.tenants);
  await wrk(server, workload, { ...load, seconds: load.warmUpSeconds ?? Math.ceil(load.seconds / 3) });
  await sleep(100); // for it to close the warm-up's connections
  const before = cpuSeconds(server.pid);
  const requests = await wrk(server, workload, load);
  return requests / (cpuSeconds(server.pid) - before);
}

/**
 * Counting slows system calls down, so it has a run of its own.
 * @param {Server} server @param {Workload} workload
 * @returns {Promise<number>} NaN unless perf may read the kernel's tracepoints, as root may
 */
export async function systemCallsPerRequest(server, workload) {
  const counter = start(CPUS.load, [
    "perf", "stat", "-x,", "--log-fd=1", "--event=raw_syscalls:sys_enter", `--pid=${server.pid}`, "--", "sleep", "2",
  ]);
  await sleep(400);
  const requests = await wrk(server, workload, { seconds: 1 });
  return parseInt(await counter.output.catch(() => "")) / requests;
}
