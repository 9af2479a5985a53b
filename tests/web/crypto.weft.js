import { test, assert } from "../harness.js";

const { subtle } = crypto;
const utf8 = (text) => new TextEncoder().encode(text);
const hex = (buffer) => new Uint8Array(buffer).toHex();
const DATA = utf8("abc");
const RSA = { modulusLength: 1024, publicExponent: new Uint8Array([1, 0, 1]), hash: "SHA-256" };
const secret = (bytes, algorithm, usages, extractable = false) => subtle.importKey("raw", bytes, algorithm, extractable, usages);

test("random values fill integer arrays, up to a quota", () => {
  assert.equal(new Set(Array.from({ length: 100 }, () => hex(crypto.getRandomValues(new Uint8Array(16))))).size, 100);
  assert.match(crypto.randomUUID(), /^[\da-f]{8}-[\da-f]{4}-4[\da-f]{3}-[89ab][\da-f]{3}-[\da-f]{12}$/);
  assert.throws(() => crypto.getRandomValues(new Float32Array(1)), "TypeMismatchError");
  assert.throws(() => crypto.getRandomValues(new Uint8Array(65537)), "QuotaExceededError");
});

test("a QuotaExceededError is a DOMException with amounts", () => {
  const error = new QuotaExceededError("full", { quota: 1, requested: 2 });
  assert.equal([error instanceof DOMException, error.code, error.message, error.quota, error.requested], [true, 22, "full", 1, 2]);
  assert.equal(new QuotaExceededError().quota, null);
  assert.throws(() => new QuotaExceededError("", { quota: 2, requested: 1 }), "RangeError");
});

test("a DigestStream gives what digest() does, or its stream's error", async () => {
  const bytes = Uint8Array.from({ length: 200000 }, (_, i) => i % 251);
  const stream = new crypto.DigestStream({ name: "sha-256" });
  await ReadableStream.from([bytes.subarray(0, 7), bytes.buffer.slice(7), "é"]).pipeTo(stream);
  assert.equal(hex(await stream.digest), hex(await subtle.digest("SHA-256", Uint8Array.from([...bytes, 0xc3, 0xa9]))));
  assert.equal(stream.bytesWritten, 200002n);

  const refused = new crypto.DigestStream("MD5");
  await assert.rejects(refused.getWriter().write(1), "TypeError");
  await assert.rejects(refused.digest, "TypeError");
  assert.throws(() => new crypto.DigestStream("SHA-0"), /NotSupportedError: 'SHA-0'/);
});

test("digests match the published vectors, on and off the thread", async () => {
  assert.equal(hex(await subtle.digest("sha-1", DATA)), "a9993e364706816aba3e25717850c26c9cd0d89d");
  assert.equal(hex(await subtle.digest({ name: "MD5" }, DATA)), "900150983cd24fb0d6963f7d28e17f72");
  const million = new Uint8Array(1e6).fill(0x61);
  const pending = subtle.digest("SHA-1", million);
  million.fill(0);
  assert.equal(hex(await pending), "34aa973cd4c4daa4f61eeb2bdbad27316534016f");
  await assert.rejects(subtle.digest("SHA-2", DATA), /NotSupportedError: 'SHA-2'/);
});

test("HMAC and PBKDF2 match their RFCs", async () => {
  const key = await secret(utf8("Jefe"), { name: "HMAC", hash: "SHA-1" }, ["sign", "verify"]);
  const signature = await subtle.sign("HMAC", key, utf8("what do ya want for nothing?"));
  assert.equal(hex(signature), "effcdf6ae5eb2fa2d27416d5f184df9c259a7c79");
  assert.equal(await subtle.verify("HMAC", key, signature, DATA), false);
  const password = await secret(utf8("password"), "PBKDF2", ["deriveBits"]);
  const derive = (iterations) => subtle.deriveBits({ name: "PBKDF2", hash: "SHA-1", salt: utf8("salt"), iterations }, password, 160);
  assert.equal(hex(await derive(4096)), "4b007901b765489abead49d926f721d065a429c1");
  await assert.rejects(derive(4_000_001), /OperationError: .*over 4000000/);
});

