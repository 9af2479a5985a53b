// When a Durable Object lives and ends, that it never lives twice, and what may leave it.
import assert from "node:assert/strict";
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import net from "node:net";
import path from "node:path";
import { test } from "node:test";
import { host, inParallel, underLoad } from "../host/support.mjs";
import { eventually, listen } from "../support/weft.mjs";
import { withObjects } from "./objects/support.mjs";

const SOURCE = fs.readFileSync(new URL("objects/lives.js", import.meta.url), "utf8");
const version = (number) => SOURCE.replace("VERSION = 0", `VERSION = ${number}`);
const app = (name = "app") => withObjects(name, SOURCE, { LIVES: "Life" }, { compatibility_flags: ["nodejs_compat"], kv_namespaces: [{ binding: "KV", id: "kv" }] });
const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

// Gives what has come of a streamed response, and a promise for how it ends.
async function follow(server, target) {
  const [response] = await once(server.open("app", target).end(), "response");
  const stream = { text: "", ended: new Promise((resolve) => response.on("error", () => resolve("cut")).on("end", () => resolve("whole"))) };
  response.on("data", (chunk) => (stream.text += chunk));
  await eventually(() => stream.text === "open ");
  return stream;
}

test("idle objects are evicted, and busy ones are not", async (t) => {
  const held = [];
  const upstream = await listen(t, http.createServer((_, response) => held.push(response)));
  const server = await host(t, app(), ["--object-idle-ms", "40", "--freeze-ms", "1", "--memory-mb", "32", "--allow-net", "127.0.0.1"], { threads: 1 });
  const who = (name) => server.get("app", `/${name}/who`);
  const isEvicted = async (name, before) => (await pause(100), (await who(name)) !== before);

  await t.test("one that waits for a fetch stays, and goes after it", async () => {
    await server.get("app", `/busy/hang?http://127.0.0.1:${upstream}/`);
    const [busy, idle] = [await who("busy"), await who("idle")];
    await eventually(() => isEvicted("idle", idle));
    assert.equal(await who("busy"), busy);
    held[0].end();
    await eventually(() => isEvicted("busy", busy));
  });

  await t.test("timers run with no request, and end with their object", async () => {
    const ticks = () => server.log.split("tick clock").length;
    await server.get("app", "/clock/tick");
    await eventually(() => ticks() > 3);
    await eventually(async (before = ticks()) => (await pause(100), ticks() === before));
    assert.doesNotMatch(server.log, /error/);
  });
});

test("objects that would fill the memory limit are evicted in time", async (t) => {
  const server = await host(t, app(), ["--memory-mb", "32"], { threads: 1 });
  await inParallel(100, 4, async (i) => assert.equal(await server.get("app", `/${i}/fill`), "200 "));
  assert.equal(await server.metric("cold_starts_total"), 1);
});

test("each event has the CPU limit anew, and one that passes it resets the object", async (t) => {
  const server = await host(t, app(), ["--cpu-ms", "200"], { threads: 1 });
  const before = await server.get("app", "/a/who");
  for (let i = 0; i < 6; i++) assert.equal(await server.get("app", "/a/burn?45"), "200 ");
  assert.equal(await server.get("app", "/a/who"), before);
  assert.equal(await server.get("app", "/a/add"), "200 1");
  assert.match(await server.get("app", "/a/spin"), /^503/);
  assert.equal(await server.get("app", "/a/add"), "200 2");
});

test("a caller in another tenant learns why its object was reset", async (t) => {
  const bindings = [{ name: "LIVES", class_name: "Life", script_name: "app" }];
  const files = { ...app(), ...withObjects("client", SOURCE, {}, { compatibility_flags: ["nodejs_compat"], durable_objects: { bindings } }), "weft.ini": "[app]\ncallers = client\ncpu-ms = 100" };
  const server = await host(t, files, [], { threads: 2 });
  for (const method of ["spin", "spinLent"])
    assert.equal(await server.get("client", `/a/${method}`), "500 Durable Object exceeded its CPU time limit and was reset. overloaded durableObjectReset remote");
});

