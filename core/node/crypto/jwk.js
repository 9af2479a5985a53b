// Public and private keys to and from JSON Web Keys.
import { exportPart, importParts, importPkcs8, kindOf, likeWorkerd } from "native:crypto/key";
import { convertPoint } from "native:node/crypto/agree";
import { curveId } from "native:node/crypto/names";
import Buffer from "../buffer/buffer.js";
import { validateObject, validateOneOf, validateString } from "../errors.js";
import { view } from "./common.js";
import { fail } from "./errors.js";

const RSA_PUBLIC = ["n", "e"];
const RSA_PRIVATE = [...RSA_PUBLIC, "d", "p", "q", "dp", "dq", "qi"];
/** @type {Record<string, number>} */
const COORDINATE_BYTES = { "P-256": 32, "secp256k1": 32, "P-384": 48, "P-521": 66 };
// In the order of their object identifiers, from 1.3.101.110.
const OCTET_CURVES = ["X25519", "X448", "Ed25519", "Ed448"];
const UNCOMPRESSED = 4;

/** @param {CryptoJwk} jwk @param {string} name */
function member(jwk, name) {
  validateString(jwk[name], `key.${name}`);
  return Buffer.from(jwk[name], "base64");
}

/** @param {CryptoJwk} jwk @param {boolean} isPrivate @returns {[string, ...Uint8Array[]]} */
function partsOf(jwk, isPrivate) {
  validateOneOf(jwk.kty, "key.kty", ["RSA", "EC", "OKP"]);
  if (jwk.kty === "RSA") return ["RSA", ...(isPrivate ? RSA_PRIVATE : RSA_PUBLIC).map((name) => member(jwk, name))];
  validateString(jwk.crv, "key.crv");
  validateOneOf(jwk.crv, "key.crv", jwk.kty === "EC" ? Object.keys(COORDINATE_BYTES) : OCTET_CURVES);
  // Some libraries leave out a coordinate's leading zeroes.
  const padded = (/** @type {Uint8Array} */ number) => [new Uint8Array(Math.max(0, COORDINATE_BYTES[jwk.crv] - number.length)), number];
  const x = member(jwk, "x");
  const point = jwk.kty === "EC" ? Buffer.concat([Uint8Array.of(UNCOMPRESSED), ...padded(x), ...padded(member(jwk, "y"))]) : x;
  return isPrivate ? [jwk.crv, point, member(jwk, "d")] : [jwk.crv, point];
}

/**
 * Node and workerd derive such a key's public half, whatever the JWK has. RFC 8410's form has only the private one.
 * @param {string} curve @param {Uint8Array} secret
 */
function asPkcs8(curve, secret) {
  const algorithm = [0x30, 5, 0x06, 3, 0x2b, 101, 110 + OCTET_CURVES.indexOf(curve)];
  const { length } = secret;
  return Buffer.concat([Uint8Array.of(0x30, length + 14, 0x02, 1, 0, ...algorithm, 0x04, length + 2, 0x04, length), secret]);
}

/** @param {any} jwk @param {boolean} isPrivate */
export function fromJwk(jwk, isPrivate) {
  validateObject(jwk, "key.key");
  const parts = partsOf(jwk, isPrivate);
  try {
    return isPrivate && jwk.kty === "OKP" ? importPkcs8(asPkcs8(parts[0], parts[2])) : importParts(...parts);
  } catch (error) {
    if (!(error instanceof DOMException)) throw error;
    return fail("ERR_CRYPTO_INVALID_JWK", `Invalid JWK ${jwk.kty} key: ${error.message.replace(/^.*?: /, "")}`);
  }
}

/** A key read from DER may have a compressed point. @param {CryptoKey} key */
export const pointOf = (key) => view(convertPoint(false, curveId(kindOf(key)), exportPart(key, 0), UNCOMPRESSED));

/** @param {CryptoKey} key @param {boolean} isPrivate @param {string} [namedCurve] @returns {CryptoJwk} */
export function toJwk(key, isPrivate, namedCurve) {
  const kind = kindOf(key);
  const part = (/** @type {number} */ index) => view(exportPart(key, index)).toString("base64url");
  if (!kind && namedCurve) fail("ERR_CRYPTO_JWK_UNSUPPORTED_CURVE", `Unsupported JWK EC curve: ${namedCurve}.`);
  if (!kind) fail("ERR_CRYPTO_JWK_UNSUPPORTED_KEY_TYPE", "Unsupported JWK Key Type.");
  if (kind === "RSA") return { kty: "RSA", ...Object.fromEntries((isPrivate ? RSA_PRIVATE : RSA_PUBLIC).map((name, i) => [name, part(i)])) };
  const secret = isPrivate && { d: part(1) };
  if (!namedCurve) return { ...(likeWorkerd() && kind.startsWith("Ed") && { alg: "EdDSA" }), crv: kind, ...secret, x: part(0), kty: "OKP" };
  const point = pointOf(key);
  const middle = 1 + COORDINATE_BYTES[kind];
  return { kty: "EC", x: point.toString("base64url", 1, middle), y: point.toString("base64url", middle), crv: kind, ...secret };
}
