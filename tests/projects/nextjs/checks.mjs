// Next.js through OpenNext: server components, streaming, an action, a route, middleware and the pages router.
import assert from "node:assert/strict";

const page = async (t, target, headers) => (await t.fetch(target, { headers })).text();

export default {
  async "streams pages, each with its own request's cookies"(t) {
    const names = ["Ada", "Bo", "Cy", "Di"];
    const pages = await Promise.all(names.map((name) => page(t, "/", { cookie: `name=${name}` })));
    names.forEach((name, i) => assert.match(pages[i], new RegExp(`<h1>Hello, ${name}</h1>.*late for ${name}`, "s")));
  },

  async "serves a static page and its scripts"(t) {
    const html = await page(t, "/about");
    assert.match(html, /<h1>About the shop<\/h1>/);
    assert.match((await t.fetch(/src="(\/_next\/[^"]*)"/.exec(html)[1])).headers.get("content-type"), /javascript/);
  },

  async "runs a form's action"(t) {
    const body = new FormData();
    body.set(/name="(\$ACTION_ID_\w+)"/.exec(await page(t, "/"))[1], "");
    body.set("name", "Eve");
    const response = await t.fetch("/", { method: "POST", headers: { origin: t.url }, body });
    assert.match(response.headers.get("set-cookie"), /^name=Eve/);
  },

  async "answers from a route handler"(t) {
    const response = await t.fetch("/api/echo", { method: "POST", body: '{"name":"Zoë"}' });
    assert.deepEqual(await response.json(), { name: "Zoë", greeting: "Hello" });
  },

  async "runs middleware, the pages router and the 404 page"(t) {
    assert.match((await t.fetch("/private")).headers.get("location"), /\/about$/);
    assert.match(await page(t, "/legacy?word=caf%C3%A9"), /<h1>café<\/h1>/);
    assert.equal((await t.fetch("/missing")).status, 404);
  },
};
