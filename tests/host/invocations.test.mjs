// Each invocation has one outcome, which HTTP maps to a status; and its env is made of bindings.
import assert from "node:assert/strict";
import { test } from "node:test";
import { eventually } from "../support/weft.mjs";
import { handler, host, says } from "./support.mjs";

async function outcomes(server, tenant) {
  const { body } = await server.admin("/metrics");
  const samples = body.matchAll(new RegExp(`^weft_invocations_total\\{tenant="${tenant}",outcome="(\\w+)"\\} (\\d+)$`, "gm"));
  return Object.fromEntries([...samples].map(([, outcome, count]) => [outcome, Number(count)]));
}

test("each way for an invocation to end has its own outcome and its status", async (t) => {
  const cases = {
    ok: [handler("return new Response(null, { status: 502 });"), 502],
    exception: [handler("throw new Error('no');"), 500],
    stuck: [handler("await new Promise(() => {});"), 500],
    broken: ["export default {", 500],
    over_cpu: [handler("for (;;);"), 503, "cpu-ms = 50"],
    over_memory: [handler("new ArrayBuffer(1e9);"), 503],
    over_wall: [handler("await sleep(1e6);"), 504, "wall-ms = 500"],
  };
  const files = Object.fromEntries(Object.entries(cases).map(([name, [source]]) => [`${name}.js`, source]));
  const ini = Object.entries(cases).map(([name, [, , setting = ""]]) => `[${name}]\n${setting}\n`).join("");
  const server = await host(t, { ...files, "no_tenant/README": "", "weft.ini": ini });
  for (const [name, [, status]] of [...Object.entries(cases), ["no_tenant", ["", 404]]]) {
    assert.equal((await server.request(name)).status, status, name);
    assert.deepEqual(await outcomes(server, name), { [name]: 1 });
  }
});

test("a refusal and a departure are outcomes too, and each has its line in the access log", async (t) => {
  const server = await host(t, { "app.js": handler(`console.log("began"); await scheduler.wait(1e6, { signal: request.signal });`) }, ["--max-requests", "1", "--access-log"]);
  const first = server.open("app", "/first").on("error", () => {}).end();
  await server.logged(/began/);
  assert.equal(await server.get("app", "/second"), "503 Service Unavailable");
  first.socket.resetAndDestroy();
  await eventually(async () => (await outcomes(server, "app")).cancelled);
  assert.deepEqual(await outcomes(server, "app"), { cancelled: 1, overloaded: 1 });
  await server.logged(/GET \/second 503 [^]*GET \/first 499 /);
});

test("env is a plain object, although each value is made only when it is first read", async (t) => {
  const source = handler(`return Response.json({
    descriptor: Object.getOwnPropertyDescriptor(env, "B"),
    written: ((env.C = "new"), env.C),
    deleted: (delete env.D, "D" in env),
    clone: structuredClone(env),
    prototype: Object.getPrototypeOf(env) === Object.prototype,
    frozen: Object.isFrozen(Object.freeze(env)),
  });`);
  const ini = "[global]\nenv.A = old\nenv.B = é=\nenv.C = c\nenv.D = d\n[app]\nenv.7 = seven\nenv.__proto__ = p\nenv.A = new\nenv.E =\n";
  const server = await host(t, { "app.js": source, "weft.ini": ini });
  assert.equal(
    (await server.request("app")).body,
    '{"descriptor":{"value":"é=","writable":true,"enumerable":true,"configurable":true},"written":"new","deleted":false,' +
      '"clone":{"7":"seven","A":"new","B":"é=","C":"new","__proto__":"p","E":""},"prototype":true,"frozen":true}',
  );
});

test("an instance does not pay for the values of variables that it never reads", async (t) => {
  const ini = `[global]\n${Array.from({ length: 200 }, (_, i) => `env.V${i} = ${"x".repeat(10000)}\n`).join("")}`;
  const server = await host(t, { "none.js": says("ok"), "all.js": handler("return new Response(Object.values(env).length);"), "weft.ini": ini });
  assert.deepEqual([await server.get("none"), await server.get("all")], ["200 ok", "200 200"]);
  await eventually(async () => (await server.metric('memory_bytes{tenant="all"}')) > 2e6);
  assert.ok((await server.metric('memory_bytes{tenant="none"}')) < 1e6);
});
