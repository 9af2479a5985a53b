// How large a pattern and its text may be, and what happens beyond that.
import { runScript } from "weft:sandbox";
import { assert, test } from "../harness.js";

const list = (count, make) => Array.from({ length: count }, (_, i) => make(i));

function inSandbox(source, options) {
  const { result, error } = runScript(source, { sandbox: true, ...options });
  return error ? `${error.name}: ${error.message}` : result;
}

test("a pattern may have 32,767 groups, and no more", () => {
  const match = new RegExp(list(32767, (i) => `(w${i};)`).join("|")).exec("w32766;");
  assert.equal([match.length, match[32766], match[32767]], [32768, undefined, "w32766;"]);
  assert.throws(() => new RegExp("()".repeat(32768)), /^SyntaxError: .*Too many captures; the limit is 32767$/);
});

test("each of many groups may be named, referred to and passed to a replacer", () => {
  const letters = list(1000, (i) => String.fromCharCode(0x400 + i));
  const regexp = new RegExp(`${list(1000, (i) => `(?<g${i}>.)`).join("")}${list(1000, (i) => `\\k<g${999 - i}>`).join("")}\\1000`);
  const text = [...letters, ...letters.toReversed(), letters[999]].join("");
  assert.equal(Object.values(regexp.exec(text).groups), letters);
  assert.equal(text.replace(regexp, "$<g700>$99"), letters[700] + letters[98]);
  assert.equal(text.replace(regexp, (...all) => `${all.length} ${all[1000]}`), `1004 ${letters[999]}`);
});

test("a name may be long, and may follow any number of alternatives", () => {
  const name = "n".repeat(1000);
  const regexp = new RegExp(`(?:${list(5000, (i) => `w${i};`).join("|")})(?<${name}>.*)`);
  assert.equal(regexp.exec("w4999;end").groups[name], "end");
});

test("groups share a name only if they are in different alternatives", () => {
  for (const source of ["(?<n>a)(?:b|c)(?<n>d)", "(?:(?<n>a)|b)(?<n>c)", "(?<n>a|(?<n>b))", "(?:x|(?<n>a))(?:(?<n>b)|y)", "(?<n>a)|(?<n>b)(?<n>c)"])
    assert.throws(() => new RegExp(source), /^SyntaxError: .*Duplicate capture group name$/);
  const shared = /^(?:(?<n>a)|(?:x|(?<n>b))|(?<m>y)(?<n>c))\k<n>$/;
  assert.equal(["aa", "bb", "ycc", "x", "ab"].map((text) => shared.exec(text)?.groups), [
    { n: "a", m: undefined },
    { n: "b", m: undefined },
    { n: "c", m: "y" },
    { n: undefined, m: undefined },
    undefined,
  ]);
  assert.equal("ycc".replace(shared, "[$<n>]"), "[c]");
});

test("quantifiers nest deeply, and count far", () => {
  assert.equal(new RegExp(`${"(?:".repeat(400)}a${"b?){1,2}".repeat(400)}`).exec("ab")[0], "ab");
  assert.equal([99999, 100000].map((count) => /^(?:ab){100000}$/.test("ab".repeat(count))), [false, true]);
  assert.equal(/a{0,99999999999}$/.exec("baa")[0], "aa");
});

test("a loop that leaves no choice open takes no memory for each turn", () => {
  const cases = {
    "/^(a|b)*c/": "'ab'.repeat(2e5) + 'c'",
    "/^(?:.|\\n)*$/": "'a\\n'.repeat(2e5)",
    '/^"(?:[^"\\\\]|\\\\.)*"$/': `'"' + 'a\\\\n'.repeat(1e5) + '"'`,
    "/^(?:(\\w)(=)(\\d)(;))+$/": "'a=1;'.repeat(1e5)",
    "/^(ab|a)*/": "'ab'.repeat(2e5)",
    "/^[^]*?c/": "'ab'.repeat(2e5) + 'c'",
  };
  for (const [regexp, text] of Object.entries(cases))
    assert.equal([regexp, inSandbox(`const text = ${text}; ${regexp}.exec(text)[0] === text`, { memoryMb: 2 })], [regexp, true]);
});

test("the groups that a turn does not set add nothing to what it keeps", () => {
  const source = `^(?:(a)|${list(200, (i) => `(b${i})`).join("|")})*a$`;
  assert.equal(inSandbox(`/${source}/.test("a".repeat(20000))`, { memoryMb: 2 }), true);
});

test("backtracking has 64 MiB, and beyond that throws a RangeError", () => {
  const deep = (count) => inSandbox(`/^(?:()()()()()()()()a)*ab/.test("a".repeat(${count}) + "b")`, { memoryMb: 128 });
  assert.equal(deep(100000), true);
  assert.match(deep(600000), /^RangeError: a regular expression needs more than 64 MiB to backtrack/);
});

test("a match that would never end is stopped", () => {
  for (const source of ["/(a*)*b/.test('a'.repeat(99))", "/(?:(?:){2147483647}){2147483647}/.test('')"])
    assert.match(inSandbox(source, { timeoutMs: 10 }), /time/i);
});

test("a limit stops every other kind of long work too", () => {
  const sources = [
    "'a'.repeat(1e6).replace(/a(?=a*$)/g, '')",
    "'a'.repeat(1e6).match(/(?=a*$)/g)",
    "'a'.repeat(1e6).split(/(?=a*$)/)",
    "new RegExp('(?=a*$)'.repeat(1e4)).test('a'.repeat(1e7))",
    "new RegExp('(a*)b' + '(?=\\\\1)'.repeat(1e4)).test(('a'.repeat(1e6) + 'b').repeat(2))",
    "new RegExp('a'.repeat(2e6) + 'b').test('a'.repeat(4e6))",
    "'a'.replace(/(?<n>a)/, '$<'.repeat(2e6))",
    "new RegExp(`[[${Array.from({ length: 1e4 }, (_, i) => String.fromCharCode(256 + 2 * i)).join('')}]${'--a'.repeat(4e5)}]`, 'v').test('€')",
  ];
  for (const source of sources) assert.match(inSandbox(source, { timeoutMs: 25, memoryMb: 256 }), /^TimeoutError/);
});

test("the patterns that are kept take bounded memory", () => {
  const source = "for (let i = 0; i < 1500; i++) new RegExp('x'.repeat(1000) + i).test('y'); 'done'";
  assert.equal(inSandbox(source, { memoryMb: 3 }), "done");
});
