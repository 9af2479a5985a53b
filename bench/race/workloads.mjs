// Where things are, and the workloads as files that every contender can load.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";

/**
 * @typedef {object} Workload
 * @property {string} name of its file in bench/workloads, or of one of the apps' requests
 * @property {string} target what to request
 * @property {string} [method]
 * @property {Record<string, string>} [headers]
 * @property {string} [body]
 * @property {string} [answer] the body that must come back, unless it varies
 */

const ROOT = fileURLToPath(new URL("../..", import.meta.url));
const DEPS = process.env.WEFT_DEPS ?? path.join(ROOT, "build/deps");
const BUNDLING = path.join(DEPS, "workloads/node_modules");
export const BUILD = process.env.WEFT_BUILD ?? path.join(ROOT, "build");

fs.mkdirSync(path.join(BUILD, "bench"), { recursive: true });
export const scratch = fs.mkdtempSync(path.join(BUILD, "bench/scratch-"));
process.on("exit", () => fs.rmSync(scratch, { recursive: true, force: true }));

/** @type {Workload & { answer: string }} */
export const HELLO = { name: "hello", target: "/", answer: "Hello" };
/** @type {Workload} */
export const PROXY = { name: "proxy", target: "/", answer: "Hello" };
/** @type {Workload} */
export const HONO = {
  name: "hono",
  target: "/users/12?q=x",
  answer: '{"id":"12","q":"x","name":"user","tags":["a","b","c"]}',
};

/** @param {string} name @returns {string} */
export const peer = (name) => path.join(DEPS, "race/node_modules/.bin", name);

/** @param {string} name @returns {string} the file that holds it and all that it imports */
export function bundle(name) {
  const file = path.join(scratch, `${name}.mjs`);
  const source = path.join(ROOT, "bench/workloads", `${name}.js`);
  execFileSync(path.join(BUNDLING, ".bin/esbuild"), [source, "--bundle", "--format=esm", "--log-level=error", "--external:weft:*", `--outfile=${file}`], {
    env: { ...process.env, NODE_PATH: BUNDLING },
  });
  return file;
}

/** Bundles the apps of tests/apps, as their check does. @returns {(app: string) => string} an app's file */
export function bundleApps() {
  const folder = path.join(scratch, "apps");
  execFileSync(process.execPath, [path.join(ROOT, "tests/apps/check.mjs"), "--bundle-only", folder]);
  return (app) => path.join(folder, `${app}.js`);
}

/**
 * Writes the tenants t0, t1 and so on. No two have the same text, so none can share compiled code.
 * @param {string} file
 * @param {number} count
 * @returns {string} their folder
 */
export function tenantsOf(file, count) {
  const folder = fs.mkdtempSync(path.join(scratch, "tenants-"));
  const text = fs.readFileSync(file, "utf8");
  for (let i = 0; i < count; i++) fs.writeFileSync(path.join(folder, `t${i}.js`), `globalThis.tenant = ${i};\n${text}`);
  return folder;
}

/** @param {Workload} workload @param {number} count */
export const tenants = ({ name }, count) => tenantsOf(bundle(name), count);
