// The Console Standard's formatter, and the methods that do more than print their arguments.
import { error, info, warn } from "native:console";
import { now } from "native:clock";
import { inspect } from "./inspect.js";

const MAX_TABLE_ROWS = 1000;
const MAX_TABLE_COLUMNS = 100;

/** @param {unknown} value */
const plain = (value) => (typeof value === "string" ? value : inspect(value));

/** @param {unknown} value @returns {value is Record<string, unknown>} */
const isObject = (value) => typeof value === "object" && value !== null;

/** @param {(text: string) => number} parse @returns {(value: unknown) => string} */
const numeric = (parse) => (value) =>
  inspect(typeof value === "bigint" ? value : typeof value === "symbol" ? NaN : parse(String(value)));

/** An object with no toString() of its author's says more when it is inspected. @param {unknown} value */
function asString(value) {
  if (!isObject(value)) return typeof value === "function" ? String(value) : plain(value);
  const generic = [Object.prototype.toString, Array.prototype.toString, Error.prototype.toString, undefined];
  return generic.includes(value.toString) ? inspect(value, { depth: 0 }) : String(value);
}

/** @type {Record<string, (value: unknown) => string>} */
const SPECIFIERS = {
  "%s": asString,
  "%d": numeric((text) => parseInt(text, 10)),
  "%i": numeric((text) => parseInt(text, 10)),
  "%f": numeric(parseFloat),
  "%j": (value) => String(JSON.stringify(value)),
  "%o": inspect,
  "%O": inspect,
  "%c": () => "",
};

/** @param {unknown[]} values */
export function format(...values) {
  if (typeof values[0] !== "string" || values.length < 2) return values.map(plain).join(" ");
  let next = 1;
  const text = values[0].replace(/%[sdifjoOc%]/g, (specifier) => {
    if (specifier === "%%") return "%";
    return next < values.length ? SPECIFIERS[specifier](values[next++]) : specifier;
  });
  return [text, ...values.slice(next).map(plain)].join(" ");
}

/** @param {unknown} condition @param {unknown[]} values */
export function assert(condition, ...values) {
  if (condition) return;
  if (typeof values[0] === "string") error(`Assertion failed: ${values[0]}`, ...values.slice(1));
  else error("Assertion failed", ...values);
}

/** @param {unknown} value @param {{ depth?: number | null }} [options] */
export function dir(value, options) {
  info(inspect(value, options));
}

/** @param {unknown[]} values */
export function trace(...values) {
  // The first two frames are this function's and its native caller's.
  const frames = (String(new Error().stack).match(/^\s+at .*/gm) ?? []).slice(2);
  error([values.length ? `Trace: ${format(...values)}` : "Trace", ...frames].join("\n"));
}

/** @type {Map<string, number>} */
const counts = new Map();

export function count(label = "default") {
  label = `${label}`;
  counts.set(label, (counts.get(label) ?? 0) + 1);
  info(`${label}: ${counts.get(label)}`);
}

export function countReset(label = "default") {
  label = `${label}`;
  if (counts.has(label)) counts.set(label, 0);
  else warn(`Count for '${label}' does not exist`);
}

/** @type {Map<string, number>} */
const timers = new Map();

export function time(label = "default") {
  label = `${label}`;
  if (timers.has(label)) warn(`Timer '${label}' already exists`);
  else timers.set(label, now());
}

/** @param {unknown[]} values */
export function timeLog(label = "default", ...values) {
  label = `${label}`;
  const start = timers.get(label);
  if (start === undefined) warn(`Timer '${label}' does not exist`);
  else info("%s: %sms", label, (now() - start).toFixed(3), ...values);
}

export function timeEnd(label = "default") {
  label = `${label}`;
  timeLog(label);
  timers.delete(label);
}

/** @param {unknown} value */
const cell = (value) => inspect(value, { depth: 0 }).replace(/\n\s*/g, " ");

/** @param {string[][]} rows the first is the heading */
function drawTable(rows) {
  const widths = rows[0].map((_, column) => Math.max(...rows.map((row) => [...row[column]].length)));
  /** @param {string} marks left, between and right */
  const rule = (marks) => marks[0] + widths.map((width) => "─".repeat(width + 2)).join(marks[1]) + marks[2];
  const [heading, ...body] = rows.map(
    (row) => `│ ${row.map((text, column) => text + " ".repeat(widths[column] - [...text].length)).join(" │ ")} │`,
  );
  return [rule("┌┬┐"), heading, rule("├┼┤"), ...body, rule("└┴┘")].join("\n");
}

/** @param {Record<string, unknown>} data @returns {[string, unknown][]} */
function tableEntries(data) {
  if (data instanceof Map) return [...data].map(([Key, Values], index) => [`${index}`, { Key, Values }]);
  return Object.entries(data instanceof Set ? [...data] : data);
}

/** @param {unknown} data @param {Iterable<string>} [properties] */
export function table(data, properties) {
  if (!isObject(data)) return info(data);
  const all = tableEntries(data);
  const entries = all.slice(0, MAX_TABLE_ROWS);
  const records = entries.map(([, value]) => (isObject(value) ? value : { Values: value }));
  const names = properties === undefined ? records.flatMap(Object.keys) : Array.from(properties, String);
  const columns = [...new Set(names)].slice(0, MAX_TABLE_COLUMNS);
  const rows = records.map((record, row) => [
    entries[row][0],
    ...columns.map((name) => (Object.hasOwn(record, name) ? cell(record[name]) : "")),
  ]);
  const rest = all.length > entries.length ? `\n... ${all.length - entries.length} more rows` : "";
  info(drawTable([["(index)", ...columns], ...rows]) + rest);
}
