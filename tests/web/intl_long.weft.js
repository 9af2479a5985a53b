// A long text goes to ICU in pieces, and the result must not show where they meet.
import { test, assert } from "../harness.js";

/** Lengths that put what follows them on each side of a piece's end. */
const NEAR_AN_END = [2043, 2044, 2045, 2046, 2047, 2048, 2049];

test("case mapping sees across pieces", () => {
  const cases = [["el", "toLocaleUpperCase", "άι ή ή'α α\u0301\u0308υ"], ["el", "toLocaleLowerCase", "Σ ΑΣ''Α ΑΣ'' 𐐀"], ["tr", "toLocaleLowerCase", "I\u0316\u0307I"], ["lt", "toLocaleLowerCase", "I\u0316\u0301"], ["lt", "toLocaleUpperCase", "i\u0316\u0307ß"]];
  for (const [locale, method, text] of cases) {
    for (let length = 2030; length < 2050; length++) assert.equal(("a".repeat(length) + text)[method](locale).slice(length - 1), `a${text}`[method](locale));
  }
  const silent = "'".repeat(5000);
  assert.equal(`Α${silent}Σ${silent}Α Α${silent}Σ${silent}`.toLocaleLowerCase("el").replaceAll("'", ""), "ασα ας");
});

test("an unbroken run of Thai or Chinese has the words that a short one has", () => {
  const segmenter = new Intl.Segmenter("en", { granularity: "word" });
  const words = (text) => Array.from(segmenter.segment(text), ({ segment, isWordLike }) => segment + isWordLike).join();
  for (const phrase of ["การทดสอบภาษาไทย", "我们在这里学习中文"]) assert.equal(words(phrase.repeat(1000)), Array(1000).fill(words(phrase)).join());
});

test("a segment may be longer than a piece", () => {
  const lengths = (granularity, text) => Array.from(new Intl.Segmenter("en", { granularity }).segment(text), ({ segment }) => segment.length);
  assert.equal(lengths("word", `${"한".repeat(9000)} ${"a".repeat(9000)}`), [9000, 1, 9000]);
  assert.equal(lengths("sentence", `Etc. ${"1 ".repeat(5000)}and so on. Next`), [10016, 4]);
  for (const length of NEAR_AN_END) assert.equal(lengths("grapheme", `${"a".repeat(length)}🇫🇷🇩🇪`).slice(length), [4, 4]);
});

test("a late letter outweighs an early accent, which outweighs an earlier capital", () => {
  const middle = "я한".repeat(5000);
  const order = (a, b, ...rest) => a.replace("_", middle).localeCompare(b.replace("_", middle), ...rest);
  assert.equal([order("á_a", "a_b"), order("A_a", "a_á"), order("A_", "a_"), order("é_", "e\u0301_"), order("_10", "_9", "en", { numeric: true }), order("á_a", "a_á", "fr-CA")], [-1, -1, 1, 0, 1, -1]);
});

test("too many marks in a row are found wherever they are", () => {
  for (const length of [0, 1, 127, 128, 129, 3000]) {
    for (const mark of ["\u0301", "\u{1d165}"]) {
      assert.equal(("a".repeat(length) + mark.repeat(128)).localeCompare("b"), -1);
      assert.throws(() => ("a".repeat(length) + mark.repeat(129)).localeCompare("b"), /at most 128 combining marks/);
    }
  }
});

test("a long list has the words of a short one", () => {
  const long = "x".repeat(9000);
  for (const locale of ["en", "es", "he", "ml", "zh"]) {
    const list = new Intl.ListFormat(locale);
    for (let count = 0; count < 7; count++) {
      const rest = Array.from({ length: count }, (_, i) => (i % 2 ? "iglesia" : "שלום"));
      assert.equal(list.format([long, ...rest]).replace(long, "x"), list.format(["x", ...rest]));
      assert.equal(list.formatToParts([long, ...rest]).slice(1), list.formatToParts(["x", ...rest]).slice(1));
    }
  }
  assert.equal(new Intl.ListFormat("en").format(Array(10000).fill("a")), `${"a, ".repeat(9999)}and a`);
});
