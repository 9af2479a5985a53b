import { current, open, pause, spin, worklet } from "weft:agents";
import { runScript } from "weft:sandbox";
import { assert, sleep, test } from "../harness.js";

const ISOLATED = { coop: "same-origin", coep: "require-corp" };
const describe = async () => (await import("weft:agents")).current();

test("the first script is an isolated window that cannot block", () => {
  const { kind, canBlock, isolated, url } = current();
  assert.equal([kind, canBlock, isolated, url], ["window", false, true, import.meta.url]);
});

test("same-site pages share an agent; noopener, another site and an opaque origin do not", async () => {
  const a = open("https://a.example.com/");
  const b = open("https://b.example.com:8443/");
  const others = [open(a.url, { noopener: true }), open("http://a.example.com/"), open("data:,a"), open("data:,a")];
  assert.equal([b.agent, b.cluster, b.key], [a.agent, a.cluster, "https://example.com"]);
  assert.equal(new Set([a, ...others].map((page) => page.agent)).size, 5);
  assert.equal(others.map((page) => page.group === a.group), [false, true, true, true]);
  assert.equal(await b.run(describe), { ...b });
  [a, b, ...others].forEach((page) => page.evict());
});

test("realms of one agent share a microtask queue but not a global or a module map", async () => {
  const page = open("https://one.example/");
  const trace = await page.run(async (worklet) => {
    const { open, globalOf } = await import("weft:agents");
    const other = globalOf(open("/other").id);
    const trace = [other.Array === Array, other.performance.timeOrigin > performance.timeOrigin];
    queueMicrotask(() => trace.push(1));
    other.Promise.resolve().then(() => trace.push(2));
    queueMicrotask(() => trace.push(3));
    await import(worklet);
    return [...trace, self.loaded, other.loaded];
  }, [new URL("agents.worklet.js", import.meta.url).href]);
  assert.equal(trace, [false, true, 1, 2, 3, "function", undefined]);
});

test("realms reach each other only when same origin-domain", async () => {
  const [a, b] = [open("https://a.shop.co.uk/"), open("https://b.shop.co.uk/")];
  const keyed = open("https://c.shop.co.uk/", { originAgentCluster: true });
  const reach = async (id) => typeof (await import("weft:agents")).globalOf(id).Array;
  const relax = async (domain) => (await import("weft:agents")).relaxDomain(domain);
  await assert.rejects(a.run(reach, [b.id]), "SecurityError");
  await assert.rejects(a.run(relax, ["co.uk"]), "SecurityError");
  for (const page of [a, b, keyed]) await page.run(relax, ["shop.co.uk"]);
  assert.equal(await a.run(reach, [b.id]), "function");
  await assert.rejects(a.run(reach, [keyed.id]), "SecurityError");
});

test("entry, incumbent, current and relevant realms can all differ", async () => {
  const found = await open("https://four.example/entry").run(async () => {
    const { open, globalOf } = await import("weft:agents");
    const [incumbent, current, relevant] = ["/incumbent", "/current", "/relevant"].map((path) => globalOf(open(path).id));
    const { realms } = await current.eval("import('weft:agents')");
    const inScript = incumbent.eval("(realms, object) => [realms(object)]")(realms, new relevant.Object())[0];
    const inJob = await Promise.resolve().then(relevant.eval("(realms) => () => [realms()]")(realms));
    const inCallback = await new Promise((resolve) => {
      const target = new EventTarget();
      const listener = [0].map.bind([{}], realms);
      incumbent.eval("(target, listener) => { target.addEventListener('x', listener); }")(target, () => resolve(listener()));
      target.dispatchEvent(new Event("x"));
    });
    return { inScript, job: inJob[0].entry, callback: inCallback[0].entry };
  });
  const at = (path) => `https://four.example/${path}`;
  assert.equal(found.inScript, Object.fromEntries(["entry", "incumbent", "current", "relevant"].map((name) => [name, at(name)])));
  assert.equal([found.job, found.callback], [at("relevant"), at("entry")]);
});

test("shared memory needs isolation, and stays in its cluster", async () => {
  const memory = new Int32Array(new SharedArrayBuffer(4));
  const has = () => [typeof SharedArrayBuffer, crossOriginIsolated];
  const isolated = open("https://a.isolated.example/", ISOLATED);
  const frame = open("https://b.isolated.example/", { parent: isolated });
  assert.equal(await open("https://plain.example/").run(has), ["undefined", false]);
  assert.equal(await isolated.run(has), ["function", true]);
  assert.equal([frame.group, frame.key, frame.agent === isolated.agent], [isolated.group, "https://b.isolated.example", false]);
  await assert.rejects(isolated.run(() => {}, [memory]), "DataCloneError");
  await assert.rejects(isolated.run(() => new SharedArrayBuffer(4)), "DataCloneError");
});

test("a worklet joins its creator's cluster and thread, and cannot block", async () => {
  const cell = new Int32Array(new SharedArrayBuffer(4));
  const helper = await worklet("agents.worklet.js");
  assert.equal([helper.kind, helper.cluster, helper.thread], ["worklet", current().cluster, current().thread]);
  assert.equal(await helper.run((cell) => (Atomics.store(cell, 0, 5), globalThis.loaded), [cell]), "undefined");
  assert.equal(cell[0], 5);
  await assert.rejects(helper.run((cell) => Atomics.wait(cell, 0, 0, 0), [cell]), "TypeError");
  await assert.rejects(worklet("gone.js"), /gone\.js: No such file/);
  helper.evict();
});

