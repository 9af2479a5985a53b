// What a second thread adds to the cost of a request.
//
// A request's cost depends on how many a thread finds in each turn, and at any one rate, each of two
// threads finds fewer than a single one does. So the load takes the two forms in which that cannot
// matter: every request alone, and bursts so large that half of one is still a full batch. Both
// sides get the same requests on the same schedule, half of them from each CPU.
import { once } from "node:events";
import fs from "node:fs";
import net from "node:net";
import path from "node:path";
import { KINDS, hosting, openClients } from "../hosting.mjs";
import { askEach } from "../load.mjs";
import { cpuStopwatch, fromEachCpu } from "../processes.mjs";
import { race } from "../race.mjs";
import { HELLO, bundle, scratch, tenants } from "../workloads.mjs";

/**
 * @typedef {import("../hosting.mjs").Host} Host
 * @typedef {import("../race.mjs").Figure} Figure
 *
 * @typedef {object} Pace
 * @property {string} title
 * @property {number} requests in one step
 * @property {number} periodMs from the start of one step to that of the next
 * @property {(host: Host, clients: import("../hosting.mjs").Clients) => Promise<unknown>} step
 */

const TENANTS = 1000;
const BURST_SERVED_MS = 30;
const TURN_SECONDS = 0.24;
const BODY_MIB = 16;
const BODIES = { streamed: "a streamed response", whole: "a whole body" };

const neverSet = new Int32Array(new SharedArrayBuffer(4));
/** Unlike a timer, it reads no socket meanwhile, and takes fractions. @param {number} ms */
const pause = (ms) => Atomics.wait(neverSet, 0, 0, ms);

/** @type {Pace[]} */
const PACES = [
  {
    title: `${TENANTS} tenants, in bursts of ${TENANTS} requests`,
    requests: TENANTS,
    periodMs: 2 * BURST_SERVED_MS,
    // The server sleeps while the load writes, and the load while it serves, so they share no CPU.
    step({ pid }, clients) {
      process.kill(pid, "SIGSTOP");
      const answers = Array.from({ length: TENANTS }, clients.ask);
      process.kill(pid, "SIGCONT");
      pause(BURST_SERVED_MS);
      return Promise.all(answers);
    },
  },
  { title: `${TENANTS} tenants, one request at a time`, requests: 1, periodMs: 0.25, step: (_, clients) => clients.ask() },
];

/**
 * @param {Host} host @param {import("../hosting.mjs").Clients} clients @param {Pace} pace @param {number} seconds
 * @returns {Promise<number>} how many requests were answered, which does not depend on the server
 */
async function offer(host, clients, { requests, periodMs, step }, seconds) {
  const steps = Math.ceil((1000 * seconds) / 2 / periodMs);
  await fromEachCpu(async () => {
    for (let i = 0; i < steps; i++) {
      const next = performance.now() + periodMs;
      await step(host, clients);
      pause(next - performance.now());
    }
  });
  return 2 * steps * requests;
}

/**
 * The hosts take short turns, since the machine's speed drifts within seconds.
 * @param {Host[]} hosts @param {import("../hosting.mjs").Clients[]} clients @param {Pace} pace @param {number} seconds
 * @returns {Promise<{ us: number, forwarded: number }[]>} for each request, on each host
 */
async function costs(hosts, clients, pace, seconds) {
  for (const [i, host] of hosts.entries()) await offer(host, clients[i], pace, seconds / 3);
  // The counters' page is long, so it is read while the clock does not run.
  const before = await Promise.all(hosts.map((host) => host.counters()));
  const totals = hosts.map(() => ({ cpu: 0, requests: 0 }));
  for (let turn = 0; turn < seconds / TURN_SECONDS; turn++) {
    for (const [i, host] of hosts.entries()) {
      const used = cpuStopwatch(host.pid);
      totals[i].requests += await offer(host, clients[i], pace, TURN_SECONDS);
      totals[i].cpu += used();
    }
  }
  const after = await Promise.all(hosts.map((host) => host.counters()));
  return totals.map(({ cpu, requests }, i) => ({ us: (1e6 * cpu) / requests, forwarded: (after[i].forwarded - before[i].forwarded) / requests }));
}

/**
 * @param {Host[]} hosts on 1 thread and on 2 @param {import("../hosting.mjs").Kind} kind @param {number} seconds
 * @returns {Promise<Figure[]>}
 */
