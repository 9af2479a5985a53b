// R2 on a mock of S3: what is sent, and what comes of a store that fails. tests/s3 has a real server.
/* global FixedLengthStream, scheduler */
import assert from "node:assert/strict";
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import https from "node:https";
import { buffer } from "node:stream/consumers";
import { test } from "node:test";
import { host, succeeds } from "../host/support.mjs";
import { ROOT, eventually, listen, run, tempDir } from "../support/weft.mjs";
import { download, inTenant, tenants } from "./r2/support.mjs";

const env = { AWS_ACCESS_KEY_ID: "HIDDENID", AWS_SECRET_ACCESS_KEY: "HIDDENSECRET", AWS_SESSION_TOKEN: "HIDDENTOKEN", AWS_REGION: "eu-test-1" };
const unavailable = (method, why) => `Error: ${method}: the object store is unavailable: ${why} (10043)`;
const NOT_S3 = "the object store gave an answer that is not S3's (10001)";
const getText = async (bucket, _, options) => (await bucket.get("k", options)).text();
const object = (response, body, headers, status = 200) => response.writeHead(status, { etag: '"e"', "content-length": body.length, ...headers }).end(body);
const refuse = (response, status, code) => response.writeHead(status).end(`<Error><Code>${code}</Code><Message>HIDDENID</Message><Token-0>HIDDENTOKEN</Token-0></Error>`);

