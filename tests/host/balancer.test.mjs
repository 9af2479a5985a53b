// Nodes behind HAProxy, set up as the example has it.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import https from "node:https";
import path from "node:path";
import { json } from "node:stream/consumers";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { APP, connect } from "../state/websockets.mjs";
import { ROOT, eventually, start, tempDir } from "../support/weft.mjs";
import { Host, askAll, freePort, handler, host, keepAlive, underLoad } from "./support.mjs";

const example = (name) => fs.readFileSync(path.join(ROOT, "examples/hosting", name), "utf8");

async function balancer(t, config, port) {
  assert.doesNotMatch(config, /10\.0\.0\./);
  const haproxy = start("/usr/sbin/haproxy", ["-db", "-f", path.join(tempDir(t, { "haproxy.cfg": config }), "haproxy.cfg")]);
  t.after(() => haproxy.child.kill("SIGKILL"));
  const front = new Host({ ...haproxy, port });
  await eventually(() => front.get("unknown.example").catch(() => false), "HAProxy listened");
  return front;
}

// The example, in front of `nodes`. `edit` is what an operator would change besides the addresses.
async function cluster(t, nodes, edit = (config) => config) {
  const port = await freePort();
  let config = edit(example("haproxy.cfg")).replace("bind :80", `bind 127.0.0.1:${port}`);
  for (const [i, node] of nodes.entries()) {
    const [, admin] = await node.logged(/metrics on http:.*:(\d+)/);
    config = config.replaceAll(`10.0.0.${i + 1}:8080 check port 9090`, `127.0.0.1:${node.port} check port ${admin}`)
      .replaceAll(`10.0.0.${i + 1}:8080`, `127.0.0.1:${node.port}`);
  }
  return balancer(t, config, port);
}

const DRAIN_DELAY = /--drain-delay-ms \d+/.exec(example("weft.service"))[0].split(" ");

test("each stateless tenant stays on one node, and draining a node under load fails no request", async (t) => {
  const names = Array.from({ length: 24 }, (_, i) => `t${i}`);
  const source = handler("await sleep(3); return new Response(env.NODE + (await request.text()));");
  const files = Object.fromEntries(names.map((name) => [`${name}.js`, source]));
  const nodes = await Promise.all([1, 2].map((n) => host(t, files, ["--env", `NODE=${n}`, ...DRAIN_DELAY])));
  const front = await cluster(t, nodes, (config) => config.replace("-i hello spin", `-i ${names.join(" ")}`));

  const placement = (suffix) => Promise.all(names.map((name) => front.get(`${name}.localhost${suffix}`)));
  const before = await placement("");
  assert.deepEqual(new Set(before), new Set(["200 1", "200 2"]));
  assert.deepEqual(await placement(":80"), before);

  const agent = keepAlive(t);
  let turn = 0;
  const stop = underLoad(t, 16, () => front.get(names[turn++ % names.length], "/", { agent, method: "POST", body: "+" }));
  await sleep(300);
  await nodes[0].stop();
  await sleep(300);
  assert.deepEqual(Object.keys(await stop()).sort(), ["200 1+", "200 2+"]);
  assert.deepEqual(new Set(await placement("")), new Set(["200 2"]));
});

// Every node has every tenant's code, so that a request which went astray would be answered.
const WHO = (name) => handler(`if (path === "/hold") await sleep(300); return new Response("${name} on " + env.NODE);`);
const EVERYONE = {
  ...Object.fromEntries(["shop", "hello", "forgotten", "www", "store"].map((name) => [`${name}.js`, WHO(name)])),
  "weft.ini": "[shop]\nhost = shop.example, www.shop.example, hello.shop.example, store.example, buy.functions.example, hello.eu.functions.example\nmax-requests = 1\nspread = 1\n",
};

