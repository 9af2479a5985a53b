// Durable Objects: their API, their classes in a config, and calls from other tenants.
import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";
import { host } from "../host/support.mjs";
import { eventually, run, tempDir } from "../support/weft.mjs";
import { EVALUATOR, evaluate, project } from "../workers/support.mjs";
import { bound, withObjects } from "./objects/support.mjs";

const fixture = (name) => fs.readFileSync(new URL(`objects/${name}`, import.meta.url), "utf8");

const ROOM = `
import { DurableObject } from "cloudflare:workers";
class Base extends DurableObject {
  add() { const n = (this.ctx.storage.kv.get("n") ?? 0) + 1; this.ctx.storage.kv.put("n", n); return n; }
  id() { return String(this.ctx.id); }
}`;
const exporting = (...names) => `${ROOM}\n${names.map((name) => `export class ${name} extends Base {}`).join("\n")}\n${EVALUATOR}`;

test("what a function sees of objects", async (t) => {
  const files = {
    ...withObjects("app", fixture("cases.js"), { THINGS: "Thing", PLAIN: "Plain", DEAF: "Deaf" }, { compatibility_flags: ["nodejs_compat"] }),
    "app/classes.js": fixture("classes.js"),
    ...withObjects("rooms", exporting("Room"), { ROOMS: "Room" }),
  };
  const server = await host(t, files, [], { threads: 2 });
  for (const name of JSON.parse(await evaluate(server, "app", "")))
    await t.test(name, async () => assert.equal(await evaluate(server, "app", name), "ok"));

  await t.test("identifiers are those of data format 1", async () => {
    assert.equal(await evaluate(server, "rooms", `return String(env.ROOMS.idFromName("lobby"))`), "1241e980d2d6b54bffb1503f181a06c906121d5d6a970de96210bfc1cdf23f7a");
  });

  await t.test("a jurisdiction has names of its own", async () => {
    const steps = `
      const eu = env.ROOMS.jurisdiction("eu"), id = eu.idFromName("a");
      return [id.jurisdiction, id.equals(env.ROOMS.idFromName("a")), await eu.get(id).add(), await env.ROOMS.get(id).add(),
        env.ROOMS.newUniqueId({ jurisdiction: "eu" }).jurisdiction];`;
    assert.equal(await evaluate(server, "rooms", steps), `["eu",false,1,2,"eu"]`);
    assert.match(await evaluate(server, "rooms", `env.ROOMS.jurisdiction("eu").get(env.ROOMS.newUniqueId())`), /from a different jurisdiction/);
    assert.match(await evaluate(server, "rooms", `env.ROOMS.jurisdiction("mars")`), /^TypeError: unknown jurisdiction 'mars'/);
  });

  await t.test("a fetch that is not awaited still arrives", async () => {
    assert.equal(await evaluate(server, "app", "!notify"), "sent");
    assert.equal(await evaluate(server, "app", "!notes"), "notified,asked");
  });
});

test("another tenant reaches objects only if it is among the callers", async (t) => {
  const foreign = (class_name) => ({ durable_objects: { bindings: [{ name: "ROOMS", class_name, script_name: "rooms" }] } });
  const renamed = [{ tag: "1", new_classes: ["Old", "Other"] }, { tag: "2", renamed_classes: [{ from: "Old", to: "Room" }] }];
  const files = {
    "weft.ini": "[rooms]\ncallers = friend, lost",
    ...withObjects("rooms", exporting("Room", "Other"), { ROOMS: "Room", OTHERS: "Other" }, { migrations: renamed }),
    ...withObjects("twin", exporting("Old"), { ROOMS: "Old" }),
    ...project("friend", EVALUATOR, [], foreign("Room")),
    ...project("stranger", EVALUATOR, [], foreign("Room")),
    ...project("lost", EVALUATOR, [], foreign("Absent")),
  };
  const server = await host(t, files, [], { threads: 2 });
  const add = (tenant, id = `env.ROOMS.idFromName("a")`) => evaluate(server, tenant, `return env.ROOMS.get(${id}).add()`);
  const idOf = async (binding) => `env.ROOMS.idFromString("${await evaluate(server, "rooms", `return String(env.${binding}.idFromName("a"))`)}")`;

  assert.deepEqual([await add("rooms"), await add("friend"), await add("friend", await idOf("ROOMS"))], ["1", "2", "3"]);
  assert.equal(await add("twin", await idOf("ROOMS")), "1");
  assert.equal(await add("friend", await idOf("OTHERS")), "Error: 'rooms' has no Durable Object class 'Room', or the identifier is not valid for that");
  assert.match(await add("stranger"), /^Error: .*callers/);
  assert.match(await add("lost"), /^Error: 'rooms' has no Durable Object class 'Absent'/);

  const { code, stdout, stderr } = await run(["check", server.dir]);
  assert.equal(code, 1);
  assert.match(stdout + stderr, /stranger: the Durable Object binding 'ROOMS' cannot be used: .*callers/);
  assert.match(stdout + stderr, /lost: the Durable Object binding 'ROOMS' cannot be used: 'rooms' declares no Durable Object class 'Absent'/);
  assert.doesNotMatch(stdout + stderr, /friend: .*cannot/);
});

