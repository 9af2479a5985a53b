// A running host, as the tests of this folder and the soak see it.
import assert from "node:assert/strict";
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import net from "node:net";
import path from "node:path";
import { text } from "node:stream/consumers";
import { eventually, serve, start, tempDir, threadCount } from "../support/weft.mjs";

// A function whose handler has `body`, with `path` and `sleep` at hand.
export const handler = (body, top = "") => `${top}
const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
export default {
  async fetch(request, env, ctx) {
    const path = new URL(request.url).pathname;
    ${body}
  },
};`;

export const says = (words) => `export default { fetch: () => new Response(${JSON.stringify(words)}) };`;
export const COUNTER = handler("return new Response(String(++count));", "let count = 0;");
// Makes a source too large for a quick build.
export const BALLAST = `\n/* ${"x".repeat(8192)} */\n`;
// For a test that relies on a busy tenant's globals or queue, of which each instance has its own.
export const ONE_INSTANCE = ["--spread", "1"];

export class Host {
  constructor(server, dir) {
    Object.assign(this, server, { dir, pid: server.child.pid });
  }

  get log() {
    return this.output.stdout + this.output.stderr;
  }

  logged(pattern) {
    return eventually(() => pattern.exec(this.log), `${pattern} in the log`).catch((error) => {
      throw new Error(`${error.message}\n${this.log.slice(-2000)}`);
    });
  }

  // Starts a request, on a connection of its own unless there is an agent.
  open(tenant, target = "/", { headers, ...options } = {}) {
    const host = tenant.includes(".") ? tenant : `${tenant}.localhost`;
    return http.request({ host: "127.0.0.1", port: this.port, path: target, agent: false, headers: { host, ...headers }, ...options });
  }

  async request(tenant, target, { body, ...options } = {}) {
    const [response] = await once(this.open(tenant, target, options).end(body), "response");
    return { status: response.statusCode, headers: response.headers, body: await text(response) };
  }

  // The status and the body, as one string.
  async get(...args) {
    const { status, body } = await this.request(...args);
    return `${status} ${body.trimEnd()}`;
  }

  answers(tenant, expected, target) {
    return eventually(async () => (await this.get(tenant, target)) === expected, `${tenant} answered ${expected}`);
  }

  write(name, content) {
    fs.mkdirSync(path.dirname(path.join(this.dir, name)), { recursive: true });
    fs.writeFileSync(path.join(this.dir, name), content);
  }

  async admin(target) {
    const [, origin] = await this.logged(/metrics on (http:\/\/[\d.:]+)/);
    const [response] = await once(http.get(origin + target, { agent: false }), "response");
    return { status: response.statusCode, body: await text(response) };
  }

  // The sum of the samples whose name and labels begin with `prefix`.
  async metric(prefix) {
    const lines = (await this.admin("/metrics")).body.split("\n");
    const chosen = lines.filter((line) => line.startsWith(`weft_${prefix}`));
    return chosen.reduce((sum, line) => sum + Number(line.slice(line.lastIndexOf(" "))), 0);
  }

  reaches(prefix, value) {
    return eventually(async () => (await this.metric(prefix)) === value, `${prefix} reached ${value}`);
  }

  residentMiB(field = "VmRSS") {
    return Number(new RegExp(`${field}:\\s*(\\d+)`).exec(fs.readFileSync(`/proc/${this.pid}/status`, "latin1"))[1]) / 1024;
  }

  peakMiB() {
    return this.residentMiB("VmHWM");
  }

  // Of the whole process, to the hundredth that the kernel counts in.
  cpuSeconds() {
    const [user, system] = fs.readFileSync(`/proc/${this.pid}/stat`, "latin1").split(") ")[1].split(" ").slice(11, 13);
    return (Number(user) + Number(system)) / 100;
  }

  descriptors() {
    return fs.readdirSync(`/proc/${this.pid}/fd`).length;
  }

  // Connections and tenants are both dealt to the threads in turn, from the first. Without this
  // connection, a test that asks each tenant once would have none of its requests forwarded.
  async skipFirstThread() {
    await once(net.connect(this.port, "127.0.0.1").end().resume(), "close");
  }

