// util.MIMEType and util.MIMEParams, which parse as the MIME Sniffing Standard does.
import { coded } from "../errors.js";

const NOT_TOKEN = /[^!#$%&'*+.^`|~\w-]/;
const NOT_VALUE = /[^\t -~\x80-\xff]/;

/** @param {string} text */
function trimEnd(text) {
  let end = text.length;
  while (end && "\t\n\r ".includes(text[end - 1])) end--;
  return text.slice(0, end);
}

/** @param {string} part @param {string} whole @param {number} index */
const badSyntax = (part, whole, index) => coded(TypeError, "ERR_INVALID_MIME_SYNTAX",
  `The MIME syntax for a ${part} in "${whole}" is invalid${index < 0 ? "" : ` at ${index}`}`);

/** @param {string} text @param {string} part what it is to be */
function token(text, part, whole = text) {
  if (!text || NOT_TOKEN.test(text)) throw badSyntax(part, whole, text.search(NOT_TOKEN));
  return text;
}

export class MIMEParams {
  /** @type {Map<string, string>} */
  #values = new Map();

  /** @param {string} name */
  get(name) {
    return this.#values.get(`${name}`) ?? null;
  }

  /** @param {string} name */
  has(name) {
    return this.#values.has(`${name}`);
  }

  /** @param {string} name @param {string} value */
  set(name, value) {
    [name, value] = [token(`${name}`, "parameter name"), `${value}`];
    if (NOT_VALUE.test(value)) throw badSyntax("parameter value", value, value.search(NOT_VALUE));
    this.#values.set(name, value);
  }

  /** @param {string} name */
  delete(name) {
    this.#values.delete(`${name}`);
  }

  entries() {
    return this.#values.entries();
  }

  keys() {
    return this.#values.keys();
  }

  values() {
    return this.#values.values();
  }

  [Symbol.iterator]() {
    return this.entries();
  }

  /** As on workerd, and unlike in Node, a space comes before a boundary. */
  toString() {
    const quoted = (/** @type {string} */ value) => (value && !NOT_TOKEN.test(value) ? value : `"${value.replace(/["\\]/g, "\\$&")}"`);
    return Array.from(this.#values, ([name, value]) => `${name === "boundary" ? " " : ""}${name}=${quoted(value)}`).join(";");
  }

  toJSON() {
    return this.toString();
  }
}

export class MIMEType {
  #type;
  #subtype;
  #params = new MIMEParams();

  /** @param {string} input */
  constructor(input) {
    const whole = `${input}`;
    const [, type, slash, subtype, rest] = /** @type {string[]} */ (/^[\t\n\r ]*([^/]*)(\/?)([^;]*)(.*)/s.exec(trimEnd(whole)));
    if (!slash) throw badSyntax("type", whole, -1);
    this.#type = token(type, "type", whole).toLowerCase();
    this.#subtype = token(trimEnd(subtype), "subtype", whole).toLowerCase();
    for (const [, name, quoted, bare] of rest.matchAll(/;[\t\n\r ]*([^;=]*)(?:=(?:"((?:[^"\\]+|\\.?)*)[^;]*|([^;]*)))?/gs)) {
      const value = quoted?.replace(/\\(.)/gs, "$1") ?? (trimEnd(bare ?? "") || undefined);
      if (value === undefined || !name || NOT_TOKEN.test(name) || NOT_VALUE.test(value)) continue;
      if (!this.#params.has(name.toLowerCase())) this.#params.set(name.toLowerCase(), value);
    }
  }

  get type() {
    return this.#type;
  }

  set type(value) {
    this.#type = token(`${value}`, "type").toLowerCase();
  }

  get subtype() {
    return this.#subtype;
  }

  set subtype(value) {
    this.#subtype = token(`${value}`, "subtype").toLowerCase();
  }

  get essence() {
    return `${this.#type}/${this.#subtype}`;
  }

  get params() {
    return this.#params;
  }

  toString() {
    const params = this.#params.toString();
    return params ? `${this.essence};${params}` : this.essence;
  }

  toJSON() {
    return this.toString();
  }
}
