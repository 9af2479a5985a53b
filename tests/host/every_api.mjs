// A function that uses the APIs whose libraries might open a file or take a lock, and its upstreams.
import assert from "node:assert/strict";
import fs from "node:fs";
import http from "node:http";
import https from "node:https";
import path from "node:path";
import { upstream } from "../state/websockets.mjs";
import { ROOT, listen, tempDir } from "../support/weft.mjs";
import { project } from "../workers/support.mjs";
import { handler, succeeds } from "./support.mjs";

const LOCALES = ["en-US", "de-DE", "ja-JP", "ar-EG", "th-TH-u-ca-buddhist", "he-IL-u-ca-hebrew", "zh-CN-u-ca-chinese"];
const ZONES = [undefined, "UTC", "Asia/Kolkata", "America/Argentina/Salta"];

// These run in the function, and their answers show that they did their work.
const USES = `{
  plain: () => "hello",
  async http({ http }) {
    return (await fetch(http)).text();
  },
  async https({ https }) {
    return (await fetch(https)).text();
  },
  untrusted: ({ untrusted }) => fetch(untrusted).catch((error) => error.cause.code),
  date: () => {
    const date = new Date(2020, 6, 1, 12);
    return [date.toISOString(), date.getHours(), Date.parse(date.toString()) === +date].join(" ");
  },
  random: () => [crypto.randomUUID().length, crypto.getRandomValues(new Uint8Array(4096)).some(Boolean), Math.random() < 1].join(" "),
  timers: () => new Promise((resolve) => setTimeout(resolve, 1, performance.now() > 0)),
  url: () => new URL("https://bücher.example/?a=1").host + " " + new URLPattern({ pathname: "/:id" }).test("http://a/1"),
  text: () => new TextDecoder().decode(new TextEncoder().encode("é")),
  legacyText: () => new TextDecoder("shift_jis").decode(Uint8Array.of(0x82, 0xa0)) + new TextDecoder("gb18030").decode(Uint8Array.of(0xb0, 0xa1)),
  console: () => String(console.log("at %s", "noon", new Date(), { a: [1] })),
  async form() {
    const form = new FormData();
    form.set("file", new File(["inside"], "name"));
    return (await new Response(form).formData()).get("file").text();
  },
  async compression() {
    let stream = new Blob(["packed"]).stream();
    for (const format of ["gzip", "deflate", "brotli"]) stream = stream.pipeThrough(new CompressionStream(format)).pipeThrough(new DecompressionStream(format));
    return new Response(stream).text();
  },
  async subtle() {
    const { subtle } = crypto;
    const data = await subtle.digest("SHA-256", new Uint8Array(1));
    const aes = await subtle.generateKey({ name: "AES-GCM", length: 128 }, true, ["encrypt"]);
    await subtle.encrypt({ name: "AES-GCM", iv: new Uint8Array(12) }, aes, data);
    const rsa = { name: "RSASSA-PKCS1-v1_5", modulusLength: 1024, publicExponent: Uint8Array.of(1, 0, 1) };
    const verdicts = [];
    for (const kind of [{ name: "ECDSA", namedCurve: "P-256" }, { name: "Ed25519" }, rsa]) {
      const algorithm = { ...kind, hash: "SHA-256" };
      const pair = await subtle.generateKey(algorithm, true, ["sign", "verify"]);
      const key = await subtle.importKey("spki", await subtle.exportKey("spki", pair.publicKey), algorithm, true, ["verify"]);
      verdicts.push(await subtle.verify(algorithm, key, await subtle.sign(algorithm, pair.privateKey, data), data));
    }
    return verdicts.join(" ");
  },
  async nodeHash() {
    const { createCipheriv, createHash, createHmac, randomBytes } = await import("node:crypto");
    const key = createHash("sha256").update(randomBytes(8)).digest();
    return createHmac("sha1", key).update(createCipheriv("aes-256-gcm", key, randomBytes(12)).update("a")).digest().length;
  },
  async nodeCrypto() {
    const crypto = await import("node:crypto");
    const key = crypto.scryptSync("password", "salt", 32, { N: 16 }), iv = crypto.randomBytes(12);
    for (const name of ["aes-256-gcm", "chacha20-poly1305"]) crypto.createCipheriv(name, key, iv).update("text");
    const pair = crypto.generateKeyPairSync("ec", { namedCurve: "P-256" });
    const pem = pair.privateKey.export({ type: "pkcs8", format: "pem", cipher: "aes-128-cbc", passphrase: "word" });
    const signature = crypto.sign("sha256", key, crypto.createPrivateKey({ key: pem, passphrase: "word" }));
    return crypto.createHash("md5").digest("hex").slice(0, 4) + " " + crypto.verify("sha256", key, pair.publicKey, signature);
  },
  async nodeSystem() {
    const [fs, os, util, zlib] = await Promise.all([import("node:fs"), import("node:os"), import("node:util"), import("node:zlib")]);
    fs.writeFileSync(os.tmpdir() + "/file", zlib.zstdCompressSync(zlib.gzipSync("kept")));
    zlib.brotliCompressSync("slow");
    util.inspect([fs.statSync("/tmp/file"), os.cpus(), os.userInfo(), util.getSystemErrorMessage(-2)]);
    return zlib.gunzipSync(zlib.zstdDecompressSync(fs.readFileSync("/tmp/file")));
  },
  async nodeTls({ https }) {
    const [tls, dns, { once }] = await Promise.all([import("node:tls"), import("node:dns/promises"), import("node:events")]);
    const { hostname, port } = new URL(https), socket = tls.connect({ host: hostname, port: Number(port) });
    await Promise.all([once(socket, "secureConnect"), dns.lookup(hostname)]);
    const dated = Date.parse(socket.getPeerCertificate().valid_to) > Date.now();
    return socket.destroy().authorized + " " + dated;
  },
  websocket: ({ websocket }) => new Promise((resolve) => (new WebSocket(websocket).onmessage = ({ data }) => resolve(data))),
  async cache() {
    await caches.default.put("http://a/", new Response("cached", { headers: { expires: new Date(Date.now() + 1e6).toUTCString() } }));
    return (await caches.default.match("http://a/")).text();
  },
  async kv(given, { KV }) {
    await KV.put("key", new Blob(["stored"]).stream(), { expirationTtl: 60, metadata: {} });
    const values = await KV.get((await KV.list()).keys.map(({ name }) => name));
    return KV.delete("key").then(() => values.get("key"));
  },
  intl({ locales, zones }) {
    for (const locale of locales) {
      new Intl.DisplayNames(locale, { type: "dateTimeField" }).of("year");
      new Intl.RelativeTimeFormat(locale).format(1, "day");
      new Intl.ListFormat(locale).format(["a", "b"]);
      new Intl.PluralRules(locale).select(2);
      new Intl.NumberFormat(locale, { style: "currency", currency: "EUR" }).format(1);
      Array.from(new Intl.Segmenter(locale, { granularity: "word" }).segment("ภาษาไทย 日本語"));
      "a".toLocaleUpperCase(locale).localeCompare("b", locale);
      for (const zone of zones) new Intl.DateTimeFormat(locale, { timeZone: zone ?? undefined, dateStyle: "full", timeStyle: "full" }).formatRange(0, 1e12);
    }
    return new Date(0).toLocaleTimeString("de-DE");
  },
}`;

