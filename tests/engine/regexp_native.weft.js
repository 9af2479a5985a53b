// When a pattern gets native code, when that is freed, and that the limits of matching hold in it.
import { jitStats } from "weft:process";
import { runScript } from "weft:sandbox";
import { assert, test } from "../harness.js";

const list = (count, make) => Array.from({ length: count }, (_, i) => make(i));

function compiledBy(work) {
  const before = jitStats().patterns;
  work();
  return jitStats().patterns - before;
}

function warm(regexp, text, count = 2000) {
  while (count--) regexp.test(text);
  return regexp;
}

// The regexp is hot before it is given the text.
function whenHot(regexp, text, options) {
  const source = `const regexp = ${regexp}; for (let i = 0; i < 2000; i++) regexp.test(""); regexp.test(${text})`;
  const { result, error } = runScript(source, options);
  return error ? `${error.name}: ${error.message}` : result;
}

test("a pattern is compiled once for each width of text, when it has matched often", () => {
  const regexp = /(\w+)@(\w+)/;
  assert.equal(compiledBy(() => warm(regexp, "a@b")), 1);
  assert.equal(compiledBy(() => warm(new RegExp(regexp.source), "a@b")), 0);
  assert.equal(compiledBy(() => warm(regexp, "€a@b")), 1);
  assert.equal([[...regexp.exec("to me@here.")], [...regexp.exec("€ me@here.")]], list(2, () => ["me@here", "me", "here"]));
});

test("one long match starts again in native code", () => {
  const text = `${"ab,".repeat(50000)}end`;
  assert.equal(compiledBy(() => assert.equal(/^(?:(a)(b),)+(end)$/d.exec(text).indices.slice(1), [[149997, 149998], [149998, 149999], [150000, 150003]])), 1);
});

test("a pattern of more than 1,024 slots or 32,768 words stays with the matcher", () => {
  const longMatch = (source) => compiledBy(() => assert.equal(new RegExp(`^(?:ab)*c|${source}`).exec(`${"ab".repeat(20000)}c`)[0].length, 40001));
  assert.equal([511, 512].map((groups) => longMatch("(x)".repeat(groups))), [1, 0]);
  assert.equal([32700, 32768].map((length) => compiledBy(() => new RegExp(`^(?:ab)*c|${"x".repeat(length)}`).test("ab".repeat(20000)))), [1, 0]);
});

test("code is freed with its pattern", () => {
  const churn = (from) => list(300, (i) => new RegExp(`cold${from + i}`));
  churn(0);
  churn(300);
  const before = jitStats().held;
  assert.equal(compiledBy(() => list(4, (i) => new RegExp(`^(?:ab)*c|${"x".repeat(20000)}${i}`).test("ab".repeat(20000)))), 4);
  const during = jitStats().held;
  churn(600);
  churn(900);
  assert.equal([during - before > 100000, during - jitStats().held > 100000], [true, true]);
});

test("a replacer may give the object another pattern while its code is in use", () => {
  const regexp = warm(new RegExp("(o)", "g"), "x");
  const replacer = (all, letter) => (regexp.compile("x"), list(600, (i) => new RegExp(`other${i}`)), letter.toUpperCase());
  assert.equal("foo boo".replace(regexp, replacer), "fOO bOO");
});

test("a search by blocks finds a character at every place, and none outside the text", () => {
  const stops = [/</, /[<&]/, /["&'<>]/, /[!#%<?_~]/, /(?<=^[^<]*)</, /^.*?</s, /^[^<]*</, /^[^<€]*</u];
  for (const filler of ["x", "Ā"]) {
    for (const regexp of stops) {
      warm(regexp, filler);
      for (let length = 0; length < 50; length++) {
        const end = (text) => regexp.exec(text)?.[0].length + regexp.exec(text)?.index;
        assert.equal(list(length, (at) => end(`${filler.repeat(at)}<`.padEnd(length, filler))), list(length, (at) => at + 1));
        assert.equal(regexp.test(`<${filler.repeat(length)}<`.slice(1, -1)), false);
      }
    }
  }
});

test("a search for a later unit, for two units or for a line's start misses no match", () => {
  for (const filler of ["e", "€", "😀"]) {
    for (const [regexp, text] of [[/\w\w@/u, "ab@"], [/tenant/u, "tenant"], [/t[^]?ns|tea/iu, "T-ns"], [/^\w+;/mu, "\u2028word;"], [/^\w+;/m, "\rword;"]]) {
      warm(regexp, filler + text);
      const lead = /^\s/.test(text) ? 1 : 0;
      for (const after of [0, 1, 7, 20])
        assert.equal(list(40, (at) => (filler.repeat(at) + text + filler.repeat(after)).search(regexp)), list(40, (at) => at * filler.length + lead));
      assert.equal(list(40, (at) => `${filler.repeat(at)}${text}`.slice(0, -1).search(regexp)), list(40, () => -1));
    }
  }
});

test("native code has 64 MiB to backtrack, and is charged for what it takes", () => {
  const deep = (count, memoryMb) => whenHot("/^(?:()()()()()()()()a)*ab/", `"a".repeat(${count}) + "b"`, { sandbox: true, memoryMb });
  assert.equal(deep(100000, 128), true);
  assert.match(deep(600000, 128), /^RangeError: a regular expression needs more than 64 MiB to backtrack/);
  assert.match(deep(100000, 4), /memory/i);
});

test("a pattern that there is no memory to translate stays with the matcher", () => {
  const source = String.raw`RegExp("^(?:ab)*c|" + "\\bd".repeat(3000)).test("ab".repeat(3e4) + "c")`;
  for (const sandbox of [true, false]) {
    const before = jitStats().refusals;
    const { result, error } = runScript(source, { sandbox, memoryMb: 2 });
    assert.equal([result, error?.message, jitStats().refusals > before], [true, undefined, true]);
  }
});

test("native code that would never end is stopped, with or without a heap of its own", () => {
  const cases = [
    ["/(a*)*b/", "'a'.repeat(99)"],
    ["/x(?:(?:){2147483647}){2147483647}/", "'x'"],
    ["/a.*?b/", "'a'.repeat(4e6)"],
    ["/a[^b]*b/", "'a'.repeat(4e6)"],
    ["/(a+)\\1b/i", "'a'.repeat(1e6)"],
    ["/a{500000}b/u", "'a'.repeat(1e6) + '€'"],
  ];
  for (const sandbox of [true, false])
    for (const [regexp, text] of cases) assert.match(`${regexp} ${whenHot(regexp, text, { sandbox, timeoutMs: 20 })}`, / TimeoutError/);
});
