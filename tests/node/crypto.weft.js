// What a comparison with Node cannot show of node:crypto: callbacks, streams, Web Crypto's keys and the limits.
import { Buffer } from "node:buffer";
import crypto, { createCipheriv, createDecipheriv, createHash, createPrivateKey, createPublicKey, KeyObject, subtle } from "node:crypto";
import { assert, test } from "../harness.js";
import { CERTIFICATES, ENCRYPTED, KEYS } from "./crypto_keys.mjs";

const ABC = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";
const [KEY, IV] = [Buffer.alloc(32, 1), Buffer.alloc(12, 2)];

// The callback's results. It fails if the callback comes before the call has returned.
const later = (call, ...args) =>
  new Promise((resolve, reject) => {
    let returned = false;
    call(...args, (error, ...results) => (error || !returned ? reject(error ?? new Error("too early")) : resolve(results)));
    returned = true;
  });

test("a class is whole before its part of the module has been loaded, and is its objects' constructor", () => {
  class Exchange extends crypto.ECDH {}
  assert.equal([new Exchange("prime256v1") instanceof crypto.ECDH, typeof Exchange.convertKey], [true, "function"]);
  assert.equal(crypto.createSign("sha1").constructor === crypto.Sign, true);
  assert.equal([createPublicKey(KEYS.rsa) instanceof KeyObject, {} instanceof crypto.X509Certificate], [true, false]);
  assert.equal([crypto.Hash("sha256"), new createHash("sha256")].map((hash) => hash.update("abc").digest("hex")), [ABC, ABC]);
});

test("a hash that was made before node:stream was loaded is a stream all the same", async () => {
  const hash = await createHash("sha256").update("a");
  const { Readable, Transform, Writable } = await import("node:stream");
  assert.equal([hash instanceof Transform, crypto.createSign("sha1") instanceof Writable, crypto.createSign("sha1") instanceof Transform], [true, true, false]);
  assert.equal(await Readable.from(["b", "c"]).pipe(hash).setEncoding("hex").toArray(), [ABC]);
  assert.equal(hash.digest("hex"), ABC);
});

test("ciphers and signatures take piped data, and a wrong tag is the stream's error", async () => {
  const { Readable, promises } = await import("node:stream");
  const cipher = createCipheriv("aes-256-gcm", KEY, IV);
  const sealed = await Readable.from(["é", "text"]).pipe(cipher).toArray();
  const open = (tag) => Readable.from(sealed).pipe(createDecipheriv("aes-256-gcm", KEY, IV).setAuthTag(tag)).toArray();
  assert.equal(Buffer.concat(await open(cipher.getAuthTag())).toString(), "étext");
  await assert.rejects(open(Buffer.alloc(16)), /unable to authenticate/);

  const signer = crypto.createSign("sha256");
  await promises.pipeline(Readable.from(["a", "bc"]), signer);
  assert.equal(signer.sign(KEYS.rsa), crypto.sign("sha256", "abc", KEYS.rsa));
});

test("no authenticated cipher accepts a message without its tag, not even an empty one", () => {
  for (const name of ["aes-256-gcm", "aes-256-ccm", "aes-256-ocb", "chacha20-poly1305"]) {
    const make = (create) => create(name, KEY, IV, { authTagLength: 16 });
    const cipher = make(createCipheriv);
    cipher.final();
    assert.equal(make(createDecipheriv).setAuthTag(cipher.getAuthTag()).final().length, 0);
    assert.throws(() => make(createDecipheriv).setAuthTag(Buffer.alloc(16)).final(), /unable to authenticate/);
    assert.throws(() => make(createDecipheriv).final(), /unable to authenticate/);
  }
});

