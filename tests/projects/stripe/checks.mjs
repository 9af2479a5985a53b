// The Node.js builds of Stripe's library and of axios, which use node:http, zlib and crypto, against a mock.
import assert from "node:assert/strict";
import { createHmac } from "node:crypto";
import http from "node:http";
import { text } from "node:stream/consumers";
import { gzipSync } from "node:zlib";

export async function setup(t) {
  const api = http.createServer(async (request, response) => {
    const body = await text(request);
    if (request.url === "/moved") response.writeHead(307, { location: "/zipped" }).end();
    if (request.url === "/zipped") response.writeHead(200, { "content-encoding": "gzip" }).end(gzipSync(body));
    if (request.url === "/v1/customers") response.end(JSON.stringify(Object.fromEntries(new URLSearchParams(body))));
  });
  return { API_URL: `http://127.0.0.1:${await t.mock(api)}` };
}

const json = async (t, target, init) => (await t.fetch(target, init)).json();

export default {
  async "Stripe posts a form"(t) {
    assert.deepEqual(await json(t, "/customer"), { name: "Zoë", "metadata[plan]": "a&b" });
  },

  async "Stripe verifies a webhook"(t) {
    const body = '{"id":"evt_1"}', now = Math.floor(Date.now() / 1000);
    const headers = { "stripe-signature": `t=${now},v1=${createHmac("sha256", "example-secret").update(`${now}.${body}`).digest("hex")}` };
    assert.deepEqual(await json(t, "/webhook", { method: "POST", headers, body }), { id: "evt_1" });
    assert.deepEqual(await json(t, "/webhook", { method: "POST", headers, body: "{}" }), { error: "StripeSignatureVerificationError" });
  },

  async "axios follows a redirect, and decodes the answer"(t) {
    assert.deepEqual(await json(t, "/redirected"), { name: "Zoë" });
  },

  async "axios gives up at its timeout"(t) {
    assert.deepEqual(await json(t, "/slow"), { error: "ECONNABORTED" });
  },
};
