// What the two sides of a service call see when either meets a limit, leaves or is replaced.
import assert from "node:assert/strict";
import { once } from "node:events";
import { test } from "node:test";
import { eventually } from "../support/weft.mjs";
import { EVALUATOR, evaluate, project } from "../workers/support.mjs";
import { ONE_INSTANCE, host, inParallel } from "./support.mjs";

const target = (version) => `
import { WorkerEntrypoint } from "cloudflare:workers";
const morning = Promise.withResolvers();
const acts = {
  nap: () => Promise.race([morning.promise, scheduler.wait(60000)]),
  wake: () => morning.resolve(),
  spin() { for (;;); },
  grow() { for (const kept = []; ; ) kept.push(new Uint8Array(1 << 20)); },
  sleep: () => scheduler.wait(60000),
  stuck: () => new Promise(() => {}),
  version: () => ${version},
  fail() { throw new RangeError("from a stub"); },
};
let pulls = 0;
export default class extends WorkerEntrypoint {
  async fetch(request) {
    const [, name, label] = new URL(request.url).pathname.split("/");
    if (name === "watch") {
      console.log(label, "began");
      await new Promise((resolve) => { request.signal.onabort = resolve; setTimeout(resolve, 60000); });
      console.log(label, "aborted");
      return new Response();
    }
    if (name === "endless") return new Response(new ReadableStream({ pull: (c) => (pulls++, c.enqueue(new Uint8Array(65536))), cancel: () => console.log(label, "cancelled") }));
    if (name === "torn") return new Response(new ReadableStream({ pull: () => scheduler.wait(20).then(acts.spin) }));
    return new Response(await acts[name]());
  }
  act(name) { return acts[name](); }
  alarm() { return "rang"; }
  pulls() { return pulls; }
  lend(label) { return Object.assign((name) => acts[name](), { [Symbol.dispose]: () => label && console.log(label, "disposed") }); }
  async back(callback) { await callback().catch((error) => console.log("the callback failed:", error.message)); }
  deeper(depth) { return this.ctx.exports.default.deeper(depth + 1).catch((error) => depth + " " + error.message); }
  later(left) { this.ctx.waitUntil(scheduler.wait(40).then(() => (left ? this.ctx.exports.default.later(left - 1) : console.log("the last one ran")))); }
  async many() {
    const errors = [];
    for (let made = 0; ; made += 100) {
      await Promise.all(Array.from({ length: 100 }, () => this.ctx.exports.default.fetch("http://a/version").catch((error) => errors.push(error.message))));
      if (errors.length) return made + " " + errors[0];
    }
  }
}`;

const TARGETS = ["api", "tight", "busy"];
const BINDINGS = TARGETS.map((service) => ({ binding: service, service }));
const FILES = {
  "weft.ini": `
[api]
callers = shop, frail, small
cpu-ms = 60000
[tight]
callers = shop
cpu-ms = 150
memory-mb = 16
[busy]
callers = shop
max-requests = 2
wall-ms = 200
[small]
memory-mb = 8
[frail]
cpu-ms = 150
max-requests = 4
`,
  ...Object.assign({}, ...TARGETS.map((name) => project(name, target(1)))),
  ...project("shop", EVALUATOR, BINDINGS),
  ...project("frail", EVALUATOR, BINDINGS),
  ...project("small", EVALUATOR, BINDINGS),
};

