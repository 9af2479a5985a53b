// The client's address and scheme, as a function sees them, with and without a trusted proxy.
import assert from "node:assert/strict";
import { test } from "node:test";
import { run, tempDir, threadCount } from "../support/weft.mjs";
import { handler, host, keepAlive } from "./support.mjs";

const FILES = {
  "a.js": handler(`if (request.headers.get("cf-connecting-ip") !== request.cf.clientIp) throw new Error("they differ");
    return new Response(new URL(request.url).protocol + request.cf.clientIp);`),
};
const CLAIMS = { "x-forwarded-for": "192.0.2.7", "x-forwarded-proto": "https", "Cf-Connecting-Ip": ["192.0.2.8", "192.0.2.9"] };
const BELIEVED = "200 https:192.0.2.7";

test("the client is the last address in X-Forwarded-For that is no trusted proxy's", async (t) => {
  const server = await host(t, FILES, ["--trusted-proxies", "127.0.0.1,10.0.0.0/8", "--trusted-proxies", "fd00::/8"]);
  const cases = [
    ["192.0.2.1, 192.0.2.7", "192.0.2.7"],
    ["192.0.2.1,192.0.2.7 ,, 10.1.2.3,\tfd00::1,", "192.0.2.7"],
    [["192.0.2.1", "192.0.2.7, 10.0.0.1", "", "10.0.0.2"], "192.0.2.7"],
    ["192.0.2.7:4711, 10.0.0.1:80, [fd00::1]:80", "192.0.2.7"],
    ["[2001:DB8:0::7]:4711", "2001:db8::7"],
    ["[2001:db8::7]", "2001:db8::7"],
    ["2001:db8::7:80", "2001:db8::7:80"],
    ["::ffff:192.0.2.7, ::ffff:10.0.0.1", "192.0.2.7"],
    ["<script>, 192.0.2.7", "192.0.2.7"],
    ...["10.0.0.1, 10.0.0.2", "", ","].map((list) => [list, "127.0.0.1"]),
    ...["unknown", "192.0.2.256", "192.0.2.7:x", "192.0.2.7 x", "[::2", ":", "1".repeat(99)].map((junk) => [`192.0.2.1, ${junk}`, "127.0.0.1"]),
  ];
  const agent = keepAlive(t, { maxSockets: 1 });
  for (const [list, client] of cases) {
    assert.equal(await server.get("a", "/", { agent, headers: { "x-forwarded-for": list } }), `200 http:${client}`, String(list));
  }
});

test("the scheme is the one that the client's own proxy saw, and lasts for one request", async (t) => {
  const server = await host(t, FILES);
  const agent = keepAlive(t, { maxSockets: 1 });
  const cases = [
    ["HTTPS", "192.0.2.7", "https"],
    [[], "192.0.2.7", "http"],
    ["wss", "192.0.2.7", "https"],
    ["gopher", "192.0.2.7", "http"],
    ["https, http", "192.0.2.7", "http"],
    [["http", "https"], "192.0.2.1, 192.0.2.7", "https"],
    ["https, http", "192.0.2.7, ::1", "https"],
    ["https", "192.0.2.7, 127.0.0.9, ::1", "https"],
  ];
  for (const [proto, list, scheme] of cases) {
    const headers = { "x-forwarded-proto": proto, "x-forwarded-for": list };
    assert.equal(await server.get("a", "/", { agent, headers }), `200 ${scheme}:192.0.2.7`, `${proto} for ${list}`);
  }
  assert.equal(await server.get("a", "/", { agent, headers: { "x-forwarded-proto": "https" } }), "200 https:127.0.0.1");
  assert.equal(await server.get("a", "/", { agent }), "200 http:127.0.0.1");
});

test("only trusted peers are believed", async (t) => {
  const ask = (server, localAddress) => server.get("a", "/", { headers: CLAIMS, localAddress });
  const listed = await host(t, { ...FILES, "weft.ini": "[global]\ntrusted-proxies = 127.0.0.2\n" });
  assert.equal(await ask(listed, "127.0.0.2"), BELIEVED);
  assert.equal(await ask(listed, "127.0.0.3"), "200 http:127.0.0.3");
  const none = await host(t, { ...FILES, "weft.ini": "[global]\ntrusted-proxies = 127.0.0.1\n" }, ["--trusted-proxies", "none"]);
  assert.equal(await ask(none), "200 http:127.0.0.1");
});

test("a bad list of proxies is refused", async (t) => {
  const dir = tempDir(t, FILES);
  const many = Array.from({ length: 257 }, (_, i) => `10.0.${i >> 8}.${i & 255}`).join();
  for (const [list, why] of [["proxy.example", /or none/], ["none,::1", /or none/], ["10.0.0.0/33", /or none/], [many, /at most 256/]]) {
    const { code, stderr } = await run(["serve", dir, "--listen", "127.0.0.1:0", "--trusted-proxies", list]);
    assert.match(stderr, why);
    assert.equal(code, 2);
  }
});

test("the address and the scheme go with a request to its tenant's thread", async (t) => {
  const server = await host(t, FILES, ["--spread", "1"], { threads: Math.max(threadCount(), 2) });
  for (let i = 0; i < 4; i++) assert.equal(await server.get("a", "/", { headers: CLAIMS }), BELIEVED);
  assert.ok(await server.metric("thread_forwarded_total"));
});

test("cf goes with each copy of a Request, and outlives the exchange", async (t) => {
  const server = await host(t, {
    "a.js": handler(`
      if (path === "/keep") return (kept = [request, request.clone()]), new Response();
      const copies = [request.clone(), new Request(request, { signal: null, headers: {} }), new Request("http://b/", request.clone())];
      const given = { a: { b: 1 } }, own = new Request("http://b/", { cf: given });
      given.a.b = 2;
      request.cf.added = 1;
      request.clone().cf.added = 2;
      let refusal;
      try { new Request(request, { cf: "text" }); } catch (error) { refusal = error.message; }
      return Response.json({
        kept: kept.map((each) => each.cf), copies: copies.map((each) => each.cf), changed: new Request(request).cf, refusal,
        own: [own, own.clone(), new Request(own), new Request("http://c/", own), new Request(request, { cf: own.cf })].map((each) => each.cf),
        without: typeof new Request(request, new Request("http://b/")).cf,
      });`, "let kept;"),
  });
  await server.get("a", "/keep", { headers: CLAIMS });
  assert.deepEqual(JSON.parse((await server.request("a")).body), {
    kept: Array(2).fill({ clientIp: "192.0.2.7" }),
    copies: Array(3).fill({ clientIp: "127.0.0.1" }),
    changed: { clientIp: "127.0.0.1", added: 1 },
    refusal: "cf must be an object",
    own: Array(5).fill({ a: { b: 1 } }),
    without: "undefined",
  });
});

test("a flag's proxies replace those in weft.ini", async (t) => {
  const server = await host(t, { ...FILES, "weft.ini": "[global]\ntrusted-proxies = 127.0.0.1\n" }, ["--trusted-proxies", "127.0.0.2"]);
  assert.equal(await server.get("a", "/", { headers: CLAIMS }), "200 http:127.0.0.1");
});
