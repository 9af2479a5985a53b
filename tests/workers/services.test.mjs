// Service bindings between tenants: what a call carries, and who may make one.
import assert from "node:assert/strict";
import { test } from "node:test";
import { host } from "../host/support.mjs";
import { eventually, run, tempDir } from "../support/weft.mjs";
import { EVALUATOR, evaluate, fixture, project } from "./support.mjs";

const RUNNER = `
import cases from "./cases.js";
export default {
  async fetch(request, env) {
    const name = await request.text();
    if (!name) return Response.json(Object.keys(cases));
    return cases[name](env.API, env.PLAIN, crypto.randomUUID()).then(() => new Response("ok"), (error) => new Response(error + "\\n" + error.stack));
  },
};`;

const API = { binding: "API", service: "api", entrypoint: "Api" };

// The two tenants are given different home threads.
test("calls between two tenants", async (t) => {
  const files = {
    "weft.ini": "[api]\ncallers = shop",
    ...project("api", fixture("callee.js")),
    ...project("shop", RUNNER, [API, { binding: "PLAIN", service: "api", entrypoint: "plain" }]),
    "shop/cases.js": fixture("cases.js"),
  };
  const server = await host(t, files, [], { threads: 2 });
  for (const name of JSON.parse(await evaluate(server, "shop", "")))
    await t.test(name, async () => assert.equal(await evaluate(server, "shop", name), "ok"));
});

const BINDINGS = [
  { ...API, props: { plan: ["gold"] } },
  { binding: "UPPER", service: "API", entrypoint: "Api" },
  { binding: "APP", service: "api", entrypoint: "app" },
  { binding: "WRONG", service: "api", entrypoint: "Nothing" },
  { binding: "ABSENT", service: "nobody" },
  { binding: "SELF", service: "my-shop" },
  { binding: "SITE", service: "site" },
  { binding: "SITE_NAMED", service: "site", entrypoint: "named" },
  { binding: "BROKEN", service: "broken" },
];

const SITE = `export const named = { fetch: () => new Response("named") }; export default { fetch: () => new Response("script") };`;

const TENANTS = {
  "weft.ini": "[API]\r\nCallers = Other,SHOP\r\ncallers = more\r\n[site]\r\ncallers = shop\r\n[broken]\r\ncallers = shop\r\n",
  ...project("api", fixture("callee.js")),
  ...project("shop", EVALUATOR, BINDINGS, { name: "my-shop", compatibility_flags: ["nodejs_compat"], vars: { WORD: "tea" } }),
  ...project("stranger", EVALUATOR, [API]),
  ...project("early", `import { env } from "cloudflare:workers"; await env.API.same(1); export default { fetch() {} };`, [API]),
  ...project("site", SITE, [], { assets: { directory: "public" } }),
  "site/public/a.txt": "asset",
  "site/public/large.bin": "x".repeat(2 ** 21),
  "broken.js": "export default {",
};

