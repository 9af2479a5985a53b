// path.matchesGlob(): *, **, ?, [a-z], {a,b}, {1..3} and @(a|b) with its kin. No wildcard matches a leading dot.
import { ERR_INVALID_ARG_VALUE } from "../errors.js";
import { simplify } from "./flavor.js";

const MAX_PATTERN_LENGTH = 65536;
const MAX_ALTERNATIVES = 10000;

/** What an innermost pair of braces stands for. @param {string} inside */
function choicesOf(inside) {
  if (inside.includes(",")) return inside.split(",");
  const ends = inside.split("..");
  const numeric = /^-?\d/.test(inside);
  const [low, high] = ends.map((end) => (numeric ? +end : end.charCodeAt(0))).sort((a, b) => a - b);
  const length = Math.min(high - low + 1, MAX_ALTERNATIVES + 1);
  return Array.from({ length }, (_, i) => (numeric ? `${low + i}` : String.fromCharCode(low + i)));
}

/** @param {string} pattern */
function expandBraces(pattern) {
  const all = new Set([pattern]);
  const plain = [];
  for (const each of all) {
    const found = /\{([^{},]*,[^{}]*|-?\d+\.\.-?\d+|[a-zA-Z]\.\.[a-zA-Z])\}/.exec(each);
    if (!found) plain.push(each);
    else for (const choice of choicesOf(found[1])) all.add(each.slice(0, found.index) + choice + each.slice(found.index + found[0].length));
    if (all.size > MAX_ALTERNATIVES) throw ERR_INVALID_ARG_VALUE("pattern", pattern, `has over ${MAX_ALTERNATIVES} alternatives`);
  }
  return plain;
}

/** @param {string} members what is between the brackets */
function classSource(members) {
  const negated = /^[!^]/.test(members);
  const body = members.slice(+negated).replace(/(.)-(.)|./gsu, (single, low, high) =>
    (!low ? RegExp.escape(single) : low <= high ? `${RegExp.escape(low)}-${RegExp.escape(high)}` : ""));
  return `[${negated ? "^" : ""}${body}]`;
}

/** @param {string} name a pattern with no slash or braces @returns {string} */
function nameSource(name) {
  return name.replace(/([?*+@!])\(([^()]*)\)|\[([!^]?.[^\]]*)\]|\*+(?!\()|./gsu, (token, kind, group, members, at) => {
    if (members) return classSource(members);
    if (!kind) return token[0] === "*" ? ".*" : token === "?" ? "." : RegExp.escape(token);
    const choices = `(?:${group.split("|").map(nameSource).join("|")})`;
    if (kind !== "!") return choices + (kind === "@" ? "" : kind);
    const rest = name.slice(at + token.length).replace(/!\([^()]*\)/g, "*");
    return `(?!${choices}${nameSource(rest)}$).*`;
  });
}

/** @param {string} path */
const namesOf = (path) =>
  [...(path.startsWith("/") ? [""] : []), ...simplify(path.split("/"), false), ...(/[^/]\/+$/.test(path) ? [""] : [])];

/** Null stands for "**". @param {string} name @returns {RegExp | null} */
function compileName(name) {
  if (name === "**") return null;
  return new RegExp(`^${!name || /^\.|[(|]\./.test(name) ? "" : "(?!\\.|$)"}${nameSource(name)}$`, "su");
}

/** @param {string[]} names @param {(RegExp | null)[]} steps */
function matchesSteps(names, steps) {
  // The numbers of names that the steps so far can have taken.
  let taken = new Set([0]);
  steps.forEach((step, index) => {
    if (step) {
      taken = new Set([...taken].filter((count) => count < names.length && step.test(names[count])).map((count) => count + 1));
      return;
    }
    // A last "**" needs at least a slash before it.
    if (index === steps.length - 1) taken.delete(names.length);
    for (const count of taken) if (count < names.length && !names[count].startsWith(".")) taken.add(count + 1);
  });
  return taken.has(names.length) || (names.at(-1) === "" && taken.has(names.length - 1));
}

/** A caller tries one pattern on many paths. @type {{ pattern: string, choices: (RegExp | null)[][] } | undefined} */
let last;

/** @param {string} path @param {string} pattern */
export function matches(path, pattern) {
  if (pattern.length > MAX_PATTERN_LENGTH) throw ERR_INVALID_ARG_VALUE("pattern", pattern, "is too long");
  if (last?.pattern !== pattern) last = { pattern, choices: expandBraces(pattern).map((each) => namesOf(each).map(compileName)) };
  const names = namesOf(path);
  return last.choices.some((steps) => matchesSteps(names, steps));
}