test("AES-GCM refuses altered data, and AES-CTR wraps only its counter", async () => {
  const gcm = { name: "AES-GCM", iv: new Uint8Array(12) };
  const key = await secret(new Uint8Array(16), gcm, ["encrypt", "decrypt"]);
  const sealed = new Uint8Array(await subtle.encrypt(gcm, key, new Uint8Array(16)));
  assert.equal(hex(sealed), "0388dace60b6a392f328c2b971b2fe78ab6e47d42cec13bdf53a67b21257bddf");
  sealed[0] ^= 1;
  await assert.rejects(subtle.decrypt(gcm, key, sealed), "OperationError");

  const ctrKey = await secret(new Uint8Array(16), "AES-CTR", ["encrypt"]);
  const stream = async (last, size) =>
    hex(await subtle.encrypt({ name: "AES-CTR", counter: new Uint8Array(16).fill(last, 15), length: 8 }, ctrKey, new Uint8Array(size)));
  assert.equal(await stream(255, 32), (await stream(255, 16)) + (await stream(0, 16)));
  await assert.rejects(stream(0, 257 * 16), /would repeat/);
});

for (const algorithm of [
  { name: "RSASSA-PKCS1-v1_5", ...RSA },
  { name: "RSA-PSS", ...RSA, saltLength: 32 },
  ...["P-256", "P-384", "P-521"].map((namedCurve) => ({ name: "ECDSA", namedCurve, hash: "SHA-256" })),
  { name: "Ed25519" },
])
  test(`${algorithm.name} ${algorithm.namedCurve ?? ""} keys survive export and cloning`, async () => {
    const { privateKey, publicKey } = await subtle.generateKey(algorithm, true, ["sign", "verify"]);
    const again = async (format, key) => subtle.importKey(format, await subtle.exportKey(format, key), algorithm, true, key.usages);
    const signer = structuredClone(await again("jwk", await again("pkcs8", privateKey)));
    const verifier = structuredClone(await again("jwk", await again("spki", publicKey)));
    const signature = await subtle.sign(algorithm, signer, DATA);
    assert.equal([signer.type, signer.algorithm], ["private", privateKey.algorithm]);
    assert.equal(await subtle.verify(algorithm, verifier, signature, DATA), true);
    assert.equal(await subtle.verify(algorithm, verifier, signature, utf8("abd")), false);

    const der = new Uint8Array(await subtle.exportKey("spki", publicKey));
    for (const bad of [der.subarray(0, -1), new Uint8Array([...der, 0]), new Uint8Array()])
      await assert.rejects(subtle.importKey("spki", bad, algorithm, true, []), "DataError");
  });

test("two parties agree on a key that wraps another", async () => {
  const inner = await subtle.generateKey({ name: "HMAC", hash: "SHA-256" }, true, ["sign"]);
  for (const algorithm of [{ name: "ECDH", namedCurve: "P-256" }, { name: "X25519" }]) {
    const [a, b] = await Promise.all([0, 1].map(() => subtle.generateKey(algorithm, false, ["deriveKey"])));
    const agree = (mine, theirs) =>
      subtle.deriveKey({ ...algorithm, public: theirs.publicKey }, mine.privateKey, { name: "AES-KW", length: 128 }, false, ["wrapKey", "unwrapKey"]);
    const wrapped = await subtle.wrapKey("jwk", inner, await agree(a, b), "AES-KW");
    const back = await subtle.unwrapKey("jwk", wrapped, await agree(b, a), "AES-KW", inner.algorithm, true, ["sign"]);
    assert.equal(await subtle.exportKey("jwk", back), await subtle.exportKey("jwk", inner));
  }
});

test("changing what a key shows grants nothing", async () => {
  const key = await secret(DATA, { name: "HMAC", hash: "SHA-256" }, ["verify"]);
  key.usages.push("sign");
  await assert.rejects(subtle.sign("HMAC", key, DATA), "InvalidAccessError");
  await assert.rejects(subtle.exportKey("raw", structuredClone(key)), "InvalidAccessError");
});

test("an RSA key that would take long to make is refused", () =>
  assert.rejects(subtle.generateKey({ name: "RSA-PSS", ...RSA, modulusLength: 8192 }, true, ["sign"]), /512 to 4096/));

test("timingSafeEqual compares buffers of one length", () => {
  assert.equal([subtle.timingSafeEqual(DATA, utf8("abc")), subtle.timingSafeEqual(DATA, utf8("abd"))], [true, false]);
  assert.throws(() => subtle.timingSafeEqual(DATA, utf8("ab")), "TypeError");
});

