// JSON Web Keys: RFC 7517, 7518 and 8037.
import { fail, isBytes, isObject } from "./params.js";

const MEMBERS = ["alg", "crv", "d", "dp", "dq", "e", "ext", "k", "key_ops", "kty", "n", "oth", "p", "q", "qi", "use", "x", "y"];

/** @param {string} fault @returns {never} */
export const badJwk = (fault) => fail("DataError", `cannot import the JWK: ${fault}`);

/** @param {unknown} value */
export function toJwk(value) {
  if (isBytes(value) || !(isObject(value) || value === undefined || value === null))
    throw new TypeError("a key in the jwk format must be an object");
  /** @type {CryptoJwk} */
  const jwk = {};
  for (const name of MEMBERS) {
    const member = value?.[name];
    if (member === undefined) continue;
    if (name !== "key_ops" && name !== "oth") jwk[name] = name === "ext" ? !!member : `${member}`;
    else if (isObject(member)) jwk[name] = [.../** @type {unknown[]} */ (member)].map((each) => `${each}`);
    else throw new TypeError(`a JWK's ${name} must be an array`);
  }
  return jwk;
}

/** @param {CryptoJwk} jwk @param {string} name @param {(string | undefined)[]} allowed */
export function expect(jwk, name, ...allowed) {
  if (!allowed.includes(jwk[name])) badJwk(`its ${name} is ${JSON.stringify(jwk[name])}, not "${allowed[0]}"`);
}

/** @param {CryptoJwk} jwk @param {string} kty @param {string} use @param {boolean} extractable @param {string[]} usages */
export function checkJwk(jwk, kty, use, extractable, usages) {
  expect(jwk, "kty", kty);
  if (usages.length) expect(jwk, "use", use, undefined);
  if (jwk.ext === false && extractable) badJwk("it is not extractable");
  if (!jwk.key_ops) return;
  if (new Set(jwk.key_ops).size !== jwk.key_ops.length) badJwk("its key_ops has a repeat");
  for (const usage of usages) if (!jwk.key_ops.includes(usage)) badJwk(`its key_ops lacks '${usage}'`);
}

/** Padding and base64's other alphabet are accepted, as on workerd. @param {CryptoJwk} jwk @param {string} name */
export function decode(jwk, name) {
  if (jwk[name] === undefined) badJwk(`it has no ${name}`);
  try {
    return Uint8Array.fromBase64(jwk[name].replaceAll("+", "-").replaceAll("/", "_"), { alphabet: "base64url" });
  } catch {
    return badJwk(`its ${name} is not base64url`);
  }
}

/** @param {Uint8Array} bytes */
export const encode = (bytes) => bytes.toBase64({ alphabet: "base64url", omitPadding: true });

/** @param {ArrayBuffer} bytes */
export function parseJwk(bytes) {
  let parsed;
  try {
    parsed = JSON.parse(new TextDecoder().decode(bytes));
  } catch {
    badJwk("it is not JSON");
  }
  const jwk = toJwk(parsed);
  return jwk.kty === undefined ? badJwk("it has no kty") : jwk;
}

/** The JSON is padded with spaces to a multiple of `block` bytes. @param {CryptoJwk} jwk @param {number} block */
export function serializeJwk(jwk, block) {
  const json = JSON.stringify(jwk);
  return new TextEncoder().encode(json.padEnd(Math.ceil(json.length / block) * block));
}
