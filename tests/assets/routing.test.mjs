// Who answers a request, and with which file.
import assert from "node:assert/strict";
import { test } from "node:test";
import { hostProjects, project } from "./support.mjs";

const PAGES = ["index.html", "file.html", "dir/index.html", "both.html", "both/index.html", "bare", "bare.html"];
const SITE = ["index.html", "404.html", "docs/404.html", "a.txt", "api/open.txt", "api/guarded.txt"];
const NAMES = ["a b.txt", "é.txt", "100%.txt", "a@b.txt", ".well-known/x.txt"];
const NAVIGATE = { headers: { "sec-fetch-mode": "navigate" } };
const VIA = { headers: { "x-via": "1" } };
const SPA = { not_found_handling: "single-page-application" };

const CALLER = "export default { fetch: (request, env) => env.SITE.fetch(request) };";
const BINDING = `export default {
  async fetch(request, { ASSETS }) {
    const show = async (...args) => {
      try {
        const response = await ASSETS.fetch(...args);
        return [response.status, response.statusText, response.url, response.redirected, response.body && await response.text()];
      } catch (error) {
        return error.name;
      }
    };
    const { headers } = await ASSETS.fetch("http://x/file");
    let frozen = false;
    try { headers.set("a", "b"); } catch { frozen = true; }
    return Response.json({
      string: await show("https://x/file?q#f"),
      url: await show(new URL("http://x/file.html")),
      manual: await show("http://x/file.html", { redirect: "manual" }),
      error: await show("http://x/file.html", { redirect: "error" }),
      head: await show(new Request("http://x/file", { method: "HEAD" })),
      post: await show("http://x/file", { method: "POST", body: "x" }),
      missing: await show("http://x/none"),
      unchanged: await show("http://x/file", { headers: { "if-none-match": headers.get("etag") } }),
      relative: await show("/file"),
      loop: await show("http://x/loop"),
      aborted: await show("http://x/file", { signal: AbortSignal.abort() }),
      frozen,
      length: headers.get("content-length"),
    });
  },
};`;