// A proxy keeps a call from the steps that load no JavaScript.
const behindProxy = (dictionary) => new Proxy(dictionary, {});

test("HMAC is RFC 2104's for each hash, on both sides of a block's length", async () => {
  for (const [hash, block] of [["SHA-1", 64], ["SHA-256", 64], ["SHA-384", 128], ["SHA-512", 128]]) {
    for (const length of [1, block - 1, block, block + 1, 300]) {
      const bytes = Uint8Array.from({ length }, (_, i) => i * 7 + 1);
      const data = new Uint8Array(length === 300 ? 70000 : length - 1).fill(length);
      const padded = new Uint8Array(block);
      padded.set(length > block ? new Uint8Array(await subtle.digest(hash, bytes)) : bytes);
      const step = async (pad, rest) => {
        const stream = new crypto.DigestStream(hash);
        await ReadableStream.from([padded.map((byte) => byte ^ pad), rest]).pipeTo(stream);
        return stream.digest;
      };
      const expected = new Uint8Array(await step(0x5c, await step(0x36, data)));
      const key = await secret(bytes, { name: "HMAC", hash }, ["sign", "verify"]);
      assert.equal(hex(await subtle.sign("HMAC", key, data)), hex(expected));
      assert.equal(await subtle.verify({ name: "HMAC" }, key, expected, data), true);
      assert.equal(await subtle.verify("HMAC", key, expected.subarray(1), data), false);
      expected[length % expected.length] ^= 1;
      assert.equal(await subtle.verify("HMAC", key, expected, data), false);
    }
  }
});

test("an HMAC key is the same whether or not its arguments were plain data", async () => {
  const outcome = (promise) => promise.then((value) => (value instanceof ArrayBuffer ? hex(value) : value), String);
  const describe = async (key) => JSON.stringify([
    key.type, key.extractable, key.algorithm, key.usages, key.algorithm === key.algorithm,
    await outcome(subtle.sign("HMAC", key, DATA)), await outcome(subtle.verify("HMAC", key, DATA, DATA)),
    await outcome(subtle.sign("AES-GCM", key, DATA)), await outcome(subtle.sign("HMAC", key, "abc")),
    await outcome(subtle.exportKey("jwk", key)), structuredClone(key).algorithm, structuredClone(key).usages,
  ]);
  const algorithms = [{ hash: "SHA-256" }, { hash: { name: "SHA-512" } }, { hash: "sha-1" }, { hash: "MD5" }, {}, { hash: "SHA-1", length: 20 }];
  for (const members of algorithms) {
    for (const usages of [["sign"], ["verify"], ["verify", "sign"], ["sign", "sign"], ["sign", "encrypt"], []]) {
      for (const [bytes, extractable] of [[DATA, 1], [DATA.buffer, ""], [new Uint8Array(), true]]) {
        const algorithm = { name: "HMAC", ...members };
        const [plain, other] = [algorithm, behindProxy(algorithm)].map((each) => outcome(secret(bytes, each, usages, extractable).then(describe)));
        assert.equal(await plain, await other);
      }
    }
  }
});

test("changing what an HMAC key shows changes nothing that it allows", async () => {
  const usages = ["verify"];
  const key = await secret(DATA, { name: "HMAC", hash: "SHA-256" }, usages);
  usages.push("sign");
  key.usages.push("sign");
  key.algorithm.hash.name = "SHA-1";
  await assert.rejects(subtle.sign("HMAC", key, DATA), "InvalidAccessError");
  assert.equal([structuredClone(key).usages, structuredClone(key).algorithm.hash], [["verify"], { name: "SHA-256" }]);
});

test("each member of an algorithm is read once", async () => {
  const read = [];
  const noting = (name, value) => ({ get: () => (read.push(name), value) });
  const key = await secret(DATA, Object.create(Object.defineProperties({ name: "HMAC" }, { hash: noting("hash", "SHA-1"), length: noting("length") })), ["sign"]);
  await subtle.sign(Object.defineProperty({}, "name", noting("sign", "HMAC")), key, DATA);
  await subtle.digest(Object.defineProperty({}, "name", noting("digest", "SHA-1")), DATA);
  assert.equal(read, ["hash", "length", "sign", "digest"]);
});