test("callbacks come later, with what the synchronous forms give for the input as it was", async () => {
  for (const [name, ...args] of [["pbkdf2", "salt", 1, 20, "sha1"], ["pbkdf2", "salt", 2000, 20, "sha1"], ["scrypt", "salt", 20, { N: 64 }]]) {
    const password = Buffer.from("password");
    const pending = later(crypto[name], password, ...args);
    password.fill(0);
    assert.equal(await pending, [crypto[`${name}Sync`]("password", ...args)]);
  }
  assert.equal(await later(crypto.hkdf, "sha256", KEY, "", "", 9), [crypto.hkdfSync("sha256", KEY, "", "", 9)]);
  const [publicKey, privateKey] = await later(crypto.generateKeyPair, "ec", { namedCurve: "P-384", publicKeyEncoding: { format: "jwk" } });
  const [signature] = await later(crypto.sign, "sha384", KEY, privateKey);
  assert.equal(await later(crypto.verify, "sha384", KEY, { key: publicKey, format: "jwk" }, signature), [true]);
  const [prime] = await later(crypto.generatePrime, 64, { bigint: true, safe: true, add: 24n, rem: 23n });
  assert.equal([prime % 24n, prime >> 63n, await later(crypto.checkPrime, prime / 2n)], [23n, 1n, [true]]);
  assert.equal((await later(crypto.generateKey, "aes", { length: 192 }))[0].symmetricKeySize, 24);
  await assert.rejects(later(crypto.scrypt, "", "", 1, { N: 3 }), /RangeError: Invalid scrypt params/);
});

test("random bytes fill just what was asked for, and random integers cover just their range", async () => {
  const [bytes] = await later(crypto.randomBytes, 200_000);
  assert.equal([bytes.length, bytes.includes(Buffer.alloc(16))], [200_000, false]);
  const [words] = await later(crypto.randomFill, new BigUint64Array(4), 1, 2);
  assert.equal([...words].map(Boolean), [false, true, true, false]);
  assert.equal([...new Set(Array.from({ length: 300 }, () => crypto.randomInt(-1, 2)))].sort(), [-1, 0, 1]);
  assert.match(crypto.randomUUID(), /^[\da-f-]{14}4[\da-f-]{21}$/);
});

test("keys pass to and from Web Crypto, and one that is not extractable stays so", async () => {
  const algorithm = { name: "ECDSA", namedCurve: "P-256", hash: "SHA-256" };
  const key = createPrivateKey(KEYS["P-256"]).toCryptoKey(algorithm, false, ["sign"]);
  const signature = await subtle.sign(algorithm, key, KEY);
  assert(crypto.verify("sha256", KEY, { key: createPublicKey(key), dsaEncoding: "ieee-p1363" }, signature));
  assert.throws(() => KeyObject.from(key).export({ format: "jwk" }), "InvalidAccessError");
  assert.throws(() => KeyObject.from(key).toCryptoKey(algorithm, true, ["sign"]), "InvalidAccessError");
  const secret = crypto.createSecretKey(KEY).toCryptoKey("AES-GCM", true, ["encrypt"]);
  assert.equal([secret.algorithm.length, KeyObject.from(secret).export()], [256, KEY]);
});

test("a PEM key may be indented, and more of them than are remembered stay apart", () => {
  for (let round = 0; round < 2; round++) {
    for (const pem of Object.values(KEYS)) assert.equal(createPrivateKey(pem.replaceAll("\n", "\r\n    ")).export({ type: "pkcs8", format: "pem" }), pem);
  }
});

