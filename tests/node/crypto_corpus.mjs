// What node:crypto gives for the same calls in weft and in Node.
import { Buffer } from "node:buffer";
import crypto from "node:crypto";
import { CERTIFICATES, COMPRESSED, ENCRYPTED, KEYS, SPKAC } from "./crypto_keys.mjs";

const { constants, createCipheriv, createDecipheriv, createHash, createHmac, createPrivateKey, createPublicKey } = crypto;

const bytes = (length, seed = 1) => Buffer.from(Array.from({ length }, (_, i) => (i * 131 + seed * 17 + (i >> 8)) & 255));

function plain(value) {
  if (value instanceof ArrayBuffer) return `ArrayBuffer ${Buffer.from(value).toString("hex")}`;
  if (Buffer.isBuffer(value)) return `Buffer ${value.length > 80 ? createHash("md5").update(value).digest("hex") : value.toString("hex")}`;
  if (Array.isArray(value)) return value.map(plain);
  if (typeof value !== "object" || !value) return `${typeof value} ${value}`;
  return Object.keys(value).sort().map((key) => [key, plain(value[key])]);
}

// The call's text, and its result or its error. `show.code` leaves out a message that is our own.
function show(call, withMessage = true) {
  const source = `${call}`.replace(/\s+/g, " ");
  try {
    return `${source}: ${JSON.stringify(plain(call()))}`;
  } catch (error) {
    return `${source}: ${error.name} ${error.code} ${withMessage ? error.message : ""}`;
  }
}
show.code = (call) => show(call, false);

const through = (cipher, data) => Buffer.concat([cipher.update(data), cipher.final()]);

function* hashes() {
  for (const name of ["md5", "sha1", "SHA256", "sha-256", "RSA-SHA384", "sha512-256", "sha3-512", "ripemd160", "blake2b512", "sm3"]) {
    for (const length of [0, 1, 64, 70000]) {
      yield show(() => createHash(name).update(bytes(length)).digest());
      yield show(() => createHmac(name, bytes(length, 2)).update("text").digest("base64url"));
    }
  }
  for (const encoding of [undefined, "utf8", "latin1", "hex", "base64", "utf16le", "buffer", "nonsense"]) {
    yield show(() => createHash("sha1").update("abé\ud800f0", encoding).digest("hex"));
    yield show(() => createHash("sha1").digest(encoding));
  }
  for (const outputLength of [undefined, 0, 5, 32, 1000]) {
    yield show(() => createHash("shake256", { outputLength }).update("a").digest());
    yield show(() => createHash("shake128").update("a").copy({ outputLength }).update("b").digest());
    yield show.code(() => createHash("sha256", { outputLength }).digest());
  }
  yield show(() => crypto.hash("sha1", new DataView(bytes(9).buffer, 0, 0), "buffer"));
  yield show(() => createHmac("sha1", "6b6579", { encoding: "hex" }).digest("hex"));
  yield show(() => createHmac("sha1", crypto.createSecretKey("key")).digest("hex"));
  yield show(() => [createHmac("sha1", "k")].map((mac) => [mac.digest("hex"), mac.digest("hex")]));
  yield show(() => [createHash("sha1")].map((hash) => [hash.digest(), hash.digest()]));
  yield show(() => [createHash("sha1")].map((hash) => [hash.digest(), hash.update("")]));
  yield show(() => [crypto.Hash("md5") instanceof crypto.Hash, new (class extends crypto.Hash {})("md5").digest("hex")]);
  yield show(() => createHash("sha1").update("abc", "hex"));
  yield show(() => createHash("sha1").update(7));
  yield show(() => createHash("nonsense"));
  yield show.code(() => createHmac("nonsense", "k"));
  yield show.code(() => createHmac("sha1", createPrivateKey(KEYS.ed25519)));
  yield show(() => crypto.getHashes().join());
}

