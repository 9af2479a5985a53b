// The Cache API: what is kept and given back, whose it is, and how much of it there may be.
import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";
import { gunzipSync } from "node:zlib";
import { host } from "../host/support.mjs";
import { eventually } from "../support/weft.mjs";

// It runs the function in a request's body, with these names in scope.
const tenant = (version = 1) => `
const cache = caches.default, version = ${version}, HOUR = { "cache-control": "max-age=3600" };
let instance, serial = 0;
const url = (name = serial++) => "https://a.test/" + name;
const page = (body, headers = HOUR, init) => new Response(body, { headers, ...init });
const text = async (key) => (await (await cache.match(key))?.text()) ?? null;
const chunks = (count, size, source = {}) => new ReadableStream({ ...source, pull: (c) => (count-- ? c.enqueue(new Uint8Array(size).fill(count)) : c.close()) });
async function through(response, asked, given) {
  const key = url();
  await cache.put(new Request(key, { headers: given }), response);
  return cache.match(new Request(key, { headers: asked }));
}
export default {
  async fetch(request) {
    instance ??= Math.random();
    const result = await eval(await request.text());
    return result instanceof Response ? result : Response.json(result ?? null);
  },
};`;

const source = (task, args) => `(${task})(...${JSON.stringify(args)})`;
const caller = (server, name) => async (task, ...args) => {
  const { status, body } = await server.request(name, "/", { method: "POST", body: source(task, args) });
  return status === 200 ? JSON.parse(body) : status;
};