test("a tenant with data goes to its own node or to none", async (t) => {
  const nodes = await Promise.all([1, 2, 3].map((n) => host(t, EVERYONE, ["--env", `NODE=${n}`, "--drain-delay-ms", n === 2 ? "1500" : "0"])));
  const [first, second, third] = nodes;
  // The third node has just been added, and one retry keeps the test short.
  const front = await cluster(t, nodes, (config) => config.replace("retries 3", "retries 1") + "    server node3 10.0.0.3:8080 check port 9090\n");
  const status = async (...args) => (await front.request(...args)).status;
  const raw = async (head) => (await askAll(front.port, [`${head}\r\n\r\n`]))[0];

  await t.test("by each of its names, in any case, with any port", async () => {
    for (const name of ["shop.localhost", "SHOP.LocalHost:80", "shop.functions.example.", "shop.eu.functions.example:", "shop.example", "WWW.Shop.Example.:8443"]) {
      assert.equal(await front.get(name), "200 shop on 2", name);
    }
    assert.equal(await raw("GET http://Shop.Example/ HTTP/1.1\r\nHost: shop.example"), "200 shop on 2");
  });

  await t.test("a name that was not listed goes nowhere, even if it begins as a stateless tenant's does", async () => {
    for (const name of ["store.example", "hello.shop.example", "shop.other.example", "www.shop.example..", "shop.localhost.x"]) {
      assert.equal(await front.get(name), "421 The balancer does not know this host name.", name);
    }
    for (const head of ["GET http://shop.example/ HTTP/1.1\r\nHost: hello.localhost", "GET / HTTP/1.1\r\nHost: hello.localhost\r\nHost: shop.example"]) {
      assert.match(await raw(head), /^400 /);
    }
    assert.match(await raw("GET http://shop.example/ HTTP/1.0"), /^421 /);
  });

  await t.test("a node refuses a name that the balancer took for another tenant's", async () => {
    for (const name of ["buy.functions.example", "hello.eu.functions.example"]) {
      for (const headers of [{}, { "x-forwarded-tenant": "shop" }, { connection: "x-forwarded-tenant" }]) {
        assert.equal(await front.get(name, "/", { headers }), "421 Misdirected Request", name);
      }
    }
  });

  await t.test("a tenant that was not listed stays on the first node, however busy it is", async () => {
    const answers = await Promise.all(Array.from({ length: 24 }, (_, i) => front.get(`Forgotten.${i}.localhost:${i}`, "/hold")));
    assert.deepEqual(new Set(answers), new Set(["200 forgotten on 1"]));
  });

  await t.test("when it is overloaded", async () => {
    const statuses = await Promise.all(Array.from({ length: 8 }, () => status("shop", "/hold")));
    assert.deepEqual(new Set(statuses), new Set([200, 503]));
  });

  await t.test("when its node drains, and when that is down", async () => {
    second.child.kill("SIGTERM");
    await front.logged(/any_node\/node2 is DOWN/);
    assert.equal(await front.get("shop"), "200 shop on 2");
    assert.equal(await first.metric(`requests_total{tenant="shop"`), 0);
    await Promise.all([second.stop(), first.stop()]);
    assert.deepEqual(await Promise.all([status("shop"), status("www.shop.example"), status("forgotten")]), [503, 503, 503]);
    await front.answers("hello", "200 hello on 3");
    assert.equal(await third.metric(`requests_total{tenant="shop"`) + await third.metric(`requests_total{tenant="forgotten"`), 0);
  });
});

test("a WebSocket passes through, and outlasts the timeouts of a request", async (t) => {
  const node = await host(t, { "chat.js": APP, "hello.js": APP });
  const front = await cluster(t, [node, node], (config) => config.replace(/(timeout (?:client|server)) 60s/g, "$1 1s"));
  const peers = await Promise.all(["chat", "hello"].map((name) => connect(t, front, name)));
  await sleep(1300);
  assert.deepEqual(await Promise.all(peers.map((peer) => peer.ask("still there"))), ["still there", "still there"]);
  for (const peer of peers) peer.socket.destroy();
});

test("a client can choose neither its address nor its scheme", async (t) => {
  const node = await host(t, {
    "t0.js": handler(`const others = ["x-forwarded-for", "forwarded", "x-real-ip", "x-forwarded-host", "x-forwarded-tenant"].map((name) => request.headers.get(name));
      return Response.json([request.url, request.cf.clientIp, ...others]);`),
  });
  const [, admin] = await node.logged(/metrics on http:.*:(\d+)/);
  const certs = tempDir(t);
  execFileSync(path.join(ROOT, "tests/support/make-certs"), [certs], { stdio: "ignore" });
  fs.copyFileSync(`${certs}/key.pem`, `${certs}/good.pem.key`);
  const [port, tlsPort] = [await freePort(), await freePort()];
  const config = example("haproxy.cfg")
    .replace("bind :80", `bind 127.0.0.1:${port}\n    bind 127.0.0.1:${tlsPort} ssl crt ${certs}/good.pem`)
    .replace(/10\.0\.0\.\d:8080/g, `127.0.0.1:${node.port}`).replaceAll("port 9090", `port ${admin}`);
  const front = await balancer(t, config, port);

  // The client is itself in a trusted range, which is when an address that it has added would count.
  const lies = (scheme) => ({
    host: "t0.localhost", "x-forwarded-proto": [scheme, scheme], "x-forwarded-for": "192.0.2.1", "cf-connecting-ip": "192.0.2.1",
    forwarded: "for=192.0.2.1", "x-real-ip": "192.0.2.1", "x-forwarded-host": "other", connection: "x-forwarded-for, x-forwarded-proto",
  });
  const truth = (scheme) => [`${scheme}://t0.localhost/`, "127.0.0.1", "127.0.0.1", null, null, null, null];
  assert.deepEqual(JSON.parse((await front.request("t0", "/", { headers: lies("https") })).body), truth("http"));
  const secure = https.get({ host: "127.0.0.1", port: tlsPort, servername: "localhost", ca: fs.readFileSync(`${certs}/ca.pem`), headers: lies("http"), agent: false });
  assert.deepEqual(await json((await once(secure, "response"))[0]), truth("https"));
});
