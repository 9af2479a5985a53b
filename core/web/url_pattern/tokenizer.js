// Splits a pattern into the URL Pattern Standard's tokens.

/**
 * @typedef {"open" | "close" | "regexp" | "name" | "char" | "escaped" | "modifier" | "asterisk" | "end" | "invalid"} TokenType
 * @typedef {{ type: TokenType, index: number, value: string }} Token
 */

/** @type {Record<string, TokenType | undefined>} */
const SINGLE = { "*": "asterisk", "+": "modifier", "?": "modifier", "{": "open", "}": "close" };

const NAME = /[$_\p{ID_Start}][$\u200c\u200d\p{ID_Continue}]*/uy;
export const NAME_CHARACTER = /^[$\u200c\u200d\p{ID_Continue}]/u;

/** @param {string} input @param {number} index */
const characterAt = (input, index) => String.fromCodePoint(input.codePointAt(index) ?? 0);

/**
 * The index after the ")" that closes the group opened before `start`, or what is wrong with it.
 * @param {string} input
 * @param {number} start
 */
function endOfRegExp(input, start) {
  if (input[start] === "?") return "a regular expression cannot start with ?";
  if (input[start] === ")") return "a regular expression is empty";
  for (let at = start, depth = 1; at < input.length; at++) {
    const escaped = input[at] === "\\";
    if (escaped) at++;
    if (input.charCodeAt(at) > 127) return "a regular expression must be ASCII";
    if (escaped) continue;
    if (input[at] === ")" && --depth === 0) return at + 1;
    if (input[at] !== "(") continue;
    if (input[at + 1] !== "?") return "a regular expression cannot have an unnamed capturing group";
    depth++;
  }
  return "a regular expression is not closed";
}

/**
 * The token at `index` as its type, its value and the index after it; or what is wrong there.
 * @param {string} input
 * @param {number} index
 * @returns {[TokenType, string, number] | string}
 */
function scan(input, index) {
  const character = characterAt(input, index);
  const next = index + character.length;
  if (character === "\\") {
    const escaped = characterAt(input, next);
    return next < input.length ? ["escaped", escaped, next + escaped.length] : "nothing follows a backslash";
  }
  if (character === ":") {
    NAME.lastIndex = next;
    const name = NAME.exec(input)?.[0];
    return name ? ["name", name, next + name.length] : "a name must follow a colon";
  }
  if (character === "(") {
    const end = endOfRegExp(input, next);
    return typeof end === "number" ? ["regexp", input.slice(next, end - 1), end] : end;
  }
  return [SINGLE[character] ?? "char", character, next];
}

/**
 * @param {string} input
 * @param {boolean} lenient makes a bad character an "invalid" token, and not an error
 */
export function tokenize(input, lenient) {
  /** @type {Token[]} */
  const tokens = [];
  for (let index = 0; index < input.length; ) {
    const found = scan(input, index);
    if (typeof found === "string" && !lenient) throw new TypeError(`${found}, at index ${index}`);
    const [type, value, next] = typeof found === "string" ? /** @type {const} */ (["invalid", input[index], index + 1]) : found;
    tokens.push({ type, index, value });
    index = next;
  }
  tokens.push({ type: "end", index: input.length, value: "" });
  return tokens;
}
