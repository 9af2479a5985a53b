// node:tls: outbound TLS, on a new connection or on any duplex stream.
import { cipherNames, rootCertificates as readRoots } from "native:tls";
import { validateOneOf } from "../errors.js";
import { checkServerIdentity } from "../net/identity.js";
import { alpnBytes, createSecureContext as createContext, SecureContext } from "../net/secure-context.js";
import { serverClass } from "../net/server.js";
import { connect as connectWith, TLSSocket } from "../net/tls-socket.js";
import { Server as NetServer } from "./net.js";

export { checkServerIdentity, SecureContext, TLSSocket };

export const CLIENT_RENEG_LIMIT = 3, CLIENT_RENEG_WINDOW = 600;
export const DEFAULT_CIPHERS = "DEFAULT", DEFAULT_ECDH_CURVE = "auto", DEFAULT_MIN_VERSION = "TLSv1.2", DEFAULT_MAX_VERSION = "TLSv1.3";

/** Programs change the defaults by assigning to the module. @param {any} [options] @returns {any} */
const withDefaults = (options) => ({
  ...options,
  ciphers: options?.ciphers ?? tls.DEFAULT_CIPHERS,
  ecdhCurve: options?.ecdhCurve ?? tls.DEFAULT_ECDH_CURVE,
  minVersion: options?.minVersion ?? tls.DEFAULT_MIN_VERSION,
  maxVersion: options?.maxVersion ?? tls.DEFAULT_MAX_VERSION,
});

/** @param {any} [options] */
export const createSecureContext = (options) => createContext(withDefaults(options));
/** @param {any[]} args */
export const connect = (...args) => connectWith(args, withDefaults);

export const Server = serverClass("tls", NetServer);
/** @param {any[]} args */
export const createServer = (...args) => new Server(...args);

export const getCiphers = () => cipherNames().map((name) => name.toLowerCase()).sort();

/** @param {unknown} protocols @param {{ ALPNProtocols?: Uint8Array }} out */
export function convertALPNProtocols(protocols, out) {
  if (Array.isArray(protocols) || ArrayBuffer.isView(protocols)) out.ALPNProtocols = alpnBytes(protocols);
}

// The list takes 200 KiB, and most who import this module never look at it. So it is filled at the first look.
/** @type {string[]} */
const roots = [];
const filledFirst = (/** @type {keyof typeof Reflect} */ trap) => [trap, (/** @type {any[]} */ ...args) => {
  if (!Object.isFrozen(roots)) Object.freeze(Object.assign(roots, readRoots()));
  return /** @type {Function} */ (Reflect[trap])(...args);
}];
/** @type {(keyof typeof Reflect)[]} */
const traps = ["get", "has", "ownKeys", "getOwnPropertyDescriptor", "isExtensible", "preventExtensions", "set", "defineProperty"];
export const rootCertificates = new Proxy(roots, Object.fromEntries(traps.map(filledFirst)));

export function getCACertificates(type = "default") {
  validateOneOf(type, "type", ["default", "system", "bundled", "extra"]);
  return type === "extra" ? [] : [...rootCertificates];
}

const tls = {
  checkServerIdentity, CLIENT_RENEG_LIMIT, CLIENT_RENEG_WINDOW, connect, convertALPNProtocols, createSecureContext, createServer,
  DEFAULT_CIPHERS, DEFAULT_ECDH_CURVE, DEFAULT_MAX_VERSION, DEFAULT_MIN_VERSION, getCACertificates, getCiphers, rootCertificates,
  SecureContext, Server, TLSSocket,
};
export default tls;
