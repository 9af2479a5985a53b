// What becomes of a request's work when its client leaves, and when it is over.
import assert from "node:assert/strict";
import { once } from "node:events";
import http from "node:http";
import { test } from "node:test";
import { eventually } from "../support/weft.mjs";
import { ONE_INSTANCE, handler, host, inParallel } from "./support.mjs";

// Holds each request until release() is called. /body has its head and a first piece at once.
async function upstream(t) {
  const state = { held: [], opened: 0, closed: 0, release: () => state.held.splice(0).forEach((response) => response.end("token")) };
  const server = http.createServer((request, response) => {
    state.opened++;
    response.on("close", () => response.writableEnded || state.closed++);
    if (request.url === "/body") response.write("a ");
    if (request.url === "/now") response.end("now");
    else state.held.push(response);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => (server.closeAllConnections(), server.close()));
  return Object.assign(state, { url: `http://127.0.0.1:${server.address().port}` });
}

// `until(name)` waits, on timers of its own, for a request to /go/NAME.
const PRELUDE = `const gone = new Set(), seen = [];
const until = async (name) => { while (!gone.has(name)) await sleep(2); };`;
const ROUTES = `if (path.startsWith("/go/")) return gone.add(path.slice(4)), new Response("went");
  if (path === "/seen") return Response.json(seen);
  console.log("began", path);`;

async function app(t, body, top = "", args = []) {
  const up = await upstream(t);
  const source = handler(`${ROUTES}\n${body}`, `${PRELUDE} const UP = "${up.url}"; ${top}`);
  const server = await host(t, { "app.js": source }, ["--allow-net", "127.0.0.1", ...ONE_INSTANCE, ...args]);
  const begin = async (target) => {
    const answer = server.get("app", target);
    await server.logged(new RegExp(`began ${target}\n`));
    return { answer };
  };
  const leave = async (target) => {
    const request = server.open("app", target).on("error", () => {}).end();
    await server.logged(new RegExp(`began ${target}\n`));
    request.socket.resetAndDestroy();
    await server.reaches('requests_total{tenant="app",code="4xx"}', ++leave.count);
  };
  leave.count = 0;
  return { server, up, begin, leave };
}

// For a test that ends with a stream open, for which the drain would wait in vain.
const STILL_STREAMING = ["--drain-timeout-ms", "300"];

const assertNoErrors = (server) => assert.doesNotMatch(server.log, / (error|warn) /);

test("a handler whose client leaves runs on until it settles, and its waitUntil after that", async (t) => {
  const { server, up, leave } = await app(t, `
    request.signal.onabort = () => seen.push("aborted");
    seen.push(await (await fetch(UP)).text());
    ctx.waitUntil(sleep(5).then(() => seen.push("waited")));
    return new Response(new ReadableStream({ cancel: () => void seen.push("cancelled") }));`);
  await leave("/");
  await eventually(() => up.opened);
  up.release();
  await eventually(async () => (await server.get("app", "/seen")).includes("waited"));
  assert.deepEqual(JSON.parse((await server.request("app", "/seen")).body).sort(), ["aborted", "cancelled", "token", "waited"]);
  assertNoErrors(server);
});

test("it is still held to its limits, and only a failure other than the abort is logged", async (t) => {
  const { server, up, leave } = await app(t, `
    if (path === "/heeds") await fetch(UP, { signal: request.signal });
    if (path === "/hangs") await fetch(UP).catch((error) => seen.push(error.name));
    if (path !== "/hangs") await scheduler.wait(1e6, { signal: request.signal }).catch(() => {});
    if (path === "/throws") throw new Error("too late");
    while (path === "/spins") await sleep(0).then(() => { for (let i = 0; i < 1e5; i++); });`, "", ["--wall-ms", "2500", "--cpu-ms", "200"]);
  await leave("/heeds");
  await server.get("app", "/seen");
  assertNoErrors(server);
  await leave("/throws");
  await server.logged(/Uncaught Error: too late/);
  await leave("/hangs");
  await server.logged(/no response within the wall limit of 2500 ms/);
  await server.answers("app", '200 ["AbortError"]', "/seen");
  await eventually(() => up.closed === up.opened);
  await leave("/spins");
  await server.logged(/over the CPU limit/);
});

// Each starts work in the first request, which then answers without waiting for it.
const SHARED = {
  "a chain of promises": "const get = () => (shared ??= fetch(UP).then((r) => r.text()));",
  "an async function that goes on to a timer and another fetch": `const get = () => (shared ??= (async () => {
    const text = await (await fetch(UP)).text();
    await sleep(5);
    await (await fetch(UP + "/now")).text();
    return text;
  })());`,
  "a promise that a callback resolves": "const get = () => (shared ??= new Promise((resolve) => fetch(UP).then((r) => r.text()).then((text) => resolve(text))));",
  "a race with a timer of its own": "const get = () => Promise.race([(shared ??= fetch(UP).then((r) => r.text())), sleep(1e6)]);",
  "a queue of callbacks": `const get = () => new Promise((resolve) => {
    if ((shared ??= []).push(resolve) === 1) fetch(UP).then((r) => r.text()).then((text) => shared.forEach((each) => each(text)));
  });`,
  "a response whose body it then reads": "const get = (mine) => (shared ??= fetch(UP), mine && shared.then((r) => sleep(20).then(() => r.text())));",
};
for (const [kind, source] of Object.entries(SHARED)) {
  test(`work finishes for another request that waits on ${kind}`, async (t) => {
    const { server, up, begin } = await app(t, `
      if (path === "/first") return get(false), await until("first"), new Response("over");
      return new Response(await get(true));`, `let shared; ${source}`);
    const first = await begin("/first");
    const second = await begin("/second");
    await server.get("app", "/go/first");
    assert.equal(await first.answer, "200 over");
    await eventually(() => up.opened);
    await server.get("app", "/seen");
    up.release();
    assert.equal(await second.answer, "200 token");
    assertNoErrors(server);
  });
}

test("work finishes for a request that waits on one that waits on it, and that one may be over too", async (t) => {
  const { server, up, begin } = await app(t, `
    if (path === "/a") a = fetch(UP).then((r) => r.text());
    if (path === "/b") b = a.then((text) => text + "!");
    if (path === "/c") return new Response(await Promise.race([b, sleep(1e6)]));
    return await until(path.slice(1)), new Response("over");`, "let a, b;");
  const [a, b, c] = [await begin("/a"), await begin("/b"), await begin("/c")];
  for (const [name, { answer }] of [["b", b], ["a", a]]) await Promise.all([server.get("app", `/go/${name}`), answer]);
  await eventually(() => up.opened);
  up.release();
  assert.equal(await c.answer, "200 token!");
});

test("a response that another request passes on arrives whole", async (t) => {
  const { server, up, begin } = await app(t, `
    shared ??= fetch(UP + "/body");
    if (path === "/first") return await shared, await until("first"), new Response("over");
    return shared;`, "let shared;");
  const first = await begin("/first");
  await eventually(() => up.opened);
  const [response] = await once(server.open("app", "/second").end(), "response");
  await Promise.all([server.get("app", "/go/first"), first.answer]);
  up.release();
  assert.equal((await response.toArray()).join(""), "a token");
});

test("shared work ends with the last request that waited for it, or after the wall limit once more", async (t) => {
  const { server, up, begin } = await app(t, `
    const text = (shared ??= fetch(UP).finally(() => (shared = undefined)));
    if (path === "/stream") return new Response(new ReadableStream({ pull: (c) => text.catch((e) => (c.enqueue(e.name), c.close())) }));
    return await Promise.race([text, until(path.slice(1))]), new Response("over");`, "let shared;", ["--wall-ms", "2500"]);
  const end = (name, { answer }) => Promise.all([server.get("app", `/go/${name}`), answer]);
  const [a, b] = [await begin("/a"), await begin("/b")];
  await eventually(() => up.opened);
  await end("a", a);
  await server.get("app", "/seen");
  assert.equal(up.closed, 0);
  await end("b", b);
  await eventually(() => up.closed === 1);

  const [c, stream] = [await begin("/c"), await begin("/stream")];
  await end("c", c);
  assert.equal(await stream.answer, "200 AbortError");
  assertNoErrors(server);
});

test("requests that take turns at a lock do not keep each other", async (t) => {
  const { server, begin } = await app(t, `
    setTimeout(() => {}, 1e6);
    await (lock = lock.then(() => until(path.slice(1))));
    return new Response("over");`, "let lock = Promise.resolve();", ["--max-requests", "5"]);
  let holder = await begin("/0");
  for (let i = 1; i < 12; i++) {
    const next = await begin(`/${i}`);
    assert.deepEqual([await server.get("app", `/go/${i - 1}`), await holder.answer], ["200 went", "200 over"]);
    holder = next;
  }
  await Promise.all([server.get("app", "/go/11"), holder.answer]);
});

// One job at a time. Each is started by the request whose own job has just finished.
const LIMITER = `const queue = [];
let active = false;
const limit = (job) => new Promise((resolve, reject) => {
  const run = async () => {
    active = true;
    await job().then(resolve, reject);
    active = false;
    queue.shift()?.();
  };
  active ? queue.push(run) : run();
});
const burn = (ms) => { for (const end = performance.now() + ms; performance.now() < end; ); };`;
const QUEUED = {
  "a timer": "limit(() => sleep(10))",
  "a fetch, in a race with a timer": "Promise.race([limit(() => sleep(10).then(() => fetch(UP + '/now'))), sleep(1e6)])",
};
for (const [kind, source] of Object.entries(QUEUED)) {
  test(`a job that another request starts from a queue finishes: ${kind}`, async (t) => {
    const { server } = await app(t, `return await ${source}, new Response("done");`, LIMITER);
    await inParallel(12, 4, async () => assert.equal(await server.get("app"), "200 done"));
    assertNoErrors(server);
  });
}

test("one that drives a queue gets the limits anew for each request that it serves, and only once", async (t) => {
  const { server } = await app(t, `
    if (path === "/one") return await limit(() => fetch(UP + "/now").then(() => burn(25))), new Response("done");
    if (path === "/starts") {
      (async () => { for (;;) await fetch(UP + "/now").then(() => (burn(25), wake?.())); })();
      return await until("starts"), new Response("over");
    }
    for (;;) await new Promise((resolve) => (wake = resolve));`, `${LIMITER} let wake;`, ["--cpu-ms", "400", "--wall-ms", "60000"]);
  await inParallel(40, 4, async () => assert.equal(await server.get("app", "/one"), "200 done"));
  assertNoErrors(server);
  const starts = server.get("app", "/starts");
  await server.logged(/began \/starts/);
  const waits = server.get("app", "/waits");
  await server.logged(/began \/waits/);
  await Promise.all([server.get("app", "/go/starts"), starts]);
  assert.equal(await waits, "503 Service Unavailable");
  await server.logged(/over the CPU limit/);
});

async function subscribe(t, server) {
  const request = server.open("app", "/events").on("error", () => {}).end();
  t.after(() => request.destroy());
  const [response] = await once(request, "response");
  const client = { text: "", leave: () => request.socket.resetAndDestroy() };
  response.on("error", () => {}).on("data", (data) => (client.text += data));
  return client;
}

const BROADCASTERS = {
  "an interval": ["setInterval(() => send('x'), 10)", ""],
  "an interval, beside timers of their own": ["setInterval(() => send('x'), 10)", "setTimeout(() => {}, 1e6)"],
  "a loop": ["(async () => { for (;;) await sleep(10), await fetch(UP + '/now'), send('x'); })()", ""],
};
for (const [kind, [start, own]] of Object.entries(BROADCASTERS)) {
  test(`event streams that share ${kind} outlive the first, and it ends with the last`, async (t) => {
    const { server } = await app(t, `let mine; ${own};
      return new Response(new ReadableStream({
        start: (c) => void (clients.add((mine = c)), (started ??= ${start})),
        cancel: () => void (clients.delete(mine), console.log("left", clients.size)),
      }));`, "const clients = new Set(), send = (text) => (seen[0] = (seen[0] ?? 0) + 1, clients.forEach((c) => c.enqueue(text))); let started;", ["--wall-ms", "1000"]);
    const [first, second] = [await subscribe(t, server), await subscribe(t, server)];
    await eventually(() => second.text.length > 2);
    first.leave();
    await server.logged(/left 1/);
    // These take longer than the wall limit.
    const goal = second.text.length + 120;
    await eventually(() => second.text.length > goal);
    second.leave();
    await eventually(async () => {
      const before = await server.get("app", "/seen");
      await new Promise((resolve) => setTimeout(resolve, 100));
      return (await server.get("app", "/seen")) === before;
    });
    assertNoErrors(server);
  });
}

test("a clone of a shared response arrives whole after the first client has left", async (t) => {
  const { server, up } = await app(t, `
    request.signal.onabort = () => setTimeout(() => console.log("left"), 45);
    return (await (shared ??= fetch(UP + "/body"))).clone();`, "let shared;");
  const [first, second] = [await subscribe(t, server), await subscribe(t, server)];
  first.leave();
  await server.logged(/left/);
  await new Promise((resolve) => setTimeout(resolve, 100));
  up.release();
  await eventually(() => second.text === "a token");
});

test("what a stream's transform starts for a chunk that another request wrote finishes", async (t) => {
  const { server } = await app(t, `
    if (path === "/publish") return writer.write("/now"), new Response("sent");
    const { readable, writable } = new TransformStream({ transform: async (target, c) => c.enqueue(await (await fetch(UP + target)).text()) });
    return (writer = writable.getWriter()), new Response(readable);`, "let writer;", STILL_STREAMING);
  const client = await subscribe(t, server);
  await server.get("app", "/publish");
  await eventually(() => client.text === "now");
  assertNoErrors(server);
});

test("requests do not pile up behind a stream whose promise has settled, or a long poll", async (t) => {
  const { server, begin } = await app(t, `
    if (path === "/events") return new Response(new ReadableStream({ pull: async (c) => c.enqueue(await next.promise) }));
    if (path === "/poll") return await poll.promise, new Response("polled");
    if (path === "/end") return poll.resolve(), new Response("ended");
    if (path === "/leftover") return setTimeout(() => {}, 1e6), fetch(UP + "/now"), new Response("sent");
    const last = next;
    next = Promise.withResolvers();
    last.resolve("x");
    return await sleep(1), new Response("sent");`,
  "let next = Promise.withResolvers(); const poll = Promise.withResolvers(); setInterval(() => {}, 1e3);", ["--max-requests", "30", ...STILL_STREAMING]);
  await subscribe(t, server);
  const poll = await begin("/poll");
  for (const target of ["/publish", "/leftover"]) {
    for (let i = 0; i < 50; i++) assert.equal(await server.get("app", target), "200 sent", target);
  }
  assert.deepEqual([await server.get("app", "/end"), await poll.answer], ["200 ended", "200 polled"]);
});

const UNAWAITED = {
  fetch: "fetch(UP)",
  "a fetched body": "(await fetch(UP + '/body')).text()",
  "a read": "reader.read().then(() => reader.read())",
  "a pipe": "(await fetch(UP + '/body')).body.pipeTo(new WritableStream())",
  "an upload": "new Promise((_, cancel) => fetch(UP, { method: 'POST', body: new ReadableStream({ cancel }) }))",
  "a derivation": "crypto.subtle.deriveBits({ name: 'PBKDF2', hash: 'SHA-256', salt: new Uint8Array(8), iterations: 1e5 }, key, 256)",
  "scheduler.wait": "scheduler.wait(1e6)",
  "a posted task": "(async () => { for (;;) await scheduler.yield(); })()",
  "a timer that is given resolve": "sleep(1e6)",
  "a timer that calls resolve": "new Promise((resolve) => setTimeout(() => resolve(1), 1e6))",
  "a loop of retries": "(async () => { for (let i = 0; ; i++) try { return await fetch(UP); } catch (e) { if (i === 4) throw e; await sleep(1e3); } })()",
};

test("what nobody waits for is rejected, and no rejection that follows from it is reported", async (t) => {
  const cases = Object.values(UNAWAITED).map((source, i) => `if (path === "/${i}") promise = ${source};`).join("\n");
  const { server, up, begin } = await app(t, `
    if (path === "/busy") return await until("busy"), new Response("over");
    const key = await crypto.subtle.importKey("raw", new Uint8Array(8), "PBKDF2", false, ["deriveBits"]);
    const reader = (await fetch(UP + "/body")).body.getReader();
    let promise;
    ${cases}
    promise.catch((error) => { seen.push(error.name); throw new Error("wrapped"); }).finally(() => {});
    return new Response("sent");`, `addEventListener("unhandledrejection", () => seen.push("event"));`);
  // A request that is under way, but has no part in it, changes nothing.
  const busy = await begin("/busy");
  for (const [i, kind] of Object.keys(UNAWAITED).entries()) {
    assert.equal(await server.get("app", `/${i}`), "200 sent");
    assert.equal(await server.get("app", "/seen"), `200 ${JSON.stringify(Array(i + 1).fill("AbortError"))}`, kind);
  }
  await Promise.all([server.get("app", "/go/busy"), busy.answer]);
  await eventually(() => up.closed === up.opened);
  assertNoErrors(server);
});

test("an import that nobody waits for is finished, as a rejected one could never be tried again", async (t) => {
  const server = await host(t, {
    "app/index.js": handler(`lib ??= import("./lib.js"); return new Response(path === "/use" ? (await lib).word : "started");`, "let lib;"),
    "app/lib.js": "export const word = 'loaded';",
  });
  assert.deepEqual([await server.get("app"), await server.get("app", "/use")], ["200 started", "200 loaded"]);
});

test("a loop that retries for ever stops with its request, and reaches no server again", async (t) => {
  const { server, up } = await app(t, `
    await (await fetch(UP + "/now")).text();
    (async () => { for (;;) await fetch(UP + "/now").then((r) => r.text(), () => seen.push(0)); })();
    return new Response("sent");`);
  assert.equal(await server.get("app"), "200 sent");
  const tries = await server.get("app", "/seen");
  assert.match(tries, /^200 \[(0,){5,40}0\]$/);
  assert.equal(await server.get("app", "/seen"), tries);
  assert.ok(up.opened <= 2, `${up.opened} requests`);
  assertNoErrors(server);
});

test("a timer may be set for longer than 2^31 ms, or for ever", async (t) => {
  const { server } = await app(t, `
    for (const delay of [2 ** 31, 2 ** 32, 30 * 86400e3, Infinity, -1, NaN, "1.9"]) {
      setTimeout(() => seen.push(String(delay)), delay);
      scheduler.wait(delay).then(() => seen.push("waited " + delay));
    }
    await sleep(30);
    return Response.json(seen.sort());`);
  assert.equal(await server.get("app"), '200 ["-1","1.9","NaN","waited -1","waited 1.9","waited NaN"]');
});
