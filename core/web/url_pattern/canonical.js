// Each gives a piece of one component as the URL parser would leave it, or throws a TypeError.
import { Component } from "./component.js";

/** @type {Map<string, string>} */
export const DEFAULT_PORTS = new Map([["ftp", "21"], ["file", ""], ["http", "80"], ["https", "443"], ["ws", "80"], ["wss", "443"]]);

/** @param {string} what @param {string} text @returns {never} */
function refuse(what, text) {
  throw new TypeError(`'${text}' is not a valid ${what}`);
}

/**
 * @param {"username" | "password" | "hostname" | "pathname" | "search" | "hash"} name
 * @param {string} text
 */
function throughSetter(name, text, host = "a.invalid") {
  const url = new URL(`https://${host}/`);
  url[name] = text;
  return url[name];
}

/** @param {string} text */
export const protocol = (text) => text && (URL.parse(`${text}://a.invalid/`) ?? refuse("protocol", text)).protocol.slice(0, -1);

/** @param {string} text */
export const username = (text) => text && throughSetter("username", text);

/** @param {string} text */
export const password = (text) => text && throughSetter("password", text);

/** @param {string} text */
export function hostname(text) {
  if (!text) return text;
  // The setter ignores what it cannot parse, which shows when it starts from two different hosts.
  const host = throughSetter("hostname", text);
  return host === throughSetter("hostname", text, "b.invalid") ? host : refuse("hostname", text);
}

/** @param {string} text */
export const ipv6Hostname = (text) => (/^[\da-f[\]:]*$/i.test(text) ? text.toLowerCase() : refuse("IPv6 address", text));

/** @param {string} text @param {string} [scheme] */
export function port(text, scheme = "") {
  if (!text) return text;
  const number = Number(/^\d+/.exec(text.replace(/[\t\n\r]/g, ""))?.[0]);
  if (!(number <= 65535)) refuse("port", text);
  return String(number) === DEFAULT_PORTS.get(scheme) ? "" : String(number);
}

/** @param {string} text */
export function pathname(text) {
  // A piece from the middle of a path must not gain a slash, nor lose a leading dot.
  return text && (text[0] === "/" ? throughSetter("pathname", text) : throughSetter("pathname", `/-${text}`).slice(2));
}

/** @param {string} text */
export const opaquePathname = (text) => text && new URL(`a:-${text.replace(/[?#].*/s, "")}-`).pathname.slice(1, -1);

/** @param {string} text */
export const search = (text) => text && throughSetter("search", `?${text}`).slice(1);

/** @param {string} text */
export const hash = (text) => text && throughSetter("hash", `#${text}`).slice(1);

/** @param {string} pattern */
export function allowsSpecialScheme(pattern) {
  const { regexp } = new Component(pattern, protocol);
  return [...DEFAULT_PORTS.keys()].some((scheme) => regexp.test(scheme));
}