function* ciphers() {
  for (const name of crypto.getCiphers().filter((each) => !/aria|hmac|cfb1|des3-wrap|CMS3DES|^id-aes...-wrap/.test(each))) {
    const { mode, keyLength, ivLength = 0, nid, name: official } = crypto.getCipherInfo(name);
    const authTagLength = /gcm|ccm|ocb/.test(mode) || name.endsWith("1305") ? 12 : undefined;
    const args = [name, bytes(keyLength), ivLength ? bytes(ivLength, 2) : null, { authTagLength }];
    const message = bytes(8200);
    const cipher = createCipheriv(...args);
    const decipher = createDecipheriv(...args);
    if (authTagLength) cipher.setAAD(bytes(5000), { plaintextLength: message.length });
    const sealed = through(cipher, message);
    if (authTagLength) decipher.setAuthTag(cipher.getAuthTag()).setAAD(bytes(5000), { plaintextLength: message.length });
    yield show(() => [name, official, nid, mode, sealed, authTagLength && cipher.getAuthTag(), through(decipher, sealed).equals(message)]);
  }
  const [key, iv] = [bytes(32), bytes(12)];
  for (const name of ["aes-256-gcm", "aes-256-ccm", "aes-256-ocb", "chacha20-poly1305"]) {
    const open = (authTagLength) => createDecipheriv(name, key, iv, { authTagLength });
    yield show(() => through(open(16).setAuthTag(bytes(16)), bytes(20)));
    yield show(() => open(16).setAuthTag(bytes(12)));
    yield show(() => open(16).setAuthTag(bytes(16)).setAuthTag(bytes(16)));
    yield show(() => !!open());
    yield show(() => open(17));
    yield show(() => createCipheriv(name, key, iv, { authTagLength: 16 }).getAuthTag());
    yield show(() => createCipheriv(name, key, bytes(0), { authTagLength: 16 }));
  }
  const cbc = (make) => make("aes-256-cbc", key, bytes(16));
  yield show(() => [cbc(createCipheriv)].map((cipher) => cipher.update("é".repeat(20), "utf8", "base64") + cipher.final("base64")));
  yield show(() => through(cbc(createCipheriv).setAutoPadding(false), bytes(32)));
  yield show(() => through(cbc(createCipheriv).setAutoPadding(false), bytes(5)));
  yield show(() => through(cbc(createDecipheriv), bytes(16)));
  yield show(() => [cbc(createCipheriv)].map((cipher) => [cipher.final(), cipher.final()]));
  yield show(() => [cbc(createCipheriv)].map((cipher) => [cipher.final(), cipher.update("a")]));
  yield show(() => cbc(createCipheriv).setAAD(key));
  yield show(() => createCipheriv("aes-256-ccm", key, iv, { authTagLength: 8 }).setAAD(key));
  yield show(() => createCipheriv("aes-256-ccm", key, bytes(13), { authTagLength: 8 }).update(bytes(65536)));
  yield show(() => through(createCipheriv("aes-256-gcm", key, bytes(60)), "text"));
  yield show(() => through(createCipheriv("id-aes256-wrap-pad", key, bytes(4)), bytes(5)));
  yield show(() => createCipheriv("aes-128-cbc", key, bytes(16)));
  yield show(() => createCipheriv("aes-256-cbc", key, iv));
  yield show(() => createCipheriv("aes-256-ecb", key, iv));
  yield show(() => createCipheriv("nonsense", key, iv));
  yield show(() => [crypto.getCipherInfo(419), crypto.getCipherInfo("aes-128-ccm", { ivLength: 14 }), crypto.getCipherInfo("aes-128-gcm", { ivLength: 20 })]);
}

