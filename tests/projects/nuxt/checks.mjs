// Nuxt: rendering with data from its own API, a prerendered page, sealed sessions and errors.
import assert from "node:assert/strict";

export default {
  async "renders a page, and serves its scripts"(t) {
    const html = await (await t.fetch("/books/1")).text();
    assert.match(html, /<h1>Hello, Zoë&#39;s &lt;book&gt;<\/h1>/);
    const script = await t.fetch(/src="(\/_nuxt\/[^"]*)"/.exec(html)[1]);
    assert.match(script.headers.get("content-type"), /javascript/);
    assert.match(script.headers.get("cache-control"), /immutable/);
  },

  async "redirects to a prerendered page"(t) {
    assert.equal((await t.fetch("/old")).headers.get("location"), "/about");
    assert.match(await (await t.fetch("/about", { redirect: "follow" })).text(), /About the shop/);
  },

  async "keeps a session in a sealed cookie"(t) {
    const post = (name, cookie = "") =>
      t.fetch("/api/session", { method: "POST", headers: { "content-type": "application/json", cookie }, body: JSON.stringify({ name }) });
    const cookie = (await post("Ada")).headers.getSetCookie().at(-1).split(";")[0];
    assert.deepEqual(await (await post("Zoë", cookie)).json(), { names: ["Ada", "Zoë"] });
  },

  async "renders its error page"(t) {
    const response = await t.fetch("/books/2", { headers: { accept: "text/html" } });
    assert.equal(response.status, 404);
    assert.match(await response.text(), /No such book/);
  },
};
