// Concatenation at sizes where a deep recursion or a copy for each step would not finish.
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
  var key = "ab";
  key += 1;
  const before = [table[key], map.get(key)];
  key += 2;
  assert.equal([before, table[key], map.get(key)], [[1, 1], 2, 2]);
});

test("a name in UTF-8 is not taken for the Latin-1 name with the same bytes", () => {
  assert.equal(eval('({ "\\u00c3\\u00a9": 1 }).é'), undefined);
});