/* global cache, caches, version, HOUR, instance, url, page, text, chunks, through */
test("the Cache API", async (t) => {
  const files = { "a.js": tenant(), "b.js": tenant(), "small.js": tenant(), "off.js": tenant(), "gone.js": tenant() };
  const server = await host(t, { ...files, "weft.ini": "[a]\ncpu-ms = 1500\n[b]\nmemory-mb = 8\n[small]\ncache-mb = 1\n[off]\ncache-mb = 0" }, [], { threads: 2 });
  const [a, b, small, off, gone] = ["a", "b", "small", "off", "gone"].map((name) => caller(server, name));
  // Removing a tenant takes 3 seconds, which pass during the other cases.
  assert.equal(await gone(async () => (await cache.put(url("left"), page("old")), text(url("left")))), "old");
  fs.rmSync(`${server.dir}/gone.js`);

  await t.test("a hit has the status, headers and body, with its length and its age", async () => {
    assert.deepEqual(await a(async () => {
      const headers = { ...HOUR, age: "50", connection: "close", "content-length": "1", "x-name": "é✓" };
      const response = page("héllo", headers, { status: 404, statusText: "Not here" });
      const hit = await through(response);
      return [response.bodyUsed, hit.status, hit.statusText, { ...Object.fromEntries(hit.headers), age: hit.headers.get("age")[0] }, await hit.text()];
    }), [true, 404, "Not here", {
      age: "5", "cache-control": "max-age=3600", "cf-cache-status": "HIT", "content-length": "6", "content-type": "text/plain;charset=UTF-8", "x-name": "é✓",
    }, "héllo"]);
  });

  await t.test("the headers and the status decide what is kept", async () => {
    const [past, later] = ["Tue, 10 Jun 2025 08:00:00 GMT", "Tue, 10 Jun 2025 09:00:00 GMT"];
    const control = (value, more) => ({ "cache-control": value, ...more });
    const cases = [
      [true, {}], [false, {}, 307], [true, control("max-age=60"), 307], [false, control("max-age=60"), 500],
      [true, control('MAX-AGE="60"')], [false, control("max-age=x")], [true, control("max-age=99999999999999999999")],
      [false, control("max-age=60, s-maxage=0")], [false, control("max-age=60", { age: "60" })],
      [false, control("no-cache, max-age=60")], [false, control("no-store")], [false, control("private")], [false, { pragma: "no-cache" }],
      [false, { expires: "0" }], [false, { expires: past }], [true, { expires: later, date: past }], [true, control("max-age=60", { expires: past })],
      [false, control("public", { "set-cookie": "a=1" })], [true, control('private="a, Set-Cookie"', { "set-cookie": "a=1" })],
      [false, control("max-age=60"), 200, { authorization: "x" }], [true, control("public"), 200, { authorization: "x" }],
      [true, { vary: "x-a" }], [false, { vary: "a,".repeat(33) }], [false, { "x-long": "x".repeat(140000) }],
    ];
    const kept = await a((cases) => Promise.all(cases.map(async ([, headers, status = 200, given]) => {
      const hit = await through(page("a", headers, { status }), {}, given);
      return hit?.headers.get("set-cookie") ?? !!hit;
    })), cases);
    assert.deepEqual(cases.filter(([expected], i) => kept[i] !== expected), []);
  });

  await t.test("a stale put removes the older entry, and a forbidden one leaves it", async () => {
    assert.deepEqual(await a(() => Promise.all(["max-age=0", "no-store"].map(async (control) => {
      await cache.put(url(control), page("old"));
      await cache.put(url(control), page("new", { "cache-control": control }));
      return text(url(control));
    }))), [null, "old"]);
    await a(() => cache.put(url("brief"), page("a", { "cache-control": "max-age=1" })));
  });

  await t.test("a response with Vary is given only to requests that agree with its own", async () => {
    assert.deepEqual(await a(async () => {
      const key = url(), as = (headers) => new Request(key, { headers });
      const put = (headers, body, vary = "Accept-Language, COOKIE, accept-encoding") => cache.put(as(headers), page(body, { ...HOUR, vary }));
      const [en, fr] = [{ "accept-language": "en" }, { "accept-language": "fr" }], ann = { ...en, cookie: "u=ann" };
      const all = () => Promise.all([en, fr, ann, { ...fr, "accept-encoding": "br", other: "1" }, { cookie: "en" }, { ...en, cookie: "" }, {}].map((headers) => text(as(headers))));
      await cache.put(key, page("plain"));
      await Promise.all([put(en, "en"), put(fr, "old"), put(ann, "ann")]);
      await put(fr, "fr");
      const kept = await all(), deleted = await cache.delete(key);
      await put(en, "again");
      const after = await all();
      await put(ann, "by cookie", "cookie");
      const gzip = page("a", { ...HOUR, vary: "accept-encoding", "content-encoding": "gzip" });
      return [kept, deleted, after, await all(), !!(await through(gzip, {}, { "accept-encoding": "gzip" }))];
    }), [
      ["en", "fr", "ann", "fr", null, null, null], true, ["again", null, null, null, null, null, null], [null, null, "by cookie", null, null, null, null], false,
    ]);
  });

  await t.test("conditions and ranges are answered from the entry", async () => {
    const date = "Tue, 10 Jun 2025 08:00:00 GMT", whole = "200 null 0123456789";
    const cases = [
      [{ "if-none-match": '"u", W/"v"' }, "304 null "], [{ "if-none-match": '"u"', "if-modified-since": date }, whole],
      [{ "if-modified-since": date }, "304 null "], [{ "if-modified-since": "soon" }, whole],
      [{ range: "bytes=-2" }, "206 bytes 8-9/10 89"], [{ range: "bytes=10-" }, "416 bytes */10 "], [{ range: "bytes=x" }, whole],
      [{ range: "bytes=1-1", "if-range": '"v"' }, "206 bytes 1-1/10 1"], [{ range: "bytes=1-1", "if-range": '"u"' }, whole],
      [{ range: "bytes=0-,0-" }, whole], [{ range: "bytes=50-60,2-3" }, "206 bytes 2-3/10 23"],
      [{ range: "bytes=0-1, -1" }, "206 null --B\r\nContent-Type: a/b\r\nContent-Range: bytes 0-1/10\r\n\r\n01\r\n--B\r\nContent-Type: a/b\r\nContent-Range: bytes 9-9/10\r\n\r\n9\r\n--B--"],
    ];
    assert.deepEqual(await a((cases, date) => Promise.all(cases.map(async ([asked]) => {
      const hit = await through(page("0123456789", { ...HOUR, etag: '"v"', "last-modified": date, "content-type": "a/b" }), asked);
      const boundary = hit.headers.get("content-type").split("boundary=")[1];
      return [asked, `${hit.status} ${hit.headers.get("content-range")} ${(await hit.text()).replaceAll(boundary, "B")}`];
    })), cases, date), cases);
  });

  await t.test("the key is the cache's name with the URL or cf.cacheKey, for a GET", async () => {
    assert.deepEqual(await a(async () => {
      const [named, post] = [await caches.open("default"), new Request(url("k"), { method: "POST", body: "a" })];
      await cache.put("https://A.test:443/k", page("plain"));
      await named.put(url("k"), page("named"));
      await cache.put(new Request(url("k"), { cf: { cacheKey: "own" } }), page("custom"));
      return [
        await text(new URL(url("k"))), await text(new Request(url(), { cf: { cacheKey: "own" } })), await text(post),
        await cache.delete(post), await cache.delete(post, { ignoreMethod: true }), post.bodyUsed, await text(url("k")),
        await (await (await caches.open("default")).match(url("k"))).text(),
      ];
    }), ["plain", "custom", null, false, true, false, null, "named"]);
  });

  await t.test("bad arguments reject, and name the cause", async () => {
    const errors = await a(() => Promise.all([
      cache.put(new Request(url(), { method: "POST" }), page("a")), cache.put(url(), page("a", HOUR, { status: 206 })),
      cache.put(url(), page("a", { vary: "a, *" })), cache.put(url(), Response.error()), cache.put(url(), "a"), cache.match("/a"),
      cache.match("a:b"), cache.match(url(), { ignoreSearch: true }), cache.keys(), caches.open("a".repeat(1025)),
    ].map((promise) => promise.catch(String))));
    [/non-GET/, /206/, /Vary/, /error response/, /must be a Response/, /Invalid URL/, /whole URL/, /ignoreSearch/, /not implemented/, /1024/]
      .forEach((cause, i) => assert.match(errors[i], cause));
  });

  await t.test("an encoded body is kept so, read decoded, and sent as it is", async () => {
    assert.equal(await a(async () => {
      await cache.put(url("gzip"), page("a".repeat(1000), { ...HOUR, "content-encoding": "gzip" }));
      return text(url("gzip"));
    }), "a".repeat(1000));
    const response = await new Promise((resolve) => server.open("a", "/", { method: "POST" }).end('cache.match(url("gzip"))').on("response", resolve));
    assert.equal(gunzipSync(Buffer.concat(await response.toArray())).toString(), "a".repeat(1000));
    assert.ok(response.headers["content-length"] < 100);
  });

  await t.test("a stream larger than the instance's memory is kept whole, and one that fails is not", async () => {
    assert.deepEqual(await b(async () => {
      const hit = await through(page(chunks(200, 60000)), { range: "bytes=11939999-11940000" });
      const failing = new ReadableStream({ start: (c) => c.enqueue(new Uint8Array(1)), pull: (c) => c.error(new Error("no more")) });
      const error = await cache.put(url("cut"), page(failing)).catch(String);
      return [hit.headers.get("content-range"), [...await hit.bytes()], /cut short/.test(error), await text(url("cut"))];
    }), ["bytes 11939999-11940000/12000000", [1, 0], true, null]);
  });

  await t.test("past cache-mb the oldest entries go, and one that is too large is dropped", async () => {
    assert.deepEqual(await small(async () => {
      for (let i = 0; i < 5; i++) await cache.put(url(`n${i}`), page(new Uint8Array(300000)));
      const cancelled = Promise.withResolvers();
      await cache.put(url("n4"), page(chunks(Infinity, 10000, { cancel: () => cancelled.resolve() })));
      await cancelled.promise;
      return Promise.all([0, 1, 2, 3, 4].map(async (i) => !!(await cache.match(url(`n${i}`)))));
    }), [false, false, true, true, false]);
    assert.equal(await off(async () => !(await through(page("a")))), true);
  });

  await t.test("entries are their tenant's alone, and outlast a kill and a deploy", async () => {
    const before = await a(async () => (await cache.put(url("kept"), page("mine")), instance));
    assert.deepEqual(await b(async () => [await text(url("kept")), await cache.delete(url("kept"))]), [null, false]);
    assert.equal(await a(async () => {
      const hit = await cache.match(url("kept"));
      cache.put(url("kept"), page(chunks(Infinity, 1)));
      for (const all = []; hit;) all.push(new ArrayBuffer(1e8));
    }), 503);
    assert.deepEqual(await a(async (before) => [instance === before, await text(url("kept"))], before), [false, "mine"]);
    server.write("a.js", tenant(2));
    await eventually(async () => (await a(() => version)) === 2);
    assert.equal(await a(() => text(url("kept"))), "mine");
  });

  await t.test("an entry expires", () => eventually(async () => (await a(() => text(url("brief")))) === null));

  await t.test("a new tenant does not get the entries of a removed one of its name", async () => {
    await server.logged(/gone: removed/);
    server.write("gone.js", tenant(2));
    await eventually(async () => (await gone(() => version)) === 2);
    assert.equal(await gone(async () => (await cache.put(url("new"), page("new")), text(url("left")))), null);
  });
  assert.equal(server.log.match(/cut short/g).length, 1);
});

