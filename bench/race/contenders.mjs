// How each runtime is made to serve the same functions, or run the same script.
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import net from "node:net";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { CPUS, start } from "./processes.mjs";
import { BUILD, peer, scratch } from "./workloads.mjs";

/**
 * @typedef {object} Site
 * @property {string} source a function's file; for weft and workerd, also a folder of tenants; for nginx, its configuration
 * @property {Record<string, string>} [env]
 * @property {string} [data] the folder for what is stored; for workerd, this makes `source` a wrangler project
 * @property {number} [threads] weft's, of which there is one by default
 * @property {string[]} [flags] more options for weft
 * @property {string[]} [compatibilityFlags] workerd's
 * @property {string[]} [launcher] a command that runs the server, such as valgrind
 *
 * @typedef {import("./processes.mjs").Process & { port: number }} Server
 */

const ADAPTER = new URL("serve-on-peer.js", import.meta.url).pathname;
const ROUTER = new URL("workerd-router.js", import.meta.url).pathname;
const OFFLINE = { DENO_NO_UPDATE_CHECK: "1", DO_NOT_TRACK: "1", NO_PROXY: "127.0.0.1" };
const START_LIMIT_MS = 120000;

/** @param {Site} site @param {number} port @returns {string} the file's name */
function workerdConfig({ source, env = {}, compatibilityFlags = [] }, port) {
  /** @type {(name: string, file: string, bindings: string[]) => string} */
  const service = (name, file, bindings) => `(name = "${name}", worker = (
    compatibilityDate = "2025-09-01", compatibilityFlags = ${JSON.stringify(compatibilityFlags)}, bindings = [${bindings}],
    modules = [(name = "main.js", esModule = embed "${path.relative(scratch, file)}")]))`;

  const variables = Object.entries(env).map(([name, text]) => `(name = "${name}", text = "${text}")`);
  const hosting = fs.statSync(source).isDirectory();
  const tenants = hosting ? fs.readdirSync(source).map((file) => path.basename(file, ".js")) : [];
  const services = [
    hosting
      ? service("main", ROUTER, tenants.map((name) => `(name = "${name}", service = "${name}")`))
      : service("main", source, variables),
    ...tenants.map((name) => service(name, path.join(source, `${name}.js`), variables)),
    `(name = "internet", network = (allow = ["127.0.0.1/32"]))`,
  ];
  const file = path.join(scratch, "workerd.capnp");
  fs.writeFileSync(file, `using Workerd = import "/workerd/workerd.capnp";
    const config :Workerd.Config = (services = [${services}],
      sockets = [(name = "http", address = "127.0.0.1:${port}", http = (), service = "main")]);`);
  return file;
}

/** @type {Record<string, (site: Site, port: number) => string[]>} */
const servers = {
  workerd: (site, port) => [peer("workerd"), "serve", ...(site.data
    ? ["--experimental", path.join(site.source, "wrangler.json"), "-s", `http=127.0.0.1:${port}`, "--data-dir", site.data]
    : [workerdConfig(site, port)])],
  bun: ({ source, env = {} }, port) => [peer("bun"), ADAPTER, source, String(port), JSON.stringify(env)],
  deno: ({ source, env = {} }, port) => [
    peer("deno"), "run", "--allow-all", "--no-config", ADAPTER, source, String(port), JSON.stringify(env),
  ],
  responder: (_, port) => [path.join(BUILD, "bench/responder"), `127.0.0.1:${port}`],
  nginx: ({ source }, port) => {
    const config = path.join(scratch, "nginx.conf");
    fs.writeFileSync(config, source.replace("$PORT", String(port)));
    return ["/usr/sbin/nginx", "-p", scratch, "-c", config, "-e", "stderr"];
  },
};

/** @type {Record<string, string[]>} */
const interpreters = {
  node: [process.execPath],
  bun: [peer("bun")],
  // JavaScriptCore's interpreter and baseline compiler, without its two optimising tiers.
  "jsc-baseline": ["env", "BUN_JSC_useDFGJIT=0", peer("bun")],
  deno: [peer("deno"), "run", "--no-config", "--allow-read"],
};

/** What reports a version. @type {Record<string, string>} */
const programs = { node: process.execPath, workerd: peer("workerd"), bun: peer("bun"), "jsc-baseline": peer("bun"), deno: peer("deno") };

/** Makes a build of weft a contender. @param {string} name @param {string} program */
export function addWeft(name, program) {
  programs[name] = program;
  interpreters[name] = [program, "run"];
  servers[name] = ({ source, data, env = {}, threads = 1, flags = [] }, port) => [
    program, "serve", source, "--listen", `127.0.0.1:${port}`, "--threads", String(threads), "--allow-net", "127.0.0.1",
    ...Object.entries(env).flatMap(([key, value]) => ["--env", `${key}=${value}`]), ...(data ? ["--data-dir", data] : []), ...flags,
  ];
}

addWeft("weft", path.join(BUILD, "weft"));

/** The contenders that have run, which are the only ones that must be installed. */
const used = new Set(["weft"]);

export async function freePort() {
  const probe = net.createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = /** @type {net.AddressInfo} */ (probe.address());
  await once(probe.close(), "close");
  return port;
}

/** @param {number} port */
async function accepts(port) {
  const socket = net.connect(port, "127.0.0.1");
  return once(socket, "connect").then(() => true, () => false).finally(() => socket.destroy());
}

/**
 * Runs `use` while the contender `name` serves `site`.
 * @template T
 * @param {string} name
 * @param {Site} site
 * @param {(server: Server) => Promise<T>} use
 * @param {number | string} [cpu] or a list of them
 * @returns {Promise<T>}
 */
export async function serving(name, site, use, cpu = CPUS.server) {
  const port = await freePort();
  used.add(name);
  const server = start(cpu, [...(site.launcher ?? []), ...servers[name](site, port)], OFFLINE);
  try {
    for (const limit = Date.now() + START_LIMIT_MS; !(await accepts(port)); ) {
      const exited = await Promise.race([server.output.then(() => true), sleep(2, false)]);
      if (exited || Date.now() > limit) throw new Error(`${name} did not start to listen`);
    }
    return await use({ ...server, port });
  } catch (error) {
    // If the server has died, that says more than what its client saw.
    await Promise.race([server.output, sleep(500)]);
    throw error;
  } finally {
    await server.stop();
  }
}

/** @param {string} name @param {string} file @param {number | string} cpus @returns {Promise<string>} what it printed */
export function runScript(name, file, cpus = CPUS.server) {
  used.add(name);
  return start(cpus, [...interpreters[name], file], OFFLINE).output;
}

/** @returns {Record<string, string>} */
export function versions() {
  return Object.fromEntries([...used].filter((name) => name in programs).map((name) => {
    const text = execFileSync(programs[name], ["--version"], { encoding: "utf8", env: OFFLINE });
    return [name, /\d[\d.-]+/.exec(text)?.[0] ?? text.trim()];
  }));
}