test("what could not be stopped in time is refused, by its limit", () => {
  const integer = (length) => Buffer.concat([Buffer.of(2, 0x82, length >> 8, length & 255), Buffer.alloc(length, 0x55)]);
  const wrap = (tag, ...parts) => [Buffer.concat(parts)].map((body) => Buffer.concat([Buffer.of(tag, 0x82, body.length >> 8, body.length & 255), body]))[0];
  const dhWith = (length) => wrap(0x30, Buffer.of(2, 1, 0), wrap(0x30, Buffer.from("06092a864886f70d010301", "hex"), wrap(0x30, integer(length), Buffer.of(2, 1, 2))), wrap(4, integer(200)));
  assert.equal(createPrivateKey({ key: dhWith(256), format: "der", type: "pkcs8" }).asymmetricKeyType, "dh");
  for (const [call, limit] of [
    [() => createPrivateKey({ key: dhWith(1025), format: "der", type: "pkcs8" }), /8192 bits/],
    [() => createPrivateKey({ key: ENCRYPTED.slow, passphrase: "secret" }), /1000000 iterations/],
    [() => createPrivateKey({ key: ENCRYPTED.scrypt, passphrase: "secret" }), /scrypt/],
    [() => createPrivateKey({ key: ENCRYPTED.sec1, passphrase: "x".repeat(1025) }), /1024 bytes/],
    [() => createPrivateKey(KEYS.rsa).export({ type: "pkcs8", format: "pem", cipher: "aes256", passphrase: "x".repeat(1025) }), /1024 bytes/],
    [() => createPrivateKey(ENCRYPTED.sec1), /Passphrase required/],
    [() => createPrivateKey(KEYS.rsa.padEnd(300_000, "x")), /256 KiB/],
    [() => crypto.scryptSync("", "", 1, { N: 2 ** 18, maxmem: 2 ** 30 }), /1048576/],
    [() => crypto.scryptSync("", "", 1, { N: 2, p: 129 }), /1024/],
    [() => crypto.scryptSync("", "", 65537), /64 KiB/],
    [() => crypto.pbkdf2Sync("", "", 4_000_001, 1, "sha1"), /4000000/],
    [() => crypto.generatePrimeSync(8193), /8192 bits/],
    [() => crypto.generatePrimeSync(64, { add: 9n, rem: 3n }), /12 and 11/],
    [() => crypto.checkPrimeSync(1n << 8192n), /8192 bits/],
    [() => crypto.createDiffieHellman(Buffer.alloc(1025, 1)), /8192 bits/],
    [() => crypto.generateKeyPairSync("rsa", { modulusLength: 16385 }), /16384/],
    [() => crypto.generateKeyPairSync("rsa", { modulusLength: 512, publicExponent: 4 }), /odd/],
    [() => createHash("shake128", { outputLength: 2 ** 18 + 1 }), /256 KiB/],
    [() => createCipheriv("aes256-wrap", KEY, Buffer.alloc(8)).update(Buffer.alloc(65544)), /64 KiB/],
    [() => createCipheriv("aes-256-ccm", KEY, IV, { authTagLength: 8 }).update(Buffer.alloc(2 ** 20 + 1)), /1 MiB/],
  ]) assert.throws(call, limit);
});

test("bad PKCS #1 padding is no error, but gives the message that Node 22 on OpenSSL 3.5 makes up for it", () => {
  const key = createPrivateKey(KEYS.rsa), size = key.asymmetricKeyDetails.modulusLength / 8;
  const open = (head, zeroAt) => {
    const block = Buffer.alloc(size, 9);
    block.set(head);
    if (zeroAt) block[zeroAt] = 0;
    return crypto.privateDecrypt({ key, padding: 1 }, crypto.publicEncrypt({ key, padding: 3 }, block));
  };
  assert.equal([open([0, 2], 10), open([0, 2], size - 1)], [Buffer.alloc(size - 11, 9), Buffer.alloc(0)]);
  assert.throws(() => crypto.privateDecrypt({ key, padding: 1 }, Buffer.alloc(0)), /empty/);
  const madeUp = [open([0, 2], 9), open([0, 2]), open([0, 1], 10), open([1, 2], 10)];
  assert.equal(madeUp.map((bytes) => `${bytes.length} ${bytes.toString("hex", 0, 6)}`), ["46 2d05aa0492f5", "96 9275a1d977d9", "70 1038616a96dd", "109 f176d607d1f3"]);
});

test("a damaged key or certificate is either read or refused with a code", () => {
  let seed = 14;
  const random = (below) => (seed = (seed * 48271) % 2147483647) % below;
  const readers = [
    [new crypto.X509Certificate(CERTIFICATES.leaf).raw, (der) => new crypto.X509Certificate(der).toLegacyObject()],
    ...["rsa", "P-256", "dsa"].map((name) => [
      createPrivateKey(KEYS[name]).export({ type: "pkcs8", format: "der" }),
      (key) => createPrivateKey({ key, format: "der", type: "pkcs8" }).asymmetricKeyDetails,
    ]),
  ];
  for (const [der, read] of readers) {
    let refused = 0;
    for (let round = 0; round < 60; round++) {
      const damaged = Buffer.from(der);
      damaged[random(round % 2 ? 40 : der.length)] ^= 1 << random(8);
      try {
        read(damaged);
      } catch (error) {
        assert.match(error.code, /^ERR_/);
        refused++;
      }
    }
    assert(refused > 0 && refused < 60);
  }
});
