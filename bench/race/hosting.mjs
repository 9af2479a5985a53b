// A weft on several threads, its counters, and clients that choose the tenant of each request.
// wrk and weft-load cannot tie each of their connections to a tenant of its own.
import { once } from "node:events";
import http from "node:http";
import net from "node:net";
import { text } from "node:stream/consumers";
import { freePort, serving } from "./contenders.mjs";
import { BOTH_CPUS, CPUS } from "./processes.mjs";
import { HELLO } from "./workloads.mjs";

/**
 * @typedef {{ forwarded: number, messages: number }} Counters summed over threads; NaN if the build has no such counter
 * @typedef {import("./contenders.mjs").Server & { counters: () => Promise<Counters> }} Host
 * @typedef {"one tenant each" | "mixed tenants"} Kind what a connection asks for
 *
 * @typedef {object} Clients a connection for each tenant
 * @property {() => Promise<void>} ask sends a request on the next connection, and settles with its answer
 * @property {() => void} close
 */

/** @type {Kind[]} */
export const KINDS = ["one tenant each", "mixed tenants"];

// A tenant may go unasked for a while, and freezing it is no part of a request's cost.
const NEVER_FREEZE = ["--freeze-ms", "3600000"];
const SILENCE_LIMIT_MS = 120000;

/** @param {number} port @returns {Promise<Counters>} */
async function readCounters(port) {
  const [response] = await once(http.get({ host: "127.0.0.1", port, path: "/metrics", agent: false }), "response");
  const page = await text(response);
  /** @param {string} name */
  const sum = (name) => {
    const samples = [...page.matchAll(new RegExp(`^weft_thread_${name}_total\\{.*\\} (\\d+)$`, "gm"))];
    return samples.length ? samples.reduce((total, [, value]) => total + Number(value), 0) : NaN;
  };
  return { forwarded: sum("forwarded"), messages: sum("messages") };
}

/**
 * As serving(), for a build of weft. More than one thread get both CPUs.
 * @template T
 * @param {string} name
 * @param {import("./contenders.mjs").Site & { threads: number }} site
 * @param {(host: Host) => Promise<T>} use
 */
export async function hosting(name, site, use) {
  const admin = await freePort();
  const flags = ["--admin", `127.0.0.1:${admin}`, ...NEVER_FREEZE, ...(site.flags ?? [])];
  return serving(name, { ...site, flags }, (server) => use({ ...server, counters: () => readCounters(admin) }),
    site.threads > 1 ? BOTH_CPUS : CPUS.server);
}

/** Seeded, so that every contender is sent the same requests. @returns {(items: unknown[]) => void} */
function shuffler() {
  let state = 1;
  return (items) => {
    for (let i = items.length - 1; i > 0; i--) {
      state = (state * 48271) % 2147483647;
      const j = state % (i + 1);
      [items[i], items[j]] = [items[j], items[i]];
    }
  };
}

/** A keep-alive connection, with one request at a time, whose answer must be hello's. @param {number} port */
async function connect(port) {
  const socket = net.connect(port, "127.0.0.1").setNoDelay().setEncoding("latin1");
  let received = "";
  /** @type {{ resolve: () => void, reject: (error: Error) => void } | undefined} */
  let waiter;
  socket.on("data", (chunk) => {
    received += chunk;
    const head = received.indexOf("\r\n\r\n");
    if (head < 0 || received.length < head + 4 + HELLO.answer.length) return;
    if (received.startsWith("HTTP/1.1 200") && received.endsWith(HELLO.answer)) waiter?.resolve();
    else waiter?.reject(new Error(`wrong answer: ${received}`));
    received = "";
  });
  socket.on("error", (error) => waiter?.reject(error));
  socket.on("close", () => waiter?.reject(new Error("a connection was closed, or stayed silent")));
  socket.setTimeout(SILENCE_LIMIT_MS, () => socket.destroy());
  await once(socket, "connect");
  /** @type {(request: Buffer) => Promise<void>} */
  const send = (request) => new Promise((resolve, reject) => {
    waiter = { resolve, reject };
    socket.write(request, (error) => error && reject(error));
  });
  return { socket, send };
}

/**
 * Each pass over the connections asks every tenant once. Mixing clients swap tenants between passes.
 * @param {Host} host @param {number} tenants @param {Kind} kind
 * @returns {Promise<Clients>}
 */
export async function openClients({ port }, tenants, kind) {
  const requests = Array.from({ length: tenants }, (_, i) => Buffer.from(`GET ${HELLO.target} HTTP/1.1\r\nHost: t${i}.localhost\r\n\r\n`));
  /** @type {Awaited<ReturnType<typeof connect>>[]} */
  const connections = [];
  while (connections.length < tenants) connections.push(await connect(port));
  // In the order of their names, tenants could fall on the same threads as their connections.
  const shuffle = shuffler();
  shuffle(requests);
  let next = 0;
  return {
    ask() {
      if (next === tenants) {
        next = 0;
        if (kind === "mixed tenants") shuffle(requests);
      }
      return connections[next].send(requests[next++]);
    },
    close: () => connections.forEach(({ socket }) => socket.destroy()),
  };
}