test("routing", async (t) => {
  const server = await hostProjects(t, [
    project("auto", PAGES, {}, { script: null }),
    project("force", PAGES, { html_handling: "force-trailing-slash" }, { script: null }),
    project("drop", PAGES, { html_handling: "drop-trailing-slash" }, { script: null }),
    project("plain", PAGES, { html_handling: "none" }, { script: null }),
    project("names", NAMES, {}, { script: null }),
    project("based", PAGES, { base_path: "/app", ...SPA }),
    project("none", SITE),
    project("pages", SITE, { not_found_handling: "404-page" }),
    project("spa", SITE, SPA),
    project("old", SITE, SPA, { compatibility_date: "2025-03-31" }),
    project("off", SITE, SPA, { compatibility_flags: ["assets_navigation_has_no_effect"] }),
    project("first", SITE, { run_worker_first: true }),
    project("some", SITE, { ...SPA, run_worker_first: ["/api/*", "/*/edit/*", "!/api/open*"] }),
    project("caller", ["own.txt"], {}, { script: CALLER, services: [{ binding: "SITE", service: "none" }] }),
    { "weft.ini": "[none]\ncallers = caller\n" },
    project("binding", { "file.html": "page", _redirects: "/loop /loop" }, {}, { script: BINDING }),
  ]);

  await t.test("by default a file has no slash and a folder has one", () => server.table("auto", {
    "/": "200 index.html", "/index": "307 /", "/index.html?a=b": "307 /?a=b",
    "/file": "200 file.html", "/file.html": "307 /file", "/file/": "307 /file", "/file/index": "307 /file", "/file/index.html": "307 /file",
    "/dir/": "200 dir/index.html", "/dir": "307 /dir/", "/dir.html": "307 /dir/", "/dir/index": "307 /dir/", "/dir/index.html": "307 /dir/",
    "/both": "200 both.html", "/both/": "200 both/index.html", "/bare": "200 bare", "/bare.html": "200 bare.html", "/none": "404",
  }));

  await t.test("force-trailing-slash gives each page a slash", () => server.table("force", {
    "/": "200 index.html", "/file/": "200 file.html", "/file": "307 /file/", "/file.html": "307 /file/", "/file/index.html": "307 /file/",
    "/dir/": "200 dir/index.html", "/dir": "307 /dir/", "/dir/index": "307 /dir/",
    "/both/": "200 both/index.html", "/both": "307 /both/", "/both.html": "200 both.html", "/bare": "200 bare",
  }));

  await t.test("drop-trailing-slash gives only the root one", () => server.table("drop", {
    "/": "200 index.html", "/index": "307 /", "/index.html": "307 /", "/file": "200 file.html", "/file/": "307 /file",
    "/dir": "200 dir/index.html", "/dir/": "307 /dir", "/dir.html": "307 /dir", "/dir/index.html": "307 /dir",
    "/both": "200 both.html", "/both/": "307 /both", "/both/index.html": "200 both/index.html",
  }));

  await t.test("with no HTML handling a path is a file's name", () => server.table("plain", {
    "/": "404", "/index.html": "200 index.html", "/file": "404", "/file.html": "200 file.html", "/dir/": "404",
  }));

  await t.test("a file has one spelling, and the others redirect to it", () => server.table("names", {
    "/a%20b.txt": "200 a b.txt", "/%C3%A9.txt": "200 é.txt", "/%c3%a9.txt": "307 /%C3%A9.txt", "/%61%20b.txt?x": "307 /a%20b.txt?x",
    "/100%25.txt": "200 100%.txt", "/100%.txt": "307 /100%25.txt", "/a@b.txt": "307 /a%40b.txt", "//a%20b.txt": "307 /a%20b.txt",
    "/.well-known/x.txt": "200 .well-known/x.txt", "/.well-known%2Fx.txt": "307 /.well-known/x.txt", "/x/../a%20b.txt": "200 a b.txt",
    "/%E9.txt": "404", "/a%20b.txt%00": "404", "/A%20B.txt": "404",
  }));

  await t.test("a base path moves all the assets below it", () => server.table("based", {
    "/app/": "200 index.html", "/app": "307 /app/", "/app/file": "200 file.html", "/app/dir": "307 /app/dir/",
    "/app/none": "200 index.html", "/file": "200 script", "/apple": "200 script",
  }, NAVIGATE));

  await t.test("what is no file goes to the script, whose binding applies not_found_handling", async () => {
    for (const tenant of ["none", "pages", "spa"]) await server.table(tenant, { "/a.txt": "200 a.txt", "/x": "200 script" });
    await server.table("none", { "/x": "404" }, VIA);
    await server.table("pages", { "/x": "404 404.html", "/docs/a/b": "404 docs/404.html", "/docs": "404 404.html" }, VIA);
    await server.table("spa", { "/x/y": "200 index.html" }, VIA);
  });

  await t.test("a navigation gets not_found_handling at once, if the date and flags say so", async () => {
    const answers = [];
    for (const tenant of ["none", "pages", "spa", "old", "off"]) answers.push(await server.ask(tenant, "/x", NAVIGATE));
    assert.deepEqual(answers, ["200 script", "404 404.html", "200 index.html", "200 script", "200 script"]);
  });

  await t.test("only GET and HEAD get a file, and other methods reach the script where there is none", async () => {
    await server.table("none", { "/a.txt": "405", "/index.html": "405", "/x": "200 script" }, { method: "POST", body: "x".repeat(1000) });
    assert.equal((await server.request("none", "/a.txt", { method: "OPTIONS" })).headers.allow, "GET, HEAD");
  });

  await t.test("run_worker_first: true gives the script every request", async () => {
    await server.table("first", { "/a.txt": "200 script", "/via/a.txt": "200 a.txt" });
  });

  await t.test("with patterns the script gets only what they match and no negative one does", () => server.table("some", {
    "/api/guarded.txt": "200 script", "/api/none": "200 script", "/a/b/edit/c": "200 script", "/api/open.txt": "200 api/open.txt",
    "/api/opening": "200 index.html", "/a.txt": "200 a.txt", "/x": "200 index.html",
  }));

  await t.test("no other spelling of a guarded path gets its file", () => server.table("some", {
    "/%61pi/guarded.txt": "307 /api/guarded.txt", "//api/guarded.txt": "307 /api/guarded.txt", "/api%2Fguarded.txt": "307 /api/guarded.txt",
    "/x/../api/guarded.txt": "200 script", "/api/open/%2e%2e/guarded.txt": "200 script", "/api\\guarded.txt": "200 script",
  }));

  await t.test("a service binding reaches the assets before the script", () => server.table("caller", {
    "/a.txt": "200 a.txt", "/index.html": "307 /", "/x": "200 script",
  }));

  await t.test("the binding is a fetch() that stays among the assets", async () => {
    assert.deepEqual(JSON.parse((await server.request("binding", "/run")).body), {
      string: [200, "OK", "https://x/file?q", false, "page"],
      url: [200, "OK", "http://x/file", true, "page"],
      manual: [307, "Temporary Redirect", "http://x/file.html", false, null],
      error: "TypeError",
      head: [200, "OK", "http://x/file", false, null],
      post: [405, "Method Not Allowed", "http://x/file", false, null],
      missing: [404, "Not Found", "http://x/none", false, null],
      unchanged: [304, "Not Modified", "http://x/file", false, null],
      relative: "TypeError",
      loop: "TypeError",
      aborted: "AbortError",
      frozen: true,
      length: "4",
    });
  });
});
