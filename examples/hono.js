// A Hono app. Bundle it first: docs/getting-started.md has the commands.
import { Hono } from "hono";

/** @type {Hono<{ Bindings: { GREETING?: string } }>} */
const app = new Hono();

app.get("/users/:id", (c) => c.json({ id: c.req.param("id"), greeting: c.env.GREETING ?? "Hi" }));

export default app;
