import { once } from "node:events";
import fs from "node:fs";
import net from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { CONNECTIONS } from "../load.mjs";
import { cpuSeconds, keepToLoadCpu, residentKiB } from "../processes.mjs";
import { race } from "../race.mjs";
import { servingProject } from "../stateful.mjs";

/**
 * @typedef {import("../contenders.mjs").Server} Server
 * @typedef {import("../race.mjs").Figure} Figure
 */

const KINDS = ["plain", "hibernatable"];
const SOCKETS_PER_OBJECT = 100;
// workerd takes two descriptors for a socket and some for each object, so all 10,000 need a limit of 21,000.
const DESCRIPTORS = Number(/open files +(\d+)/.exec(fs.readFileSync("/proc/self/limits", "latin1"))?.[1] ?? Infinity);
const IDLE = Math.min(10000, 100 * Math.floor(DESCRIPTORS / 210));
// workerd lets go of an idle object after 10 s.
const REST_MS = 12000;

const TEXT = Buffer.from("an echo of 32 bytes, to the byte"), MASK = [0x1d, 0x72, 0xa9, 0x54];
const FRAME = Buffer.from([0x81, 0x80 | TEXT.length, ...MASK, ...TEXT.map((byte, i) => byte ^ MASK[i % 4])]);
const ECHO = Buffer.from([0x81, TEXT.length, ...TEXT]);
const landing = Buffer.alloc(4096);

/** A WebSocket with one message under way at a time. It builds no frames, so that it keeps up with a server. */
class Client {
  /** @type {(error?: Error) => void} */
  done = () => {};
  head = "";
  matched = 0;

  /** @param {number} port @param {string} target */
  constructor(port, target) {
    const callback = (/** @type {number} */ length) => (this.receive(length), true);
    this.socket = net.connect({ port, host: "127.0.0.1", noDelay: true, onread: { buffer: landing, callback } });
    this.socket.on("error", () => {}).on("close", () => this.done(new Error(`a WebSocket was closed ${this.head ? "after" : "before"} its upgrade`)));
    this.socket.write(`GET ${target} HTTP/1.1\r\nHost: t0.localhost\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n` +
      "Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n");
  }

  /** @param {number} length */
  receive(length) {
    if (!this.head.includes("\r\n\r\n")) {
      this.head += landing.toString("latin1", 0, length);
      if (this.head.includes("\r\n\r\n")) this.done(this.head.startsWith("HTTP/1.1 101") ? undefined : new Error(`no upgrade: ${this.head}`));
    } else if (this.matched + length > ECHO.length || ECHO.compare(landing, 0, length, this.matched, this.matched + length)) {
      this.done(new Error(`wrong echo: ${landing.toString("hex", 0, length)}`));
    } else if ((this.matched += length) === ECHO.length) {
      this.matched = 0;
      this.done();
    }
  }

  /** Sends another message after each arrival for which `more` says so. @param {() => boolean} more @returns {Promise<void>} */
  follow(more) {
    return new Promise((resolve, reject) => {
      this.done = (error) => (error ? reject(error) : more() ? this.socket.write(FRAME) : resolve());
    });
  }

  /** @param {() => boolean} more */
  echo(more) {
    this.socket.write(FRAME);
    return this.follow(more);
  }
}

/**
 * Runs `use` with `count` sockets, each of which has had one echo.
 * @param {Server} server @param {string} kind @param {number} count
 * @param {(clients: Client[]) => Promise<Figure[]>} use
 */
async function withClients({ port }, kind, count, use) {
  /** @type {Client[]} */
  const clients = [];
  try {
    await Promise.all(Array.from({ length: 32 }, async () => {
      while (clients.length < count) {
        const client = new Client(port, `/${kind}/${Math.floor(clients.length / SOCKETS_PER_OBJECT)}`);
        clients.push(client);
        await client.follow(() => false);
        await client.echo(() => false);
      }
    }));
    return await use(clients);
  } finally {
    await Promise.all(clients.filter(({ socket }) => !socket.closed).map(({ socket }) => once(socket.destroy(), "close")));
  }
}

/** @param {Client[]} clients @param {number} seconds @returns {Promise<number>} how many echoes came */
async function echoes(clients, seconds) {
  let [count, going] = [0, true];
  setTimeout(() => (going = false), 1000 * seconds);
  await Promise.all(clients.map((client) => client.echo(() => (count++, going))));
  return count;
}

/** @param {Server} server @param {string} kind @param {number} seconds */
const echoRate = (server, kind, seconds) => withClients(server, kind, CONNECTIONS, async (clients) => {
  await echoes(clients, Math.ceil(seconds / 3));
  const before = cpuSeconds(server.pid), count = await echoes(clients, seconds);
  const title = `echo-${kind}: ${TEXT.length} bytes of text, ${CONNECTIONS} sockets`;
  return [[{ title, unit: "echoes per CPU second", better: "higher" }, count / (cpuSeconds(server.pid) - before)]];
});

/** @param {Server} server @param {string} kind */
async function idleMemory(server, kind) {
  await withClients(server, kind, 1, async () => []);
  const before = residentKiB(server.pid);
  return withClients(server, kind, IDLE, async (clients) => {
    await sleep(REST_MS);
    const after = residentKiB(server.pid), title = `idle-${kind}: ${IDLE.toLocaleString("en-US")} sockets`;
    // They must all be there still.
    for (let i = 0; i < IDLE; i += 100) await Promise.all(clients.slice(i, i + 100).map((client) => client.echo(() => false)));
    return [
      [{ title, unit: "MiB resident in all", better: "lower" }, after / 1024],
      [{ title, unit: "KiB for each socket", better: "lower" }, (after - before) / IDLE],
    ];
  });
}

/** @type {import("../race.mjs").Benchmark} */
export default {
  about: "WebSockets; rows echo-KIND and idle-KIND, for plain and hibernatable",
  async run(settings) {
    const contenders = settings.pick(["weft", "workerd"]), tables = [];
    keepToLoadCpu();
    for (const kind of KINDS.filter((each) => settings.wants(`echo-${each}`))) {
      tables.push(...await race(settings, contenders, (name) => servingProject(name, (server) => echoRate(server, kind, settings.seconds))));
    }
    // Memory does not vary with the machine's speed, so one round is enough.
    for (const kind of KINDS.filter((each) => settings.wants(`idle-${each}`))) {
      tables.push(...await race({ ...settings, rounds: 1 }, contenders, (name) => servingProject(name, (server) => idleMemory(server, kind))));
    }
    return tables;
  },
};
