// One compiled component of a pattern: its regular expression, and its pattern in normal form.
import { FULL_WILDCARD, escapeRegExp, parsePattern, segmentWildcard } from "./parser.js";
import { NAME_CHARACTER } from "./tokenizer.js";

/** @import { Part, Syntax } from "./parser.js" */

export const PLAIN = { delimiter: "", prefix: "" };
export const HOSTNAME = { delimiter: ".", prefix: "" };
export const PATHNAME = { delimiter: "/", prefix: "/" };

/** @param {string} text */
export const escapePattern = (text) => text.replace(/[+*?:{}()\\]/g, "\\$&");

/** @param {Part} part */
function regExpOf({ text, name, regexp, modifier, prefix, suffix }) {
  if (!name) return modifier ? `(?:${escapeRegExp(text)})${modifier}` : escapeRegExp(text);
  const repeats = modifier === "*" || modifier === "+";
  if (!prefix && !suffix) return repeats ? `((?:${regexp})${modifier})` : `(${regexp})${modifier}`;
  const [before, after] = [escapeRegExp(prefix), escapeRegExp(suffix)];
  if (!repeats) return `(?:${before}(${regexp})${after})${modifier}`;
  return `(?:${before}((?:${regexp})(?:${after}${before}(?:${regexp}))*)${after})${modifier === "*" ? "?" : ""}`;
}

/** @param {Part} part */
const hasOwnName = (part) => !/^\d/.test(part.name);

/**
 * Without braces, it would run together with its neighbours.
 * @param {Part} part
 * @param {Part | undefined} previous
 * @param {Part | undefined} next
 * @param {Syntax} syntax
 */
function needsBraces(part, previous, next, syntax) {
  if (part.suffix || (part.prefix && part.prefix !== syntax.prefix)) return true;
  const endsWithName = hasOwnName(part) && part.regexp === segmentWildcard(syntax) && !part.modifier;
  if (endsWithName && next && !next.prefix && !next.suffix) {
    if (next.name ? !hasOwnName(next) : NAME_CHARACTER.test(next.text)) return true;
  }
  return !part.prefix && Boolean(syntax.prefix && previous?.text.endsWith(syntax.prefix));
}

/** @param {Part[]} parts @param {number} index @param {Syntax} syntax */
function patternOf(parts, index, syntax) {
  const { [index - 1]: previous, [index]: part, [index + 1]: next } = parts;
  if (!part.name) return part.modifier ? `{${escapePattern(part.text)}}${part.modifier}` : escapePattern(part.text);
  const named = hasOwnName(part);
  const braces = needsBraces(part, previous, next, syntax);
  let matcher = `(${part.regexp})`;
  if (named && part.regexp === segmentWildcard(syntax)) {
    matcher = NAME_CHARACTER.test(part.suffix) ? "\\" : "";
  } else if (!named && part.regexp === FULL_WILDCARD && (!previous?.name || previous.modifier || braces || part.prefix)) {
    matcher = "*";
  }
  const body = `${escapePattern(part.prefix)}${named ? `:${part.name}` : ""}${matcher}${escapePattern(part.suffix)}`;
  return (braces ? `{${body}}` : body) + part.modifier;
}

export class Component {
  /**
   * @param {string} input
   * @param {(text: string) => string} encode
   * @param {Syntax} [syntax]
   * @param {boolean} [ignoreCase]
   */
  constructor(input, encode, syntax = PLAIN, ignoreCase = false) {
    const parts = parsePattern(input, syntax, encode);
    const groups = parts.filter((part) => part.name);
    this.names = groups.map((part) => part.name);
    this.hasRegExpGroups = groups.some(({ regexp }) => regexp !== FULL_WILDCARD && regexp !== segmentWildcard(syntax));
    this.pattern = parts.map((_, index) => patternOf(parts, index, syntax)).join("");
    try {
      this.regexp = new RegExp(`^${parts.map(regExpOf).join("")}$`, ignoreCase ? "vi" : "v");
    } catch (error) {
      throw error instanceof SyntaxError ? new TypeError(error.message) : error;
    }
  }

  /** @param {string} input */
  match(input) {
    const found = this.regexp.exec(input);
    return found && { groups: Object.fromEntries(this.names.map((name, index) => [name, found[index + 1]])), input };
  }
}
