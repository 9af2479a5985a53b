// Implements URLPattern.
import * as canonical from "./canonical.js";
import { Component, HOSTNAME, PATHNAME, PLAIN } from "./component.js";
import { parseConstructorString } from "./constructor-string.js";
import { NAMES, componentsOf, isDictionary, processInit, toInput, toText } from "./init.js";

/** @import { Init, Name } from "./init.js" */

const BASE_WITH_OBJECT = "a base URL can go with a string only; in an object, use its baseURL member";

/** @param {string | Init} input @param {string | undefined} baseURL */
function patternsOf(input, baseURL) {
  if (typeof input !== "string" && baseURL !== undefined) throw new TypeError(BASE_WITH_OBJECT);
  const init = typeof input === "string" ? { ...parseConstructorString(input), baseURL } : input;
  if (typeof input === "string" && baseURL === undefined && init.protocol === undefined) {
    throw new TypeError(`the relative pattern '${input}' needs a base URL`);
  }
  const patterns = processInit(init, true);
  if (canonical.DEFAULT_PORTS.get(patterns.protocol) === patterns.port) patterns.port = "";
  return patterns;
}

/** @param {Name} name @param {Record<Name, string>} patterns @param {boolean} ignoreCase */
function compile(name, patterns, ignoreCase) {
  const pattern = patterns[name];
  if (name === "hostname") {
    return new Component(pattern, /^(\[.|[{\\]\[)/s.test(pattern) ? canonical.ipv6Hostname : canonical.hostname, HOSTNAME);
  }
  if (name !== "pathname") return new Component(pattern, canonical[name], PLAIN, ignoreCase && (name === "search" || name === "hash"));
  return canonical.allowsSpecialScheme(patterns.protocol)
    ? new Component(pattern, canonical.pathname, PATHNAME, ignoreCase)
    : new Component(pattern, canonical.opaquePathname, PLAIN, ignoreCase);
}

/** Its components, or undefined if it is no URL. @param {string | Init} input @param {string | undefined} baseURL */
function subjectOf(input, baseURL) {
  if (typeof input !== "string" && baseURL !== undefined) throw new TypeError(BASE_WITH_OBJECT);
  try {
    return typeof input === "string" ? componentsOf(new URL(input, baseURL)) : processInit(input, false);
  } catch (error) {
    if (!(error instanceof TypeError)) throw error;
  }
}

/** @param {unknown} value */
const optionalText = (value) => (value === undefined ? value : toText(value));

export class URLPattern {
  #components = /** @type {Record<Name, Component>} */ ({});

  /** @param {any[]} args (input, baseURL, options) or (input, options) */
  constructor(...args) {
    const hasBase = args.length > 2 || !isDictionary(args[1]);
    const patterns = patternsOf(toInput(args[0]), hasBase ? toText(args[1]) : undefined);
    const ignoreCase = Boolean(args[hasBase ? 2 : 1]?.ignoreCase);
    for (const name of NAMES) {
      try {
        this.#components[name] = compile(name, patterns, ignoreCase);
      } catch (error) {
        if (!(error instanceof TypeError)) throw error;
        throw new TypeError(`invalid ${name} pattern '${patterns[name]}': ${error.message}`);
      }
    }
  }

  /** @param {unknown} [input] @param {unknown} [baseURL] */
  test(input = {}, baseURL = undefined) {
    const components = this.#components;
    const subject = subjectOf(toInput(input), optionalText(baseURL));
    return subject !== undefined && NAMES.every((name) => components[name].regexp.test(subject[name]));
  }

  /** @param {unknown} [input] @param {unknown} [baseURL] */
  exec(input = {}, baseURL = undefined) {
    const components = this.#components;
    const [converted, base] = [toInput(input), optionalText(baseURL)];
    const subject = subjectOf(converted, base);
    if (!subject) return null;
    /** @type {Record<string, unknown>} */
    const result = { inputs: base === undefined ? [converted] : [converted, base] };
    return NAMES.every((name) => (result[name] = components[name].match(subject[name]))) ? result : null;
  }

  get hasRegExpGroups() {
    return NAMES.some((name) => this.#components[name].hasRegExpGroups);
  }

  static {
    for (const name of NAMES) {
      Object.defineProperty(this.prototype, name, {
        /** @this {URLPattern} */
        get() {
          return this.#components[name].pattern;
        },
        configurable: true,
      });
    }
    for (const name of [...NAMES, "test", "exec", "hasRegExpGroups"]) Object.defineProperty(this.prototype, name, { enumerable: true });
    Object.defineProperty(this.prototype, Symbol.toStringTag, { value: "URLPattern", configurable: true });
  }
}