function* derivations() {
  for (const [digest, iterations, length] of [["sha1", 1, 20], ["sha512", 1000, 100], ["sha3-256", 3, 1], ["md5", 0, 1], ["nonsense", 1, 1]]) {
    yield show(() => crypto.pbkdf2Sync("pässword", bytes(9), iterations, length, digest));
    yield show(() => crypto.hkdfSync(digest, "", "salt", bytes(iterations), length));
  }
  for (const options of [{ N: 16 }, { cost: 64, blockSize: 2, parallelization: 3 }, { N: 3 }, { N: 1024, maxmem: 1 << 20 }, { N: -1 }]) {
    yield show.code(() => crypto.scryptSync("password", "salt", 40, options));
  }
  yield show.code(() => crypto.hkdfSync("sha1", "a", "b", "c", 5101));
  yield show(() => [0n, 1n, 2n, 561n, 2n ** 127n - 1n, bytes(30)].map((number) => crypto.checkPrimeSync(number)));
  for (const call of [() => crypto.randomBytes(-1), () => crypto.randomBytes("1"), () => crypto.randomInt(3, 3), () => crypto.randomInt(2 ** 48),
    () => crypto.randomInt(0.5), () => crypto.randomFillSync(new Uint32Array(2), 3), () => crypto.randomFillSync(bytes(4), 2, 3),
    () => crypto.timingSafeEqual(bytes(1), bytes(2)), () => [bytes(4), bytes(4, 2)].map((each) => crypto.timingSafeEqual(bytes(4), each))]) {
    yield show(call);
  }
}

function* keys() {
  for (const [name, pem] of Object.entries(KEYS)) {
    const secret = createPrivateKey(pem);
    const open = createPublicKey(pem);
    yield show(() => [name, secret.type, open.type, secret.asymmetricKeyType, open.asymmetricKeyDetails, createPublicKey(secret).equals(open)]);
    for (const [key, create, types] of [[secret, createPrivateKey, ["pkcs8", "pkcs1", "sec1"]], [open, createPublicKey, ["spki", "pkcs1"]]]) {
      for (const options of [{ format: "jwk" }, ...types.flatMap((type) => [{ type, format: "pem" }, { type, format: "der" }])]) {
        yield show(() => [key.export(options)].map((made) => [made, create({ ...options, key: made }).equals(key)]));
      }
    }
  }
  const key = createPrivateKey(KEYS["P-256"]);
  for (const options of [{ type: "pkcs8", format: "pem" }, { type: "pkcs8", format: "der" }, { type: "sec1", format: "pem" }, { type: "sec1", format: "der" }]) {
    const locked = () => key.export({ ...options, cipher: "aes-128-cbc", passphrase: "é" });
    yield show(() => createPrivateKey({ ...options, key: locked(), passphrase: "é" }).equals(key));
  }
  for (const pem of [ENCRYPTED.pkcs8, ENCRYPTED.sec1]) {
    yield show(() => createPrivateKey({ key: pem, passphrase: Buffer.from("secret") }).equals(key));
    yield show(() => createPrivateKey({ key: pem, passphrase: "wrong" }));
  }
  for (const text of [CERTIFICATES.leaf, COMPRESSED, `\ufeff${COMPRESSED.replaceAll("\n", "\r\n")}`, `words\n${ENCRYPTED.pkcs8}${CERTIFICATES.leaf}`]) {
    yield show(() => createPublicKey(Buffer.from(text)).export({ format: "jwk" }));
  }
  yield show(() => createPrivateKey(CERTIFICATES.ca + KEYS.rsa).asymmetricKeyType);
  yield show(() => createPublicKey({ key: createPrivateKey(KEYS.rsa).export({ type: "pkcs1", format: "der" }), type: "pkcs1", format: "der" }).type);
  yield show(() => createPrivateKey({ key: key.export({ type: "pkcs8", format: "der" }), type: "sec1", format: "der" }).equals(key));
  yield show(() => createPrivateKey({ key: { ...createPrivateKey(KEYS.ed448).export({ format: "jwk" }), x: "" }, format: "jwk" }).export({ format: "jwk" }));
  yield show(() => createPrivateKey("a secret"));
  yield show(() => createPrivateKey(COMPRESSED));
  yield show(() => createPublicKey(createPublicKey(COMPRESSED)));
  yield show(() => createPublicKey({ key: "a", format: "der" }));
  yield show(() => createPublicKey({ key: { kty: "oct" }, format: "jwk" }));
  yield show.code(() => createPublicKey({ key: { kty: "EC", crv: "P-256", x: "AQ", y: "AQ" }, format: "jwk" }));
  yield show(() => key.export({ type: "pkcs8", format: "pem", cipher: "nonsense", passphrase: "a" }));
  yield show(() => key.export({ type: "pkcs8", format: "pem", passphrase: "a" }));
  yield show(() => [crypto.createSecretKey("6869", "hex")].map((each) => [`${each}`, each.symmetricKeySize, each.export(), each.export({ format: "jwk" })]));
  for (const [type, options] of [["rsa", { modulusLength: 512, publicExponent: 3 }], ["rsa-pss", { modulusLength: 512 }],
    ["rsa-pss", { modulusLength: 768, hashAlgorithm: "sha256" }], ["rsa-pss", { modulusLength: 768, hashAlgorithm: "sha224", mgf1HashAlgorithm: "sha1", saltLength: 4 }],
    ["ec", { namedCurve: "P-384" }], ["ec", { namedCurve: "P-256", paramEncoding: "explicit" }], ["ec", { namedCurve: "nonsense" }],
    ["dsa", { modulusLength: 1024, divisorLength: 160 }], ["dh", { group: "modp5" }], ["dh", {}], ["x448"], ["nonsense"]]) {
    yield show(() => Object.values(crypto.generateKeyPairSync(type, options)).map((each) => [each.type, each.asymmetricKeyType, each.asymmetricKeyDetails]));
  }
}

