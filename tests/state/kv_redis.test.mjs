// KV on a Redis server: sharing it, logging in to it, and what happens when it fails.
import assert from "node:assert/strict";
import fs from "node:fs";
import net from "node:net";
import path from "node:path";
import test from "node:test";
import { host, succeeds } from "../host/support.mjs";
import { ROOT, eventually, listen, run, tempDir } from "../support/weft.mjs";
import { inTenant, redisServer, tenants } from "./kv.mjs";

const read = (server, tenant = "app") => inTenant(server, tenant, (kv) => kv.get("key"));
const write = (server, value) => inTenant(server, "app", (kv, env, value) => kv.put("key", value), value);
const failure = (method, cause) => `Error: KV ${method} failed: 503 the KV server ${cause}`;
const node = (t, url, options) => host(t, tenants("app", "other"), ["--kv-url", url], { threads: 1, ...options });

test("a server that two nodes share", async (t) => {
  const redis = await redisServer(t, (port) => ["--port", port, "--appendonly", "yes", "--appendfsync", "always"]);
  const [one, two] = await Promise.all([1, 2].map(() => node(t, `redis://127.0.0.1:${redis.port}`)));

  await t.test("one node reads what the other has written, and safe settings get no warning", async () => {
    assert.deepEqual([await write(one, "first"), await read(two)], [null, "first"]);
    assert.doesNotMatch(one.log, /KV server/);
  });

  await t.test("a large value that is being replaced is read whole", async () => {
    const fill = (kv, env, rounds) => Promise.all(Array.from({ length: rounds }, (_, i) => kv.put("large", String(i).repeat(800000))));
    await inTenant(one, "app", fill, 1);
    const [, torn] = await Promise.all([inTenant(one, "app", fill, 10), inTenant(two, "app", async (kv) => {
      let torn = 0;
      for (let text = ""; text[0] !== "9"; torn += text !== text[0].repeat(800000)) text = await kv.get("large");
      return torn;
    })]);
    assert.equal(torn, 0);
  });

  await t.test("a tenant does not wait behind another's flood", async () => {
    // Both have their calls queued before the server goes on. Its journal then has the order of their writes.
    let round = 0;
    const results = await eventually(async () => {
      redis.signal("SIGSTOP");
      const flood = inTenant(one, "app", (kv, env, round) => {
        const all = Promise.all([...Array.from({ length: 3000 }, () => kv.get("key")), kv.put(`after-flood-${round}`, "")]);
        return console.log("flood queued", round), all.then(() => "done");
      }, ++round);
      await one.logged(RegExp(`flood queued ${round}`));
      const neighbour = inTenant(one, "other", (kv, env, round) => (console.log("neighbour queued", round), kv.put(`neighbour-${round}`, "")), round);
      await one.logged(RegExp(`neighbour queued ${round}`));
      redis.signal("SIGCONT");
      const results = [await neighbour, await flood];
      // On a slow machine, the pause may outlast weft's patience with the server.
      return !results.join().includes("has not answered") && results;
    });
    assert.deepEqual(results, [null, "done"]);
    const journal = fs.readFileSync(path.join(redis.dir, "appendonlydir/appendonly.aof.1.incr.aof"), "latin1");
    assert.deepEqual([...new Set(journal.match(RegExp(`(after-flood|neighbour)(?=-${round})`, "g")))], ["neighbour", "after-flood"]);
  });

  await t.test("reads and writes of different keys go to the server together", async () => {
    const arrivals = () => Number(/total_reads_processed:(\d+)/.exec(redis.ask("info", "stats"))[1]);
    const before = arrivals();
    await inTenant(one, "app", (kv) => Promise.all(Array.from({ length: 100 }, () => [kv.get("key"), kv.put("count", "")]).flat()));
    assert.ok(arrivals() - before < 50);
  });

  await t.test("a server that has forgotten the script is given it again", async () => {
    redis.ask("script", "flush");
    assert.equal(await read(one), "first");
  });

  await t.test("a full server refuses to grow, and still reads and deletes", async () => {
    redis.ask("config", "set", "maxmemory", "1");
    assert.deepEqual([await write(one, "second"), await read(one), await inTenant(one, "app", (kv) => kv.delete("large"))], [failure("PUT", "is out of memory"), "first", null]);
    redis.ask("config", "set", "maxmemory", "0");
  });

  await t.test("a newer layout is refused by its name", async () => {
    redis.ask("set", "weft:layout", "2");
    assert.equal(await write(one, "second"), failure("PUT", "has its keys in layout 2, and this version knows only layout 1; upgrade weft"));
    redis.ask("set", "weft:layout", "1");
  });

  await t.test("a server that hangs fails all that waits for it at once, and is used again", async () => {
    redis.signal("SIGSTOP");
    const causes = await inTenant(one, "app", async (kv) => [...new Set(await Promise.all(Array.from({ length: 500 }, () => kv.get("key").catch(String))))]);
    redis.signal("SIGCONT");
    assert.deepEqual(causes, [failure("GET", "has not answered for 3 seconds")]);
    await eventually(async () => (await read(one)) === "first");
  });

  await t.test("a node that is told to stop does not wait for a server that hangs", async () => {
    const leaving = await node(t, `redis://127.0.0.1:${redis.port}`);
    assert.equal(await read(leaving), "first");
    redis.signal("SIGSTOP");
    await inTenant(leaving, "app", (kv) => ([kv.put("dropped", new Uint8Array(600000)), kv.get("key")].map((call) => call.catch(() => {})), new Promise((resolve) => setTimeout(resolve, 1))));
    await leaving.stop().finally(() => redis.signal("SIGCONT"));
    assert.equal(await inTenant(one, "app", (kv) => kv.get("dropped")), null);
  });

  await t.test("a server that has gone is an error, and has lost nothing when it is back", async () => {
    await redis.stop();
    await eventually(async () => (await read(two)) === failure("GET", "cannot be reached: Connection refused"));
    await two.logged(/error weft: the KV server at 127\.0\.0\.1:\d+ (cannot be reached|has closed)/);
    await redis.start();
    await eventually(async () => (await read(two)) === "first");
    await two.logged(/the KV server at 127\.0\.0\.1:\d+ answers again/);
  });
});

