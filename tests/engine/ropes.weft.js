// Concatenation at sizes where a deep recursion or a copy for each step would not finish.
import { runScript } from "weft:sandbox";
import { assert, test } from "../harness.js";

test("a rope of any depth is read and freed without a deep recursion", () => {
  const piece = "x".repeat(200);
  for (const grow of [(s) => s + piece, (s) => piece + s, (s) => `(${s})`]) {
    for (const read of [false, true]) {
      let s = piece;
      for (let i = 0; i < 50_000; i++) s = grow(s);
      if (read) assert.equal(s.indexOf("xx") >= 0, true);
    }
  }
});

test("appending and reading by turns copies each character a few times", () => {
  const holder = { text: "" }, piece = "y".repeat(99);
  let sum = 0;
  for (let i = 0; i < 100_000; i++) {
    holder.text += piece + (i % 10);
    sum += holder.text.charCodeAt(holder.text.length - 1) - 48;
  }
  assert.equal([sum, holder.text.length], [450_000, 10_000_000]);
});

test("a rope that doubles stops at the longest string, and is left as it was", () => {
  let s = "ab";
  assert.throws(() => {
    for (;;) s += s;
  }, /^RangeError: invalid string length/);
  assert.equal(s.length, 2 ** 29);
});

test("a string that was a key is another key once it has grown", () => {
  const table = { ab1: 1, ab12: 2 }, map = new Map(Object.entries(table));
  let key = "ab";
  key += 1;
  const before = [table[key], map.get(key)];
  key += 2;
  assert.equal([before, table[key], map.get(key)], [[1, 1], 2, 2]);
});

test("a name in UTF-8 is not taken for the Latin-1 name with the same bytes", () => {
  assert.equal(eval('({ "\\u00c3\\u00a9": 1 }).é'), undefined);
});

test("a call that is written as charCodeAt is of whatever has that name", () => {
  const code = (text, at) => text.charCodeAt(at), original = String.prototype.charCodeAt;
  const rope = "€".repeat(300) + "x".repeat(300), calls = [["abc", 1], [rope, 300], [rope, 0], ["abc", 3], ["abc", -1], ["abc", "2"],
    [Object("abc"), 0], [{ charCodeAt: (at) => -at }, 5]];
  for (let i = 0; i < 50; i++) assert.equal(calls.map((args) => code(...args)), [98, 120, 8364, NaN, NaN, 99, 97, -5]);
  assert.throws(() => code({}, 0), /^TypeError: text.charCodeAt is not a function/);
  try {
    String.prototype.charCodeAt = String.prototype.charAt;
    assert.equal(code("abc", 1), "b");
  } finally {
    String.prototype.charCodeAt = original;
  }
});

const within = (memoryMb, source) => {
  const { result, error } = runScript(source, { sandbox: true, memoryMb });
  return error?.message ?? result;
};

test("a string that grows by single characters takes little more than its text", () => {
  const grow = (step) => within(3, `const o = { s: "" }; for (let i = 0; i < 200000; i++) ${step}; o.s.indexOf("y")`);
  assert.equal([grow('o.s += "x"'), grow('o.s = "x" + o.s')], [-1, -1]);
});

test("many strings made from a long one share it", () => {
  assert.equal(within(4, `let base = ""; const all = [];
    for (let i = 0; i < 20000; i++) base += "0123456789";
    for (let i = 0; i < 5000; i++) all.push(base + i + "!", base.slice(i));
    all.length`), 10000);
});

test("a short piece does not keep a long string alive", () => {
  assert.equal(within(4, `const pieces = [];
    for (let i = 0; i < 40; i++) pieces.push(("x".repeat(250000) + i).slice(-500));
    pieces.length`), 40);
});

test("a rope that is too long for the memory limit fails when it is read", () => {
  const doubled = 'let s = "ab"; for (let i = 0; i < 26; i++) s += s;';
  assert.equal(within(4, `${doubled} s.length`), 2 ** 27);
  for (const read of ["s[5]", "s.charCodeAt(5)", "new Map().get(s)", "JSON.stringify(s)", "({})[s]", "[s, s].join()"])
    assert.match(String(within(4, `${doubled} ${read}`)), /memory/i);
});