function* signatures() {
  const message = bytes(100);
  const pss = { padding: constants.RSA_PKCS1_PSS_PADDING };
  // The last of each row is true if a signature is always the same.
  for (const [name, hash, options, fixed] of [["rsa", "sha256", {}, true], ["rsa", null, {}, true], ["rsa", "RSA-SHA1", { ...pss, saltLength: 0 }, true],
    ["rsa", "sha512", pss], ["pss", "sha256", {}], ["pss", null, { saltLength: 20 }], ["pss", "sha1", {}], ["ed25519", null, {}, true], ["ed448", null, {}, true],
    ["P-256", "sha256", {}], ["secp256k1", "sha3-256", {}], ["P-521", "sha512", { dsaEncoding: "ieee-p1363" }], ["dsa", "sha256", { dsaEncoding: "ieee-p1363" }]]) {
    const key = { key: KEYS[name], ...options };
    yield show(() => {
      const made = [crypto.sign(hash, message, key), ...(hash ? [crypto.createSign(hash).update(message).sign(key)] : [])];
      return made.map((signature) => [name, fixed ? signature : options.dsaEncoding && signature.length, crypto.verify(hash, message, key, signature),
        crypto.verify(hash, bytes(99), key, signature), hash && crypto.createVerify(hash).update(message).verify(key, signature.toString("hex"), "hex")]);
    });
  }
  yield show(() => crypto.verify("sha256", message, KEYS["P-256"], bytes(3)));
  yield show(() => crypto.createSign("sha256").sign(KEYS.ed25519));
  yield show(() => crypto.createSign("sha256").sign());
  yield show(() => crypto.createSign("nonsense"));
  yield show(() => crypto.sign("sha256", message, createPublicKey(KEYS.rsa)));
  yield show(() => crypto.sign(null, message, KEYS.x25519));

  for (const options of [{}, { oaepHash: "sha256", oaepLabel: bytes(4) }]) {
    const sealed = crypto.publicEncrypt({ key: KEYS.rsa, ...options }, bytes(20));
    yield show(() => crypto.privateDecrypt({ key: KEYS.rsa, ...options }, sealed));
    yield show(() => crypto.privateDecrypt({ key: KEYS.rsa, ...options, oaepLabel: bytes(5) }, sealed));
  }
  yield show(() => [crypto.privateEncrypt(KEYS.rsa, message)].map((sealed) => [sealed, crypto.publicDecrypt(CERTIFICATES.ca, sealed)]));
  yield show(() => crypto.publicEncrypt({ key: KEYS.rsa, padding: constants.RSA_NO_PADDING }, bytes(160)));
  yield show(() => crypto.publicEncrypt(KEYS.rsa, bytes(160)));
}