test("R2 on S3", async (t) => {
  let answer, requests;
  const store = http.createServer((request, response) => (requests.push(request), answer(request, response)));
  const port = await listen(t, store);
  const data = tempDir(t);
  // The tenants may not reach loopback themselves.
  const server = await host(t, tenants("app"), ["--data-dir", data, "--r2-url", `http://127.0.0.1:${port}/bucket/root?timeout-ms=700`], { threads: 1, env });
  const given = (handler, steps, ...args) => (([answer, requests] = [handler, []]), inTenant(server, "app", steps, ...args));
  const targets = () => requests.map(({ method, url }) => `${method} ${url}`);

  await t.test("a request is signed, and names only its tenant's folder", async () => {
    assert.equal(await given((request, response) => object(response, ""), async (bucket) => (await bucket.put("../%2f é", "x", { customMetadata: { a: "é =" } })).etag), "e");
    const [{ headers }] = requests;
    assert.deepEqual(targets(), ["PUT /bucket/root/v1/app/files/k.-.-._%21l2f%21g~c3~a9"]);
    assert.match(headers.authorization, /^AWS4-HMAC-SHA256 Credential=HIDDENID\/\d{8}\/eu-test-1\/s3\/aws4_request,SignedHeaders=content-type;host;x-amz-content-sha256;x-amz-date;x-amz-meta-weft;x-amz-security-token,Signature=[\da-f]{64}$/);
    assert.match(headers["x-amz-meta-weft"], /^\{"custom":\{"a":"\\u00e9\\u0020\\u003d"\},"version":"[\da-f]{32}","uploaded":\d+\}$/);
    assert.equal(headers["x-amz-security-token"], "HIDDENTOKEN");
  });

  await t.test("a name that is too long for S3, or an upload's identifier that is a path, is not sent", async () => {
    const steps = (bucket, { outcome }) => Promise.all([() => bucket.put("é".repeat(200), ""), () => bucket.resumeMultipartUpload("k", "../x").uploadPart(1, new Uint8Array(1e6))].map(outcome));
    assert.deepEqual(await given(assert.fail, steps), [
      "Error: put: The specified object name is not valid: its name in the object store would have over 1024 bytes. (10020)",
      "Error: uploadPart: The specified multipart upload does not exist. (10024)",
    ]);
  });

  await t.test("a refusal gives its status and code, and nothing else of the store's", async () => {
    assert.equal(await given((_, response) => refuse(response, 403, "InvalidAccessKeyId"), getText), "Error: get: the object store answered 403 InvalidAccessKeyId (10001)");
    assert.equal(await given((_, response) => refuse(response, 404, "NoSuchBucket"), getText), "Error: get: the object store answered 404 NoSuchBucket (10001)");
    assert.equal(await given((_, response) => response.writeHead(307, { location: "/elsewhere" }).end(), getText), "Error: get: the object store answered 307 (10001)");
    const stalled = (bucket) => bucket.put("k", new FixedLengthStream(1e6).readable);
    assert.equal(await given((_, response) => refuse(response, 403, "AccessDenied"), stalled), "Error: put: the object store answered 403 AccessDenied (10001)");
    await server.logged(/r2-url: 127\.0\.0\.1:\d+: it refuses the credentials/);
  });

  await t.test("an error of the store's is tried twice more, but not for a conditional write", async () => {
    assert.equal(await given((_, response) => (requests.length < 3 ? refuse(response, 503, "SlowDown") : object(response, "abc")), getText), "abc");
    const create = (bucket) => bucket.put("k", "x", { onlyIf: { etagDoesNotMatch: "*" } });
    assert.equal(await given(({ method }, response) => refuse(response, method === "HEAD" ? 404 : 500, "InternalError"), create), "Error: put: the object store answered 500 InternalError (10043)");
    assert.deepEqual(requests.map(({ headers }) => headers["if-none-match"]), [undefined, "*"]);
  });

  await t.test("an answer with other bytes than were asked for, or that is not S3's, is an error", async () => {
    const range = { range: { offset: 1, length: 2 } };
    assert.equal(await given((_, response) => object(response, "abcd"), getText, range), `Error: get: ${NOT_S3}`);
    assert.equal(await given((_, response) => object(response, "ab", { "content-range": "bytes 0-1/4" }, 206), getText, range), `Error: get: ${NOT_S3}`);
    assert.equal(await given((_, response) => response.end("<html>hello"), (bucket) => bucket.list()), `Error: list: ${NOT_S3}`);
    assert.equal(await given((_, response) => response.end("<L><IsTruncated>true</IsTruncated></L>"), (bucket) => bucket.list()), `Error: list: ${NOT_S3}`);
  });

  await t.test("an upload that fails after a status of 200 is not complete", async () => {
    const parts = "<L><IsTruncated>false</IsTruncated><Part><PartNumber>1</PartNumber><ETag>e</ETag><Size>1</Size></Part></L>";
    const handler = ({ method }, response) => (method === "GET" ? response.end(parts) : (response.write("  \n"), response.end('<?xml version="1.0"?><Error><Code>InternalError</Code></Error>')));
    const steps = (bucket) => bucket.resumeMultipartUpload("k", "id").complete([{ partNumber: 1, etag: "e" }]);
    assert.equal(await given(handler, steps), "Error: completeMultipartUpload: the object store answered 200 InternalError (10001)");
  });

  await t.test("a value with a wrong checksum never reaches the store whole", async () => {
    let whole;
    const handler = (request) => buffer(request).then(() => (whole = true), () => (whole = false));
    assert.match(await given(handler, (bucket) => bucket.put("k", new Uint8Array(2e6), { md5: "0".repeat(32) })), /\(10037\)$/);
    await eventually(() => whole !== undefined || !requests.length);
    assert.notEqual(whole, true);
  });

  await t.test("a store that hangs at any point is given up, but a slow script is waited for", async () => {
    const handler = (request, response) => {
      const key = request.url.split("/k")[1];
      if (key === "body" || key === "cut") response.writeHead(200, { etag: "e", "content-length": 9 }).write("abc", () => key === "cut" && response.destroy());
      if (key === "reader") object(response, Buffer.alloc(1e6));
      if (key === "writer") buffer(request).then(() => object(response, ""));
    };
    const steps = (bucket, { outcome, streamOf }) => {
      const pause = () => scheduler.wait(1000);
      const calls = [
        () => bucket.head("head"),
        () => bucket.put("upload", new Uint8Array(2e7)),
        async () => (await bucket.get("body")).text(),
        async () => (await bucket.get("cut")).text(),
        () => bucket.get("reader").then(async (found) => (await pause(), (await found.bytes()).length)),
        async () => (await bucket.put("writer", streamOf(new Uint8Array(1e6), 1e5, { end: (writer) => pause().then(() => writer.close()) }))).size,
      ];
      return Promise.all(calls.map(outcome));
    };
    const cut = "TypeError: the body was cut short: the object store is unavailable:";
    assert.deepEqual(await given(handler, steps), [unavailable("head", "Connection timed out"), unavailable("put", "Connection timed out"), `${cut} Connection timed out`, `${cut} Connection reset by peer`, 1e6, 1e6]);
  });

  await t.test("a client that leaves, or a kill, closes the connection to the store", async () => {
    const endless = (_, response) => response.writeHead(200, { etag: "e", "content-length": 1e9 }).write(Buffer.alloc(3e7));
    [answer, requests] = [endless, []];
    (await download(server, "app", "k")).destroy();
    await eventually(() => requests[0].socket.destroyed);
    await given(endless, async (bucket) => [await bucket.get("k"), Array.from({ length: 1e3 }, () => new Uint8Array(1e7))]);
    await eventually(() => requests[0].socket.destroyed);
  });

  await t.test("a store that has gone is an error, and is used again when it is back", async () => {
    const closed = once(store.close(), "close");
    store.closeAllConnections();
    await closed;
    assert.equal(await given(assert.fail, getText), unavailable("get", "Connection refused"));
    await once(store.listen(port, "127.0.0.1"), "listening");
    assert.equal(await given((_, response) => object(response, "back"), getText), "back");
  });

  await t.test("the credentials are in no variable and no log line, and nothing is on disk", async () => {
    assert.doesNotMatch(await inTenant(server, "app", async (_, { env }) => JSON.stringify([env, (await import("node:process")).env])), /HIDDEN/);
    assert.doesNotMatch(server.log, /HIDDEN/);
    assert.equal(fs.existsSync(`${data}/tenants/app`), false);
  });
});

