// cloudflare:workers, and functions whose exports are classes.
import assert from "node:assert/strict";
import { test } from "node:test";
import { host } from "../host/support.mjs";
import { run, tempDir } from "../support/weft.mjs";
import { EVALUATOR, evaluate } from "./support.mjs";

const TENANTS = {
  "weft.ini": "[global]\nenv.WORD = tea",
  "any.js": EVALUATOR,
  "classy.js": `
    import { WorkerEntrypoint, env, waitUntil } from "cloudflare:workers";
    const early = env.WORD;
    let outside;
    try { waitUntil(1); } catch (error) { outside = error.message; }
    export class Hidden extends WorkerEntrypoint {
      fetch() { return Response.json(["hidden", this.ctx.props]); }
      get props() { return this.ctx.props; }
    }
    export default class extends WorkerEntrypoint {
      calls = 0;
      async fetch(request) {
        const { Hidden } = this.ctx.exports;
        if (request.url.endsWith("/later")) waitUntil(scheduler.wait(5).then(() => console.log("after the response")));
        if (request.url.endsWith("/loopback")) return Response.json([Object.keys(this.ctx.exports), await Hidden.props, await Hidden({ props: { at: new Date(0) } }).props.at]);
        if (request.url.endsWith("/fetch")) return Hidden({ props: { a: 1 } }).fetch(request);
        if (request.url.endsWith("/outside")) return new Response(outside);
        const props = JSON.stringify(this.ctx.props);
        this.ctx.props.user = "someone";
        return new Response([early, this.env.WORD, ++this.calls, props].join());
      }
    }`,
  "named.js": `
    import { DurableObject, WorkerEntrypoint, WorkflowEntrypoint } from "cloudflare:workers";
    import { NonRetryableError } from "cloudflare:workflows";
    import { EmailMessage } from "cloudflare:email";
    export class Room extends DurableObject {}
    export class Flow extends WorkflowEntrypoint {}
    export class Only extends WorkerEntrypoint { fetch() { return new Response("reached"); } }`,
  "data.js": "export const settings = { a: 1 }; export default class {}",
};

test("entrypoints", async (t) => {
  const server = await host(t, TENANTS, [], { threads: 1 });

  await t.test("a class gets a new object and new props for each request, and env is there at the top level", async () => {
    for (const target of ["/", "/Hidden"]) assert.equal(await server.get("classy", target), "200 tea,tea,1,{}");
  });

  await t.test("the imported waitUntil() extends the running request, and needs one", async () => {
    await server.get("classy", "/later");
    await server.logged(/after the response/);
    assert.match(await server.get("classy", "/outside"), /needs a request/);
  });

  await t.test("ctx.exports calls the function's own entrypoints, with props if it is given any", async () => {
    assert.equal(await server.get("classy", "/loopback"), '200 [["Hidden","default"],{},"1970-01-01T00:00:00.000Z"]');
    assert.equal(await server.get("classy", "/fetch"), '200 ["hidden",{"a":1}]');
    assert.equal(await evaluate(server, "any", `return workers.exports.default.fetch("http://a", { method: "POST", body: "return 6 * 7" })`), "42");
    assert.match(await evaluate(server, "any", "return ctx.exports.default({ props: { a: 'x'.repeat(2 ** 21) } })"), /over 1 MiB/);
  });

  await t.test("ctx has props of its own, which can be assigned, and exports and tracing", async () => {
    assert.equal(await evaluate(server, "any", "ctx.props = { user: 1 }; return ctx.props"), '{"user":1}');
    assert.equal(await evaluate(server, "any", "Object.create(ctx).props.a = 1; return [ctx.props, 'exports' in ctx, 'other' in ctx]"), '[{"a":1},true,false]');
    assert.equal(await evaluate(server, "any", "return ctx.tracing.enterSpan('s', (span, n) => [span.isTraced, n, ctx.props], 4)"), "[false,4,{}]");
  });

  await t.test("withEnv() and withExports() hold for one chain of calls", async () => {
    const steps = `
      const read = async () => (await scheduler.wait(1), [{ ...workers.env }, Object.keys(workers.exports)]);
      return Promise.all([workers.withEnv({ A: 1 }, read), workers.withEnv({ B: 2 }, () => workers.withExports({ C: 3 }, read)), read()]);`;
    assert.deepEqual(JSON.parse(await evaluate(server, "any", steps)), [[{ A: 1 }, ["default"]], [{ B: 2 }, ["C"]], [{ WORD: "tea" }, ["default"]]]);
  });

  await t.test("a function of named entrypoints alone loads, and HTTP reaches none of them", async () => {
    assert.equal(await server.get("named", "/Only"), "500 Internal Server Error");
    await server.logged(/named \w+: Uncaught TypeError: the function has no default export/);
    assert.equal(await server.metric('invocations_total{tenant="named",outcome="exception"}'), 1);
  });

  await t.test("a module that exports no entrypoint does not load", async () => {
    assert.equal(await server.get("data"), "500 Internal Server Error");
    await server.logged(/data\.js: its default export has no fetch\(\) method/);
  });
});

test("weft run can import cloudflare:workers, which has no function there", async (t) => {
  const source = `
    import { RpcStub, env, exports } from "cloudflare:workers";
    console.log(Object.keys(env).length, Object.keys(exports).length, await new RpcStub((n) => n + 1)(1));`;
  const { code, stdout, stderr } = await run(["run", `${tempDir(t, { "main.js": source })}/main.js`]);
  assert.deepEqual([code, stdout, stderr], [0, "0 0 2\n", ""]);
});
