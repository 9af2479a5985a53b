// A tenant that uses every store. Each path calls one of its actions, with the query as the argument.
import { DurableObject } from "cloudflare:workers";

const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
// Large enough for R2 to keep it in a file.
const large = (word) => word.repeat(200000 / word.length);
const CACHED = "https://cache.example/word";
let remembered = null;

export class Room extends DurableObject {
  async write(word, alarm) {
    this.word = word;
    this.ctx.storage.sql.exec("CREATE TABLE IF NOT EXISTS words (word); DELETE FROM words");
    this.ctx.storage.sql.exec("INSERT INTO words VALUES (?)", word);
    await this.ctx.storage.put("word", { word, at: new Date(0) });
    if (alarm) await this.ctx.storage.setAlarm(alarm);
  }

  async read() {
    const value = await this.ctx.storage.get("word");
    if (value && value.at.getTime() !== 0) throw new Error("a date has changed");
    return value ? [value.word, this.ctx.storage.sql.exec("SELECT word FROM words").one().word] : null;
  }

  remembered() {
    return this.word ?? null;
  }

  async fetch(request) {
    if (!request.headers.has("upgrade")) return Response.json((await this.write("queued")) ?? null);
    const [client, server] = Object.values(new WebSocketPair());
    this.ctx.acceptWebSocket(server);
    return new Response(null, { status: 101, webSocket: client });
  }

  webSocketMessage() {
    return this.write("message");
  }

  webSocketClose() {
    return this.write("closed");
  }

  alarm() {
    console.log(`the alarm rang for ${this.ctx.storage.kv.get("word").word}`);
  }

  // It writes more than a connection's cache holds, so that part of it reaches the log.
  async holdOpen() {
    await this.ctx.storage.transaction(async () => {
      this.ctx.storage.sql.exec("UPDATE words SET word = 'uncommitted'; CREATE TABLE filler AS SELECT zeroblob(1500000) UNION ALL SELECT zeroblob(1500000)");
      console.log("the transaction is open");
      await sleep(25000);
    });
  }

  async writeForEver() {
    for (;;) await Promise.all([this.write("straggler"), this.env.KV.put("word", "straggler")]);
  }
}

const room = (env, name = "lobby") => env.ROOMS.get(env.ROOMS.idFromName(name));

const actions = {
  async write(env, word) {
    const unique = env.ROOMS.newUniqueId();
    remembered = word;
    await caches.default.put(CACHED, new Response(word, { headers: { "cache-control": "max-age=600" } }));
    await env.DB.batch(["CREATE TABLE IF NOT EXISTS words (word)", "DELETE FROM words", `INSERT INTO words VALUES ('${word}')`].map((sql) => env.DB.prepare(sql)));
    await Promise.all([env.KV.put("word", word, { metadata: { word } }), env.KV.put("unique", String(unique)), env.BUCKET.put("small", word),
      env.BUCKET.put("large", large(word), { customMetadata: { word } }), room(env).write(word), env.ROOMS.get(unique).write(word)]);
  },

  // The words that the stores have, which is one word if they agree.
  async read(env) {
    const { value, metadata } = await env.KV.getWithMetadata("word");
    if (!value) return [];
    const object = await env.BUCKET.get("large");
    const { word } = object.customMetadata;
    return [...new Set([value, metadata?.word, await env.DB.prepare("SELECT word FROM words").first("word"), await (await env.BUCKET.get("small")).text(),
      (await object.text()) === large(word) ? word : "torn", ...await room(env).read(), ...await env.ROOMS.get(env.ROOMS.idFromString(await env.KV.get("unique"))).read()])];
  },

  word: (env) => env.KV.get("word"),
  remembered: async (env) => [remembered, await room(env).remembered(), (await (await caches.default.match(CACHED))?.text()) ?? null],
  setAlarm: (env, ms) => room(env, "sleeper").write("sleeper", Date.now() + Number(ms)),
  holdOpen: (env) => room(env).holdOpen(),
  writeForEver: (env) => room(env).writeForEver(),
  // The calls cannot start while this instance computes.
  async callAndSpin(env) {
    room(env).write("queued");
    room(env).fetch("https://room/");
    for (let i = 0; i < 20; i++) await null;
    console.log("the call is on its way");
    for (;;);
  },

  // A table of several steps' size, each of whose rows has the number of the last round that was committed.
  fill: (env) => env.DB.exec(`CREATE TABLE rounds AS WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 2000) SELECT 0 AS round, zeroblob(3000) AS filler FROM n`),
  async round(env) {
    const [round] = await Promise.all([env.DB.prepare("UPDATE rounds SET round = round + 1 WHERE rowid % 5 = 0 RETURNING round").first("round"), env.BUCKET.put("churn", large("churn"))]);
    return round;
  },
  async rounds(env) {
    const { results } = await env.DB.prepare("SELECT DISTINCT round FROM rounds WHERE rowid % 5 = 0").all();
    return { rounds: results.map(({ round }) => round), churn: (await (await env.BUCKET.get("churn")).text()) === large("churn") };
  },

  async noise(env, mib) {
    const bytes = new Uint8Array(mib << 20);
    for (let at = 0; at < bytes.length; at += 65536) crypto.getRandomValues(bytes.subarray(at, at + 65536));
    await env.BUCKET.put("noise", bytes);
  },
};

export default {
  async fetch(request, env) {
    if (request.headers.has("upgrade")) return room(env).fetch(request);
    const { pathname, search } = new URL(request.url);
    return Response.json((await actions[pathname.slice(1)](env, search.slice(1))) ?? null);
  },
};