test("nothing leaves an object before its writes are on disk, nor at all if they never are", async (t) => {
  const heard = [];
  const upstream = await listen(t, http.createServer((request, response) => response.end(void heard.push(request.url))));
  const server = await host(t, app(), ["--allow-net", "127.0.0.1", "--object-idle-ms", "600000", "--max-requests", "16"], { threads: 1 });
  const stream = await follow(server, "/a/fetch");

  assert.equal(await server.get("app", `/a/tell?http://127.0.0.1:${upstream}/told`), "200 ");
  await eventually(() => stream.text === "open told");
  assert.equal(await server.get("app", "/a/snapshot"), `200 {"value":"early"}`);
  assert.equal(await server.get("app", `/a/leak?http://127.0.0.1:${upstream}/leaked`), "500 Application called abort() to reset Durable Object. durableObjectReset remote");
  assert.deepEqual([await stream.ended, stream.text], ["cut", "open told"]);
  assert.equal(await server.get("app", `/a/tell?http://127.0.0.1:${upstream}/again`), "200 ");
  assert.deepEqual([heard, await server.get("app", "/witness/note")], [["/told", "/again"], "200 5"]);
  assert.equal(await server.get("app", "/witness/keys"), `200 ["told"]`);

  await t.test("nor later, when a shared promise or a socket would wake its code", async (t) => {
    const heard = new Map();
    const port = await listen(t, http.createServer((request, response) => heard.set(request.url, response)));
    assert.match(await server.get("app", `/ghost/haunt?${port}`), /^500 Application called abort/);
    await server.get("app", "/ghost/who");
    await eventually(() => heard.has("/held"));
    heard.get("/held").end();
    assert.equal(await server.get("app", "/ghost/wake"), "200 ");
    assert.deepEqual([...heard.keys()], ["/held"]);
  });

  await t.test("TCP sockets and the cache wait too, and do not part a block of writes", async (t) => {
    let heard = "";
    const port = await listen(t, net.createServer((socket) => socket.on("data", (chunk) => (heard += chunk)).on("error", () => {})));
    assert.match(await server.get("app", `/block/interleave?${port},abort`), /^500 Application called abort/);
    assert.equal(await server.get("app", "/block/stored"), "200 [[],null]");
    assert.equal(await server.get("app", `/block/interleave?${port},sent`), "200 [false,null,false,false]");
    assert.deepEqual([await server.get("app", "/block/stored"), heard], [`200 [["first","second"],"sent"]`, "sentsent"]);
  });

  await t.test("and neither a stub that an object keeps nor a loop of objects holds up a drain", async () => {
    assert.equal(await server.get("app", "/a/borrow"), "200 ");
    assert.equal(await server.get("app", "/ping/rally"), "200 ");
    await server.stop();
    assert.match(server.log, /the server is stopping, and objects keep making calls/);
    assert.doesNotMatch(server.log, /cutting what has not finished/);
  });
});

test("an object is not waited for without end", async (t) => {
  const server = await host(t, app(), [], { threads: 1 });

  await t.test("a section that takes too long resets it", async () => {
    const before = await server.get("app", "/a/who");
    assert.match(await server.get("app", "/a/block"), /^500 A call to blockConcurrencyWhile\(\) .* too long.* overloaded durableObjectReset remote$/);
    assert.notEqual(await server.get("app", "/a/who"), before);
  });

  await t.test("a deploy resets it when its handlers have had their time", async () => {
    const dawdled = server.get("app", "/a/dawdle");
    await server.logged(/dawdling/);
    server.write("app/index.js", version(1));
    await eventually(async () => (await server.get("app", "/b/who")).startsWith(`200 "1 `));
    assert.match(await server.get("app", "/a/who"), /^200 "1 /);
    assert.equal(await dawdled, "500 Durable Object reset because its code was updated. retryable durableObjectReset remote");
  });
});

test("an object never has two live instances, whatever becomes of its tenant", async (t) => {
  // Each client calls from a thread of its own. The object's tenant is killed, changed, removed and put back.
  const clients = ["c1", "c2", "c3"];
  const settings = (cpu) => `[app]\ncallers = ${clients}\ncpu-ms = ${cpu}`;
  const bindings = [{ name: "LIVES", class_name: "Life", script_name: "app" }];
  const files = Object.assign({ "weft.ini": settings(100) }, app(), ...clients.map((name) => withObjects(name, SOURCE, {}, { compatibility_flags: ["nodejs_compat"], durable_objects: { bindings } })));
  const server = await host(t, files, [], { threads: 16 });
  const counted = [];
  let turn = 0;
  const add = async () => {
    const { status, body } = await server.request([...clients, "app"][turn++ % 4], "/one/add");
    if (status === 200) counted.push(Number(body));
    await pause(2);
    return status === 200 ? "ok" : body;
  };
  const progress = (from = counted.length) => eventually(() => counted.length > from + 8);
  const deploy = async (number) => {
    server.write("app/index.js", version(number));
    await eventually(async () => (await server.get("c1", "/one/who")).startsWith(`200 "${number} `));
    await progress();
  };

  let stop = underLoad(t, 6, add);
  await progress();
  const stream = await follow(server, "/one/fetch");
  for (const number of [1, 2]) await deploy(number);
  const before = await server.get("c1", "/one/who");
  server.write("weft.ini", settings(101));
  await eventually(async () => (await server.get("c1", "/one/who")) !== before);
  await progress();
  assert.deepEqual(Object.keys(await stop()), ["ok"]);
  assert.equal(await stream.ended, "cut");
  assert.deepEqual(counted.toSorted((a, b) => a - b), counted.map((_, i) => i + 1));

  stop = underLoad(t, 6, add);
  await server.get("c2", "/other/spin");
  await progress();
  fs.renameSync(path.join(server.dir, "app"), path.join(server.dir, ".away"));
  await server.logged(/app: removed/);
  fs.renameSync(path.join(server.dir, ".away"), path.join(server.dir, "app"));
  await deploy(3);
  await stop();
  assert.equal(new Set(counted).size, counted.length);
});
