// URLPatternInit: reading one, and filling it in from its base URL.
import * as canonical from "./canonical.js";
import { escapePattern } from "./component.js";

export const NAMES = /** @type {const} */ (["protocol", "username", "password", "hostname", "port", "pathname", "search", "hash"]);

/**
 * @typedef {typeof NAMES[number]} Name
 * @typedef {Partial<Record<Name | "baseURL", string>>} Init
 */

/** WebIDL reads a dictionary in this order. */
const MEMBERS = /** @type {const} */ (["baseURL", ...[...NAMES].sort()]);

/** @param {unknown} value */
export const toText = (value) => `${value}`.toWellFormed();

/** @param {any} value */
export const isDictionary = (value) => value == null || Object(value) === value;

/** @param {any} value @returns {string | Init} */
export function toInput(value) {
  if (!isDictionary(value)) return toText(value);
  /** @type {Init} */
  const init = {};
  for (const name of MEMBERS) {
    const member = value?.[name];
    if (member !== undefined) init[name] = toText(member);
  }
  return init;
}

/** @param {URL} url @returns {Record<Name, string>} */
export function componentsOf({ protocol, username, password, hostname, port, pathname, search, hash }) {
  return { protocol: protocol.slice(0, -1), username, password, hostname, port, pathname, search: search.slice(1), hash: hash.slice(1) };
}

/** The base gives each component unless `init` has it, or a more significant one. @param {Init} init @param {boolean} isPattern */
function inheritedNames(init, isPattern) {
  /** @param {Name[]} names */
  const untilGiven = (names) => {
    const given = names.findIndex((name) => init[name] !== undefined);
    return given < 0 ? names : names.slice(0, given);
  };
  const main = untilGiven(["protocol", "hostname", "port", "pathname", "search", "hash"]);
  return isPattern || !main.includes("port") ? main : [...main, ...untilGiven(["username", "password"])];
}

/** @param {string} path @param {boolean} isPattern */
const isAbsolute = (path, isPattern) => (isPattern ? /^[\\{]?\//.test(path) : path[0] === "/");

/** @param {Name} name @param {string} text @param {string} scheme */
function canonicalize(name, text, scheme) {
  if (name === "pathname" && scheme && !canonical.DEFAULT_PORTS.has(scheme)) return canonical.opaquePathname(text);
  return canonical[name](text, scheme);
}

/**
 * @param {Init} init
 * @param {boolean} isPattern what is absent is then a wildcard, and nothing is canonicalized yet
 */
export function processInit(init, isPattern) {
  const result = /** @type {Record<Name, string>} */ (Object.fromEntries(NAMES.map((name) => [name, isPattern ? "*" : ""])));
  const base = init.baseURL === undefined ? undefined : componentsOf(new URL(init.baseURL));
  /** @param {string} text */
  const literal = (text) => (isPattern ? escapePattern(text) : text);
  if (base) for (const name of inheritedNames(init, isPattern)) result[name] = literal(base[name]);

  for (const name of NAMES) {
    let text = init[name];
    if (text === undefined) continue;
    if (name === "protocol") text = text.replace(/:$/, "");
    if (name === "search") text = text.replace(/^\?/, "");
    if (name === "hash") text = text.replace(/^#/, "");
    if (name === "pathname" && base?.pathname[0] === "/" && !isAbsolute(text, isPattern)) {
      text = literal(base.pathname.slice(0, base.pathname.lastIndexOf("/") + 1)) + text;
    }
    result[name] = isPattern ? text : canonicalize(name, text, result.protocol);
  }
  return result;
}
