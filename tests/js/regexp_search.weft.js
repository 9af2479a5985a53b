// The pattern matcher skips positions and takes runs at once. Neither may change a match.
import { runScript } from "weft:sandbox";
import { assert, test } from "../harness.js";

const CHARS = ["a", "b", "K", "k", "s", " ", "\n", "1", "é", "É", "\u212a", "\u017f", "\u00a0", "😀"];
const ATOMS = [...CHARS.slice(0, 6), "é", "\\u212a", "\\u017f", "😀", ".", "\\s", "\\S", "\\w", "\\W", "\\d", "[a-k]", "[^a]", "[^]", "[]"];
const QUANTIFIERS = ["", "", "*", "+", "?", "*?", "+?", "{2}", "{0,2}", "{1,}", "{0}"];

let state = 7;
const below = (count) => ((state = (Math.imul(state, 1664525) + 1013904223) >>> 0) >>> 8) % count;
const pick = (all) => all[below(all.length)];
const some = (most, make) => Array.from({ length: 1 + below(most) }, make);

// An atom is written <X>, so that it can be spelled in two ways.
function term(depth) {
  const kind = below(depth ? 12 : 8);
  if (kind < 6) return `<${pick(ATOMS)}>${pick(QUANTIFIERS)}`;
  if (kind < 8) return pick(["^", "$", "\\b", "\\B", "(?:\\1)"]);
  if (kind < 11) return `(${pick(["", "?:", "?i:"])}${pattern(depth - 1)})${pick(QUANTIFIERS)}`;
  return `(${pick(["?=", "?!", "?<=", "?<!"]).replace("<", "«")}${pattern(depth - 1)})`;
}
const pattern = (depth) => some(2, () => some(3, () => term(depth)).join("")).join("|");
const spell = (source, atom) => `(?:${source.replace(/<(.+?)>/g, atom).replaceAll("«", "<")})()`;
const describe = (match) => match && [match.index, ...match];

test("a search finds what trying each position and each character finds", () => {
  for (let round = 0; round < 1500; round++) {
    const source = pattern(1);
    const flags = ["i", "m", "s", "u"].filter(() => !below(3)).join("");
    const fast = new RegExp(spell(source, "(?:$1)"), `${flags}g`);
    const slow = new RegExp(spell(source, "(?:$1|(?!))"), `${flags}y`);
    for (let i = 0; i < 6; i++) {
      const text = some(4, () => pick(CHARS).repeat(1 + below(3))).join("");
      let expected = null;
      fast.lastIndex = below(2) * below(text.length + 1);
      for (let at = fast.lastIndex; at <= text.length && !expected; at++) {
        slow.lastIndex = at;
        expected = slow.exec(text);
      }
      assert.equal([fast, text, describe(fast.exec(text))], [fast, text, describe(expected)]);
    }
  }
});

test("split() and replace() give what they do when they call exec()", () => {
  class General extends RegExp {}
  const ways = [(text, rx) => text.split(rx), (text, rx) => text.replace(rx, "<€>"), (text, rx) => text.replace(rx, "")];
  for (let round = 0; round < 1500; round++) {
    const source = spell(pattern(1), "(?:$1)");
    const flags = ["g", "g", "i", "m", "u", "y"].filter((flag, i) => (i ? flag !== "g" && !below(3) : below(4))).join("");
    const text = some(4, () => pick(CHARS).repeat(below(3))).join("");
    for (const way of ways) {
      const outcome = (rx) => (/(reset)/.test("reset"), [source, flags, text, way(text, rx), rx.lastIndex, RegExp.lastMatch, RegExp.$1, RegExp.leftContext]);
      assert.equal(outcome(new RegExp(source, flags)), outcome(new General(source, flags)));
    }
  }
});

test("a long run takes no memory for each character", () => {
  const { result, error } = runScript("/^[\\w+/]*=$/.test('ab'.repeat(1 << 20) + '=')", { sandbox: true, memoryMb: 8 });
  assert.equal([result, error], [true, undefined]);
});