test("a write that found the script gone is not repeated after a later one that found it back", async (t) => {
  let writes = 0;
  const replies = { SCRIPT: () => `$40\r\n${"0".repeat(40)}`, CONFIG: () => "*0", check: () => ":0", put: () => (writes++ ? ":0" : "-NOSCRIPT") };
  const port = await listen(t, net.createServer((socket) => {
    let rest = "";
    socket.on("data", (data) => {
      const lines = (rest + data).split("\r\n");
      rest = lines.pop();
      for (const line of lines) if (Object.hasOwn(replies, line)) socket.write(`${replies[line]()}\r\n`);
    });
  }));
  // Both calls are made while the thread is still connecting, so they go in one turn.
  const results = await inTenant(await node(t, `redis://127.0.0.1:${port}`), "app", (kv) => Promise.all(["old", "new"].map((value) => kv.put("key", value).catch(String))));
  assert.deepEqual([results, writes], [[failure("PUT", "has had its scripts flushed"), null], 2]);
});

test("a user logs in over TLS, and no error shows a password", async (t) => {
  const certs = tempDir(t);
  await succeeds(path.join(ROOT, "tests/support/make-certs"), [certs]);
  const redis = await redisServer(t, (port) => [
    "--port", "0", "--tls-port", port, "--tls-cert-file", `${certs}/good.pem`, "--tls-key-file", `${certs}/key.pem`, "--tls-auth-clients", "no",
    "--requirepass", "hush-default", "--user", "weft", "on", ">hush@/:%", "~weft:*", "+@all", "-@admin",
  ]);
  const trusting = { env: { WEFT_CA_FILE: `${certs}/ca.pem` } };
  const cases = [
    ["weft:hush%40/:%25@", trusting, null],
    [":hush-default@", trusting, null],
    ["weft:hush-wrong@", trusting, failure("PUT", "refuses the user or the password in kv-url")],
    ["", trusting, failure("PUT", "needs a password; put it in kv-url")],
    [":hush-default@", {}, failure("PUT", "cannot be reached: unable to get local issuer certificate")],
  ];
  const logs = await Promise.all(cases.map(async ([login, options, expected]) => {
    const server = await node(t, `rediss://${login}good.localhost:${redis.port}`, options);
    assert.equal(await write(server, "value"), expected);
    await server.logged(/the KV server at/);
    return server.log;
  }));
  assert.match(logs[0], /does not show its settings; it may lose writes unless it has 'appendonly yes'/);
  assert.doesNotMatch(logs.join(""), /hush/);
});

test("a bad URL stops start-up, and is not repeated", async (t) => {
  const dir = tempDir(t, tenants("app"));
  for (const [url, cause] of Object.entries({
    "http://:hush@db": "it must begin with redis:// or rediss://",
    "redis://:hush@": "it needs a host's name or address, as in redis://db.internal:6379",
    "redis://:hush@[::1]:65536": "its port must be a number from 1 to 65535",
    "redis://db/0?password=hush": "only a database's number may follow its port, as in redis://db:6379/2",
  })) {
    const { code, stderr } = await run(["check", dir, "--kv-url", url]);
    assert.deepEqual([code, stderr], [1, `weft: bad value for 'kv-url': ${cause}\n`]);
  }
});
