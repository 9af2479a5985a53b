// Tenants with KV, and a Redis server for them.
import { execFileSync } from "node:child_process";
import { freePort } from "../host/support.mjs";
import { eventually, start, tempDir } from "../support/weft.mjs";
import { EVALUATOR, project } from "../workers/support.mjs";

const NAMESPACES = [{ binding: "KV", id: "one" }, { binding: "SAME", id: "one", preview_id: "two", remote: true }, { binding: "OTHER", id: "one:a" }, { binding: "BARE" }];

export const tenants = (...names) => Object.assign({}, ...names.map((name) => project(name, EVALUATOR, [], { kv_namespaces: NAMESPACES })));

// Runs `steps(env.KV, env, ...args)` in the tenant. Gives its result, or its error as a string.
export async function inTenant(server, tenant, steps, ...args) {
  const source = `return [await (${steps})(env.KV, env, ...${JSON.stringify(args)})]`;
  const { body } = await server.request(tenant, "/", { method: "POST", body: source });
  return body.startsWith("[") ? JSON.parse(body)[0] : body;
}

// `settings(port)` gives its options. It can be stopped, and started again on the same port and folder.
export async function redisServer(t, settings = (port) => ["--port", port]) {
  let server;
  const redis = {
    port: String(await freePort()),
    async start() {
      server = start("redis-server", ["--bind", "127.0.0.1", "--dir", redis.dir, "--save", "", ...settings(redis.port)]);
      await eventually(() => {
        if (server.child.exitCode !== null) throw new Error(`redis-server exited: ${server.output.stdout}${server.output.stderr}`);
        return server.output.stdout.includes("Ready to accept connections");
      });
    },
    signal: (name) => server.child.kill(name),
    stop: () => (server.child.kill("SIGKILL"), server.exited),
    ask: (...words) => execFileSync("redis-cli", ["-p", redis.port, "--no-auth-warning", ...words], { encoding: "utf8" }).trim(),
  };
  t.after(() => redis.stop());
  redis.dir = tempDir(t);
  await redis.start();
  return redis;
}