test("service calls", async (t) => {
  const server = await host(t, FILES, ONE_INSTANCE);
  const shop = (steps) => evaluate(server, "shop", steps);

  await t.test("the target's limits end the call, and leave the caller running", async () => {
    await shop("globalThis.mark = 'the same instance'");
    assert.match(await shop("await env.tight.act('spin')"), /^Error: the service ('tight' )?went over its CPU limit$/);
    assert.equal(await shop("await env.tight.fetch('http://a/grow')"), "Error: the service 'tight' went over its memory limit");
    assert.equal(await shop("await env.tight.act('stuck')"), "Error: the service 'tight' will never answer, as nothing is pending there");
    assert.equal(await shop("await (await env.tight.lend())('grow')"), "Error: the service went over its memory limit");
    assert.match(await shop("await (await env.tight.fetch('http://a/torn')).text()"), /^TypeError: the body was cut short/);
    assert.equal(await shop("return [mark, await env.tight.act('version')]"), '["the same instance",1]');
  });

  await t.test("a call that cannot fit in the target's memory is refused, and kills nothing", async () => {
    const kills = await server.metric("kills_total");
    assert.match(await shop("await env.tight.act('version', new Uint8Array(12e6))"), /larger than half of its receiver's memory limit/);
    assert.equal(await server.metric("kills_total"), kills);
  });

  await t.test("the target's queue and wall limit apply", async () => {
    const steps = "return Promise.all([env.busy.act('sleep'), env.busy.fetch('http://a/sleep'), env.busy.act('sleep')].map((call) => call.catch((error) => error.message)))";
    const late = "the service 'busy' did not answer within its wall limit";
    assert.deepEqual(JSON.parse(await shop(steps)), [late, late, "the service 'busy' is overloaded"]);
  });

  await t.test("aborting a fetch aborts the target's request", async () => {
    const steps = `
      const controller = new AbortController(), call = env.api.fetch("http://a/watch/one", { signal: controller.signal });
      await env.api.act("version");
      controller.abort();
      await call;`;
    assert.match(await shop(steps), /^AbortError/);
    await server.logged(/one aborted/);
  });

  await t.test("a body is made only as fast as it is read, and a client that leaves cancels it", async () => {
    const steps = `
      const { body } = await env.api.fetch("http://a/endless/unread");
      let before, after = 0;
      do [before, after] = [after, (await scheduler.wait(20), await env.api.pulls())];
      while (after !== before);
      return after;`;
    assert.ok(Number(await shop(steps)) < 32);
    await server.logged(/unread cancelled/);
    const request = server.open("shop", "/", { method: "POST" }).end("return env.api.fetch('http://a/endless/passed')");
    await once(request, "response");
    request.destroy();
    await server.logged(/passed cancelled/);
  });

  await t.test("the end of the caller's request disposes of its stubs", async () => {
    assert.equal(await shop("globalThis.kept = await env.api.lend('forgotten'); return kept('version')"), "1");
    await server.logged(/forgotten disposed/);
    assert.match(await shop("return kept('version')"), /^AbortError: the request that started this has ended/);
  });

  await t.test("a kill of the caller ends what the target waits for", async () => {
    const body = "env.api.fetch('http://a/watch/two'); await env.api.lend('orphan'); await env.api.back(() => { for (;;); })";
    assert.equal(await server.get("frail", "/", { method: "POST", body }), "503 Service Unavailable");
    for (const line of [/two aborted/, /orphan disposed/, /the callback failed: the caller has left/]) await server.logged(line);
  });

  await t.test("a caller has at most max-requests calls under way", async () => {
    const steps = "return (await Promise.allSettled(Array.from({ length: 6 }, () => env.api.act('version')))).map((call) => call.value ?? call.reason.message)";
    const refusal = "4 service calls are under way, as many as max-requests allows";
    await eventually(async () => (await evaluate(server, "frail", steps)) === JSON.stringify([1, 1, 1, 1, refusal, refusal]));
  });

  await t.test("bodies on their way count against the caller, until they have arrived", async () => {
    const small = (steps) => evaluate(server, "small", steps);
    const read = `
      for (let i = 0; i < 40; i++) {
        const reader = (await env.api.fetch("http://a/endless/read")).body.getReader();
        for (let size = 0; size < 3e5; ) size += (await reader.read()).value.length;
        await reader.cancel();
        await env.api.act("version", new Uint8Array(3e5));
      }
      return "fits";`;
    assert.equal(await small(read), "fits");
    const unread = `
      const kept = [];
      for (let i = 0; i < 30; i++) kept.push(await env.api.fetch("http://a/endless/kept"));
      await scheduler.wait(2000);`;
    assert.equal(await small(unread), "Service Unavailable\n");
    assert.equal(await small("return env.api.act('version')"), "1");
  });

  await t.test("uploads count too, and those that outlast a kill hold up new calls", async () => {
    const small = (steps) => evaluate(server, "small", steps);
    const uploads = `
      const chunk = new Uint8Array(16384);
      for (let i = 0; i < 30; i++) env.api.fetch("http://a/nap", { method: "POST", body: new ReadableStream({ pull: (c) => c.enqueue(chunk) }) });
      await scheduler.wait(2000);`;
    assert.equal(await small(uploads), "Service Unavailable\n");
    assert.match(await small("return env.api.act('version')"), /instances that have ended still hold half of memory-mb/);
    await shop("await env.api.act('wake')");
    await eventually(async () => (await small("return env.api.act('version')")) === "1");
  });

  await t.test("calls on a stub are limited in number, and their errors are logged at the target", async () => {
    const steps = `
      const stub = await env.api.lend();
      await stub("fail").catch(() => {});
      for (let i = 0; i < 10000; i++) stub("stuck");
      await stub("version");`;
    assert.equal(await shop(steps), "Error: 10000 calls on the stubs of one service call are under way");
    await server.logged(/error api \w{16}: Uncaught RangeError: from a stub/);
  });

  await t.test("a caller whose prototypes garble its messages reaches no reserved name, and not the entrypoint itself", async () => {
    const garbled = (names) => `
      await env.api.act("version");
      const iterate = Array.prototype[Symbol.iterator], { alarm } = env.api;
      Array.prototype[Symbol.iterator] = function () { return iterate.call(this[0] === "alarm" ? ${names} : this); };
      const call = alarm();
      Array.prototype[Symbol.iterator] = iterate;
      return await call;`;
    assert.match(await shop(garbled('[["alarm"]]')), /^Error: the service has ended the call/);
    assert.match(await shop(garbled("[]")), /must name a method/);
  });

  await t.test("loops end, however they branch", async () => {
    assert.equal(await shop("return env.api.deeper(1)"), "32 a loop: service calls are nested 32 deep");
    assert.equal(await shop("return env.api.many()"), "10000 a loop: one service call has led to 10000 others");
  });

  await t.test("a deploy leaves a stub on its version, and new calls go to the new one", async () => {
    const both = shop(`
      const stub = await env.api.lend();
      console.log("has its stub");
      while ((await env.api.act("version")) === 1) await scheduler.wait(5);
      return [await stub("version"), await env.api.act("version")];`);
    await server.logged(/has its stub/);
    server.write("api/index.js", target(2));
    assert.equal(await both, "[1,2]");
  });

  await t.test("many calls at once each get their own answer", async () => {
    await inParallel(40, 8, async (i) => {
      const steps = `return Promise.all([env.api.lend()("version"), env.api.fetch("http://a/version").then((r) => r.text()), ${i}])`;
      assert.equal(await shop(steps), `[2,"2",${i}]`);
    });
  });

  // A clean exit also shows that no call is left: each would keep the drain waiting.
  await t.test("a drain waits for what calls have left to waitUntil()", async () => {
    await shop("await env.api.later(3)");
    await server.stop();
    assert.match(server.log, /the last one ran/);
    assert.doesNotMatch(server.log, /drain.*(cut|timeout|timed out)/i);
  });
});
