// What a project's code sees of its config. tests/host/project_test.c has the rules of reading one.
import assert from "node:assert/strict";
import { test } from "node:test";
import { host } from "../host/support.mjs";

const SHOW = `export default { fetch: (request, env) => Response.json({
  env, flags: globalThis.Cloudflare?.compatibilityFlags ?? null, process: globalThis.process?.env ?? null }) };`;

test("variables keep their types, and the date and flags reach the code", async (t) => {
  const server = await host(t, {
    "bare.js": SHOW,
    "shop/main.js": SHOW,
    "shop/.dev.vars": "TOKEN=secret\r\nOWNER=file\r\n",
    "shop/wrangler.toml": `main = "main.js"
      compatibility_date = "2025-04-01"
      compatibility_flags = ["nodejs_compat", "no_rpc"]
      version_metadata.binding = "VERSION"
      vars = { TOKEN = "example", SIZE = 0.1, ON = false, DEEP = { "é\\n" = [9007199254740991, "7"] } }`,
  }, ["--env", "OWNER=operator"], { threads: 1 });
  const seen = async (name) => JSON.parse((await server.request(name)).body);

  const { env: { VERSION, ...variables }, flags, process } = await seen("shop");
  assert.deepEqual(variables, { TOKEN: "secret", SIZE: 0.1, ON: false, DEEP: { "é\n": [9007199254740991, "7"] }, OWNER: "operator" });
  assert.match(VERSION.id, /^[\da-f]{8}-[\da-f]{4}-4[\da-f]{3}-[89ab][\da-f]{3}-[\da-f]{12}$/);
  assert.ok(Math.abs(Date.parse(VERSION.timestamp) - Date.now()) < 600000);
  assert.deepEqual([process.TOKEN, process.SIZE], ["secret", "0.1"]);
  assert.deepEqual([flags.nodejs_compat_v2, flags.url_standard, flags.rpc, flags.enable_weak_ref], [true, true, false, false]);
  await server.logged(/shop\/wrangler.toml:3: 'compatibility_flags\[1\]' is 'no_rpc', which changes nothing/);
  assert.deepEqual(await seen("bare"), { env: { OWNER: "operator" }, flags: null, process: null });
});
