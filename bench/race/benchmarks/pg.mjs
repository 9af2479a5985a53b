import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { freePort, serving } from "../contenders.mjs";
import { cpuRate } from "../load.mjs";
import { CPUS } from "../processes.mjs";
import { race } from "../race.mjs";
import { BUILD, scratch } from "../workloads.mjs";

const VERSIONS = "/usr/lib/postgresql";
const CONNECTIONS = 8;
const FLAGS = ["nodejs_compat", "enable_nodejs_fs_module"];
const WAYS = [
  { target: "/1", title: "a new client for each query", queries: 1 },
  { target: "/50", title: "a new client for each 50 queries", queries: 50 },
  // workerd lets no request use another's connection.
  { target: "/pool", title: "a pool in a module's variable", queries: 1, weftOnly: true },
];

/** Bundles the workload as wrangler would, so that pg uses cloudflare:sockets. Gives its folder and its file. */
function makeProject() {
  const modules = path.join(process.env.WEFT_DEPS ?? path.join(BUILD, "deps"), "workloads/node_modules");
  const project = fs.mkdtempSync(path.join(scratch, "pg-")), file = path.join(project, "index.js");
  execFileSync(path.join(modules, ".bin/esbuild"), [
    fileURLToPath(new URL("../../workloads/pg.js", import.meta.url)), "--bundle", "--format=esm", "--platform=node", "--conditions=workerd",
    "--external:cloudflare:*", '--define:navigator.userAgent="Cloudflare-Workers"', "--define:navigator={}", "--log-level=error", `--outfile=${file}`,
    '--banner:js=import { createRequire } from "node:module"; const require = createRequire("/index.js");',
  ], { env: { ...process.env, NODE_PATH: modules } });
  const config = { name: "pg", main: "index.js", no_bundle: true, compatibility_date: "2025-09-01", compatibility_flags: FLAGS };
  fs.writeFileSync(path.join(project, "wrangler.json"), JSON.stringify(config));
  return { project, file };
}

/**
 * Runs `use` while a new, empty PostgreSQL runs on the load's CPU. It asks for no password.
 * @template T
 * @param {(url: string) => Promise<T>} use
 */
async function withDatabase(use) {
  if (!fs.existsSync(VERSIONS)) throw new Error("this benchmark needs the postgresql package");
  const bin = path.join(VERSIONS, String(Math.max(...fs.readdirSync(VERSIONS).map(Number))), "bin");
  // It refuses to run as root, and its own user may not enter the build folder.
  const id = (/** @type {string} */ flag) => Number(execFileSync("id", process.getuid?.() ? [flag] : [flag, "postgres"]));
  const options = { uid: id("-u"), gid: id("-g"), cwd: fs.mkdtempSync(path.join(os.tmpdir(), "weft-bench-pg-")) };
  fs.chownSync(options.cwd, options.uid, options.gid);
  execFileSync(path.join(bin, "initdb"), ["-D", "data", "-U", "bench", "--auth=trust", "--no-locale", "--no-sync"], options);

  const port = String(await freePort()), url = `postgres://bench@127.0.0.1:${port}/postgres`;
  const command = [path.join(bin, "postgres"), "-D", "data", "-h", "127.0.0.1", "-p", port, "-k", "", "-F"];
  const server = spawn("taskset", ["--cpu-list", String(CPUS.load), ...command], { ...options, stdio: "ignore" });
  const exited = once(server, "exit"), stop = () => server.kill("SIGQUIT");
  process.on("exit", stop);
  try {
    while (spawnSync(path.join(bin, "pg_isready"), ["-d", url]).status !== 0) {
      if (await Promise.race([exited, sleep(50)])) throw new Error("PostgreSQL did not start");
    }
    return await use(url);
  } finally {
    stop();
    await exited;
    fs.rmSync(options.cwd, { recursive: true });
  }
}

/** @type {import("../race.mjs").Benchmark} */
export default {
  about: "a query through the pg package, to PostgreSQL on the load's CPU",
  run(settings) {
    const { project, file } = makeProject();
    return withDatabase((url) => race(settings, settings.pick(["weft", "workerd"]), (name) => {
      const site = { source: name === "workerd" ? file : project, env: { DATABASE_URL: url }, compatibilityFlags: FLAGS };
      return serving(name, site, async (server) => {
        /** @type {import("../race.mjs").Figure[]} */
        const figures = [];
        for (const { target, title, queries } of WAYS.filter(({ weftOnly }) => !weftOnly || name !== "workerd")) {
          const rate = await cpuRate(server, { name: "pg", target, answer: "Hello" }, { ...settings, connections: CONNECTIONS });
          figures.push([{ title: `pg, ${title}`, unit: "queries per CPU second", better: "higher" }, rate * queries]);
        }
        return figures;
      });
    }));
  },
};
