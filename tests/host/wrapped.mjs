// A host that a shell line starts, for tests of its limits, its streams and its namespaces.
import { once } from "node:events";
import http from "node:http";
import { text } from "node:stream/consumers";
import { WEFT, eventually, start, tempDir, threadCount } from "../support/weft.mjs";
import { Host, freePort } from "./support.mjs";

// It knows its ports beforehand, since its log may be going nowhere.
class WrappedHost extends Host {
  async admin(target, agent = false) {
    const [response] = await once(http.get({ host: "127.0.0.1", port: this.adminPort, path: target, agent, signal: AbortSignal.timeout(20000) }), "response");
    return { status: response.statusCode, body: await text(response) };
  }
}

// Serves `files` by way of `shell`, which gets the command as "$@" and runs `prefix` first, if any.
export async function wrappedHost(t, shell, files, args = [], { prefix = [], threads, ...options } = {}) {
  const dir = tempDir(t, files);
  const port = await freePort();
  const adminPort = await eventually(() => freePort().then((other) => other !== port && other));
  const flags = ["--listen", `127.0.0.1:${port}`, "--admin", `127.0.0.1:${adminPort}`, "--threads", String(threads ?? threadCount()), ...args];
  const [program, ...rest] = [...prefix, "sh", "-c", shell, "sh", WEFT, "serve", dir, ...flags];
  const server = new WrappedHost({ ...start(program, rest, options), port, adminPort }, dir);
  t.after(() => (server.child.kill("SIGKILL"), server.exited));
  await eventually(() => {
    if (server.child.exitCode !== null) throw new Error(`weft serve exited: ${server.log}`);
    return server.admin("/readyz").then(({ status }) => status === 200, () => false);
  }, "weft serve was ready");
  if (!threads) await server.skipFirstThread();
  return server;
}
