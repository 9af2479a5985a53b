// X509Certificate, and Certificate, which reads an SPKAC.
import { bitsOf, exportPart, kindOf, likeWorkerd } from "native:crypto/key";
import { readKey } from "native:node/crypto/key-read";
import { sameKey } from "native:node/crypto/key-write";
import * as native from "native:node/crypto/x509";
import Buffer from "../buffer/buffer.js";
import { ERR_INVALID_ARG_TYPE, ERR_INVALID_ARG_VALUE, inspect, validateBoolean, validateObject, validateString } from "../errors.js";
import { outputCopy, toBytes, view } from "./common.js";
import { hash } from "./hash.js";
import { pointOf } from "./jwk.js";
import { CERTIFICATE } from "./key-input.js";
import { KeyObject, keyIn, newKeyObject } from "./key-object.js";

// As in x509.c.
const HOST = 0;
const EMAIL = 1;
const ADDRESS = 2;

/** @typedef {{ label: string, value: any }} Fact its value is a Buffer */

/** @param {ArrayBuffer} description as x509.c writes it @returns {Record<string, Fact[] | undefined>} */
function toFacts(description) {
  const facts = Object.create(null);
  for (const line of view(description).toString("latin1").split("\n").slice(0, -1)) {
    const [field, label, hex] = line.split("\t");
    (facts[field] ??= []).push({ label, value: Buffer.from(hex, "hex") });
  }
  return facts;
}

/** @param {Fact} fact */
const isUnicode = ({ label }) => /(DirName|othername)$/.test(label);

/** @param {Fact} fact @returns {string} */
const textOf = (fact) => fact.value.toString(isUnicode(fact) ? "utf8" : "latin1");

