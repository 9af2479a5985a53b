// _redirects, _headers and .assetsignore.
import assert from "node:assert/strict";
import { test } from "node:test";
import { hostProjects, project } from "./support.mjs";

const asWindowsSaves = (text) => `\ufeff${text.replaceAll("\n", "\r\n")}`;
const lines = (count, line) => Array.from({ length: count }, (_, i) => `${line(i)}\n`).join("");

const REDIRECTS = `/old /a.txt 301 # moved
/default\t/a.txt
/out https://example.com/x?own=1#top 303
/blog/:year/:slug /posts/:slug/:year 308
/blog/new/post /never
/files/* /:splat 307
/docs/*.pdf https://cdn.example.com/:splat
/café /menü
/same /a.txt 200
/page/* /page 200
/gone /none 200
/b.txt /a.txt
/only-one-word
/status /a.txt 404
/old /twice
https://example.com/x /a.txt
/proxy https://example.com/ 200
/* /index.html 200
/two/*/* /a.txt
/bare a.txt
`;

const HEADERS = `/*
  X-All: yes
  Vary: one
# A comment
/a.txt
  vary: two
  Cache-Control: no-store
  ! X-All
  ! ETag
/static/*
\tCache-Control: no-cache
/static/fixed/*
\t! Cache-Control
\tCache-Control: immutable
\tX-Rest: <:splat> at 12:30
https://:tenant.Example.com/:file
  X-Host: :tenant :file
http://example.com/
  X-Never: 1
/many
${lines(40, (i) => `  X-${i}: ${i}`)}  No colon
  Bad name: 1
  Content-Length: 5
`;

const IGNORE = `# notes
*.map
!keep.map
/top.txt
drafts/
docs/**/secret.*
logs/**
!logs/public.txt
\\#hash
v[0-9]?.txt   
sub/anchored.txt
`;
const CANDIDATES = ["a.map", "x/b.map", "keep.map", "top.txt", "x/top.txt", "drafts/a.txt", "x/drafts/a.txt", "y/drafts", "docs/secret.txt",
  "docs/a/b/secret.md", "x/docs/secret.txt", "logs/a.txt", "logs/public.txt", "logs/deep/public.txt", "#hash", "v1a.txt", "vaa.txt",
  "sub/anchored.txt", "x/sub/anchored.txt", "UPPER.MAP"];

