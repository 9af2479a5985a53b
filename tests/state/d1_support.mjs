// A project whose requests are lists of calls of D1, and a client for it.
import assert from "node:assert/strict";

const source = (extra) => `${extra}
const calls = {
  raw: (db, sql, ...values) => db.prepare(sql).bind(...values).raw(),
  all: (db, sql, ...values) => db.prepare(sql).bind(...values).all(),
  batch: async (db, ...list) => (await db.batch(list.map((sql) => db.prepare(sql)))).map((result) => result.results),
  exec: async (db, script) => (await db.exec(script)).count,
  ...globalThis.more,
};
export default {
  async fetch(request, env) {
    const [binding, name, ...args] = await request.json();
    return Response.json(await calls[name](env[binding], ...args).catch((error) => error.message));
  },
};`;

// The files of a project in `folder`. `extra` may put further calls in globalThis.more.
export const project = (folder, databases = [{ binding: "DB", database_name: "shop" }], { extra = "", ...fields } = {}) => ({
  [`${folder}/wrangler.json`]: JSON.stringify({ main: "index.js", no_bundle: true, compatibility_date: "2026-01-01", d1_databases: databases, ...fields }),
  [`${folder}/index.js`]: source(extra),
});

// Each call gives its result, or the message of its error.
export function database(server, tenant, binding = "DB") {
  const send = (...call) => server.request(tenant, "/", { method: "POST", body: JSON.stringify([binding, ...call]) });
  const call = async (...args) => {
    const { status, body } = await send(...args);
    assert.equal(status, 200, body);
    return JSON.parse(body);
  };
  return {
    send,
    call,
    raw: (...args) => call("raw", ...args),
    async value(expression, ...values) {
      const rows = await call("raw", `SELECT ${expression}`, ...values);
      return typeof rows === "string" ? rows : rows[0][0];
    },
    async setUp(...statements) {
      const results = await call("batch", ...statements);
      assert.ok(Array.isArray(results), results);
    },
  };
}
