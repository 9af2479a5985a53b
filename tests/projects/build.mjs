// Installs and builds a project as its author would, in a cache under the OS temp folder.
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";

const QUIET = {
  CI: "1", DO_NOT_TRACK: "1", ASTRO_TELEMETRY_DISABLED: "1", NUXT_TELEMETRY_DISABLED: "1", NEXT_TELEMETRY_DISABLED: "1",
  SCARF_ANALYTICS: "false",
  WRANGLER_SEND_METRICS: "false", WRANGLER_SEND_ERROR_REPORTS: "false", WRANGLER_HIDE_BANNER: "true",
  CLOUDFLARE_CF_FETCH_ENABLED: "false",
};
const KEPT = ["name", "compatibility_date", "compatibility_flags", "vars", "assets", "kv_namespaces", "d1_databases",
  "r2_buckets", "durable_objects", "migrations", "triggers"];
const INSTALL = ["install", "--legacy-peer-deps", "--no-audit", "--no-fund", "--loglevel=error"];

const readJson = (file) => JSON.parse(fs.readFileSync(file, "utf8"));
const filesOf = (folder) => fs.readdirSync(folder, { recursive: true }).sort()
  .filter((file) => fs.statSync(path.join(folder, file)).isFile());

function digest(folder, files) {
  const hash = createHash("sha256");
  for (const file of files) hash.update(file).update(fs.readFileSync(path.join(folder, file)));
  return hash.digest("hex").slice(0, 12);
}

// The tools need a newer Node than Debian's, so the set's package.json brings one.
function run(root, cwd, program, args) {
  const env = { ...process.env, ...QUIET, XDG_CONFIG_HOME: path.join(root, ".config"),
    PATH: `${path.join(root, "node_modules/.bin")}:${process.env.PATH}` };
  try {
    execFileSync(program, args, { cwd, env, stdio: "pipe" });
  } catch (error) {
    throw new Error(`${program} ${args.join(" ")} failed in ${cwd}\n${error.stdout ?? ""}${error.stderr ?? ""}`);
  }
}

function once(marker, work) {
  if (fs.existsSync(marker)) return;
  work();
  fs.writeFileSync(marker, "");
}

/** Installs the libraries that a set of projects shares, and returns the folder. */
export function install(set) {
  const root = path.join(os.tmpdir(), `weft-projects-${process.getuid()}-${digest(set, ["package.json"])}`);
  once(path.join(root, ".installed"), () => {
    fs.cpSync(path.join(set, "package.json"), path.join(root, "package.json"));
    run(root, root, "npm", INSTALL);
  });
  return root;
}

// A framework's build may write a config of its own, and leave a pointer to it.
function configOf(source) {
  const pointer = path.join(source, ".wrangler/deploy/config.json");
  return fs.existsSync(pointer) ? path.resolve(path.dirname(pointer), readJson(pointer).configPath)
    : path.join(source, "wrangler.jsonc");
}

function gather(source, built) {
  const file = configOf(source), config = readJson(file);
  const isSet = (value) => (typeof value === "object" ? Object.values(value).some(isSet) : true);
  const kept = Object.fromEntries(KEPT.filter((key) => key in config && isSet(config[key])).map((key) => [key, config[key]]));
  if (config.assets) {
    fs.cpSync(path.resolve(path.dirname(file), config.assets.directory), path.join(built, "public"), { recursive: true });
    kept.assets = { ...config.assets, directory: "public" };
  }
  if (config.main) {
    const stem = path.parse(config.main).name;
    const main = [`${stem}.js`, `${stem}.mjs`].find((name) => fs.existsSync(path.join(built, "out", name)));
    Object.assign(kept, { main: `out/${main}`, no_bundle: true });
  }
  fs.writeFileSync(path.join(built, "wrangler.json"), JSON.stringify(kept, null, 2));
}

/** Returns the project's folder after its own build, and a self-contained one with wrangler's bundle. */
export function build(set, name) {
  const root = install(set), from = path.join(set, name);
  const source = path.join(root, `${name}-${digest(from, filesOf(from).filter((file) => file !== "checks.mjs"))}`);
  const built = `${source}.built`;
  once(`${source}.done`, () => {
    fs.cpSync(from, source, { recursive: true });
    if (fs.existsSync(path.join(from, "package.json"))) {
      run(root, source, "npm", INSTALL);
      run(root, source, "npm", ["run", "build", "--if-present"]);
    }
    run(root, source, "wrangler", ["deploy", "--dry-run", "--outdir", path.join(built, "out")]);
    fs.mkdirSync(built, { recursive: true });
    gather(source, built);
  });
  return { root, source, built };
}