test("who may call", async (t) => {
  const server = await host(t, TENANTS, ["--access-log"], { threads: 1 });
  const shop = (steps) => evaluate(server, "shop", steps);

  await t.test("a listed tenant may, in any letter case, and its binding's props arrive", async () => {
    assert.equal(await shop("return [await env.API.props, await env.UPPER.props]"), '[{"plan":["gold"]},{}]');
  });

  await t.test("the call is the target's invocation, in its metrics and its log", async () => {
    await shop("await env.API.fail('type')");
    await shop("await env.API.fetch('http://a/teapot')");
    await server.logged(/error api \w{16}: Uncaught TypeError: bad/);
    await server.logged(/info api \w{16}: GET \/teapot 418 [\d.]+ ms from shop/);
    const count = (outcome) => server.metric(`invocations_total{tenant="api",outcome="${outcome}"}`);
    assert.deepEqual([await count("ok"), await count("exception"), await count("cancelled")], [3, 1, 0]);
  });

  await t.test("showing a binding calls nothing", async () => {
    const before = await server.metric('invocations_total{tenant="api"');
    const steps = `
      const [{ inspect }, process] = await Promise.all([import("node:util"), import("node:process")]);
      console.log(env, env.API.same);
      return [JSON.stringify([env.API]), String(env.API), inspect(env.API).includes("Fetcher"), { ...process.env }]`;
    assert.equal(await shop(steps), '["[{}]","[object Fetcher]",true,{"WORD":"tea"}]');
    assert.equal(await server.metric('invocations_total{tenant="api"'), before);
  });

  await t.test("an exported instance of another class takes fetches, and shows no method", async () => {
    assert.equal(await shop("return env.APP.fetch('http://a')"), "app");
    assert.equal(await shop("return env.APP.reset()"), 'TypeError: the RPC receiver does not implement the method "reset"');
  });

  await t.test("a tenant may always bind to itself, by its config's name", async () => {
    assert.equal(await shop(`return env.SELF.fetch("http://a", { method: "POST", body: "return 'myself'" })`), "myself");
  });

  await t.test("a call that cannot be made says why", async () => {
    for (const call of ["same(1)", "fetch('http://a')"]) {
      assert.equal(await shop(`await env.ABSENT.${call}`), "Error: there is no tenant 'nobody'");
      assert.equal(await shop(`await env.WRONG.${call}`), "TypeError: the function exports no entrypoint 'Nothing'");
      assert.equal(await shop(`await env.BROKEN.${call}`), "Error: the service 'broken' does not load; its log says why");
    }
    assert.equal(await server.get("early"), "500 Internal Server Error");
    await server.logged(/early.*a service binding needs a request/);
  });

  await t.test("a fetch of the default entrypoint gets its assets first, and one of a named entrypoint does not", async () => {
    const texts = `return Promise.all([env.SITE.fetch("http://a/a.txt"), env.SITE.fetch("http://a/b"), env.SITE_NAMED.fetch("http://a/a.txt")].map(async (r) => (await r).text()))`;
    for (let i = 0; i < 2; i++) assert.equal(await shop(texts), '["asset","script","named"]');
    assert.equal((await shop(`return env.SITE.fetch("http://a/large.bin")`)).length, 2 ** 21);
  });

  await t.test("any other is refused, and told what to add, until weft.ini is saved with that", async () => {
    const refusal = `Error: the tenant 'api' takes no calls from 'stranger'; add "callers = stranger" under [api] in weft.ini`;
    const call = (steps = "return env.API.same('let in')") => evaluate(server, "stranger", steps);
    assert.deepEqual([await call(), await call("return env.API.fetch('http://a', { method: 'POST', body: new Uint8Array(3e6) })")], [refusal, refusal]);
    server.write("weft.ini", "[api]\ncallers = stranger");
    await eventually(async () => (await call()) === "let in");
    assert.match(await shop("return env.API.same(1)"), /takes no calls from 'shop'/);
  });
});

test("a project that is served alone can bind to itself, and to nothing else", async (t) => {
  const server = await host(t, project("shop", EVALUATOR, BINDINGS, { name: "my-shop" }), [], { file: "shop", threads: 2 });
  assert.equal(await evaluate(server, "any", `return env.SELF.fetch("http://a", { method: "POST", body: "return 'myself'" })`), "myself");
  assert.match(await evaluate(server, "any", "return env.API.same(1)"), /there is no tenant 'api'; to bind to another project, serve a folder/);
});

test("a function that fetches its own server by way of a binding is stopped as one that does so directly", async (t) => {
  const source = `
    export const inner = { fetch: (request) => fetch(request.url).catch((error) => new Response(error.message)) };
    export default { fetch: (request, env, ctx) => ctx.exports.inner.fetch(request.url) };`;
  const server = await host(t, { "loop.js": source }, ["--allow-net", "127.0.0.1"], { file: "loop.js", threads: 1 });
  assert.match(await (await fetch(server.origin)).text(), /fetched from itself 8 times/);
});

test("weft check reports each binding whose target is absent or does not list the caller", async (t) => {
  const bindings = ["api", "shy", "nobody", "shop", "my-shop"].map((service) => ({ binding: service.toUpperCase(), service }));
  const dir = tempDir(t, {
    "weft.ini": "[api]\ncallers = shop",
    "api.js": EVALUATOR,
    "shy.js": EVALUATOR,
    ...project("shop", EVALUATOR, bindings, { name: "my-shop", vars: { LOOKALIKE: { binding: "A", service: "none" } } }),
  });
  const { code, stderr } = await run(["check", dir]);
  assert.equal(code, 1);
  assert.deepEqual(stderr.trimEnd().split("\n").map((line) => line.replace(/^weft: /, "")), [
    `shop: the service binding 'SHY' cannot be used: the tenant 'shy' takes no calls from 'shop'; add "callers = shop" under [shy] in weft.ini`,
    "shop: the service binding 'NOBODY' cannot be used: there is no tenant 'nobody'",
    "1 of 3 tenants failed to load",
  ]);
});

test("a bad list of callers is refused with its line", async (t) => {
  for (const [ini, message] of [
    ["[global]\ncallers = a", /weft\.ini:2: 'callers' belongs in the section of the tenant that is called/],
    ["[a]\ncallers = b, *", /weft\.ini:2: .*'callers'.*expected names of tenants/],
    ["[a]\ncaller = b", /weft\.ini:2: unknown option 'caller'; did you mean 'callers'\?/],
  ]) {
    const { code, stderr } = await run(["check", tempDir(t, { "weft.ini": ini })]);
    assert.equal(code, 1);
    assert.match(stderr, message);
  }
});
