// One operation on a store for each request, and WebSockets that echo. A wrong result is an error.
import { DurableObject } from "cloudflare:workers";

const [KEYS, OBJECTS] = [1000, 8];
const FILE = new Uint8Array(16384).fill(7);
const TABLE = "CREATE TABLE IF NOT EXISTS items (id INTEGER PRIMARY KEY, value TEXT)";
const SELECT = "SELECT value FROM items WHERE id = ?";
const UPSERT = "INSERT OR REPLACE INTO items VALUES (?, ?)";
let count = 0;

// No two are equal, since SQLite does not write what is there already.
const fresh = (/** @type {number} */ id) => `${id}:${count++}:`.padEnd(100, "x");
const ids = Array.from({ length: KEYS }, (_, id) => id);

/** @param {number} id @param {string} value */
function check(id, value) {
  if (!value.startsWith(`${id}:`)) throw new Error(`${id} has the value ${value}`);
}

export class Items extends DurableObject {
  fill() {
    this.ctx.storage.sql.exec(TABLE);
    for (const id of ids) {
      this.ctx.storage.sql.exec(UPSERT, id, fresh(id));
      this.ctx.storage.kv.put(`k${id}`, fresh(id));
    }
  }

  /** @param {number} id */
  plain(id) {
    return `${id}:`;
  }

  /** @param {number} id */
  key(id) {
    return this.ctx.storage.get(`k${id}`);
  }

  /** @param {number} id */
  sql(id) {
    return this.ctx.storage.sql.exec(SELECT, id).one().value;
  }

  /** @param {number} id */
  async write(id) {
    const value = fresh(id);
    await this.ctx.storage.put(`k${id}`, value);
    return value;
  }

  /** @param {Request} request */
  async fetch(request) {
    const [, , , method, id] = request.url.split("/");
    if (method !== "hibernatable") return new Response(await this[/** @type {"key"} */ (method)](Number(id)));
    return upgrade((socket) => this.ctx.acceptWebSocket(socket));
  }

  /** @param {WebSocket} socket @param {string} message */
  webSocketMessage(socket, message) {
    socket.send(message);
  }

  webSocketClose() {}
}

/** @param {(socket: any) => void} accept */
function upgrade(accept) {
  const [webSocket, server] = Object.values(new WebSocketPair());
  accept(server);
  return new Response(null, /** @type {ResponseInit} */ ({ status: 101, webSocket }));
}

/** @param {any} env @param {number} number */
const object = (env, number) => env.ITEMS.get(env.ITEMS.idFromName(`items${number}`));

/** Each gives the value that `id` now has. @type {Record<string, (env: any, id: number) => Promise<string>>} */
const operations = {
  "kv-read": (env, id) => env.KV.get(`k${id}`),
  "d1-read": (env, id) => env.DB.prepare(SELECT).bind(id).first("value"),
  async "kv-write"(env, id) {
    const value = fresh(id);
    await env.KV.put(`k${id}`, value);
    return value;
  },
  async "d1-write"(env, id) {
    const value = fresh(id);
    await env.DB.prepare(UPSERT).bind(id, value).run();
    return value;
  },
  async "r2-write"(env, id) {
    const value = fresh(id), body = FILE.slice();
    new TextEncoder().encodeInto(value, body);
    await env.BUCKET.put(`k${id}`, body);
    return value;
  },
  "r2-read": async (env, id) => (await (await env.BUCKET.get(`k${id}`)).text()).slice(0, 100),
};
for (const method of ["plain", "key", "sql", "write"]) {
  operations[`method-${method}`] = (env, id) => object(env, id % OBJECTS)[method](id);
  operations[`fetch-${method}`] = async (env, id) => (await object(env, id % OBJECTS).fetch(`http://object/${method}/${id}`)).text();
}

/** What makes each store's data. @type {Record<string, (env: any) => Promise<unknown>>} */
const fillers = {
  async kv(env) {
    for (let id = 0; id < KEYS; id += 100) await Promise.all(ids.slice(id, id + 100).map((each) => operations["kv-write"](env, each)));
  },
  d1: (env) => env.DB.batch([env.DB.prepare(TABLE), ...ids.map((id) => env.DB.prepare(UPSERT).bind(id, fresh(id)))]),
  objects: (env) => Promise.all(ids.slice(0, OBJECTS).map((number) => object(env, number).fill())),
};

/** @type {Record<string, (request: Request, env: any, first: string, second: string) => unknown>} */
const others = {
  fill: (_, env, store) => fillers[store]?.(env),
  async readBack(_, env, write, read) {
    if ((await operations[write](env, 1)) !== (await operations[read](env, 1))) throw new Error(`${write} has stored nothing`);
  },
  plain: () => upgrade((socket) => {
    socket.accept();
    socket.addEventListener("message", (/** @type {MessageEvent} */ event) => socket.send(event.data));
  }),
  hibernatable: (request, env, number) => object(env, Number(number)).fetch(request),
  query: (_, env) => env.DB.prepare("WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT count(*) FROM n").first(),
  // Each of these keeps replacing one object of 4 MiB, or one value of 256 KiB.
  writes: (_, env) => Promise.all(ids.slice(0, 8).map(async (id) => {
    const body = new Uint8Array(id % 2 ? 4 << 20 : 256 << 10);
    for (;;) await (id % 2 ? env.BUCKET : env.KV).put(`flood${id}`, body.fill(count++));
  })),
};

let turn = 0;

export default {
  /** @param {Request} request @param {any} env */
  async fetch(request, env) {
    const [, , , name, first, second] = request.url.split("/");
    if (name in others) {
      const result = await others[name](request, env, first, second);
      return result instanceof Response ? result : new Response("ok");
    }
    // 377 has no factor in common with KEYS, so this visits each key, and out of order.
    const id = (turn = (turn + 377) % KEYS);
    check(id, await operations[name](env, id));
    return new Response("ok");
  },
};
