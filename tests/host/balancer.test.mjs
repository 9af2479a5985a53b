// Two nodes behind HAProxy, set up as the example has it.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import https from "node:https";
import path from "node:path";
import { json } from "node:stream/consumers";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { ROOT, eventually, start, tempDir } from "../support/weft.mjs";
import { Host, freePort, handler, host, keepAlive, underLoad } from "./support.mjs";

const example = (name) => fs.readFileSync(path.join(ROOT, "examples/hosting", name), "utf8");

async function balancer(t, config, port) {
  assert.doesNotMatch(config, /10\.0\.0\./);
  const haproxy = start("/usr/sbin/haproxy", ["-db", "-f", path.join(tempDir(t, { "haproxy.cfg": config }), "haproxy.cfg")]);
  t.after(() => haproxy.child.kill("SIGKILL"));
  const front = new Host({ ...haproxy, port });
  await eventually(() => front.get("t0").catch(() => false), "HAProxy listened");
  return front;
}

test("each tenant stays on one node, and draining a node under load fails no request", async (t) => {
  const names = Array.from({ length: 24 }, (_, i) => `t${i}`);
  const source = handler("await sleep(3); return new Response(env.NODE + (await request.text()));");
  const files = Object.fromEntries(names.map((name) => [`${name}.js`, source]));
  const [delay] = /--drain-delay-ms \d+/.exec(example("weft.service"));
  const nodes = [];
  const port = await freePort();
  let config = example("haproxy.cfg").replace("bind :80", `bind 127.0.0.1:${port}`);
  for (const n of [1, 2]) {
    const node = await host(t, files, ["--env", `NODE=${n}`, ...delay.split(" ")]);
    const [, admin] = await node.logged(/metrics on http:.*:(\d+)/);
    config = config.replace(`10.0.0.${n}:8080 check port 9090`, `127.0.0.1:${node.port} check port ${admin}`);
    nodes.push(node);
  }
  const front = await balancer(t, config, port);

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

test("a client can choose neither its address nor its scheme", async (t) => {
  const node = await host(t, {
    "t0.js": handler(`const others = ["x-forwarded-for", "forwarded", "x-real-ip", "x-forwarded-host"].map((name) => request.headers.get(name));
      return Response.json([request.url, request.cf.clientIp, ...others]);`),
  });
  const [, admin] = await node.logged(/metrics on http:.*:(\d+)/);
  const certs = tempDir(t);
  execFileSync(path.join(ROOT, "tests/support/make-certs"), [certs], { stdio: "ignore" });
  fs.copyFileSync(`${certs}/key.pem`, `${certs}/good.pem.key`);
  const [port, tlsPort] = [await freePort(), await freePort()];
  const config = example("haproxy.cfg")
    .replace("bind :80", `bind 127.0.0.1:${port}\n    bind 127.0.0.1:${tlsPort} ssl crt ${certs}/good.pem`)
    .replace(/10\.0\.0\.\d:8080 check port 9090/g, `127.0.0.1:${node.port} check port ${admin}`);
  const front = await balancer(t, config, port);

  // The client is itself in a trusted range, which is when an address that it has added would count.
  const lies = (scheme) => ({
    host: "t0.localhost", "x-forwarded-proto": [scheme, scheme], "x-forwarded-for": "192.0.2.1", "cf-connecting-ip": "192.0.2.1",
    forwarded: "for=192.0.2.1", "x-real-ip": "192.0.2.1", "x-forwarded-host": "other", connection: "x-forwarded-for, x-forwarded-proto",
  });
  const truth = (scheme) => [`${scheme}://t0.localhost/`, "127.0.0.1", "127.0.0.1", null, null, null];
  assert.deepEqual(JSON.parse((await front.request("t0", "/", { headers: lies("https") })).body), truth("http"));
  const secure = https.get({ host: "127.0.0.1", port: tlsPort, servername: "localhost", ca: fs.readFileSync(`${certs}/ca.pem`), headers: lies("http"), agent: false });
  assert.deepEqual(await json((await once(secure, "response"))[0]), truth("https"));
});
