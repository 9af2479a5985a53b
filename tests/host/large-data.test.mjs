// Native code that handles much data works in pieces: neighbours run meanwhile, and results are the same.
import assert from "node:assert/strict";
import { createCipheriv, createHash, createHmac, createPublicKey, pbkdf2Sync, verify } from "node:crypto";
import { test } from "node:test";
import { handler, host } from "./support.mjs";

// What to prepare, and then the one call during which the neighbour must get turns.
const CALLS = {
  digest: ["bytes()", 'crypto.subtle.digest("SHA-256", input)'],
  key: ["bytes()", 'crypto.subtle.importKey("raw", input, "HKDF", false, ["deriveBits"])'],
  equal: ["bytes()", "crypto.subtle.timingSafeEqual(input, input)"],
  transfer: ["bytes().buffer", "structuredClone(input, { transfer: [input] })"],
  // The block crosses one of the allocator's sizes, so it must be copied.
  resize: ["new Uint8Array(new ArrayBuffer(SIZE - 4096, { maxByteLength: 2 * SIZE })).fill(1).buffer", "input.resize(SIZE + 64)"],
  endings: [`flat("\\r".repeat(1e6))`, 'new Blob([input], { endings: "native" })'],
  log: ['flat("a".repeat(SIZE))', "console.log(input)"],
  type: ['flat("A".repeat(SIZE))', "new Blob([], { type: input })"],
  url: ['flat("http://a/" + " b/.".repeat(5e5))', "URL.canParse(input)"],
};

const WATCHER = handler(`
  if (path === "/watch") for (turns = [], console.log("watching"); turns; await sleep(0)) turns.push(Date.now());
  const seen = turns;
  turns = null;
  return Response.json(seen);`, "let turns;");

test("a neighbour gets turns during one call on many megabytes", async (t) => {
  const caller = ([input, call]) => handler(`const input = ${input}, start = Date.now(), result = ${call}, end = Date.now(); await result; return Response.json([start, end]);`,
    "const SIZE = 64 << 20, bytes = () => new Uint8Array(SIZE).fill(1), flat = (text) => JSON.parse(JSON.stringify(text));");
  const server = await host(t, {
    ...Object.fromEntries(Object.entries(CALLS).map(([name, call]) => [`${name}.js`, caller(call)])),
    "watcher.js": WATCHER,
  }, ["--memory-mb", "512", "--cpu-ms", "600000", "--wall-ms", "600000", "--memory-budget-mb", "2048"], { threads: 1 });
  const watching = server.get("watcher", "/watch");
  await server.logged(/watching/);
  const spans = [];
  for (const name of Object.keys(CALLS)) spans.push([name, ...JSON.parse((await server.request(name)).body)]);
  const turns = JSON.parse((await server.request("watcher")).body);
  await watching;
  assert.deepEqual(spans.filter(([, start, end]) => turns.filter((at) => at > start && at < end).length < 4).map(([name]) => name), []);
});

test("cryptography in pieces gives what OpenSSL does in one", async (t) => {
  const server = await host(t, {
    "app.js": handler(`
      const { subtle } = crypto, data = await request.bytes(), raw = data.slice(0, 16), iv = data.slice(16, 32), out = {};
      const secret = (algorithm, ...usages) => subtle.importKey("raw", raw, algorithm, false, usages);
      const hex = (buffer) => new Uint8Array(buffer).toHex(), sum = async (buffer) => hex(await subtle.digest("SHA-256", buffer));
      for (const params of [{ name: "AES-CBC", iv }, { name: "AES-CTR", counter: iv, length: 128 }, { name: "AES-GCM", iv, additionalData: data }]) {
        const key = await secret(params.name, "encrypt", "decrypt"), sealed = await subtle.encrypt(params, key, data);
        out[params.name] = [await sum(sealed), await sum(await subtle.decrypt(params, key, sealed))];
      }
      out.hmac = hex(await subtle.sign("HMAC", await secret({ name: "HMAC", hash: "SHA-384" }, "sign"), data));
      out.pbkdf2 = hex(await subtle.deriveBits({ name: "PBKDF2", hash: "SHA-1", salt: data, iterations: 777 }, await secret("PBKDF2", "deriveBits"), 8 * 50));
      const ecdsa = { name: "ECDSA", namedCurve: "P-256", hash: "SHA-256" }, pair = await subtle.generateKey(ecdsa, true, ["sign", "verify"]);
      const signature = await subtle.sign(ecdsa, pair.privateKey, data);
      out.verified = [await subtle.verify(ecdsa, pair.publicKey, signature, data), await subtle.verify(ecdsa, pair.publicKey, signature, data.subarray(0, -1))];
      return Response.json([out, await subtle.exportKey("jwk", pair.publicKey), hex(signature)]);`),
  });
  const sum = (bytes) => createHash("sha256").update(bytes).digest("hex");
  for (const size of [32, 16384, 16385, 65536, 65537, 300000]) {
    const data = Buffer.from(Uint8Array.from({ length: size }, (_, i) => (i * i) % 251));
    const [raw, iv] = [data.subarray(0, 16), data.subarray(16, 32)];
    const sealed = (mode) => {
      const cipher = createCipheriv(`aes-128-${mode}`, raw, iv);
      if (mode === "gcm") cipher.setAAD(data);
      return [sum(Buffer.concat([cipher.update(data), cipher.final(), ...(mode === "gcm" ? [cipher.getAuthTag()] : [])])), sum(data)];
    };
    const [out, key, signature] = JSON.parse((await server.request("app", "/", { method: "POST", body: data })).body);
    assert.deepEqual(out, {
      "AES-CBC": sealed("cbc"),
      "AES-CTR": sealed("ctr"),
      "AES-GCM": sealed("gcm"),
      hmac: createHmac("sha384", raw).update(data).digest("hex"),
      pbkdf2: pbkdf2Sync(raw, data, 777, 50, "sha1").toString("hex"),
      verified: [true, false],
    });
    assert.ok(verify("sha256", data, { key: createPublicKey({ key, format: "jwk" }), dsaEncoding: "ieee-p1363" }, Buffer.from(signature, "hex")));
  }
});

