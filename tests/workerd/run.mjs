// Runs an outside copy of workerd's tests for the Node.js modules, each test as a request to a function.
// A test counts only if workerd passes it when it is served in the same way.
//
//   run.mjs DIR [--verbose] [--workerd PATH] [NAME...]
//
// DIR is a checkout of workerd. A NAME is a row of SCORED, or the stem of any other file there, which
// then gets the text bindings that it asks for.
import { once } from "node:events";
import fs from "node:fs";
import net from "node:net";
import os from "node:os";
import path from "node:path";
import { parseArgs } from "node:util";
import { WEFT, eventually, start } from "../support/weft.mjs";

const TARGET = 0.85;
const TEST_MS = 60000;
const SCORED = {
  assert: ["assert-test"],
  async_hooks: ["async_hooks-nodejs-test", "bound-als-test"],
  buffer: ["buffer-nodejs-test"],
  crypto: ["cipher", "hash", "hkdf", "hmac", "pbkdf2", "random", "scrypt"].map((part) => `crypto_${part}-test`),
  diagnostics_channel: ["diagnostics-channel-test"],
  path: ["path-test"],
  querystring: ["querystring-nodejs-test"],
  stream: ["streams-test", "streams-nodejs-test", "streams-v24-nodejs-test"],
  string_decoder: ["string-decoder-test"],
  timers: ["timers-nodejs-test", "timers-global-override-test"],
  url: ["url-nodejs-test", "legacy_url-nodejs-test"],
  util: ["util-nodejs-test", "mimetype-test"],
  zlib: ["zlib-nodejs-test", "zlib-zstd-nodejs-test"],
};

const ENTRY = `import * as tests from "./tests.js";
export default {
  async fetch(request, env, ctx) {
    try {
      await tests[new URL(request.url).pathname.slice(1)].test({}, env, ctx);
      return new Response("passed");
    } catch (error) {
      return new Response(error?.stack ?? String(error));
    }
  },
};`;

const { values: options, positionals: [checkout, ...names] } = parseArgs({
  allowPositionals: true,
  options: { verbose: { type: "boolean" }, workerd: { type: "string", default: process.env.WORKERD ?? "workerd" } },
});
const folder = path.join(checkout, "src/workerd/api/node/tests");
const read = (name) => fs.readFileSync(path.join(folder, name), "utf8");

// The flags of the file's own config, and a date, which workerd's runner would supply.
function makeProject(stem, withText) {
  const project = fs.mkdtempSync(path.join(os.tmpdir(), "weft-node-tests-"));
  const config = read(`${stem}.wd-test`).replace(/#.*/g, "");
  const flags = /compatibilityFlags\s*=\s*\[([^\]]*)/.exec(config)[1].match(/\w+/g);
  const texts = withText ? [...config.matchAll(/name\s*=\s*"([^"]*)",\s*text\s*=\s*embed\s*"([^"]*)"/g)] : [];
  fs.mkdirSync(path.join(project, "out"));
  fs.writeFileSync(path.join(project, "out/index.js"), ENTRY);
  fs.writeFileSync(path.join(project, "out/tests.js"), read(`${stem}.js`));
  fs.writeFileSync(path.join(project, "wrangler.json"), JSON.stringify({
    name: "tests", main: "out/index.js", no_bundle: true,
    compatibility_date: "2026-01-01", compatibility_flags: [...new Set(["nodejs_compat", ...flags])],
    vars: Object.fromEntries(texts.map(([, name, file]) => [name, read(file)])),
  }));
  return project;
}

async function freePort() {
  const probe = net.createServer();
  await once(probe.listen(0, "127.0.0.1"), "listening");
  const { port } = probe.address();
  await once(probe.close(), "close");
  return port;
}

const accepts = (port) => new Promise((resolve) => {
  const socket = net.connect(port, "127.0.0.1", () => (socket.destroy(), resolve(true)));
  socket.on("error", () => resolve(false));
});

// Returns why each of the tests that failed did so.
async function failuresOn(program, args, tests) {
  const port = await freePort(), failures = new Map();
  const server = start(program, args(`127.0.0.1:${port}`), { timeout: 0 });
  await eventually(async () => server.child.exitCode !== null || (await accepts(port)));
  for (const name of tests) {
    const logged = server.child.exitCode === null ? server.output.stderr.length : 0;
    const text = await fetch(`http://127.0.0.1:${port}/${name}`, { signal: AbortSignal.timeout(TEST_MS) })
      .then((response) => response.text()).catch(String);
    if (text !== "passed") failures.set(name, `${text}\n${server.output.stderr.slice(logged)}`.trim());
  }
  server.child.kill("SIGKILL");
  await server.exited;
  return failures;
}

async function score(stem, withText) {
  const project = makeProject(stem, withText);
  const all = [...read(`${stem}.js`).matchAll(/^export const (\w+) = \{/gm)].map(([, name]) => name);
  const theirs = await failuresOn(options.workerd,
    (address) => ["serve", "--experimental", path.join(project, "wrangler.json"), "-s", `http=${address}`], all);
  const counted = all.filter((name) => !theirs.has(name));
  const ours = await failuresOn(WEFT,
    (address) => ["serve", project, "--listen", address, "--threads", "1", "--cpu-ms", "30000"], counted);
  fs.rmSync(project, { recursive: true });
  for (const [name, why] of ours) {
    console.log(`FAIL ${stem} ${name}: ${options.verbose ? why.slice(0, 2000) : why.split("\n")[0].slice(0, 120)}`);
  }
  for (const [name, why] of options.verbose ? theirs : []) console.log(`not counted: ${stem} ${name}: ${why.split("\n")[0]}`);
  return [counted.length - ours.size, counted.length];
}

const add = (a, b) => [a[0] + b[0], a[1] + b[1]];
let total = [0, 0];
for (const name of names.length ? names : Object.keys(SCORED)) {
  let sum = [0, 0];
  for (const stem of SCORED[name] ?? [name]) sum = add(sum, await score(stem, !SCORED[name]));
  console.log(`${name}: ${sum[0]} of ${sum[1]}`);
  total = add(total, sum);
}
console.log(`${total[0]} of ${total[1]} passed`);
process.exitCode = total[0] / total[1] >= TARGET ? 0 : 1;
