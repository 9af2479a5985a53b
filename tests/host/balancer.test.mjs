// Two nodes behind HAProxy, set up as the example has it.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { ROOT, eventually, start, tempDir } from "../support/weft.mjs";
import { Host, freePort, handler, host, keepAlive, underLoad } from "./support.mjs";

const example = (name) => fs.readFileSync(path.join(ROOT, "examples/hosting", name), "utf8");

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
  assert.doesNotMatch(config, /10\.0\.0\./);
  const haproxy = start("/usr/sbin/haproxy", ["-db", "-f", path.join(tempDir(t, { "haproxy.cfg": config }), "haproxy.cfg")]);
  t.after(() => haproxy.child.kill("SIGKILL"));
  const front = new Host({ ...haproxy, port });
  await eventually(() => front.get("t0").catch(() => false), "HAProxy listened");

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