export const ANSWERS = {
  plain: "hello", http: "upstream", https: "upstream", untrusted: "EKEYREJECTED", date: "2020-07-01T10:00:00.000Z 12 true",
  random: "36 true true", timers: "true", url: "xn--bcher-kva.example true", text: "é", legacyText: "あ啊", console: "undefined",
  form: "inside", compression: "packed", subtle: "true true true", intl: "01:00:00",
  nodeHash: "20", nodeCrypto: "d41d true", nodeSystem: "kept", nodeTls: "true true", websocket: "upstream", cache: "cached",
  kv: "stored",
};

// Gives the function's files, and the flags and the environment that it needs. `name` must lead to loopback.
export async function everyApi(t, name = "good.localhost") {
  const certs = tempDir(t);
  await succeeds(path.join(ROOT, "tests/support/make-certs"), [certs]);
  const read = (file) => fs.readFileSync(path.join(certs, file));
  const hash = await succeeds("openssl", ["x509", "-hash", "-noout", "-in", path.join(certs, "ca.pem")]);
  const respond = (_, response) => response.end("upstream");
  const secure = (cert) => listen(t, https.createServer({ key: read("key.pem"), cert: read(cert) }, respond));
  const given = {
    http: `http://${name}:${await listen(t, Object.assign(http.createServer(respond), { keepAliveTimeout: 60000 }))}/`,
    https: `https://${name}:${await secure("good.pem")}/`,
    untrusted: `https://${name}:${await secure("self-signed.pem")}/`,
    websocket: `ws://${name}:${await upstream(t, () => {})}/?first=upstream`,
    locales: LOCALES,
    zones: ZONES,
  };
  const source = handler(`return new Response(String(await uses[path.slice(1)](${JSON.stringify(given)}, env)));`, `const uses = ${USES};`);
  return {
    files: project("app", source, [], { compatibility_flags: ["nodejs_compat"], kv_namespaces: [{ binding: "KV" }] }),
    flags: ["--allow-net", "127.0.0.0/8", "--cpu-ms", "60000"],
    env: { TZ: "Europe/Berlin", SSL_CERT_DIR: tempDir(t, { [`${hash.trim()}.0`]: read("ca.pem") }) },
  };
}

export async function use(server, names, options) {
  const answers = {};
  for (const name of names) answers[name] = (await server.request("app", `/${name}`, options)).body;
  assert.deepEqual(answers, Object.fromEntries(names.map((name) => [name, ANSWERS[name]])));
}
