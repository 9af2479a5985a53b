// Seeded patterns and texts. They leave out what Node 20 lacks: modifiers, and names used twice.
const ROUNDS = 600;

let state;
const below = (count) => ((state = (Math.imul(state, 1664525) + 1013904223) >>> 0) >>> 8) % count;
const pick = (all) => all[below(all.length)];
const some = (most, make) => Array.from({ length: 1 + below(most) }, make);
const subset = (letters) => [...letters].filter(() => !below(3)).join("");
const show = (value) => JSON.stringify(value).replace(/[^ -~]/g, (unit) => `<${unit.charCodeAt(0).toString(16)}>`);
const describe = (match) => match && [match.index, ...match, match.groups, match.indices];

const QUANTIFIERS = ["", "", "", "*", "+", "?", "*?", "+?", "??", "{2}", "{0,2}", "{1,3}?", "{2,}", "{2,}?", "{1}", "{0}"];
const FEW = { chars: [..."aaabbc"], atoms: [..."aabbc.", "ab", "[ab]", "[^a]", "[bc]", "(?:)"] };
const LATIN1 = {
  chars: [..."abkKsS_1 \n\r\0éÉµÿß\xa0"],
  atoms: [..."abkKS éÿµ.", "\\0", "\\n", "\\s", "\\S", "\\w", "\\W", "\\d", "[a-k]", "[^a]", "[^\\n]", "[^]", "[]", "[^\\W1]", "[à-ÿ]", "\\u039c", "\\u0178"],
};
const WIDE = {
  chars: [..."aabkSÿσςΣ€\u212a\u017f\u2028\n\0😀😁𐐀𐐨", "\ud83d", "\ude00"],
  atoms: [..."aksÿσ€😀𐐀.", "\\u212a", "\\ud83d", "\\ude00", "\\w", "\\W", "\\S", "[^a]", "[^]", "[^€]", "[α-ω]", "[\\u0100-\\uffff]", "\\p{L}", "\\P{Ll}", "[^\\p{Lu}]"],
};

function term(alphabet, depth, names) {
  const kind = below(depth ? 14 : 8);
  if (kind < 7) return pick(alphabet.atoms) + pick(QUANTIFIERS);
  // V8 also tries \B between the halves of a pair.
  if (kind < 8) return pick(["^", "$", "$", "\\b", alphabet === WIDE ? "^" : "\\B", "(?:\\1)", "(?:\\2)"]);
  const body = disjunction(alphabet, depth - 1, names);
  if (kind < 12) return `(${pick(["", "", "?:", "?:", `?<n${names.count++}>`])}${body})${pick(QUANTIFIERS)}`;
  return `(${pick(["?=", "?!", "?<=", "?<!"])}${body})`;
}

const disjunction = (...context) => some(below(2) ? 1 : 3, () => some(below(2) ? 1 : 3, () => term(...context)).join("")).join("|");

// The prefix keeps V8 from starting a match inside a pair.
function makePattern(alphabet, depth, flags) {
  const body = disjunction(alphabet, depth, { count: 0 });
  return alphabet === WIDE && flags.includes("u") ? `(?:^|(?<=[^]))(?:${body})()()` : `${body}()()`;
}

const makeText = (alphabet) => some(5, () => pick(alphabet.chars).repeat(below(3))).join("");

function* matches(seed, alphabet, depth, letters) {
  state = seed;
  for (let round = 0; round < ROUNDS; round++) {
    const flags = subset(letters);
    const regexp = new RegExp(makePattern(alphabet, depth, flags), flags);
    yield show([String(regexp), ...some(5, () => makeText(alphabet)).map((text) => [text, describe(regexp.exec(text)), regexp.lastIndex])]);
  }
}

function outcome(source, flags, texts) {
  try {
    const regexp = new RegExp(source, flags);
    return show([source, flags, ...texts.map((text) => describe(regexp.exec(text)))]);
  } catch (error) {
    return show([source, flags, error.name]);
  }
}

function classSet(depth) {
  const operand = () =>
    depth && !below(3) ? classSet(depth - 1) : pick(["a", "b", "é", "\\d", "\\w", "\\p{Lu}", "\\P{L}", "\\q{ab|c}", "\\q{abc|ab|}", "[a-c]", "😀"]);
  return `[${pick(["", "", "", "^"])}${some(3, operand).join(pick(["", "--", "&&"]))}]`;
}

export default {
  "loops, groups and lookarounds": () => matches(1, FEW, 2, "dy"),
  "Latin-1 texts": () => matches(2, LATIN1, 1, "gimsu"),
  "wide texts": () => matches(3, WIDE, 1, "imsu"),

  *"what is a pattern, and what it means"() {
    const pieces = [..."()[]{}|*+?^$.-,\\\\\\\\abckux0128<>=!:", "(?", "(?<a>", "\\k<a>", "{1}", "{2,1}", "\\u0061", "\\u{61}", "\\x61", "\\p{L}", "\\p{x}", "\\d", "[^"];
    const texts = ["ab-c{1}k<a>u,x8\\c", "\0\x01\x02\x08\n p{L}]}"];
    state = 4;
    for (let round = 0; round < 4 * ROUNDS; round++) {
      const source = some(6, () => pick(pieces)).join("");
      yield outcome(source, pick(["", "", "u"]), texts);
    }
  },

  *"operations on sets"() {
    state = 5;
    for (let round = 0; round < ROUNDS / 2; round++) yield outcome(`^${classSet(1)}`, "v", ["abc", "b", "c", "É", "1", "😀", "€"]);
  },

  *"the methods of strings"() {
    const templates = ["", "-", "$&$&", "$1$2", "$`|$'", "$$$", "$0$00$01$10$3$99", "$<n0>$<n1>$<x>$<", "€"];
    state = 6;
    for (let round = 0; round < ROUNDS; round++) {
      const regexp = new RegExp(makePattern(FEW, 1, ""), subset("iy") + pick(["g", ""]));
      const [text, template, limit] = [makeText(FEW), pick(templates), pick([undefined, undefined, 0, 1, 3, -1])];
      const ways = [
        () => text.replace(regexp, template),
        () => text.replace(regexp, (...all) => show(all)),
        () => text.match(regexp),
        () => text.search(regexp),
        () => text.split(regexp, limit),
        () => regexp.test(text),
        () => regexp.global && [...text.matchAll(regexp)].map(describe),
      ];
      yield show([String(regexp), text, template, limit, ...ways.map((way) => ((regexp.lastIndex = below(3)), [way(), regexp.lastIndex]))]);
    }
  },
};