test("a frozen page's tasks, and its frames', wait and resume in order", async () => {
  const page = open("https://frozen.example/");
  const [frame, sibling] = [open("https://frame.example/", { parent: page }), open("https://frozen.example/2")];
  const trace = [];
  page.freeze();
  const calls = [page.run(() => 1), page.run(() => 2), frame.run(() => "frame")].map((call) => call.then((n) => trace.push(n)));
  trace.push(await sibling.run(() => "sibling"));
  await sleep(2);
  assert.equal(trace, ["sibling"]);
  page.thaw();
  await Promise.all(calls);
  assert.equal(trace.filter((each) => each !== "frame"), ["sibling", 1, 2]);
});

test("an evicted page's tasks and timers are dropped, with its frames'", async () => {
  const page = open("https://evicted.example/");
  const [frame, sibling] = [open("https://ad.example/", { parent: page }), open("https://evicted.example/2")];
  for (const each of [page, frame]) await each.run(() => void setInterval(() => {}, 60000));
  const calls = [page.run(() => 1), frame.run(() => 2)];
  page.evict();
  for (const call of [...calls, page.run(() => 3)]) await assert.rejects(call, "InvalidStateError");
  assert.equal(await sibling.run(() => "alive"), "alive");
  sibling.evict();
  assert(open("https://evicted.example/").agent !== page.agent);
});

test("an agent ends with its last page, and their number is capped", async () => {
  const pages = [];
  assert.throws(() => {
    for (;;) pages.push(open("data:,"));
  }, /RangeError.*1024 pages/);
  pages.forEach((page) => page.evict());
  for (let tries = 0; tries < 3; tries++) await sleep(1);
  open("data:,").evict();
});

test("spin lets the agent's jobs and tasks run, and gives the result", () => {
  const trace = [];
  queueMicrotask(() => trace.push("job"));
  setTimeout(() => trace.push("timer"));
  trace.push(spin(sleep(1).then(() => "result")));
  assert.equal(trace, ["job", "timer", "result"]);
  assert.throws(() => spin(Promise.reject(new URIError())), "URIError");
  assert.match(runScript("spin(1)", { globals: { spin } }).error.message, /a nested run cannot spin/);
});

test("an evicted page starts no timer", async () => {
  const host = open("https://evicted.example/");
  const id = await host.run(async () => {
    const { open, globalOf } = await import("weft:agents");
    const page = open("/other");
    const { setTimeout } = globalOf(page.id);
    page.evict();
    return setTimeout(() => {}, 60000);
  });
  host.evict();
  assert.equal(id, 0);
});

test("a spinning task of a frozen page resumes only when that thaws", async () => {
  const host = open("https://spin.example/");
  const trace = await host.run(async () => {
    const { open, globalOf, spin } = await import("weft:agents");
    const sleep = () => new Promise((resolve) => setTimeout(resolve, 1));
    const page = open("/other");
    const trace = [];
    await new Promise((spinning) => {
      const body = () => {
        page.freeze();
        spin(sleep().then(spinning));
        trace.push("resumed");
      };
      globalOf(page.id).eval("(body) => setTimeout(() => body())")(body);
    });
    await sleep();
    trace.push("thaw");
    page.thaw();
    await sleep();
    page.evict();
    return trace;
  });
  host.evict();
  assert.equal(trace, ["thaw", "resumed"]);
});

test("a stack that was set aside keeps its frames, and others do not show them", async () => {
  const other = sleep().then(() => new Error().stack);
  const [seen, own] = (function setAside() { return [spin(other), new Error().stack]; })();
  assert.equal([/setAside/.test(seen), /setAside/.test(own)], [false, true]);
});

test("pause holds back the agent's jobs and tasks, but not another agent", async () => {
  const cell = new Int32Array(new SharedArrayBuffer(4));
  const helper = await worklet("agents.worklet.js");
  const trace = [];
  queueMicrotask(() => trace.push("job"));
  setTimeout(() => trace.push("timer"));
  helper.run((cell) => Atomics.store(cell, 0, 1), [cell]);
  while (!Atomics.load(cell, 0)) pause(1);
  trace.push("resumed");
  await sleep();
  assert.equal(trace, ["resumed", "job", "timer"]);
});

test("an agent that loops is set aside for its neighbours, and cannot tell", async () => {
  const cell = new Int32Array(new SharedArrayBuffer(4));
  const helper = await worklet("agents.worklet.js");
  let ran = false;
  queueMicrotask(() => (ran = true));
  helper.run((cell) => Atomics.store(cell, 0, 1), [cell]);
  while (!Atomics.load(cell, 0));
  assert.equal(ran, false);
});

test("bad options are named", () => {
  assert.throws(() => open("https://a.example/", { coop: "yes" }), /TypeError.*coop/);
  assert.throws(() => open("https://a.example/", { coep: "yes" }), /TypeError.*coep/);
  assert.throws(() => open("https://["), "TypeError");
  assert.throws(() => open("https://a.example/", { parent: { id: 1e9 } }), "InvalidStateError");
});
