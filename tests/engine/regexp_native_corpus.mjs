// Seeded patterns, each with texts that nearly match it. Prints a line for each: what every text gave.
import { runScript } from "weft:sandbox";

let state;
const below = (count) => ((state = (Math.imul(state, 1664525) + 1013904223) >>> 0) >>> 8) % count;
const pick = (all) => all[below(all.length)];
const times = (count, make) => Array.from({ length: count }, make);
const show = (value) => JSON.stringify(value).replace(/[^ -~]/g, (unit) => `<${unit.charCodeAt(0).toString(16)}>`);

const FEW = [..."aabbc\n"];
const LATIN1 = [..."abcdkKsSzZ_019 -<\"\n\r\0\x7f\x80éÉµþÿ"];
const WIDE = [..."abkS -\n\0ÿĀσς€\u212a\u017f\u2028\u2029\u7fff\u8000\ud7ff\ue000\uffff😀😁𐐀𐐨\u{10ffff}", "\ud83d", "\ude00"];
const CLASSES = String.raw`. . [^] [] \s \S \w \W \d \D [ab] [^a] [^\n] [^"<\0] [a-k] [^ÿ] [\0-\x7f] [^\0-\xff] [ac_19<"é-]
  [^€] [^€😀] [^ac19<"_éĀ€\n] [α-ω] [😀😁] [\ud800-\udbff] [^\udc00-\udfff] [\u0100-\uffff] \p{L} \P{Ll}`.split(/\s+/);
const BOUNDS = [[0, 1], [0, 1], [0], [0], [0], [1], [1], [1], [2], [5], [0, 0], [1, 1], [2, 2], [6, 6], [0, 2], [1, 3], [2, 4], [3, 20], [0, 70000]];

// A piece of a pattern is its source, and a function that makes a text which it may match.
let alphabet, flags, groups;
const character = () => pick(alphabet);
const piece = (source, sample = () => "") => ({ source, sample });

function literal(most) {
  const text = times(1 + below(most), character).join("");
  return piece(text, () => (flags.includes("i") && below(2) ? text.toUpperCase() : text));
}

function characterClass() {
  const source = pick(CLASSES);
  const regexp = new RegExp(source, flags.replace(/[gy]/g, ""));
  const members = alphabet.filter((each) => regexp.test(each));
  return piece(source, () => pick(members.length ? members : alphabet));
}

function repeated({ source, sample }, most) {
  const [min, max] = pick(BOUNDS);
  const count = () => Math.min(min + below(below(3) ? 3 : most), max ?? Infinity);
  return piece(`${source}{${min},${max ?? ""}}${below(4) ? "" : "?"}`, () => times(count(), sample).join(""));
}

function group(depth) {
  const opening = pick(["", "", "", "?:", "?:", `?<n${groups.length}>`, pick(["?i:", "?-i:", "?s:", "?m:"])]);
  const last = { text: "" };
  if (!opening.endsWith(":")) groups.push(last);
  const body = disjunction(depth - 1);
  return piece(`(${opening}${body.source})`, () => (last.text = body.sample().slice(0, 600)));
}

function term(depth) {
  const kind = below(depth ? 18 : 11);
  if (kind < 3) return literal(below(4) ? 2 : 12);
  if (kind < 5) return characterClass();
  if (kind < 9) return repeated(below(4) ? characterClass() : literal(1), 40);
  if (kind < 10) return piece(pick(["^", "$", "\\b", "\\B", "(?:)"]));
  if (kind < 11) {
    const index = below(2);
    return below(2) ? piece(`(?:\\${index + 1})`, () => groups[index]?.text ?? "") : literal(1);
  }
  if (kind < 13) return group(depth);
  if (kind < 16) return repeated(group(depth), below(8) ? 4 : 90);
  const body = below(3) ? disjunction(depth - 1) : characterClass();
  return piece(`(${pick(["?=", "?!", "?!", "?<=", "?<!"])}${body.source})`, () => (below(3) ? "" : body.sample()));
}

function sequence(depth) {
  const terms = times(1 + below(3), () => term(depth));
  return piece(terms.map((each) => each.source).join(""), () => terms.map((each) => each.sample()).join(""));
}

function disjunction(depth) {
  const choices = below(12) ? times(pick([1, 1, 2, 3]), () => sequence(depth)) : times(8 + below(6), () => (below(4) ? literal(3) : sequence(0)));
  return piece(choices.map((each) => each.source).join("|"), () => pick(choices).sample());
}

// A slice of a longer string has other characters just outside it.
function makeText(pattern) {
  const noise = () => times(below(3), () => character().repeat(below(below(3) ? 3 : 40))).join("");
  let text = (below(2) ? noise() : "") + times(1 + below(2), pattern.sample).join(noise()).slice(0, 600) + (below(2) ? noise() : "");
  for (let cuts = below(3); cuts--; ) {
    const at = below(text.length + 1);
    text = text.slice(0, at) + pick(["", character()]) + text.slice(at + below(2));
  }
  return below(4) ? text : text.slice(below(2), -1);
}

function outcomes(regexp, cases) {
  return cases.map(([text, start]) => {
    regexp.lastIndex = start;
    return [regexp.exec(text)?.indices, regexp.lastIndex, text.replace(regexp, "<$1>"), text.split(regexp, 9)];
  });
}

// A pattern that backtracks for too long is printed as "slow". It has two tries, as the machine may be busy.
export function printBatch(seed, rounds, timeoutMs) {
  state = Math.imul(seed, 0x9e3779b1) >>> 0;
  for (let round = 0; round < rounds; round++) {
    alphabet = pick([FEW, FEW, [...FEW, "€"], LATIN1, LATIN1, WIDE, WIDE]);
    flags = `d${[..."ggimsuuy"].filter((letter) => !below(letter === "y" ? 6 : 3)).join("")}`.replace(/(.)\1/g, "$1");
    groups = [];
    const pattern = disjunction(pick([0, 1, 1, 2, 2, 3]));
    const regexp = new RegExp((below(8) ? "" : "^") + pattern.source + "()".repeat(Math.max(2 - groups.length, 0)), flags);
    const cases = times(6, () => makeText(pattern)).map((text) => [text, below(2) * below(text.length + 2)]);
    const attempt = () => {
      const { result, error } = runScript("run()", { globals: { run: () => outcomes(regexp, cases) }, timeoutMs });
      return error?.name === "TimeoutError" ? undefined : show([String(regexp), cases, result ?? error.message]);
    };
    console.log(attempt() ?? attempt() ?? "slow");
  }
}
