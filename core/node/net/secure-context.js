// tls.createSecureContext(): from Node's options to the text that OpenSSL is configured with.
import { requireBuiltin } from "native:module";
import { createContext } from "native:tls";
import { coded, ERR_INVALID_ARG_TYPE, ERR_OUT_OF_RANGE, validateString } from "../errors.js";
import { Buffer } from "../modules/buffer.js";
import { unsupported } from "./dial.js";

const VERSIONS = ["TLSv1", "TLSv1.1", "TLSv1.2", "TLSv1.3"];
// A client that is made for each request brings the same authorities each time, and reading a bundle takes long.
const MAX_KEPT = 8;
/** @type {Map<string, object>} */
const kept = new Map();

/** @param {ArrayBufferView} view */
const bufferOf = (view) => Buffer.from(view.buffer, view.byteOffset, view.byteLength);

/** @param {unknown} value @param {string} name @returns {string | undefined} */
function pemOf(value, name) {
  const texts = [value].flat().filter(Boolean).map((item) => {
    if (typeof item !== "string" && !ArrayBuffer.isView(item)) {
      throw ERR_INVALID_ARG_TYPE(`options.${name}`, ["string", "Buffer", "TypedArray", "DataView"], item);
    }
    // A file's BOM, and the indentation of a template literal, would hide a block from OpenSSL.
    return (typeof item === "string" ? item : bufferOf(item).toString()).replace(/^[\ufeff \t]+/gm, "");
  });
  return texts.length ? texts.join("\n") : undefined;
}

/** @param {any} key @param {unknown} passphrase */
function keyOf(key, passphrase) {
  const [first] = [key].flat(), pem = pemOf(first?.pem ?? first, "key");
  if (passphrase != null) validateString(passphrase, "options.passphrase");
  if (!pem?.includes("ENCRYPTED")) return pem;
  const { createPrivateKey } = requireBuiltin("node/modules/crypto.js");
  return createPrivateKey({ key: pem, passphrase: first.passphrase ?? passphrase }).export({ type: "pkcs8", format: "pem" });
}

/** Nothing older than TLS 1.2 is spoken. @param {any} version @param {string} which @param {string} usual */
function versionOf(version, which, usual) {
  if (version != null && !VERSIONS.includes(version)) {
    throw coded(TypeError, "ERR_TLS_INVALID_PROTOCOL_VERSION", `${JSON.stringify(version)} is not a valid ${which} TLS protocol version`);
  }
  return version === usual || (which === "minimum" && version < usual) ? undefined : version ?? undefined;
}

/** @param {any} options @returns {import("native:tls").ContextOptions} */
function settingsOf(options) {
  const { ciphers, ecdhCurve, sigalgs, secureProtocol } = options;
  if (options.pfx) throw unsupported("The TLS option 'pfx' (give 'cert' and 'key')");
  if (options.crl && !options.ca) throw unsupported("The TLS option 'crl' without 'ca'");
  for (const name of ["ciphers", "ecdhCurve", "sigalgs"]) if (options[name] != null) validateString(options[name], `options.${name}`);
  /** @type {string[]} */
  const names = ciphers && ciphers !== "DEFAULT" ? ciphers.split(":") : [];
  const older = names.filter((name) => !/^!?TLS_/.test(name)).join(":"), suites = names.filter((name) => name.startsWith("TLS_")).join(":");
  const only = /^TLSv1_2_/.test(secureProtocol) ? "TLSv1.2" : undefined;
  return {
    ca: pemOf(options.ca, "ca"),
    cert: pemOf(options.cert, "cert"),
    key: keyOf(options.key, options.passphrase),
    crl: pemOf(options.crl, "crl"),
    minVersion: suites && !older ? "TLSv1.3" : versionOf(options.minVersion, "minimum", "TLSv1.2"),
    maxVersion: only ?? versionOf(options.maxVersion, "maximum", "TLSv1.3"),
    ciphers: older || undefined,
    ciphersuites: suites || undefined,
    ecdhCurve: ecdhCurve && ecdhCurve !== "auto" ? ecdhCurve : undefined,
    sigalgs: sigalgs || undefined,
  };
}

/** @param {import("native:tls").ContextOptions} settings */
function contextOf(settings) {
  const key = JSON.stringify(settings);
  if (key === "{}") return undefined;
  const context = kept.get(key) ?? createContext(settings);
  kept.delete(key);
  kept.set(key, context);
  if (kept.size > MAX_KEPT) kept.delete(/** @type {string} */ (kept.keys().next().value));
  return context;
}

export class SecureContext {
  /** @type {object | undefined} it is undefined for the defaults, which fetch() has too */
  context;
}

/** @param {any} options */
export const createSecureContext = (options) => Object.assign(new SecureContext(), { context: contextOf(settingsOf(options)) });

/** The list as it goes over the wire. @param {unknown} protocols @returns {Uint8Array} */
export function alpnBytes(protocols) {
  if (ArrayBuffer.isView(protocols)) return Buffer.from(bufferOf(protocols));
  if (!Array.isArray(protocols)) return new Uint8Array();
  return Buffer.concat(protocols.flatMap((protocol, index) => {
    const bytes = Buffer.from(protocol);
    if (bytes.length > 255) throw ERR_OUT_OF_RANGE(`byte length of the protocol at index ${index}`, "<= 255", bytes.length);
    return [Uint8Array.of(bytes.length), bytes];
  }));
}
