// KV's rules, each on both back ends.
import assert from "node:assert/strict";
import test from "node:test";
import { Host, host, stopAfter } from "../host/support.mjs";
import { eventually, serve } from "../support/weft.mjs";
import { movableClock } from "./clock.mjs";
import { inTenant, redisServer, tenants } from "./kv.mjs";

const NOW = Date.UTC(2031, 0, 1) / 1000;
const QUOTA = "Error: KV PUT failed: 507 the storage quota of 1 MiB is full; delete data, or raise storage-mb";

const RULES = {
  async "a value comes back as text, JSON, bytes or a stream"(run) {
    assert.deepEqual(await run(async (kv) => [await kv.get("a"), await kv.get(["a"]).then((map) => [...map]), await kv.list(), await kv.delete("a")]),
      [null, [["a", null]], { keys: [], list_complete: true, cacheStatus: null }, null]);
    assert.deepEqual(await run(async (kv) => {
      await Promise.all([kv.put("json", '{"é":1}', { metadata: { n: [1] } }), kv.put("empty", ""), kv.put("bad", Uint8Array.of(0, 0xef, 0xbb, 0xbf, 255, 97, 0).subarray(1, 6))]);
      return [
        await kv.get("json", "json"), await kv.getWithMetadata("json"), await kv.getWithMetadata("none", { type: "json", cacheTtl: 30 }), await kv.get("empty"),
        await kv.get("bad"), [...new Uint8Array(await kv.get("bad", { type: "arrayBuffer" }))], await new Response(await kv.get("json", "stream")).text(),
        await kv.get("bad", "json").catch((error) => error.name), [...(await kv.getWithMetadata(["7", "json"], "json"))],
      ];
    }), [
      { é: 1 }, { value: '{"é":1}', metadata: { n: [1] }, cacheStatus: "MISS" }, { value: null, metadata: null, cacheStatus: "MISS" }, "",
      "\ufeff\ufffda", [0xef, 0xbb, 0xbf, 255, 97], '{"é":1}', "SyntaxError", [["7", null], ["json", { value: { é: 1 }, metadata: { n: [1] } }]],
    ]);
  },

  async "values of every size keep their bytes, also in bulk and from a stream"(run) {
    assert.deepEqual(await run(async (kv) => {
      const sizes = [65535, 65536, 65537, 262144, 3, 262145, 600000];
      const texts = sizes.map((size) => Array.from({ length: size / 1000 + 1 }, (_, i) => `${size}:${i}`.padEnd(1000)).join("").slice(0, size));
      await Promise.all(texts.map((text, i) => kv.put(`size${i}`, i % 2 ? text : new Blob([text]).stream().pipeThrough(new TransformStream()))));
      const found = await kv.get(sizes.map((_, i) => `size${i}`));
      await kv.put("size6", "small");
      await kv.put("size4", texts[5]);
      return [[...found.values()].every((text, i) => text === texts[i]), await kv.get("size6"), (await kv.get("size4")) === texts[5]];
    }), [true, "small", true]);
  },

  async "operations take effect in the order of their calls"(run) {
    assert.deepEqual(await run(async (kv) => {
      const large = "L".repeat(600000), read = () => kv.get("order").then((text) => text?.length);
      return Promise.all([kv.put("order", large), read(), kv.put("order", "s"), read(), kv.delete("order"), read()]);
    }), [null, 600000, null, 1, null, null]);
    assert.deepEqual(await run(async (kv) => {
      await Promise.all([kv.put("order", "L".repeat(600000)), kv.put("order2", "old")]);
      const bulk = kv.get(["order", "order2"]).then((map) => map.get("order2"));
      return Promise.all([bulk, kv.delete("order2"), kv.get("order").then((text) => text.length), kv.delete("order2"), kv.delete("order")]);
    }), ["old", null, 600000, null, null]);
  },

  async "keys are listed in the order of their bytes, in pages, under a literal prefix"(run) {
    const sorted = ["l:", "l:\0", "l:\0\0", "l:%", "l:*", "l:10", "l:9", "l:Z", "l:[", "l:a\r\n", "l:～", "l:😀"];
    assert.deepEqual(await run(async (kv, env, sorted) => {
      const pages = async (options) => {
        const { keys, cursor, list_complete } = await kv.list(options);
        return [keys.map((key) => key.name), ...(list_complete ? [] : await pages({ ...options, cursor }))];
      };
      await Promise.all([...sorted, "l", "l;"].reverse().map((key) => kv.put(key, "")));
      await Promise.all(Array.from({ length: 1001 }, (_, i) => kv.put(`m${1000 + i}`, "")));
      const early = (await kv.list({ limit: 1 })).cursor, late = (await kv.list({ prefix: "m", limit: 1 })).cursor;
      return [
        await pages({ prefix: "l:", limit: 1 }), await pages({ prefix: "l:", limit: 6 }), await pages({ prefix: "l:*" }), await pages({ prefix: "l:%", cursor: early }),
        await pages({ prefix: "l:", cursor: late }), (await pages({ prefix: "m" })).map((page) => [page.length, page.at(-1)]),
      ];
    }, sorted), [sorted.map((key) => [key]), [sorted.slice(0, 6), sorted.slice(6)], [["l:*"]], [["l:%"]], [[]], [[1000, "m1999"], [1, "m2000"]]]);
  },

  async "a namespace goes by its id, and no other tenant or namespace sees its keys"(run, server) {
    assert.deepEqual(await run(async (kv, env) => {
      await Promise.all([kv.put("a:mine", "1"), env.OTHER.put("mine", "2"), env.BARE.put("a:mine", "3")]);
      return [await env.SAME.get("a:mine"), await env.OTHER.get("mine"), await env.BARE.get("a:mine"), await kv.get("mine"), (await env.OTHER.list()).keys];
    }), ["1", "2", "3", null, [{ name: "mine" }]]);
    assert.deepEqual(await inTenant(server, "other", async (kv) => [await kv.get("a:mine"), await kv.delete("a:mine"), (await kv.list()).keys]), [null, null, []]);
    assert.equal(await run((kv) => kv.get("a:mine")), "1");
  },

  async "a bulk read gives at most 25 MiB"(run) {
    assert.equal(await run(async (kv) => {
      await kv.put("mib", new Uint8Array(2 ** 20 + 1));
      return kv.get(Array(25).fill("mib"));
    }), "Error: KV GET_BULK failed: 413 Total size of request exceeds the limit of 25MB");
  },

  async "a key is gone from the second of its expiration, unless it has been put again"(run, server, clock) {
    const look = () => run(async (kv) => [(await kv.list({ prefix: "e:", limit: 1 })).keys, [...(await kv.get(["e:0", "e:kept", "e:late"])).values()]]);
    await run(async (kv, env, now) => {
      await Promise.all(Array.from({ length: 300 }, (_, i) => kv.put(`e:${i}`, "soon", { expiration: now + 600 })));
      await kv.put("e:kept", "old", { expiration: now + 600 });
      await kv.put("e:kept", "kept");
      await kv.put("e:late", "late", { expirationTtl: 1200, expiration: now + 600 });
    }, NOW);
    clock.set((NOW + 570) * 1000);
    assert.deepEqual(await look(), [[{ name: "e:0", expiration: NOW + 600 }], ["soon", "kept", "late"]]);
    clock.set((NOW + 600) * 1000 + 10);
    assert.deepEqual(await look(), [[{ name: "e:kept" }], [null, "kept", "late"]]);
  },

  async "a full quota refuses a put, changes nothing, and is freed by deleting and by expiry"(run, server, clock) {
    const put = (key, size, options) => inTenant(server, "small", (kv, env, key, size, options) => kv.put(key, new Uint8Array(size), options), key, size, options);
    assert.deepEqual([await put("kept", 1), await put("a", 600000), await put("kept", 600000), await put("b", 600000)], [null, null, QUOTA, QUOTA]);
    assert.deepEqual(await inTenant(server, "small", async (kv) => [await kv.get("kept"), await kv.get("b"), await kv.delete("a")]), ["\0", null, null]);
    assert.deepEqual([await put("b", 600000, { expirationTtl: 60 }), await put("c", 600000)], [null, QUOTA]);
    clock.set((NOW + 3600) * 1000);
    assert.equal(await put("c", 600000), null);
  },

  async "a tenant that is killed with operations under way leaves whole values"(run, server) {
    assert.equal(await inTenant(server, "short", async (kv) => {
      await kv.put("whole", "a".repeat(600000));
      for (let i = 0; i < 20; i++) [kv.put("whole", String(i % 10).repeat(600000)), kv.get("whole"), kv.list()];
      for (const kept = []; ; ) kept.push(new Uint8Array(2 ** 22));
    }), "Service Unavailable\n");
    assert.equal(await inTenant(server, "short", (kv) => kv.get("whole").then((text) => text === text[0].repeat(600000))), true);
  },
};

