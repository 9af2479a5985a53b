// RegExp's methods take direct ways, and its objects share patterns. Script can tell neither.
import { assert, test } from "../harness.js";

const WAYS = {
  test: (regexp) => regexp.test("a1b2"),
  match: (regexp) => "a1b2".match(regexp),
  matchAll: (regexp) => [..."a1b2".matchAll(regexp)],
  replace: (regexp) => "a1b2".replace(regexp, "[$&]"),
  search: (regexp) => "a1b2".search(regexp),
  split: (regexp) => "a1b2".split(regexp),
};

// Which of the ways read the property, once they are warm and it has become a getter of script's.
function readersOf(object, key) {
  const original = Object.getOwnPropertyDescriptor(object, key);
  const readers = new Set();
  let running;
  for (let i = 0; i < 200; i++) for (const way of Object.values(WAYS)) way(/\d/g);
  Object.defineProperty(object, key, {
    get() {
      readers.add(running);
      return original.get ? original.get.call(this) : original.value;
    },
  });
  try {
    for (running in WAYS) WAYS[running](/\d/g);
  } finally {
    Object.defineProperty(object, key, original);
  }
  return [...readers].join(" ");
}

test("a changed getter or method is seen by each method that the standard has read it", () => {
  for (const key of ["flags", "hasIndices", "global", "ignoreCase", "multiline", "dotAll", "unicode", "unicodeSets", "sticky"])
    assert.equal([key, readersOf(RegExp.prototype, key)], [key, "match matchAll replace split"]);
  assert.equal(readersOf(RegExp.prototype, "exec"), "test match matchAll replace search split");
  assert.equal(readersOf(RegExp.prototype, "constructor"), "matchAll split");
  assert.equal(readersOf(RegExp.prototype, Symbol.match), "match matchAll split");
  assert.equal(readersOf(RegExp, Symbol.species), "matchAll split");
  for (const way of ["matchAll", "replace", "search", "split"]) assert.equal(readersOf(RegExp.prototype, Symbol[way]), way);
});

test("a failure on the first character resets lastIndex, if the flags use it and it may be written", () => {
  const after = (regexp, way) => (regexp.test("a"), (regexp.lastIndex = 1), [way(regexp), regexp.lastIndex]);
  for (const [way, failed] of [[(r) => r.exec("bb"), null], [(r) => r.test("bb"), false], [(r) => "bb".match(r), null], [(r) => "bb".replace(r, ""), "bb"]]) {
    assert.equal([/^a/, /^a/g, /a/y, /a/gy].map((regexp) => after(regexp, way)), [[failed, 1], [failed, 0], [failed, 0], [failed, 0]]);
    assert.throws(() => way(Object.freeze(/a/y)), "TypeError");
  }
  assert.equal(after(/b/y, (r) => r.test("ab")), [true, 2]);
});

test("removing a match at either end leaves the rest, and is the last match", () => {
  const rest = "é".repeat(100);
  const cases = [[/^ +/, `  ${rest} `], [/^ +/g, `  ${rest}`], [/ +$/, `${rest}  `], [/ +/g, ` ${rest}  `], [/^ +/gm, ` ${rest}\n  `], [/^/g, rest], [/.*/, rest]];
  assert.equal(cases.map(([regexp, text]) => [text.replace(regexp, ""), RegExp.lastMatch]), [
    [`${rest} `, "  "], [rest, "  "], [rest, "  "], [rest, "  "], [`${rest}\n`, "  "], [rest, ""], ["", rest],
  ]);
});

test("matchAll starts its own copy at lastIndex, and steps over whole characters", () => {
  const starts = (regexp, lastIndex) => [[..."😀a".matchAll(Object.assign(regexp, { lastIndex }))].map((match) => match.index), regexp.lastIndex];
  assert.equal([starts(/(?:)/gu, -1), starts(/(?:)/g, 1), starts(/a/g, 9)], [[[0, 2, 3], -1], [[1, 2, 3], 1], [[], 9]]);
  assert.equal([...RegExp.prototype[Symbol.matchAll].call(/a/, "aa")].length, 1);
});

test("an object's own exec, and a lastIndex that is frozen or no number, are respected", () => {
  assert.equal("a1".replace(Object.assign(/\d/, { exec: () => null }), ""), "a1");
  assert.throws(() => "a1".replace(Object.freeze(/\d/g), ""), "TypeError");
  assert.equal(Object.freeze(/\d/).test("a1"), true);
  const regexp = /a/y;
  regexp.lastIndex = { valueOf: () => (regexp.compile("b", "y"), 1) };
  assert.equal([regexp.exec("ab")[0], regexp.lastIndex], ["b", 2]);
});

test("a replacer that recompiles its RegExp does not change the matches", () => {
  const regexp = new RegExp("(?<digit>\\d)", "g");
  const replacer = (...all) => {
    regexp.compile("other");
    for (let i = 0; i < 600; i++) new RegExp(`evict ${i}`);
    return `<${all.at(-1).digit}>`;
  };
  assert.equal("a1b2".replace(regexp, replacer), "a<1>b<2>");
});

test("objects with one source have their own flags and state", () => {
  const make = () => /a/g;
  const [first, second] = [make(), make()];
  first.test("aa");
  second.compile("b");
  assert.equal([first.lastIndex, make().lastIndex, String(first), String(make())], [1, 0, "/a/g", "/a/g"]);
  assert.equal(["", "i", ""].map((flags) => new RegExp("a", flags).test("A")), [false, true, false]);
  assert.equal([/12/.source, new RegExp(12).exec("0123").index], ["12", 1]);
});

test("a source that is valid with some flags is still checked with others", () => {
  assert.equal(new RegExp("{", "").test("{"), true);
  // eslint-disable-next-line no-invalid-regexp
  assert.throws(() => new RegExp("{", "u"), /^SyntaxError: Invalid regular expression: \/\{\/u: Lone quantifier brackets$/);
});

test("a literal that never runs is checked all the same", () => {
  for (const literal of ["/(/", "/\\p{Nothing}/u", "/a/gg", "/\\k<a>(?<b>)/"]) assert.throws(() => eval(`() => ${literal}`), "SyntaxError");
});

test("a template's unclosed names stand for themselves, however many there are", () => {
  class Derived extends RegExp {
    exec(text) { return super.exec(text); }
  }
  const unclosed = "$<€".repeat(200000);
  for (const Pattern of [RegExp, Derived])
    assert("ab".replace(new Pattern("(?<x>.)", "g"), `$<x>${unclosed}$1`) === `a${unclosed}ab${unclosed}b`);
});
