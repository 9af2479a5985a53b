// How util.inspect() writes primitives and the keys of properties.

/** @typedef {import("./inspect.js").Walk} Walk */

/** @type {Record<string, string>} */
const ESCAPES = { "\n": "\\n", "\t": "\\t", "\r": "\\r", "\b": "\\b", "\f": "\\f", "\\": "\\\\", "'": "\\'" };

/** @param {number} count @param {string} noun */
export const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

/** @param {string} text @param {string} mark the quotation mark around it */
function escape(text, mark) {
  return text.replace(/[\p{Cc}\p{Cs}\\']/gu, (char) => {
    if (char === "'" && mark !== "'") return char;
    const digits = char.charCodeAt(0).toString(16).padStart(2, "0");
    return ESCAPES[char] ?? (digits.length > 2 ? `\\u${digits}` : `\\x${digits.toUpperCase()}`);
  });
}

/** @param {string} text */
function quote(text) {
  const mark = !text.includes("'") ? "'" : !text.includes('"') ? '"' : /`|\$\{/.test(text) ? "'" : "`";
  return mark + escape(text, mark) + mark;
}

/** @param {Walk} walk @param {string} whole */
function showString(walk, whole) {
  const text = whole.slice(0, walk.maxStringLength);
  const long = walk.compact !== true && text.length > 16 && text.length > walk.breakLength - walk.indent - 4;
  const lines = (long ? text.split(/(?<=\n)/) : [text]).map((line) => walk.stylize(quote(line), "string"));
  const rest = whole.length - text.length;
  return lines.join(` +\n${" ".repeat(walk.indent + 2)}`) + (rest ? `... ${counted(rest, "more character")}` : "");
}

/** @param {number | bigint} value @param {boolean} separate put "_" between groups of digits */
export function showNumber(value, separate) {
  let text = Object.is(value, -0) ? "-0" : `${value}`;
  if (separate && /^-?[\d.]+$/.test(text)) {
    const [whole, fraction] = text.replace("-", "").split(".");
    const lead = whole.length % 3 || 3;
    text = (value < 0 || text === "-0" ? "-" : "") + whole.slice(0, lead) + whole.slice(lead).replace(/.../g, "_$&");
    if (fraction) text += `.${fraction.replace(/...(?!$)/g, "$&_")}`;
  }
  return typeof value === "bigint" ? `${text}n` : text;
}

/** @param {Walk} walk @param {any} value */
export function showPrimitive(walk, value) {
  const type = value === null ? "null" : typeof value;
  if (type === "string") return showString(walk, value);
  return walk.stylize(type === "number" || type === "bigint" ? showNumber(value, walk.numericSeparator) : String(value), type);
}

/** @param {Walk} walk @param {string | symbol} key @param {boolean | undefined} enumerable */
export function showKey(walk, key, enumerable) {
  let name;
  if (typeof key === "symbol") name = walk.stylize(escape(String(key), "'"), "symbol");
  else if (key === "__proto__") return "['__proto__']";
  else if (/^[A-Za-z_]\w*$/.test(key)) name = walk.stylize(key, "name");
  else name = walk.stylize(quote(key), "string");
  return enumerable ? name : `[${name}]`;
}
