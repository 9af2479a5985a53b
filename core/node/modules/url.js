// node:url: the Web's URL, Node's helpers for it, and the legacy parser.
import { requireBuiltin } from "native:module";
import { ERR_INVALID_ARG_TYPE, ERR_MISSING_ARGS, validateObject } from "../errors.js";
import { lazyModule } from "../lazy.js";

const legacy = lazyModule("node/url/legacy.js");

export const Url = legacy.class("Url");
export const parse = legacy.function("parse");
export const resolve = legacy.function("resolve");
export const resolveObject = legacy.function("resolveObject");
export const { URL, URLSearchParams } = globalThis;

/** @param {string} domain @returns {string} which is empty if it is not valid */
export function domainToASCII(domain) {
  if (!arguments.length) throw ERR_MISSING_ARGS("domain");
  // The setter ignores what is not valid, and no valid name gives this one.
  const url = new URL("ws://[::]");
  url.hostname = `${domain}`;
  return url.hostname === "[::]" && !`${domain}`.startsWith("[") ? "" : url.hostname;
}

/** @param {string} domain @returns {string} */
export function domainToUnicode(domain) {
  if (!arguments.length) throw ERR_MISSING_ARGS("domain");
  return requireBuiltin("node/modules/punycode.js").toUnicode(domainToASCII(domain));
}

/** @typedef {{ windows?: boolean }} PathOptions */

/** @param {string | URL} url @param {PathOptions} [options] @returns {string} */
export const fileURLToPath = (url, options) => requireBuiltin("node/url/files.js").fileURLToPath(url, options);

/** @param {string | URL} url @param {PathOptions} [options] @returns {Uint8Array} */
export const fileURLToPathBuffer = (url, options) => requireBuiltin("node/url/files.js").fileURLToPathBuffer(url, options);

/** @param {string} path @param {PathOptions} [options] @returns {URL} */
export const pathToFileURL = (path, options) => requireBuiltin("node/url/files.js").pathToFileURL(path, options);

/** @param {URL} url @returns {Record<string, any>} */
export function urlToHttpOptions(url) {
  validateObject(url, "url");
  const { protocol, hostname, hash, search, pathname, href, port, username, password } = url;
  return Object.assign(Object.create(null), url, {
    protocol, hostname: hostname?.startsWith("[") ? hostname.slice(1, -1) : hostname, hash, search, pathname,
    path: `${pathname || ""}${search || ""}`, href,
  }, port !== "" && { port: Number(port) }, (username || password) && { auth: `${decodeURIComponent(username)}:${decodeURIComponent(password)}` });
}

/** @param {URL} source @param {Record<string, unknown>} options */
function formatStandard(source, options) {
  validateObject(options, "options");
  const url = new URL(source);
  if (!(options.fragment ?? true)) url.hash = "";
  if (!(options.search ?? true)) url.search = "";
  if (!(options.auth ?? true)) url.username = url.password = "";
  if (!options.unicode || !url.hostname) return url.href;
  const { href, hostname } = url;
  const start = url.username || url.password ? href.indexOf("@") + 1 : url.protocol.length + 2;
  return href.slice(0, start) + domainToUnicode(hostname) + href.slice(start + hostname.length);
}

/** @param {any} url @param {Record<string, unknown>} [options] @returns {string} */
export function format(url, options) {
  if (typeof url === "string") return parse(url).format();
  if (typeof url !== "object" || url === null) throw ERR_INVALID_ARG_TYPE("urlObject", ["Object", "string"], url);
  return url instanceof URL ? formatStandard(url, options || {}) : Url.prototype.format.call(url);
}

export default {
  Url, parse, resolve, resolveObject, format, URL, URLSearchParams, domainToASCII, domainToUnicode, pathToFileURL,
  fileURLToPath, fileURLToPathBuffer, urlToHttpOptions,
};