test("long URLs, and marks that lie across the end of a piece, are read rightly", async (t) => {
  const server = await host(t, {
    "app.js": handler(String.raw`
      const long = "é".repeat(2e5), escaped = "%C3%A9".repeat(2e5), url = new URL(long + "?q", "ftp://host/a/b"), found = [];
      url.hash = long;
      for (let size = (256 << 10) - 8; size <= 256 << 10; size++) {
        const body = '--x\r\nContent-Disposition: form-data; name="a"\r\n\r\n' + "-".repeat(size - 44) + "\r\n--x--\r\n" + long;
        const form = await new Response(body, { headers: { "content-type": "multipart/form-data; boundary=x" } }).formData();
        found.push(form.get("a").length === size - 44);
      }
      return Response.json([url.href === "ftp://host/a/" + escaped + "?q#" + escaped, url.origin, URL.canParse("http://[/" + long), found.every(Boolean)]);`),
  });
  assert.equal(await server.get("app"), '200 [true,"ftp://host",false,true]');
});

test("a kill in the middle of a large copy frees both ends of it", async (t) => {
  const LOOPS = {
    digest: 'await crypto.subtle.digest("SHA-1", bytes)',
    clone: "structuredClone([bytes, new Uint8Array(bytes), new Uint8Array(bytes)])",
    transfer: "{ const { buffer } = bytes.slice(); structuredClone(buffer, { transfer: [buffer] }); }",
    decode: "new TextDecoder('utf-16le').decode(bytes)",
    sandbox: "runScript('globalThis.kept = new Uint8Array(9e6).fill(1); 0', { sandbox: true })",
  };
  const server = await host(t, Object.fromEntries(Object.entries(LOOPS).map(([name, call]) =>
    [`${name}.js`, handler(`for (const bytes = new Uint8Array(9e6); ; ) ${call};`, 'import { runScript } from "weft:sandbox";')])), ["--cpu-ms", "60", "--memory-mb", "256"]);
  for (const name of Object.keys(LOOPS)) assert.deepEqual([name, await server.get(name)], [name, "503 Service Unavailable"]);
  assert.equal(await server.metric("kills_total"), Object.keys(LOOPS).length);
  await server.reaches("memory_bytes", 0);
});

test("a status text over 1 MiB is refused", async (t) => {
  const server = await host(t, { "app.js": handler(`return new Response(new Response("", { statusText: "a".repeat(path.slice(1)) }).statusText.length);`) });
  assert.deepEqual([await server.get("app", "/1048576"), await server.get("app", "/1048577")], ["200 1048576", "500 Internal Server Error"]);
  await server.logged(/statusText may take at most 1048576 bytes/);
});

test("a MIME type over 64 KiB is not valid", async (t) => {
  const server = await host(t, {
    "app.js": handler(`
      const read = (length) => new Response("a=b", { headers: { "content-type": "application/x-www-form-urlencoded;x=".padEnd(length, "y") } }).formData();
      return Response.json([(await read(65536)).get("a"), await read(65537).catch((error) => error.name)]);`),
  });
  assert.equal(await server.get("app"), '200 ["b","TypeError"]');
});
