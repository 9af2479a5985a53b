// Kills the server again and again while every store is being written to.
// WEFT_CRASH_SEED and WEFT_CRASH_ROUNDS give another run, or a longer one.
import assert from "node:assert/strict";
import { test } from "node:test";
import { inParallel } from "../host/support.mjs";
import { SANITIZED, tempDir } from "../support/weft.mjs";
import { STORES, serveStores, tenants } from "./stores.mjs";

const SEED = Number(process.env.WEFT_CRASH_SEED ?? 1);
const ROUNDS = Number(process.env.WEFT_CRASH_ROUNDS ?? (SANITIZED ? 14 : 200));
const [ROUNDS_PER_NEWCOMER, SLOTS_PER_WRITER] = [10, 3];

function seeded(seed) {
  const random = (below) => (seed = (seed * 48271) % 2147483647) % below;
  random(1);
  return random;
}

// Most fit in a page. The largest take many writes, and bring on checkpoints.
const sizeFrom = (random) => 1 + random(random(4) ? 3000 : random(10) ? 60000 : 1500000);

// Changes its own slots, one request at a time, and knows what each of them may hold.
class Writer {
  version = 0;
  unchecked = new Set();

  constructor(tenant, store, number, seed) {
    Object.assign(this, { tenant, store, random: seeded(seed) });
    this.slots = Array.from({ length: SLOTS_PER_WRITER }, (_, i) => ({ id: number * SLOTS_PER_WRITER + i, allowed: ["absent"] }));
  }

  // Goes on until the server is gone. A change that is cut off may or may not have been made.
  async write(server, onAnswer) {
    for (const { tenant, store, random } = this; !server.child.killed; onAnswer(store)) {
      const slot = this.slots[random(SLOTS_PER_WRITER)], version = random(8) ? ++this.version : 0;
      const state = version ? `${tenant} ${version}` : "absent";
      slot.allowed.push(state);
      this.unchecked.add(slot);
      const request = version ? server.put(tenant, store, slot.id, version, sizeFrom(random)) : server.remove(tenant, store, slot.id);
      const answer = await request.catch((error) => assert.ok(server.child.killed, error));
      if (answer === undefined) return;
      assert.equal(answer, "done", `${tenant}'s ${store}`);
      slot.allowed = [state];
    }
  }

  // What has once been read must stay, too.
  async check(server, slots, when) {
    for (const slot of slots) {
      const found = await server.read(this.tenant, this.store, slot.id);
      assert.ok(slot.allowed.includes(found), `${when}, ${this.tenant}'s ${this.store} ${slot.id} is ${found}, not ${slot.allowed.join(" or ")}`);
      slot.allowed = [found];
    }
    this.unchecked.clear();
  }
}

test(`${ROUNDS} kills under concurrent writes lose no acknowledged write, and tear none`, async (t) => {
  // One tenant lives through it all. The others come one by one, so that files are made during a kill too.
  const newcomers = Array.from({ length: Math.ceil(ROUNDS / ROUNDS_PER_NEWCOMER) }, (_, i) => `new${i}`);
  const [dir, data, random] = [tempDir(t, tenants(["old", ...newcomers])), tempDir(t), seeded(SEED)];
  const writersOf = (tenant, number) => STORES.map((store) => new Writer(tenant, store, number, 1 + random(1e9)));
  const [old, fresh] = [[0, 1].flatMap((number) => writersOf("old", number)), newcomers.map((name) => writersOf(name, 0))];
  const all = [...old, ...fresh.flat()];
  let answers = 0;

  for (let round = 0; round < ROUNDS; round++) {
    const server = await serveStores(t, dir, data, [], { threads: [1, 2, 2, 4][random(4)] });
    // Now and then it is killed while it recovers from the last kill.
    if (round % 16 === 9) {
      const reading = old.map(({ tenant, store }) => server.read(tenant, store, 0).catch(() => {}));
      await reading[random(reading.length)];
      await server.crash();
      continue;
    }
    await Promise.all(all.map((writer) => writer.check(server, writer.unchecked, `in round ${round}`)));

    // The kill follows an answer of each store in turn, which is when a write that lags would be lost.
    let left = 1 + random(4);
    const onAnswer = (store) => {
      answers++;
      if (store === STORES[round % STORES.length] && !--left) server.child.kill("SIGKILL");
    };
    await Promise.all([...old, ...fresh[Math.floor(round / ROUNDS_PER_NEWCOMER)]].map((writer) => writer.write(server, onAnswer)));
    await server.crash();
  }

  for (const when of ["after the last kill", "after a clean stop"]) {
    const server = await serveStores(t, dir, data);
    await inParallel(all.length, 16, (i) => all[i].check(server, all[i].slots, when));
    await server.stop();
  }
  t.diagnostic(`${answers} changes were acknowledged`);
});