test("rule files", async (t) => {
  const files = { "a.txt": "a", "b.txt": "b", "page.html": "page", "static/fixed/c.txt": "c", "static/d.txt": "d" };
  const server = await hostProjects(t, [
    project("redirects", { ...files, _redirects: asWindowsSaves(REDIRECTS) }),
    project("headers", { ...files, _headers: asWindowsSaves(HEADERS) }),
    project("ignore", { ...Object.fromEntries(CANDIDATES.map((name) => [name, "x"])), ".assetsignore": asWindowsSaves(IGNORE) }),
    project("limits", {
      _redirects: `${lines(2001, (i) => `/s${i} /to`)}${lines(101, (i) => `/d${i}/* /to`)}/long /${"x".repeat(2000)}\n`,
      _headers: lines(101, (i) => `/s${i}\n X-Rule: ${i}`),
    }),
    project("slow", { "a.txt": "a", _redirects: "/:a-:b-:c-:d-:e-:f/x /to" }),
    project("deep", { "a.txt": "a", _redirects: lines(100, (i) => `/*/v${i}/:name /${i}/:name`) }),
    project("wide", { "a.txt": "a", ".assetsignore": Buffer.from("\ufeffa.txt\n", "utf16le") }),
  ]);
  const headersOf = async (...request) => (await server.request(...request)).headers;
  const ignoredLines = (file) => [...server.log.matchAll(new RegExp(`${file}:(\\d+): ignoring`, "g"))].map((match) => Number(match[1]));

  await t.test("the first redirect that matches applies, before any file", () => server.table("redirects", {
    "/old": "301 /a.txt", "/old?q=1": "301 /a.txt?q=1", "/old/": "200 script", "/default": "302 /a.txt", "/b.txt": "302 /a.txt",
    "/out?q=1": "303 https://example.com/x?own=1#top", "/blog/2020/rye": "308 /posts/rye/2020", "/blog/new/post": "308 /posts/post/new",
    "/blog/2020": "200 script", "/blog/2020/a/b": "200 script", "/files/": "307 /", "/files/a/b%20c": "307 /a/b%20c",
    "/docs/a/b.pdf?q": "302 https://cdn.example.com/a/b?q", "/caf%C3%A9": "302 /men%C3%BC",
  }));

  await t.test("a splat cannot turn a path into another host", () => server.table("redirects", {
    "/files//evil.example": "307 /evil.example", "/files/\\evil.example": "307 /evil.example",
  }));

  await t.test("a rule with 200 serves its destination under the address that was asked for", () => server.table("redirects", {
    "/same": "200 a", "/page/any/thing": "200 page", "/gone": "404", "/via/same": "200 a",
  }));

  await t.test("each bad redirect is ignored, with a warning that has its line", async () => {
    await server.logged(/_redirects:20: .*must begin with/);
    assert.deepEqual(ignoredLines("redirects/public/_redirects"), [13, 14, 15, 16, 17, 18, 19, 20]);
    assert.match(server.log, /_redirects:15: ignoring this line: line 1 has the same source/);
  });

  await t.test("headers replace defaults, add up, and can be taken away", async () => {
    const a = await headersOf("headers", "/a.txt");
    assert.deepEqual([a.vary, a["cache-control"], a["x-all"], a.etag], ["one, two", "no-store", undefined, undefined]);
    assert.equal((await headersOf("headers", "/static/d.txt"))["cache-control"], "no-cache");
    const c = await headersOf("headers", "/static/fixed/c.txt");
    assert.deepEqual([c["cache-control"], c["x-rest"], c["x-all"]], ["immutable", "<c.txt> at 12:30", "yes"]);
  });

  await t.test("headers apply to redirects and the binding, but not to the script's responses", async () => {
    const answers = [];
    for (const target of ["/page.html", "/via/b.txt", "/via/none", "/none"]) answers.push((await headersOf("headers", target))["x-all"]);
    assert.deepEqual(answers, ["yes", "yes", "yes", undefined]);
    assert.equal((await headersOf("headers", "/via/many"))["x-39"], "39");
  });

  await t.test("a pattern with a host ignores the port and the letter case", async () => {
    assert.equal((await headersOf("headers.EXAMPLE.com:8080", "/b.txt"))["x-host"], "headers b.txt");
    assert.equal((await headersOf("headers", "/b.txt"))["x-host"], undefined);
  });

  await t.test("each bad line of _headers is ignored, with a warning", async () => {
    await server.logged(/_headers:63: /);
    assert.deepEqual(ignoredLines("headers/public/_headers"), [18, 61, 62, 63]);
  });

  await t.test("rules past Cloudflare's limits are ignored", async () => {
    await server.table("limits", { "/s1999": "302 /to", "/s2000": "200 script", "/d99/x": "302 /to", "/d100/x": "200 script", "/long": "200 script" });
    assert.deepEqual([(await headersOf("limits", "/s99"))["x-rule"], (await headersOf("limits", "/s100"))["x-rule"]], ["99", undefined]);
    await server.logged(/limits\/public\/_headers:201: /);
    assert.deepEqual(ignoredLines("limits/public/_redirects"), [2001, 2102, 2103]);
  });

  await t.test("a path that is too long, or too slow to match, is refused", async () => {
    assert.equal(await server.ask("slow", "/1-2-3-4-5-6/x"), "302 /to");
    assert.equal(await server.ask("slow", `/${"-".repeat(500)}/y`), "414");
    assert.equal(await server.ask("slow", `/${"-".repeat(30)}/y`), "414");
    assert.equal(await server.ask("deep", `${`/${"folder".repeat(15)}`.repeat(30)}/v99/leaf`), "302 /99/leaf");
    assert.equal(await server.ask("slow", `/a.txt?${"q".repeat(16384)}`), "414");
    assert.equal(await server.ask("slow", `/a.txt?${"q".repeat(16000)}`), "200 a");
  });

  await t.test(".assetsignore hides what git would, and the rule files", async () => {
    const hidden = [];
    for (const name of CANDIDATES) if ((await server.ask("ignore", `/${name.replace("#", "%23")}`)) !== "200 x") hidden.push(name);
    assert.deepEqual(hidden, ["a.map", "x/b.map", "top.txt", "drafts/a.txt", "x/drafts/a.txt", "docs/secret.txt", "docs/a/b/secret.md",
      "logs/a.txt", "logs/deep/public.txt", "#hash", "v1a.txt", "sub/anchored.txt", "UPPER.MAP"]);
    await server.table("ignore", { "/.assetsignore": "200 script" });
    await server.table("redirects", { "/_redirects": "200 script" });
    await server.table("headers", { "/_headers": "200 script" });
  });

  await t.test("a list in UTF-16 fails the version, and does not publish what it names", async () => {
    assert.equal((await server.request("wide", "/a.txt")).status, 500);
    await server.logged(/\.assetsignore: it is not UTF-8/);
  });
});
