// Keeps numbered records in every store. A record has several parts, which one write replaces together.
//
//   /STORE/put/SLOT/VERSION/SIZE, /STORE/remove/SLOT   answer "done" and the path
//   /STORE/get/SLOT                                    answers "OWNER VERSION", "absent" or "torn"
//
// A POST's body is run as a function of `env`.
import { DurableObject } from "cloudflare:workers";

const PARTS = [0, 1, 2];
const TABLE = "CREATE TABLE IF NOT EXISTS parts (slot INTEGER, part INTEGER, text TEXT, PRIMARY KEY (slot, part))";
const INSERT = "INSERT INTO parts VALUES (?, ?, ?)";
const SELECT = "SELECT text FROM parts WHERE slot = ? ORDER BY part";
const DELETE = "DELETE FROM parts WHERE slot = ?";

// Each few bytes of it say whose record it is, and which.
function partOf(owner, slot, version, size) {
  const label = `<${owner} ${slot} ${version} ${size}>`;
  return label.repeat(Math.ceil(size / PARTS.length / label.length));
}

function describe(slot, text) {
  if (!text) return "absent";
  const [, owner, version, size] = /^<(\S+) \d+ (\d+) (\d+)>/.exec(text) ?? [];
  return owner && text === partOf(owner, slot, version, size).repeat(PARTS.length) ? `${owner} ${version}` : "torn";
}

const keysOf = (slot) => PARTS.map((part) => `${slot}/${part}`);
const joined = (rows) => rows.map((row) => row.text).join("");
// Metadata is a part of the record too.
const noteOf = (text) => ({ start: text.slice(0, 60) });
const withNote = (text, note) => (note?.start === text.slice(0, note?.start.length) ? text : "torn");

// Each of these has an object's storage where the others have `env`.
const inObjects = {
  // Writes with no await between them are one change.
  keys: {
    put: (storage, slot, part) => keysOf(slot).forEach((key) => storage.put(key, part)),
    get: async (storage, slot) => [...(await storage.get(keysOf(slot))).values()].join(""),
    remove: (storage, slot) => storage.delete(keysOf(slot)),
  },
  transaction: {
    put: (storage, slot, part) => storage.transaction(async (transaction) => {
      for (const key of keysOf(slot)) await transaction.put(key, part);
    }),
    get: (storage, slot) => inObjects.keys.get(storage, slot),
    remove: (storage, slot) => inObjects.keys.remove(storage, slot),
  },
  sql: {
    put: (storage, slot, part) => storage.transactionSync(() => {
      storage.sql.exec(TABLE);
      storage.sql.exec(DELETE, slot);
      for (const number of PARTS) storage.sql.exec(INSERT, slot, number, part);
    }),
    get: (storage, slot) => joined(storage.sql.exec(SELECT, slot).toArray()),
    remove: (storage, slot) => void storage.sql.exec(DELETE, slot),
  },
};

export class Records extends DurableObject {
  run(store, verb, slot, part) {
    return inObjects[store][verb](this.ctx.storage, slot, part);
  }
}

const stores = {
  kv: {
    put: (env, slot, part) => env.KV.put(`${slot}`, part.repeat(PARTS.length), { metadata: noteOf(part) }),
    get: (env, slot) => env.KV.getWithMetadata(`${slot}`).then(({ value, metadata }) => value && withNote(value, metadata)),
    remove: (env, slot) => env.KV.delete(`${slot}`),
  },
  d1: {
    put: (env, slot, part) => env.DB.batch([
      env.DB.prepare(TABLE), env.DB.prepare(DELETE).bind(slot), ...PARTS.map((number) => env.DB.prepare(INSERT).bind(slot, number, part)),
    ]),
    get: async (env, slot) => joined((await env.DB.prepare(SELECT).bind(slot).all()).results),
    remove: (env, slot) => env.DB.prepare(DELETE).bind(slot).run(),
  },
  r2: {
    put: (env, slot, part) => env.BUCKET.put(`${slot}`, part.repeat(PARTS.length), { customMetadata: noteOf(part) }),
    get: (env, slot) => env.BUCKET.get(`${slot}`).then(async (object) => object && withNote(await object.text(), object.customMetadata)),
    remove: (env, slot) => env.BUCKET.delete(`${slot}`),
  },
  multipart: {
    async put(env, slot, part) {
      const upload = await env.BUCKET.createMultipartUpload(`${slot}m`, { customMetadata: noteOf(part) });
      try {
        await upload.complete([await upload.uploadPart(1, part.repeat(PARTS.length))]);
      } catch (error) {
        await upload.abort().catch(() => {});
        throw error;
      }
    },
    get: (env, slot) => stores.r2.get(env, `${slot}m`),
    remove: (env, slot) => stores.r2.remove(env, `${slot}m`),
  },
};
for (const store of Object.keys(inObjects)) {
  const call = (verb) => (env, slot, part) => env.RECORDS.get(env.RECORDS.idFromName(store)).run(store, verb, slot, part);
  stores[store] = { put: call("put"), get: call("get"), remove: call("remove") };
}

async function answer(request, env) {
  if (request.method === "POST") return JSON.stringify(await (async () => {}).constructor("env", await request.text())(env));
  const { hostname, pathname } = new URL(request.url);
  const [, store, verb, slot, version, size] = pathname.split("/");
  const part = verb === "put" ? partOf(hostname.split(".")[0], slot, version, size) : undefined;
  const result = await stores[store][verb](env, Number(slot), part).catch((error) => {
    if (verb === "put" || !/no such table/.test(error.message)) throw error;
  });
  return verb === "get" ? describe(slot, result) : `done ${pathname}`;
}

export default {
  fetch: (request, env) => answer(request, env).then((text) => new Response(text), (error) => new Response(error.message, { status: 500 })),
};
