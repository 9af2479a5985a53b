// What black-box tests share. Functions that take a test's context `t` clean up when it ends.
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { fileURLToPath } from "node:url";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const BUILD = process.env.WEFT_BUILD ?? path.join(ROOT, "build");
export const WEFT = path.join(BUILD, "weft");
export const SANITIZED = Boolean(process.env.WEFT_SAN);

// An environment without the system's authorities, which vouch for no test's peer. Reading them is
// most of what it costs to start a server, and also Node.
export const NO_AUTHORITIES = { SSL_CERT_FILE: os.devNull, SSL_CERT_DIR: "/nonexistent", NODE_EXTRA_CA_CERTS: undefined };

// What threadCount() prints. The runner repeats a file at other counts only if it has seen this.
export const FOLLOWS_THREADS = "# This file follows WEFT_TEST_THREADS.";
let announced = false;

// How many threads a server gets, unless its test needs a certain number.
export function threadCount() {
  if (!announced) console.log(FOLLOWS_THREADS);
  announced = true;
  return Number(process.env.WEFT_TEST_THREADS ?? 1);
}

// ThreadSanitizer's own exit status, which shows a report even if stderr went elsewhere.
const RACED = 66;

// A report fails the whole file, since a test that kills its server never looks at how that ended.
function failOnRace(program, { code, stderr }) {
  if (process.env.WEFT_SAN !== "tsan" || (code !== RACED && !stderr.includes("ThreadSanitizer"))) return;
  process.exitCode = 1;
  // The runner prints a failed file's output by itself.
  if (program !== process.execPath) console.error(`ThreadSanitizer stopped ${program}:\n${stderr.slice(-20000)}`);
}

// Starts a program. `output` grows as it prints; `exited` gives { code, signal, stdout, stderr }.
export function start(program, args, options = {}) {
  const child = spawn(program, args, {
    stdio: ["ignore", "pipe", "pipe"],
    timeout: 120000,
    killSignal: "SIGKILL",
    ...options,
    env: { ...process.env, ...options.env },
  });
  const output = { stdout: "", stderr: "" };
  for (const name of Object.keys(output)) child[name]?.setEncoding("utf8").on("data", (text) => (output[name] += text));
  const exited = once(child, "close").then(([code, signal]) => ({ code, signal, ...output }));
  exited.then((result) => failOnRace(program, result), () => {});
  return { child, output, exited };
}

export const run = (args, options) => start(WEFT, args, options).exited;

// Makes a folder that holds `files`, an object of relative names and contents.
export function tempDir(t, files = {}) {
  const dir = fs.mkdtempSync(path.join(os.tmpdir(), "weft-test-"));
  t.after(() => fs.rmSync(dir, { recursive: true, force: true }));
  for (const [name, content] of Object.entries(files)) {
    fs.mkdirSync(path.dirname(path.join(dir, name)), { recursive: true });
    fs.writeFileSync(path.join(dir, name), content);
  }
  return dir;
}

// Polls until `probe` gives something true, and returns that.
export async function eventually(probe, what = String(probe)) {
  for (const deadline = Date.now() + 30000; Date.now() < deadline; ) {
    const value = await probe();
    if (value) return value;
    await new Promise((resolve) => setTimeout(resolve, 10));
  }
  throw new Error(`never happened: ${what}`);
}

// Runs `weft serve ARGS` on a free port, and returns once it has printed its URL. A `launcher` is a
// command that becomes the server, as prlimit does.
export async function serve(t, args, { launcher = [], ...options } = {}) {
  const [program, ...words] = [...launcher, WEFT, "serve", "--listen", "127.0.0.1:0", ...args];
  const server = start(program, words, options);
  t.after(() => (server.child.kill("SIGKILL"), server.exited));
  const [, origin, port] = await eventually(() => {
    if (server.child.exitCode !== null) throw new Error(`weft serve exited: ${server.output.stderr}`);
    return /(https?:\/\/127\.0\.0\.1:(\d+))/.exec(server.output.stdout + server.output.stderr);
  }, "weft serve printed its URL");
  return { ...server, origin, port: Number(port) };
}

// Puts a Node server on a free loopback port, and returns the port.
export async function listen(t, server) {
  const sockets = new Set();
  server.on("connection", (socket) => sockets.add(socket.on("error", () => {})));
  t.after(() => (server.close(), sockets.forEach((socket) => socket.destroy())));
  await once(server.listen(0, "127.0.0.1"), "listening");
  return server.address().port;
}