const FILES = { ...tenants("app", "other", "small", "short"), "weft.ini": "[small]\nstorage-mb = 1\n[short]\nmemory-mb = 32\n" };

async function checkRules(t, flags) {
  const clock = movableClock(t);
  clock.set(NOW * 1000);
  const server = await host(t, FILES, flags, { threads: 2, env: clock.env });
  for (const [name, rule] of Object.entries(RULES)) await t.test(name, () => rule((...args) => inTenant(server, "app", ...args), server, clock));
  return { server, clock };
}

test("on SQLite", async (t) => {
  const { server, clock } = await checkRules(t, []);

  await t.test("what is wrong with an argument is said in Cloudflare's words", async () => {
    const stream = (steps) => `new ReadableStream({ pull(controller) { ${steps} } })`;
    const cases = {
      'get("")': "TypeError: Key name cannot be empty.",
      'delete("..")': 'TypeError: ".." is not allowed as a key name.',
      'put("é".repeat(257), "")': "Error: KV PUT failed: 414 UTF-8 encoded length of 514 exceeds key length limit of 512.",
      'get("json", "blob")': 'TypeError: Unknown response type. Possible types are "text", "arrayBuffer", "json", and "stream".',
      'get("a", { cacheTtl: 29 })': "Error: KV GET failed: 400 Invalid cache_ttl of 29. Cache TTL must be at least 30.",
      "get([])": "Error: KV GET_BULK failed: 400 You must request a minimum of 1 key",
      'get(Array(101).fill("a"))': "Error: KV GET_BULK failed: 400 You can request a maximum of 100 keys",
      'get(["a", ""])': "Error: KV GET_BULK failed: 400 Key names must not be empty",
      'get(["a"], "stream")': 'Error: KV GET_BULK failed: 400 "stream" is not a valid type. Use "json" or "text"',
      'get(["bad"], "json")': "Error: KV GET_BULK failed: 400 At least one of the requested keys corresponds to a non-json value",
      'put("a")': "TypeError: Failed to execute 'put' on 'KvNamespace': parameter 2 is not of type 'string or Object'.",
      'put("a", {})': "TypeError: KV put() accepts only strings, ArrayBuffers, ArrayBufferViews, and ReadableStreams as values.",
      'put("a", "", { expirationTtl: 59.9 })': "Error: KV PUT failed: 400 Invalid expiration_ttl of 59. Expiration TTL must be at least 60.",
      'put("a", "", { expiration: 5 })': "Error: KV PUT failed: 400 Invalid expiration of 5. Please specify integer greater than the current number of seconds since the UNIX epoch.",
      'put("a", "", { expiration: Date.now() })': "TypeError: Value out of range. Must be between -2147483648 and 2147483647 (inclusive).",
      'put("a", "", { metadata: "é".repeat(512) })': "Error: KV PUT failed: 413 Metadata length of 1026 exceeds limit of 1024.",
      'put("a", new ArrayBuffer(25 * 2 ** 20 + 1))': "Error: KV PUT failed: 413 Value length of 26214401 exceeds limit of 26214400.",
      [`put("a", ${stream("controller.enqueue(new Uint8Array(13 * 2 ** 20))")})`]: "Error: KV PUT failed: 413 Value length of 27262976 exceeds limit of 26214400.",
      [`put("a", ${stream("controller.enqueue(1)")})`]: "TypeError: This ReadableStream did not return bytes.",
      [`put("a", ${stream('throw new RangeError("mine")')})`]: "RangeError: mine",
      "list({ limit: 1001 })": "Error: KV GET failed: 400 Invalid key_count_limit of 1001. Please specify an integer less than 1000.",
      'list({ cursor: "no" })': "Error: KV GET failed: 400 Invalid cursor.",
      'get("a")': null,
    };
    for (const [call, expected] of Object.entries(cases)) assert.equal(await inTenant(server, "app", `(kv) => kv.${call}`), expected, call);
  });

  await t.test("what was put outlasts a kill, and what has expired since leaves the quota unasked", async () => {
    await inTenant(server, "other", (kv) => Promise.all([kv.put("lasts", "yes", { metadata: 7 }), kv.put("goes", new Uint8Array(2 ** 20), { expirationTtl: 60 })]));
    server.expectedExit = "SIGKILL";
    server.child.kill("SIGKILL");
    await server.exited;
    clock.set((NOW + 7200) * 1000);
    const again = new Host(await serve(t, [server.dir, "--admin", "127.0.0.1:0", "--threads", "2"], { env: clock.env }), server.dir);
    // By then the sweeper has found nothing to do, and has to be woken.
    await new Promise((resolve) => setTimeout(resolve, 2100));
    assert.deepEqual(await inTenant(again, "other", (kv) => kv.getWithMetadata("lasts")), { value: "yes", metadata: 7, cacheStatus: "MISS" });
    await eventually(async () => {
      const bytes = await again.metric('storage_bytes{tenant="other"}');
      return bytes > 0 && bytes < 2 ** 16;
    });
    assert.equal(await again.metric('storage_operations_total{tenant="other"'), 1);
    await stopAfter(t, again);
  });
});

test("on Redis", async (t) => {
  const redis = await redisServer(t);
  const { server } = await checkRules(t, ["--kv-url", `redis://localhost:${redis.port}/3`]);

  await t.test("deleting every key leaves nothing of a tenant but its count of bytes", async () => {
    await inTenant(server, "small", async (kv) => Promise.all((await kv.list()).keys.map(({ name }) => kv.delete(name))));
    assert.deepEqual([redis.ask("-n", "3", "keys", "weft:kv:small:*"), redis.ask("-n", "3", "get", "weft:kv:small:bytes"), redis.ask("dbsize")], ["weft:kv:small:bytes", "0", "0"]);
  });

  await t.test("the server drops an expired value by itself", () => {
    const left = Number(redis.ask("-n", "3", "ttl", "weft:kv:app:entry:one:e:late"));
    assert.ok(left > 1000 && left <= 1200, String(left));
  });

  await t.test("the log warns of a server that may lose writes", async () => {
    await server.logged(/the KV server at localhost:\d+ has 'appendonly no', so it may lose acknowledged writes; set 'appendonly yes'/);
    await server.logged(/has 'appendfsync everysec'/);
  });
});