async function compare(hosts, kind, seconds) {
  /** @type {Figure[]} */
  const figures = [];
  const clients = [];
  for (const host of hosts) {
    await askEach(host, HELLO, TENANTS);
    clients.push(await openClients(host, TENANTS, kind));
  }
  for (const pace of PACES) {
    const [{ title }, [one, two]] = [pace, await costs(hosts, clients, pace, seconds)];
    figures.push(
      [{ title, unit: "CPU µs per request on 1 thread", better: "lower" }, one.us],
      [{ title, unit: "CPU µs per request on 2 threads", better: "lower" }, two.us],
      [{ title, unit: "CPU on 2 threads over that on 1", better: "lower" }, two.us / one.us],
      [{ title, unit: "% of requests forwarded", better: "lower" }, 100 * two.forwarded],
    );
  }
  clients.forEach((each) => each.close());
  return figures;
}

/** @param {import("../race.mjs").Settings} settings */
function smallRequests(settings) {
  const source = tenants(HELLO, TENANTS);
  const labels = KINDS.flatMap((kind) => settings.pick(["weft"]).map((name) => `${name}, ${kind}`));
  return race(settings, labels, (label) => {
    const [name, kind] = /** @type {[string, import("../hosting.mjs").Kind]} */ (label.split(", "));
    return hosting(name, { source, threads: 1 }, (one) =>
      hosting(name, { source, threads: 2 }, (two) => compare([one, two], kind, settings.seconds)));
  });
}

const sink = Buffer.alloc(1 << 20);

/** @param {Host} host @param {string} body @returns {Promise<number>} the seconds that it took */
async function download({ port }, body) {
  let received = 0;
  const began = performance.now();
  const socket = net.connect({ port, host: "127.0.0.1", onread: { buffer: sink, callback: (size) => Boolean((received += size)) } });
  socket.setTimeout(60000, () => socket.destroy());
  socket.write(`GET /${body}?${BODY_MIB} HTTP/1.1\r\nHost: large.localhost\r\nConnection: close\r\n\r\n`);
  await once(socket, "close");
  if (received < BODY_MIB << 20) throw new Error(`/${body} gave only ${received} bytes`);
  return (performance.now() - began) / 1000;
}

/**
 * Connections go to the threads in turn, and the counter tells which of them were forwarded.
 * @param {Host} host @param {keyof typeof BODIES} body @param {number} seconds
 * @returns {Promise<Figure[]>}
 */
async function throughput(host, body, seconds) {
  const [local, forwarded] = [0, 1].map(() => ({ mib: 0, seconds: 0, cpu: 0 }));
  for (let i = 0; i < 4; i++) await download(host, body);
  let count = (await host.counters()).forwarded;
  await fromEachCpu(async () => {
    for (let i = 0, end = performance.now() + 500 * seconds; i % 2 || performance.now() < end; i++) {
      const used = cpuStopwatch(host.pid);
      const [took, cpu, before] = [await download(host, body), used(), count];
      count = (await host.counters()).forwarded;
      const way = count > before ? forwarded : local;
      way.mib += BODY_MIB;
      way.seconds += took;
      way.cpu += cpu;
    }
  });
  if (!local.mib || !forwarded.mib) throw new Error(`${local.mib ? "none" : "all"} of the large responses were forwarded`);
  const title = `${BODIES[body]} of ${BODY_MIB} MiB, 2 threads`;
  const [localRate, forwardedRate] = [local.mib / local.seconds, forwarded.mib / forwarded.seconds];
  return [
    [{ title, unit: "MiB/s, served locally", better: "higher" }, localRate],
    [{ title, unit: "MiB/s, forwarded", better: "higher" }, forwardedRate],
    [{ title, unit: "forwarded rate over local", better: "higher" }, forwardedRate / localRate],
    [{ title, unit: "forwarded CPU over local", better: "lower" }, forwarded.cpu / forwarded.mib / (local.cpu / local.mib)],
  ];
}

/** @param {import("../race.mjs").Settings} settings */
function largeResponses(settings) {
  const source = fs.mkdtempSync(path.join(scratch, "large-"));
  fs.copyFileSync(bundle("large"), path.join(source, "large.js"));
  // A tenant that had spread would have nothing forwarded.
  return race(settings, settings.pick(["weft"]), (name) =>
    hosting(name, { source, threads: 2, flags: ["--spread", "1"] }, async (host) => [
      ...(await throughput(host, "streamed", settings.seconds)),
      ...(await throughput(host, "whole", settings.seconds)),
    ]));
}

/** @type {import("../race.mjs").Benchmark} */
export default {
  about: `a request's cost on 2 threads and on 1, for ${TENANTS} tenants; large responses, forwarded and not`,
  run: async (settings) => [...(await smallRequests(settings)), ...(await largeResponses(settings))],
};
