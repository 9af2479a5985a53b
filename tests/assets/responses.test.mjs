// What a file's response has: its type, its validator, and all or part of its bytes.
import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { buffer } from "node:stream/consumers";
import { test } from "node:test";
import { askAll, message } from "../host/support.mjs";
import { hostProjects, project } from "./support.mjs";

const TYPES = {
  "a.css": "text/css; charset=utf-8", "a.mjs": "text/javascript; charset=utf-8", "a.js.map": "application/json", "A.PNG": "image/png",
  "a.wasm": "application/wasm", "a.woff2": "font/woff2", "a.webmanifest": "application/manifest+json", "a.ts": "video/mp2t",
  "a.unheard-of": undefined, "v1.css/plain": undefined,
};
const LARGE = createHash("shake128", { outputLength: 300001 }).update("large").digest();

test("responses", async (t) => {
  const files = { ...Object.fromEntries(Object.keys(TYPES).map((name) => [name, "x"])), "ten.txt": "0123456789", "empty.txt": "", "large.bin": LARGE };
  const server = await hostProjects(t, [project("site", files)], ["--access-log"]);
  const { etag } = (await server.request("site", "/ten.txt")).headers;
  const ask = (headers, target = "/ten.txt") => server.ask("site", target, { headers });

  await t.test("the type follows the extension", async () => {
    const types = {};
    for (const name of Object.keys(TYPES)) types[name] = (await server.request("site", `/${name}`)).headers["content-type"];
    assert.deepEqual(types, TYPES);
  });

  await t.test("HEAD has the headers of GET, also through the binding", async () => {
    for (const target of ["/ten.txt", "/via/ten.txt"]) {
      for (const method of ["GET", "HEAD"]) {
        const { headers: { date, connection, ...headers }, body } = await server.request("site", target, { method });
        assert.deepEqual([Boolean(date), connection, body], [true, "close", method === "GET" ? "0123456789" : ""]);
        assert.deepEqual(headers, {
          etag: `"${createHash("sha256").update("0123456789").digest("hex").slice(0, 32)}"`,
          "content-type": "text/plain; charset=utf-8",
          "cache-control": "public, max-age=0, must-revalidate",
          "accept-ranges": "bytes",
          "content-length": "10",
        });
      }
    }
    assert.equal((await server.request("site", "/empty.txt", { method: "HEAD" })).headers["content-length"], "0");
  });

  await t.test("a response to credentials is not marked as public", async () => {
    assert.equal((await server.request("site", "/ten.txt", { headers: { authorization: "Basic eA==" } })).headers["cache-control"], undefined);
  });

  await t.test("If-None-Match takes lists, weak tags and the star, and comes before Range", async () => {
    for (const value of [etag, `W/${etag}`, `"other", ${etag}`, "*"]) assert.equal(await ask({ "if-none-match": value, range: "bytes=1-2" }), "304");
    for (const value of ['"other"', etag.slice(1, -1), ""]) assert.equal(await ask({ "if-none-match": value }), "200 0123456789");
  });

  await t.test("one range is served, one past the end refused, and any other ignored", async () => {
    const [whole, refused] = ["200 undefined 0123456789", "416 bytes */10 "];
    const table = {
      "bytes=2-4": "206 bytes 2-4/10 234", "bytes=7-": "206 bytes 7-9/10 789", "bytes=-2": "206 bytes 8-9/10 89", "Bytes=9-9": "206 bytes 9-9/10 9",
      [`bytes=8-${"9".repeat(30)}`]: "206 bytes 8-9/10 89", "bytes=-99": "206 bytes 0-9/10 0123456789", "bytes=10-": refused, "bytes=-0": refused,
      "bytes=4-2": whole, "bytes=0-1,4-5": whole, "bytes=-": whole, "bytes=a-b": whole, "bytes=3": whole, "lines=1-2": whole,
    };
    const answers = {};
    for (const range of Object.keys(table)) {
      const { status, headers, body } = await server.request("site", "/ten.txt", { headers: { range } });
      answers[range] = `${status} ${headers["content-range"]} ${body}`;
    }
    assert.deepEqual(answers, table);
    assert.equal(await ask({ range: "bytes=0-" }, "/empty.txt"), "200");
  });

  await t.test("If-Range needs the strong tag", async () => {
    assert.equal(await ask({ range: "bytes=0-1", "if-range": etag }), "206 01");
    for (const value of [`W/${etag}`, '"other"', new Date().toUTCString()]) assert.equal(await ask({ range: "bytes=0-1", "if-range": value }), "200 0123456789");
  });

  await t.test("a large file and a large range come whole, also through the binding", async () => {
    for (const target of ["/large.bin", "/via/large.bin"]) {
      for (const [headers, expected] of [[{}, LARGE], [{ range: "bytes=70001-270000" }, LARGE.subarray(70001, 270001)]]) {
        const [response] = await once(server.open("site", target, { headers }).end(), "response");
        assert.ok((await buffer(response)).equals(expected));
      }
    }
  });

  await t.test("pipelined requests for assets and the script are answered in order", async () => {
    const messages = [message("site", "", "/ten.txt"), message("site", "", "/x"), message("site", "body", "/a.css"), message("site", "", "/a.css")];
    assert.deepEqual(await askAll(server.port, messages), ["200 0123456789", "200 script", "405 ", "200 x"]);
  });

  await t.test("a hit is counted and logged, but is neither an invocation nor forwarded", async () => {
    const names = ['requests_total{tenant="site",code="2xx"}', "request_duration_seconds_count", "invocations_total", "thread_forwarded_total", "cold_starts_total"];
    const read = () => Promise.all(names.map((name) => server.metric(name)));
    const before = await read();
    for (let i = 0; i < 4; i++) await ask({}, "/ten.txt?counted");
    assert.deepEqual((await read()).map((value, i) => value - before[i]), [4, 4, 0, 0, 0]);
    await server.logged(/site.*GET \/ten\.txt\?counted 200/);
  });
});
