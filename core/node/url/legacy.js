// url.parse() and its kin, which are unenv's but for names that are not ASCII.
import { requireBuiltin } from "native:module";
import { coded, validateString } from "../errors.js";
import { domainToASCII } from "../modules/url.js";
import { Url } from "../packages/url.js";

export { Url };

const parseWithoutIdna = Url.prototype.parse;

// unenv encodes a host's characters as they are. They must be mapped first, or "ａ.com" would not be "a.com".
/** @this {any} @param {string} url @param {boolean} [parseQuery] @param {boolean} [slashesDenoteHost] */
Url.prototype.parse = function (url, parseQuery, slashesDenoteHost) {
  validateString(url, "url");
  parseWithoutIdna.call(this, url, parseQuery, slashesDenoteHost);
  if (!this.hostname?.includes("xn--")) return this;
  try {
    this.hostname = domainToASCII(requireBuiltin("node/modules/punycode.js").toUnicode(this.hostname));
  } catch {
    this.hostname = "";
  }
  if (!this.hostname) throw coded(TypeError, "ERR_INVALID_URL", "Invalid URL", { input: url });
  this.host = this.port ? `${this.hostname}:${this.port}` : this.hostname;
  this.href = this.format();
  return this;
};

/** @param {any} url @param {boolean} [parseQuery] @param {boolean} [slashesDenoteHost] */
export function parse(url, parseQuery, slashesDenoteHost) {
  if (url instanceof Url) return url;
  return new Url().parse(url, parseQuery, slashesDenoteHost);
}

/** @param {string} base @param {string} relative @returns {string} */
export const resolve = (base, relative) => parse(base, false, true).resolve(relative);

/** @param {any} base @param {any} relative */
export const resolveObject = (base, relative) => (base ? parse(base, false, true).resolveObject(relative) : relative);
