#!/usr/bin/env node
// Builds each project, serves it with COMMAND, and runs its checks.mjs. See README.md.
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { createRequire } from "node:module";
import net from "node:net";
import os from "node:os";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath, pathToFileURL } from "node:url";
import { parseArgs } from "node:util";
import { build } from "./build.mjs";

const HOST = "127.0.0.1";
const START_MS = 20000;
const CHECK_MS = 20000; // unless the check has a `timeoutMs`

async function listen(server) {
  await once(server.listen(0, HOST), "listening");
  return server.address().port;
}

async function freePort() {
  const probe = net.createServer(), port = await listen(probe);
  await once(probe.close(), "close");
  return port;
}

const accepts = (port) => new Promise((resolve) => {
  const socket = net.connect(port, HOST, () => (socket.destroy(), resolve(true)));
  socket.on("error", () => resolve(false));
});

// What a project's setup() and checks are given.
class Host {
  cleanups = [];
  log = "";

  constructor(root, work, port, argv) {
    Object.assign(this, { work, port, argv, url: `http://${HOST}:${port}`, require: createRequire(`${root}/`) });
  }

  /** Redirects are not followed. */
  fetch(target, init) {
    return fetch(this.url + target, { redirect: "manual", duplex: "half", ...init });
  }

  /** Starts a mock server on a free port, which it returns. */
  mock(server) {
    this.defer(() => (server.close(), server.closeAllConnections?.()));
    return listen(server);
  }

  /** Starts a real server, such as a database, and waits until it accepts on `port`. */
  async service(port, program, args, options) {
    const child = spawn(program, args, { detached: true, stdio: ["ignore", "pipe", "pipe"], ...options });
    let down;
    for (const stream of [child.stdout, child.stderr]) stream.on("data", (data) => (this.log = (this.log + data).slice(-1500)));
    const exited = once(child, "exit").catch((error) => (this.log += error.message)).then(() => (down = true));
    const stop = (signal = "SIGKILL") => (down || process.kill(-child.pid, signal), exited);
    this.defer(stop);
    await this.until(async () => down || (await accepts(port)), START_MS);
    if (down) throw new Error(`${program} exited: ${this.log.trim().split("\n").at(-1)}`);
    return stop;
  }

  async start() {
    this.stop = await this.service(this.port, this.argv[0], this.argv.slice(1));
  }

  /** Kills the host, and starts it again on the same data. */
  async restart(signal) {
    await this.stop(signal);
    await this.until(async () => !(await accepts(this.port)));
    await this.start();
  }

  async until(condition, ms = 10000) {
    for (const deadline = Date.now() + ms; Date.now() < deadline; await sleep(10)) {
      const value = await condition();
      if (value) return value;
    }
    throw new Error(`not so after ${ms} ms: ${condition}`);
  }

  freePort = freePort;
  defer = (cleanup) => this.cleanups.unshift(cleanup);
}

function withVars(project, vars) {
  const file = path.join(project, "wrangler.json"), config = JSON.parse(fs.readFileSync(file, "utf8"));
  fs.writeFileSync(file, JSON.stringify({ ...config, vars: { ...config.vars, ...vars } }, null, 2));
}

function within(ms, promise) {
  const late = sleep(ms, null, { ref: false }).then(() => Promise.reject(new Error(`no result in ${ms} ms`)));
  return Promise.race([promise, late]);
}

async function runProject(set, name, command, fromSource) {
  const { setup, default: checks } = await import(pathToFileURL(path.join(set, name, "checks.mjs")));
  if (fromSource && setup) return [];
  const { root, source, built } = build(set, name);
  const work = fs.mkdtempSync(path.join(os.tmpdir(), "weft-project-")), port = await freePort();
  const words = { project: fromSource ? source : path.join(work, "project"), data: path.join(work, "data"), port };
  const t = new Host(root, work, port, command.map((word) => word.replace(/\{(project|data|port)\}/g, (_, key) => words[key])));
  const results = [];
  fs.chmodSync(work, 0o755);
  fs.mkdirSync(words.data);
  const started = (async () => {
    if (!fromSource) fs.cpSync(built, words.project, { recursive: true });
    if (setup) withVars(words.project, await setup(t));
    await t.start();
  })();
  for (const [title, check] of Object.entries(checks)) {
    const error = await started.then(() => within(check.timeoutMs ?? CHECK_MS, check(t))).then(() => null, (e) => e);
    if (error) console.log(`FAIL ${name}: ${title}: ${String(error.message).replace(/\s+/g, " ").slice(0, 400)}`);
    results.push(!error);
  }
  if (results.includes(false)) console.error(t.log.replace(/^/gm, "    "));
  for (const cleanup of t.cleanups) await cleanup();
  fs.rmSync(work, { recursive: true, force: true });
  return results;
}

const { values, positionals } = parseArgs({ allowPositionals: true,
  options: { projects: { type: "string" }, only: { type: "string" }, source: { type: "boolean" } } });
if (!positionals.length) {
  console.error("usage: node check.mjs [--projects DIR] [--only NAME,...] [--source] -- COMMAND...");
  process.exit(2);
}
const set = path.resolve(values.projects ?? path.dirname(fileURLToPath(import.meta.url)));
const names = values.only?.split(",") ?? fs.readdirSync(set).filter((name) => fs.existsSync(path.join(set, name, "checks.mjs")));
const results = [];
for (const name of names) results.push(...(await runProject(set, name, positionals, values.source)));
const passed = results.filter(Boolean).length;
console.log(`${passed} passed, ${results.length - passed} failed`);
process.exit(passed > 0 && passed === results.length ? 0 : 1);
