// A warm `switch` jumps through a table, which must go where its comparisons would.
import { assert, test } from "../harness.js";
import { seeded } from "../js/corpus.mjs";

const LONG = "l".repeat(250);
const CONSTANTS = ['"a"', '"b"', '"ab"', '""', '"0"', '"1"', '"€"', '"length"', `"${LONG}!"`, "0", "1", "2", "-1", "-0", "97",
  "70000", "2147483648", "1.5", "1n", '"a" + "b"', "1 + 1"];
const OTHERS = ["null", "undefined", "true", "NaN", 'note("a")', "note(1)"];
const values = () => ["a", "b", "", "0", "1", "€", "length", "absent", "xab".slice(1), "€ab".slice(1), "1" + [], LONG + "!",
  LONG + "?", LONG + LONG, 0, -0, 1, 2, -1, 97, 70000, 2 ** 31, 1.5, 0.5 + 1.5, NaN, 1n, null, undefined, true, Symbol("a"),
  Object("a"), { valueOf: () => 1 }];

test("any cases, in any order, with default anywhere and falling through", () => {
  const pick = seeded(1);
  for (let round = 0; round < 60; round++) {
    const clauses = Array.from({ length: 4 + pick(14) }, () => ({
      test: pick(10) ? CONSTANTS[pick(CONSTANTS.length)] : OTHERS[pick(OTHERS.length)],
      end: ["", "break;", "break;", "return path;", null][pick(5)],
    }));
    if (pick(3)) clauses[pick(clauses.length)].test = null;
    const compile = (wrap) => new Function("value", `let path = ""; const note = (v) => (path += "?", v), same = (v) => v;
      switch (value) { ${clauses.map(({ test, end }, i) =>
        `${test ? `case ${wrap}(${test})`.replace(/^case \((.*)\)$/, "case $1") : "default"}: ${
          end === null ? "" : `path += "${i},"; ${end}`}`).join("\n")} }
      return path;`);
    const quick = compile(""), expected = values().map(compile("same"));
    for (let warming = 0; warming < 10; warming++) assert.equal(values().map(quick), expected);
  }
});

test("cases that leave or repeat a loop", () => {
  const count = (text) => {
    let letters = 0, at = 0;
    scan: for (;;) {
      switch (text[at++]) {
        case " ": case "\t": case "\n": case "\r": continue;
        case ".": case "!": case undefined: break scan;
      }
      letters++;
    }
    return letters;
  };
  assert.equal([count("ab \t\nc".repeat(500) + ".d"), count("a b")], [1500, 2]);
});

test("a switch of 20,000 cases takes each of them while it warms", () => {
  const count = 20000, cases = Array.from({ length: count }, (_, i) => `case ${i}: return ${count - i};`);
  const choose = new Function("value", `switch (value) { ${cases.join("")} }`);
  let right = 0;
  for (let i = 0; i < 4 * count; i++) right += choose(i % count) === count - i % count;
  assert.equal([right, choose(count)], [4 * count, undefined]);
});
