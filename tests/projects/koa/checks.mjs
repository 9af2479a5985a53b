// Koa on node:http, with koa-compress, signed cookies, a zip from archiver, and winston.
import assert from "node:assert/strict";
import { inflateRawSync } from "node:zlib";

export default {
  async "compresses a body once"(t) {
    for (const coding of ["gzip", "br"]) {
      const response = await t.fetch("/text", { headers: { "accept-encoding": coding } });
      assert.equal(response.headers.get("content-encoding"), coding);
      assert.equal(await response.text(), "é".repeat(100000));
    }
  },

  async "signs cookies"(t) {
    const cookie = (await t.fetch("/visit")).headers.getSetCookie().map((line) => line.split(";")[0]).join("; ");
    assert.deepEqual(await (await t.fetch("/visit", { headers: { cookie } })).json(), { visits: 2 });
    assert.deepEqual(await (await t.fetch("/visit", { headers: { cookie: cookie.replace("=1", "=7") } })).json(), { visits: 1 });
  },

  async "streams a zip"(t) {
    const zip = Buffer.from(await (await t.fetch("/archive")).arrayBuffer());
    assert.equal(String(inflateRawSync(zip.subarray(30 + "digits.txt".length))), "0123456789".repeat(100000));
  },

  async "logs through a stream"(t) {
    assert.deepEqual(await (await t.fetch("/log")).json(), [{ level: "warn", message: "Zoë has 3" }]);
  },

  async "has a 404"(t) {
    assert.equal((await t.fetch("/missing")).status, 404);
  },
};