test("what is put or deleted on one thread is seen on the others", async (t) => {
  const call = caller(await host(t, { "a.js": tenant() }, [], { file: "a.js", threads: 3 }), "a");
  const instances = new Set();
  for (let i = 0; i < 4; i++) {
    await call((i) => cache.put(url("shared"), page(`v${i}`)), i);
    const [value, deleted, id] = await call(async () => [await text(url("shared")), await cache.delete(url("shared")), instance]);
    assert.deepEqual([value, deleted, await call(() => text(url("shared")))], [`v${i}`, true, null]);
    instances.add(id).add(await call(() => instance));
  }
  assert.equal(instances.size, 3);
});

test("threads that put, match, delete and are killed at once see only whole entries of their own variant", async (t) => {
  const server = await host(t, { "a.js": tenant() }, ["--cache-mb=1", "--memory-mb=16"], { file: "a.js", threads: 4 });
  const churn = async (seed) => {
    let hits = 0;
    for (let i = 0; i < 100; i++) {
      const roll = (seed = (seed * 48271) % 2147483647), lang = roll % 3, name = `k${roll % 7}`, body = `${name}${lang}`.repeat(20000);
      const request = new Request(url(name), { headers: { lang } }), hit = await cache.match(request);
      if (hit && (await hit.text()) !== body) return "wrong";
      hits += !!hit;
      if (roll % 11 === 0) await cache.delete(request);
      else await cache.put(request, page(roll % 2 ? body : new Blob([body]).stream(), { ...HOUR, vary: "lang" }));
    }
    return hits > 0;
  };
  // Each holds a hit and a quarter of the room for drafts when it dies, so a leak would soon leave none.
  const die = async () => {
    const hit = await through(page(new Uint8Array(250000)));
    const sent = Promise.withResolvers();
    cache.put(url(), page(new ReadableStream({ start: (c) => c.enqueue(new Uint8Array(250000)), pull: () => sent.resolve() })));
    await sent.promise;
    for (const all = [hit]; ;) all.push(new ArrayBuffer(1e7));
  };
  const call = caller(server, "a");
  for (let round = 0; round < 3; round++) {
    const results = await Promise.all([1, 2, 3, 4].flatMap((i) => [call(churn, round * 4 + i), call(die)]));
    assert.deepEqual(results.filter((result) => result !== true && result !== 503), []);
  }
  await eventually(async () => (await call(async () => !!(await through(page(new Uint8Array(500000)))))) === true);
  assert.equal(await call(churn, 1), true);
});

test("a function may have globals of its own with these names", async (t) => {
  const own = `globalThis.caches = new Map([["a", 1]]); class Cache {}
    export default { fetch: () => new Response(caches.get("a") + new Cache().constructor.name) };`;
  assert.equal(await (await host(t, { "a.js": own }, [], { threads: 1 })).get("a"), "200 1Cache");
});
