// Parses one component's pattern into parts.
import { tokenize } from "./tokenizer.js";

/**
 * @import { Token, TokenType } from "./tokenizer.js"
 * @typedef {{ delimiter: string, prefix: string }} Syntax
 * @typedef {object} Part
 * @property {string} text for fixed text, which has no name
 * @property {string} name
 * @property {string} regexp
 * @property {string} modifier "", "?", "*" or "+"
 * @property {string} prefix
 * @property {string} suffix
 */

export const FULL_WILDCARD = ".*";

/** @param {string} text */
export const escapeRegExp = (text) => text.replace(/[.+*?^${}()[\]|/\\]/g, "\\$&");

/** @param {Syntax} syntax */
export const segmentWildcard = (syntax) => `[^${escapeRegExp(syntax.delimiter)}]+?`;

/**
 * @param {string} input
 * @param {Syntax} syntax
 * @param {(text: string) => string} encode
 */
export function parsePattern(input, syntax, encode) {
  const tokens = tokenize(input, false);
  /** @type {Part[]} */
  const parts = [];
  const names = new Set();
  let at = 0;
  let unnamed = 0;
  let pending = "";

  /** @param {TokenType} type */
  const take = (type) => (tokens[at].type === type ? tokens[at++] : undefined);
  const takeModifier = () => (take("modifier") ?? take("asterisk"))?.value ?? "";
  /** @param {Token | undefined} name */
  const takeMatcher = (name) => take("regexp") ?? (name ? undefined : take("asterisk"));

  /** @param {TokenType} type */
  function expect(type) {
    if (take(type)) return;
    const { value, index } = tokens[at];
    throw new TypeError(value ? `unexpected '${value}' at index ${index}` : "a { is not closed");
  }

  function takeText() {
    let text = "";
    for (let token; (token = take("char") ?? take("escaped")); ) text += token.value;
    return text;
  }

  /** @param {string} text @param {string} modifier */
  function addText(text, modifier) {
    if (text) parts.push({ text: encode(text), name: "", regexp: "", modifier, prefix: "", suffix: "" });
  }

  function flush() {
    addText(pending, "");
    pending = "";
  }

  /**
   * @param {string} prefix
   * @param {Token | undefined} nameToken
   * @param {Token | undefined} matcher
   * @param {string} suffix
   */
  function addGroup(prefix, nameToken, matcher, suffix) {
    const modifier = takeModifier();
    if (!nameToken && !matcher && !modifier) {
      pending += prefix;
      return;
    }
    flush();
    if (!nameToken && !matcher) return addText(prefix, modifier);
    const name = nameToken?.value ?? String(unnamed++);
    if (names.has(name)) throw new TypeError(`the name '${name}' is used twice`);
    names.add(name);
    const regexp = !matcher ? segmentWildcard(syntax) : matcher.type === "asterisk" ? FULL_WILDCARD : matcher.value;
    parts.push({ text: "", name, regexp, modifier, prefix: encode(prefix), suffix: encode(suffix) });
  }

  while (at < tokens.length) {
    const character = take("char");
    const name = take("name");
    const matcher = takeMatcher(name);
    const fixed = character ?? (name || matcher ? undefined : take("escaped"));
    if (name || matcher) {
      const isPrefix = character?.value === syntax.prefix;
      if (!isPrefix) pending += character?.value ?? "";
      addGroup(isPrefix ? syntax.prefix : "", name, matcher, "");
    } else if (fixed) {
      pending += fixed.value;
    } else if (take("open")) {
      const prefix = takeText();
      const innerName = take("name");
      const innerMatcher = takeMatcher(innerName);
      const suffix = takeText();
      expect("close");
      addGroup(prefix, innerName, innerMatcher, suffix);
    } else {
      flush();
      expect("end");
    }
  }
  return parts;
}