test("bodies pass over TLS both ways, and only with a certificate that is trusted", async (t) => {
  const certs = tempDir(t);
  await succeeds(`${ROOT}/tests/support/make-certs`, [certs]);
  const identity = (cert) => ({ key: fs.readFileSync(`${certs}/key.pem`), cert: fs.readFileSync(`${certs}/${cert}`) });
  let kept;
  const store = https.createServer(identity("self-signed.pem"), async (request, response) => {
    if (request.method === "PUT") kept = await buffer(request);
    object(response, request.method === "PUT" ? "" : kept);
  });
  const flags = ["--r2-url", `https://good.localhost:${await listen(t, store)}/bucket`];
  const server = await host(t, tenants("app"), flags, { threads: 1, env: { ...env, SSL_CERT_FILE: `${certs}/ca.pem` } });
  const steps = async (bucket, { pattern, same }) => (await bucket.put("k", pattern(3e6))) && same(await bucket.get("k"), pattern(3e6));
  assert.equal(await inTenant(server, "app", steps), unavailable("put", "its certificate is not trusted"));
  store.setSecureContext(identity("good.pem"));
  assert.equal(await inTenant(server, "app", steps), true);
});

test("a bad r2-url is refused without being shown", async (t) => {
  const { code, stderr } = await run(["serve", tempDir(t, tenants("app")), "--listen", "127.0.0.1:0", "--r2-url", "http://HIDDEN:HIDDEN@127.0.0.1"]);
  assert.deepEqual([code, stderr], [1, "weft: bad value for 'r2-url': expected https://[KEY:SECRET@]HOST[:PORT]/BUCKET[/PREFIX] or s3://BUCKET[/PREFIX]\n"]);
});