function* agreements() {
  for (const curve of ["prime256v1", "secp256k1", "secp521r1", "sect163k1"]) {
    const [a, b] = [1, 2].map((seed) => crypto.createECDH(curve).setPrivateKey(bytes(20, seed)));
    yield show(() => [a.getPrivateKey(), a.getPublicKey(), a.getPublicKey("hex", "compressed"), a.computeSecret(b.getPublicKey(null, "hybrid"))]);
    yield show(() => crypto.ECDH.convertKey(a.getPublicKey(null, "compressed"), curve, null, "base64"));
    yield show(() => a.computeSecret(bytes(33)));
    yield show(() => a.setPrivateKey(bytes(70)));
    yield show(() => [b.generateKeys().length, b.computeSecret(a.getPublicKey()).equals(a.computeSecret(b.getPublicKey()))]);
  }
  for (const [a, b] of [["P-256", "P-256"], ["x25519", "x25519"], ["x448", "x448"], ["dh", "dh"], ["x25519", "x448"], ["P-256", "P-521"]]) {
    yield show(() => crypto.diffieHellman({ privateKey: createPrivateKey(KEYS[a]), publicKey: createPublicKey(KEYS[b]) }));
  }
  const group = crypto.getDiffieHellman("modp1");
  const own = crypto.createDiffieHellman(group.getPrime("hex"), "hex", 5).setPrivateKey(bytes(30));
  yield show(() => [group.getPrime(), group.getGenerator(), group.verifyError, own.verifyError, own.generateKeys("hex"), own.computeSecret(bytes(50))]);
  yield show(() => [group.generateKeys(), crypto.getDiffieHellman("modp1")].slice(1).map((peer) => group.computeSecret(peer.generateKeys()).equals(peer.computeSecret(group.getPublicKey()))));
  yield show(() => own.computeSecret(Buffer.of(1)));
  yield show(() => own.computeSecret(group.getPrime()));
  yield show(() => crypto.getDiffieHellman("modp3"));
  yield show(() => crypto.getDiffieHellman("modp14").getPublicKey());
  yield show(() => crypto.getCurves().join());
}

function* certificates() {
  const [ca, leaf] = [CERTIFICATES.ca, CERTIFICATES.leaf].map((pem) => new crypto.X509Certificate(pem));
  for (const each of [ca, leaf, new crypto.X509Certificate(leaf.raw)]) {
    for (const name of ["subject", "issuer", "subjectAltName", "infoAccess", "validFrom", "validTo", "fingerprint", "fingerprint512", "keyUsage", "serialNumber", "ca", "raw"]) {
      yield show(() => [name, each[name]]);
    }
    yield show(() => [`${each}`, each.toLegacyObject()]);
    yield show(() => [each.checkIssued(ca), each.checkIssued(leaf), each.verify(ca.publicKey), each.verify(leaf.publicKey), each.checkPrivateKey(createPrivateKey(KEYS.rsa))]);
  }
  for (const options of [undefined, { wildcards: false }, { multiLabelWildcards: true }, { subject: "never" }]) {
    yield show(() => ["example.test", "a.example.test", "a.b.example.test", "b.test"].map((host) => leaf.checkHost(host, options)));
  }
  yield show(() => [leaf.checkEmail("me@example.test"), leaf.checkEmail("you@example.test"), leaf.checkIP("2001:db8::1"), leaf.checkIP("192.0.2.2")]);
  yield show.code(() => leaf.checkIP("[::]"));
  yield show(() => ["verifySpkac", "exportChallenge", "exportPublicKey"].map((method) => crypto.Certificate[method](SPKAC)));
  yield show(() => crypto.Certificate.verifySpkac(SPKAC.slice(4)));
}

export default { hashes, ciphers, derivations, keys, signatures, agreements, certificates };
