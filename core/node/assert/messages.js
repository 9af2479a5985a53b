// The text of a failed comparison, with a diff of the two values.
import { shortestEdit } from "../util/diff.js";
import { inspect } from "../util/inspect.js";

/** @type {Record<string, string>} */
const HEADINGS = {
  deepStrictEqual: "Expected values to be strictly deep-equal:",
  partialDeepStrictEqual: "Expected values to be partially and strictly deep-equal:",
  strictEqual: "Expected values to be strictly equal:",
  deepEqual: "Expected values to be loosely deep-equal:",
  notDeepStrictEqual: 'Expected "actual" not to be strictly deep-equal to:',
  notStrictEqual: 'Expected "actual" to be strictly unequal to:',
  notDeepEqual: 'Expected "actual" not to be loosely deep-equal to:',
};

const SHORT_PAIR = 12;
const MAX_LINES = 50;
const CONTEXT_LINES = 5;

/** One property on each line, in a fixed order, so that lines can be compared. @param {unknown} value */
const show = (value) => inspect(value, {
  compact: false, customInspect: false, depth: 1000, maxArrayLength: Infinity, showHidden: false, showProxy: false,
  sorted: true, getters: true, colors: false,
});

/** @param {unknown} value */
const isReference = (value) => Object(value) === value;

/** @param {string} text @param {number} limit */
const clip = (text, limit) => (text.length > limit ? `${text.slice(0, limit - 3)}...` : text);

/** @param {string[]} lines */
const clipLines = (lines) => (lines.length > MAX_LINES ? [...lines.slice(0, MAX_LINES), "..."] : lines).join("\n");

/** @param {string[]} ours @param {string[]} theirs */
function lineDiff(ours, theirs) {
  const steps = shortestEdit(ours, theirs, (a, b) => a === b || `${a},` === b || a === `${b},`);
  const lines = [];
  let skipped = false;
  for (let at = 0; at < steps.length;) {
    let end = at;
    while (steps[end]?.[0] === 0) end++;
    const same = steps.slice(at, end).map(([, line]) => `  ${line}`);
    if (same.length > CONTEXT_LINES + 2) {
      same.splice(CONTEXT_LINES, same.length - CONTEXT_LINES - 1, "...");
      skipped = true;
    }
    lines.push(...same);
    if (end < steps.length) lines.push(`${steps[end][0] > 0 ? "+" : "-"} ${steps[end][1]}`);
    at = end + 1;
  }
  return `+ actual - expected${skipped ? "\n... Skipped lines" : ""}\n\n${lines.join("\n")}`;
}

/** @param {unknown} actual @param {unknown} expected @param {string} operator */
function difference(actual, expected, operator) {
  const [ours, theirs] = [show(actual), show(expected)];
  const references = isReference(actual) && isReference(expected);
  if (references && ours === theirs) {
    return `Values have same structure but are not reference-equal:\n\n${clipLines(ours.split("\n"))}\n`;
  }
  const byReference = operator === "strictEqual" && references;
  const heading = byReference ? 'Expected "actual" to be reference-equal to "expected":' : HEADINGS[operator];
  if (references || ours.includes("\n") || theirs.includes("\n")) return `${heading}\n${lineDiff(ours.split("\n"), theirs.split("\n"))}\n`;

  const quotes = [actual, expected].filter((value) => typeof value === "string").length * 2;
  if (ours.length + theirs.length - quotes <= SHORT_PAIR && (actual !== 0 || expected !== 0)) {
    return `${heading}\n\n${ours} !== ${theirs}\n`;
  }
  const first = ours.length + theirs.length <= 80 ? ours.split("").findIndex((char, i) => char !== theirs[i]) : -1;
  return `${heading}\n+ actual - expected\n\n+ ${ours}\n- ${theirs}${first >= 3 ? `\n${" ".repeat(first + 2)}^` : ""}\n`;
}

/** @param {unknown} actual @param {unknown} expected @param {string} operator @returns {string} */
export function describeFailure(actual, expected, operator) {
  if (["strictEqual", "deepStrictEqual", "partialDeepStrictEqual"].includes(operator)) return difference(actual, expected, operator);
  const ours = show(actual);
  if (operator === "notStrictEqual" || operator === "notDeepStrictEqual") {
    const byReference = operator === "notStrictEqual" && isReference(actual);
    const heading = byReference ? 'Expected "actual" not to be reference-equal to "expected":' : HEADINGS[operator];
    if (ours.includes("\n")) return `${heading}\n\n${clipLines(ours.split("\n"))}\n`;
    return `${heading}${ours.length > 5 ? "\n\n" : " "}${ours}`;
  }
  if (operator === "notDeepEqual" && ours === show(expected)) return `${HEADINGS[operator]}\n\n${clip(ours, 1024)}`;
  const [a, b] = [clip(ours, 512), clip(show(expected), 512)];
  if (operator === "deepEqual") return `${HEADINGS[operator]}\n\n${a}\n\nshould loosely deep-equal\n\n${b}`;
  if (operator === "notDeepEqual") return `Expected values not to be loosely deep-equal:\n\n${a}\n\nshould not loosely deep-equal\n\n${b}`;
  return `${a} ${operator} ${b}`;
}
