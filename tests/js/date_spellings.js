// Prints what Date makes of a seeded corpus of spellings, one a line. It runs on Node too.
const COUNT = 15000;
let state = 1;

function below(limit) {
  state ^= state << 13;
  state ^= state >>> 17;
  state ^= state << 5;
  return (state >>> 0) % limit;
}

const pick = (list) => list[below(list.length)];
const mostly = (usual, others) => (below(5) ? usual : pick(others));
const padded = (limit, width = 2) => `${below(limit)}`.padStart(mostly(width, [0, 0, width + 1]), "0");
const digits = (count) => Array.from({ length: count }, () => pick("0001234567899")).join("");

const MONTHS = "January Feb mar APRIL May june Jul Augu Sept oct Novembre DEC Ja Mai Marsch".split(" ");
const WORDS = "Mon Tuesday Z z T t UT UTC GMT gmt EST EDT cst CDT MST MDT PST pdt CET CEST BST JST UTCX am PM a.m. at of th é 年 [UTC] _".split(" ");
const MARKS = [..." ,./:-+()\t\n'#\0−\u2028", "::", " - ", "(a (b) c)", "(", ", "];

const year = () => mostly(`${1971 + below(66)}`, [padded(100), padded(10000, 4), `+${padded(280000, 6)}`, `-${padded(280000, 6)}`, "-000000", digits(1 + below(11))]);
const fraction = () => pick(["", "", `.${digits(3)}`, `${mostly(".", ",:")}${digits(below(14))}`]);
const time = () => mostly(`${padded(26)}:${padded(62)}${pick(["", `:${padded(62)}${fraction()}`])}`, ["24:00", "24:00:00.000", "24:00:00.0001", "12:00", padded(13), "7::5"]);
const offset = () => pick("+-") + pick([`${padded(26)}:${padded(62)}`, padded(26) + padded(62), padded(26), `${digits(below(10))}:${digits(below(3))}`, digits(below(6))]);
const zone = () => pick(["", "", "Z", "z", offset(), offset(), ` ${offset()}`, ` ${pick(WORDS)}`, ` GMT${offset()}`, ` ${pick(WORDS)}${offset()} (Zone Name)`]);
const clock = () => `${time()}${mostly("", [" AM", " pm", "PM"])}${zone()}`;
const isoDate = () => year() + mostly(`-${padded(14)}-${padded(33)}`, ["", `-${padded(14)}`]);

const FORMS = [
  isoDate,
  () => `${isoDate()}${mostly("T", "t")}${time()}${zone()}`,
  () => `${isoDate()} ${clock()}`,
  () => [padded(14), padded(33), year()].join(pick("//-. ")) + pick(["", ` ${clock()}`, `, ${clock()}`]),
  () => [year(), padded(14), padded(33)].join(pick("/. ")) + pick(["", ` ${clock()}`]),
  () => `${pick(["", "Tue, ", "Sunday "])}${[padded(33), pick(MONTHS), year()].join(pick("  -/"))} ${clock()}`,
  () => `${pick(["", "Wed "])}${pick(MONTHS)} ${padded(33)}${pick([` ${year()} ${clock()}`, ` ${clock()} ${year()}`, `, ${year()}`, ""])}`,
  () => Array.from({ length: 1 + below(8) }, () => token() + pick(["", " "])).join(""),
];
const token = () => pick([() => padded(70), year, time, offset, () => pick(MONTHS), () => pick(WORDS), () => pick(MARKS)])();

function mistyped(text) {
  const at = below(text.length + 1);
  return text.slice(0, at) + pick(["", pick(MARKS), token()]) + text.slice(at + below(2));
}

const EDGES = ["", " ", "+275760-09-13T00:00:00.000Z", "+275760-09-13T00:00:00.001Z", "-271821-04-20T00:00:00Z", "-271821-04-19T23:00:00-01:00", "+275760-09-13T01:00+01:00", "+275760-09-13T00:00-00:01", `Jun 17 2025 (${"long ".repeat(60)}) 9:41`];
const texts = Array.from({ length: COUNT }, () => (below(4) ? pick(FORMS)() : mistyped(pick(FORMS)())));
console.log([...EDGES, ...texts].map((text) => `${JSON.stringify(text)} ${Date.parse(text)}`).join("\n"));
