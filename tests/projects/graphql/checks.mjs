// GraphQL Yoga with Postgres.js, whose client for each request is never closed.
import assert from "node:assert/strict";
import { startPostgres } from "../postgres/database.mjs";

export const setup = async (t) => ({ DATABASE_URL: await startPostgres(t, "create table books (id serial, title text)") });

const ask = (t, query, accept = "application/json") =>
  t.fetch("/graphql", { method: "POST", headers: { "content-type": "application/json", accept }, body: JSON.stringify({ query }) });

export default {
  async "writes and reads"(t) {
    assert.deepEqual(await (await ask(t, 'mutation { add(title: "Zoë") { id } }')).json(), { data: { add: { id: 1 } } });
    assert.deepEqual(await (await ask(t, "{ books { title } }")).json(), { data: { books: [{ title: "Zoë" }] } });
  },

  async "streams a cursor as events"(t) {
    const events = await (await ask(t, "subscription { count(to: 3) }", "text/event-stream")).text();
    assert.deepEqual(events.match(/"count":\d/g), ['"count":1', '"count":2', '"count":3']);
  },

  async "takes more requests than the database has connections"(t) {
    for (let i = 0; i < 150; i++) assert.equal((await (await ask(t, "{ books { id } }")).json()).errors, undefined);
  },
};