test("a class keeps its identifiers and data through renames, and a new class of an old name starts empty", async (t) => {
  let version = 0;
  const files = (bindings, config) =>
    project("app", `${exporting(...Object.values(bindings))}\nglobalThis.version = ${++version};`, [], { ...bound(bindings), ...config });
  const migrations = [{ tag: "1", new_sqlite_classes: ["First"] }];
  const server = await host(t, files({ A: "First" }, { migrations }), [], { threads: 1 });
  const use = async (binding) => JSON.parse(await evaluate(server, "app", `const s = env.${binding}.getByName("x"); return [await s.add(), String(s.id)]`));
  const deploy = async (...args) => {
    for (const [name, content] of Object.entries(files(...args))) server.write(name, content);
    await eventually(async () => (await evaluate(server, "app", "return version")) === String(version));
  };
  const [, id] = await use("A");

  migrations.push({ tag: "2", renamed_classes: [{ from: "First", to: "Second" }], new_classes: ["First"] });
  await deploy({ A: "Second", B: "First" }, { migrations });
  assert.deepEqual(await use("A"), [2, id]);
  const [count, other] = await use("B");
  assert.deepEqual([count, other === id], [1, false]);
  assert.doesNotMatch(server.log, /no Durable Object class has/);

  const renamedTo = (renamed_to) => ({ type: "durable-object", state: "renamed", renamed_to });
  const Third = { type: "durable-object", storage: "sqlite" };
  await deploy({ A: "Third" }, { exports: { Third, Second: renamedTo("Third"), First: renamedTo("Second") } });
  assert.deepEqual(await use("A"), [3, id]);
  await server.logged(/no Durable Object class has the data in objects\/%46irst%7e2; unless its class was deleted/);
});

test("weft check names each fault of the classes", async (t) => {
  const made = { tag: "1", new_classes: ["Room"] };
  const live = { type: "durable-object", storage: "sqlite" };
  const cases = {
    missing: [{ migrations: [made, { tag: "2", new_classes: ["Gone"] }] }, /it does not export the Durable Object class 'Gone'/],
    twice: [{ migrations: [made, made] }, /'migrations\[1\].new_classes\[0\]' names the class 'Room', which exists already/],
    unknown: [{ migrations: [{ tag: "1", renamed_classes: [{ from: "Old", to: "Room" }] }] }, /names the class 'Old', which no earlier migration has made/],
    deleted: [{ migrations: [made, { tag: "2", deleted_classes: ["Room"] }] }, /class_name' names the class 'Room', which has been renamed or deleted/],
    moved: [{ migrations: [{ ...made, transferred_classes: [{ from: "A", from_script: "b", to: "C" }] }] }, /transferred_classes' is not supported/],
    untagged: [{ migrations: [{ new_classes: ["Room"] }] }, /tag/],
    both: [{ migrations: [made], exports: { Room: live } }, /'exports' cannot be used with 'migrations'/],
    dangling: [{ exports: { Room: live, Old: { type: "durable-object", state: "renamed", renamed_to: "Nowhere" } } }, /names 'Nowhere', which must be another entry/],
    undeclared: [{}, /names the class 'Room', which no migration declares/],
  };
  const files = Object.entries(cases).map(([name, [config]]) => project(name, exporting("Room"), [], { ...bound({ ROOMS: "Room" }), ...config }));
  const { code, stdout, stderr } = await run(["check", tempDir(t, Object.assign({ "weft.ini": "" }, ...files))]);
  const lines = (stdout + stderr).split("\n");
  for (const [name, [, pattern]] of Object.entries(cases)) assert.match(lines.filter((line) => line.includes(`${name}/`)).join("\n"), pattern, name);
  assert.equal(code, 1);
});
