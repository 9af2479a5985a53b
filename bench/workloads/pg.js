// Queries through node-postgres to the server at DATABASE_URL.
import pg from "pg";

/** @type {any} */
let pool;

/** @param {any} database @returns {Promise<string>} */
const ask = async (database) => (await database.query("select $1::text || 'lo' as word", ["Hel"])).rows[0].word;

export default {
  /** @param {Request} request @param {{ DATABASE_URL: string }} env @param {{ waitUntil(work: Promise<unknown>): void }} ctx */
  async fetch(request, env, ctx) {
    const { pathname } = new URL(request.url);
    if (pathname === "/pool") return new Response(await ask((pool ??= new pg.Pool({ connectionString: env.DATABASE_URL }))));

    // The path is the number of queries to make on one new connection.
    const client = new pg.Client(env.DATABASE_URL);
    await client.connect();
    let word = "";
    for (let left = Number(pathname.slice(1)); left > 0; left--) word = await ask(client);
    ctx.waitUntil(client.end());
    return new Response(word);
  },
};