/** A name that could pass for several is written as a JSON string, with no comma left in it. @param {Fact} fact */
function showName(fact) {
  const text = textOf(fact);
  const unprintable = isUnicode(fact) ? /[^ -~\x80-\uffff]|,/g : /[^ -~]|,/g;
  if (!/["'\\]/.test(text) && !text.match(unprintable)) return `${fact.label}:${text}`;
  const escape = (/** @type {string} */ unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return `${fact.label}:"${text.replace(/["\\]/g, "\\$&").replace(unprintable, escape)}"`;
}

/** Node's have no prototype, and workerd's do. @returns {Record<string, any>} */
const newRecord = () => (likeWorkerd() ? {} : Object.create(null));

/** @param {Fact[]} parts @returns {Record<string, string | string[]>} */
function nameAsObject(parts = []) {
  const name = newRecord();
  for (const { label, value } of parts) {
    if (typeof name[label] === "string") name[label] = [name[label]];
    if (name[label]) name[label].push(value.toString());
    else name[label] = value.toString();
  }
  return name;
}

/** OpenSSL's X509_CHECK_FLAG_* for the options of checkHost(). @param {any} options */
function toFlags(options = {}) {
  validateObject(options, "options");
  const { subject = "default" } = options;
  validateString(subject, "options.subject");
  let flags = new Map([["default", 0], ["always", 0x1], ["never", 0x20]]).get(subject);
  if (flags === undefined) throw ERR_INVALID_ARG_VALUE("options.subject", subject);
  /** @type {[string, boolean, number][]} */
  const switches = [["wildcards", true, 0x2], ["partialWildcards", true, 0x4], ["multiLabelWildcards", false, 0x8], ["singleLabelSubdomains", false, 0x10]];
  for (const [name, usual, flag] of switches) {
    if (options[name] === undefined) continue;
    validateBoolean(options[name], `options.${name}`);
    if (options[name] !== usual) flags |= flag;
  }
  return flags;
}

/** @param {unknown} key @param {string} type */
function handleOf(key, type) {
  if (!(key instanceof KeyObject)) throw ERR_INVALID_ARG_TYPE("pkey", "KeyObject", key);
  if (key.type !== type) throw ERR_INVALID_ARG_VALUE("pkey", key);
  return /** @type {CryptoKey} */ (keyIn(key)?.handle);
}

const SHOWN = ["subject", "subjectAltName", "issuer", "infoAccess", "validFrom", "validTo", "fingerprint", "fingerprint256", "fingerprint512", "keyUsage", "serialNumber"];

export class X509Certificate {
  #facts;
  #der;
  /** @type {any} */
  #publicKey;

  /** @param {unknown} buffer */
  constructor(buffer) {
    this.#facts = toFacts(native.describeCertificate(false, toBytes(buffer, "buffer")));
    this.#der = this.#facts.raw?.[0].value;
  }

  /** @param {string} field @returns {string} */
  #text(field) {
    return this.#facts[field]?.[0].value.toString();
  }

  /** @param {string} algorithm */
  #fingerprint(algorithm) {
    return hash(algorithm, this.#der).toUpperCase().match(/../g).join(":");
  }

  get raw() {
    return outputCopy(this.#der);
  }

  get subject() {
    return this.#text("subject") || undefined;
  }

  get issuer() {
    return this.#text("issuer") || undefined;
  }

  /** Only a TLS connection could know it. */
  get issuerCertificate() {
    return undefined;
  }

  get subjectAltName() {
    return this.#facts.altName?.map(showName).join(", ");
  }

  get infoAccess() {
    return this.#facts.access?.map(showName).join("\n").concat(likeWorkerd() ? "\n" : "");
  }

  get validFrom() {
    return this.#text("validFrom");
  }

  get validTo() {
    return this.#text("validTo");
  }

  get validFromDate() {
    return new Date(this.validFrom);
  }

  get validToDate() {
    return new Date(this.validTo);
  }

  get fingerprint() {
    return this.#fingerprint("sha1");
  }

  get fingerprint256() {
    return this.#fingerprint("sha256");
  }

  get fingerprint512() {
    return this.#fingerprint("sha512");
  }

  /** The extended key usages, as in Node. */
  get keyUsage() {
    return this.#facts.usage?.map(({ label }) => label);
  }

  get serialNumber() {
    return this.#facts.serial?.map(({ label, value }) => label + value.toString("hex").toUpperCase())[0];
  }

  get signatureAlgorithm() {
    return this.#facts.signature?.[0].label;
  }

  get signatureAlgorithmOid() {
    return this.#text("signature");
  }

  get ca() {
    return !!this.#facts.ca;
  }

  get publicKey() {
    return (this.#publicKey ??= newKeyObject("public", readKey(false, this.#der, undefined, CERTIFICATE, 0, 0)));
  }

  /** @param {number} kind @param {unknown} value @param {string} name @param {unknown} options */
  #match(kind, value, name, options) {
    validateString(value, name);
    if (value.includes("\0")) throw ERR_INVALID_ARG_VALUE(name, value, "must be a string without null bytes");
    return view(native.matchName(false, this.#der, toBytes(value, name), kind, toFlags(options))).toString() || undefined;
  }

  /** @param {unknown} name @param {unknown} [options] */
  checkHost(name, options) {
    return this.#match(HOST, name, "name", options);
  }

  /** @param {unknown} email @param {unknown} [options] */
  checkEmail(email, options) {
    return this.#match(EMAIL, email, "email", options);
  }

  /** @param {unknown} ip @param {unknown} [options] */
  checkIP(ip, options) {
    return this.#match(ADDRESS, ip, "ip", options);
  }

  /** @param {unknown} issuer */
  checkIssued(issuer) {
    if (!(issuer instanceof X509Certificate)) throw ERR_INVALID_ARG_TYPE("otherCert", "X509Certificate", issuer);
    return native.isIssuedBy(false, this.#der, issuer.#der);
  }

  /** @param {unknown} key */
  checkPrivateKey(key) {
    return sameKey(false, handleOf(key, "private"), handleOf(this.publicKey, "public"));
  }

  /** @param {unknown} key */
  verify(key) {
    return native.isSignedBy(false, this.#der, handleOf(key, "public"));
  }

  toString() {
    return `-----BEGIN CERTIFICATE-----\n${this.#der.toString("base64").replace(/.{1,64}/g, "$&\n")}-----END CERTIFICATE-----\n`;
  }

  toJSON() {
    return this.toString();
  }

  #legacyKey() {
    const { publicKey } = this;
    const handle = handleOf(publicKey, "public");
    const [kind, bits] = [kindOf(handle), bitsOf(handle)];
    const { namedCurve, publicExponent } = publicKey.asymmetricKeyDetails;
    if (namedCurve) return { bits, ...(kind && { pubkey: pointOf(handle) }), asn1Curve: namedCurve, ...(kind.startsWith("P-") && { nistCurve: kind }) };
    if (kind !== "RSA") return {};
    return {
      modulus: exportPart(handle, 0).toHex().toUpperCase(),
      bits,
      exponent: `0x${publicExponent.toString(16).toUpperCase()}`,
      pubkey: publicKey.export({ type: "spki", format: "der" }),
    };
  }

  toLegacyObject() {
    const { subjectPart, issuerPart, altName, access, usage } = this.#facts;
    const infoAccess = newRecord();
    for (const fact of access ?? []) (infoAccess[fact.label] ??= []).push(textOf(fact));
    return {
      subject: nameAsObject(subjectPart),
      issuer: nameAsObject(issuerPart),
      ...(altName && { subjectaltname: this.subjectAltName }),
      ...(access && { infoAccess }),
      ca: this.ca,
      ...this.#legacyKey(),
      valid_from: this.validFrom,
      valid_to: this.validTo,
      fingerprint: this.fingerprint,
      fingerprint256: this.fingerprint256,
      fingerprint512: this.fingerprint512,
      ...(usage && { ext_key_usage: this.keyUsage }),
      serialNumber: this.serialNumber,
      raw: this.raw,
    };
  }

  /** @param {number} _depth @param {object} options */
  [Symbol.for("nodejs.util.inspect.custom")](_depth, options) {
    return `X509Certificate ${inspect(Object.fromEntries(SHOWN.map((name) => [name, Reflect.get(this, name)])), options)}`;
  }
}

/** @param {unknown} spkac @param {unknown} encoding */
const readSpkac = (spkac, encoding) => toFacts(native.describeSpkac(false, toBytes(spkac, "spkac", encoding)));

/** @type {Record<string, (spkac: unknown, encoding?: unknown) => unknown>} */
const spkacMethods = {
  verifySpkac: (spkac, encoding) => !!readSpkac(spkac, encoding).verified,
  exportPublicKey: (spkac, encoding) => readSpkac(spkac, encoding).key?.[0].value ?? Buffer.alloc(0),
  exportChallenge: (spkac, encoding) => readSpkac(spkac, encoding).challenge?.[0].value ?? Buffer.alloc(0),
};

export const Certificate = Object.assign(class Certificate {}, spkacMethods);
Object.assign(Certificate.prototype, spkacMethods);