  // A clean exit is also what shows that a sanitizer found nothing.
  async stop() {
    if (!this.child.killed) this.child.kill("SIGTERM");
    const { code, signal, stderr } = await this.exited;
    assert.equal(code ?? signal, this.expectedExit ?? 0, stderr.slice(-6000));
  }
}

// For t.after(). A hook that throws keeps node:test from running the later ones, and what those
// would have stopped keeps the file from ever ending. So this fails the file in another way.
export const stopAfter = (t, server) => server?.stop().catch((error) => {
  process.exitCode = 1;
  console.error(`not ok - the server did not exit as it should after "${t.name}":\n${error.message}`);
});

// Serves a folder of `files`, or with `file` that one of them, and stops when the test ends.
// Give `threads` only if the test makes sense at no other count.
export async function host(t, files, args = [], { file = "", threads, prepare, ...options } = {}) {
  let server;
  t.after(() => stopAfter(t, server));
  const dir = tempDir(t, files);
  prepare?.(dir);
  const flags = ["--threads", String(threads ?? threadCount()), "--admin", "127.0.0.1:0", "--drain-timeout-ms", "20000", ...args];
  server = new Host(await serve(t, [path.join(dir, file), ...flags], options), dir);
  if (!threads && threadCount() > 1) await server.skipFirstThread();
  return server;
}

// Calls `task(i)` for each i below `count`, `width` at a time.
export async function inParallel(count, width, task) {
  let next = 0;
  const worker = async () => {
    while (next < count) await task(next++);
  };
  await Promise.all(Array.from({ length: width }, worker));
}

// Keeps `width` calls of `task` going. What it returns stops them, and gives how often each result came.
export function underLoad(t, width, task) {
  const results = {};
  let stopped = false;
  const worker = async () => {
    while (!stopped) {
      const result = await task().catch((error) => error.code ?? error.message);
      results[result] = (results[result] ?? 0) + 1;
    }
  };
  const workers = Promise.all(Array.from({ length: width }, worker));
  t.after(() => (stopped = true));
  return async () => {
    stopped = true;
    await workers;
    return results;
  };
}

export function keepAlive(t, options) {
  const agent = new http.Agent({ keepAlive: true, ...options });
  t.after(() => agent.destroy());
  return agent;
}

export async function freePort() {
  const probe = net.createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address();
  await once(probe.close(), "close");
  return port;
}

// The bytes of a request, which is a POST if it has a body.
export const message = (tenant, body, target = "/") =>
  `${body ? "POST" : "GET"} ${target} HTTP/1.1\r\nHost: ${tenant}.localhost\r\n${body ? `Content-Length: ${body.length}\r\n\r\n${body}` : "\r\n"}`;

// Sends all of `messages` on one connection without waiting, and gives each answer as Host.get() does.
export async function askAll(port, messages) {
  const socket = net.connect(port, "127.0.0.1").setEncoding("latin1");
  socket.write(messages.slice(0, -1).join("") + messages.at(-1).replace("\r\n", "\r\nConnection: close\r\n"));
  const responses = (await text(socket)).split("HTTP/1.1 ").slice(1);
  return responses.map((response) => `${response.slice(0, 3)} ${response.split("\r\n\r\n")[1].trimEnd()}`);
}

// Sends `count` requests to `tenants` in turn on one connection, many at a time, and checks that each gets `body`.
export async function pipeline(port, tenants, count, body) {
  const BATCH = 500;
  const batch = Array.from({ length: BATCH }, (_, i) => message(tenants[i % tenants.length])).join("");
  const socket = net.connect(port, "127.0.0.1").setEncoding("latin1");
  let [rest, answered, sent] = ["", 0, BATCH];
  socket.write(batch);
  for await (const chunk of socket) {
    const responses = (rest + chunk).split(`\r\n\r\n${body}`);
    rest = responses.pop();
    assert.ok(responses.every((head) => head.startsWith("HTTP/1.1 200 OK") && !head.includes("\r\n\r\n")));
    answered += responses.length;
    if (answered >= count) break;
    if (answered === sent) sent += (socket.write(batch), BATCH);
  }
  assert.equal(answered, count);
}

export async function succeeds(program, args, options) {
  const { code, stdout, stderr } = await start(program, args, options).exited;
  assert.equal(code, 0, stdout + stderr);
  return stdout;
}
