// The parts of util, assert, path and buffer that the Node of basics.test.mjs lacks, or does in an older way.
import nodeAssert from "node:assert";
import { Buffer } from "node:buffer";
import { matchesGlob, resolve } from "node:path";
import process from "node:process";
import { toASCII } from "node:punycode";
import { mock } from "node:test";
import url from "node:url";
import util from "node:util";
import { assert, test } from "../harness.js";
import { seeded } from "../js/corpus.mjs";
import { textOf } from "./corpus.mjs";

function messageOf(check) {
  try {
    check();
  } catch (error) {
    return error.message;
  }
}

test("a new Buffer is zeroed, and is all of its ArrayBuffer", () => {
  for (let i = 0; i < 50; i++) Buffer.allocUnsafe(100).fill(255);
  assert.equal(Buffer.allocUnsafe(100).some(Boolean), false);
  for (const buffer of [Buffer.from("é"), Buffer.from("Y Q==", "base64"), Buffer.from("61zz", "hex")]) assert.equal(buffer.buffer.byteLength, buffer.length);
});

test("a Buffer whose memory goes while an argument is converted is empty", () => {
  const vanishing = (use) => {
    const buffer = Buffer.alloc(64, 97);
    return use(buffer, { valueOf: () => (buffer.buffer.transfer(), 1) });
  };
  assert.equal(vanishing((buffer, one) => buffer.toString("hex", one)), "");
  assert.equal(vanishing((buffer, one) => buffer.indexOf(97, one)), -1);
  assert.throws(() => vanishing((buffer, one) => buffer.writeUInt32LE(one, 8)), "RangeError");
  assert.throws(() => vanishing((buffer, one) => buffer.subarray(one)), "TypeError");
});

test("a failed comparison shows a diff", () => {
  assert.equal(messageOf(() => nodeAssert.strictEqual(1, 2)), "Expected values to be strictly equal:\n\n1 !== 2\n");
  assert.equal(messageOf(() => nodeAssert.deepStrictEqual({ a: 1, b: 2 }, { a: 1, b: 3, c: 4 })),
    "Expected values to be strictly deep-equal:\n+ actual - expected\n\n  {\n    a: 1,\n+   b: 2\n-   b: 3,\n-   c: 4\n  }\n");
});

test("diff() gives a shortest edit, from which both texts can be read", () => {
  const random = seeded(1);
  const common = (a, b) => (!a || !b ? 0 : a[0] === b[0] ? 1 + common(a.slice(1), b.slice(1)) : Math.max(common(a.slice(1), b), common(a, b.slice(1))));
  for (let i = 0; i < 300; i++) {
    const [a, b] = [textOf(random, [..."abc"], 8), textOf(random, [..."abc"], 8)];
    const without = (sign) => util.diff(a, b).filter(([each]) => each !== sign).map(([, char]) => char).join("");
    if (a !== b) assert.equal([without(-1), without(1), a.length + b.length - without(0).length], [a, b, 2 * common(a, b)]);
  }
});

test("a partial comparison wants the expected parts, in order", () => {
  const actual = { list: [1, { a: 1, b: 2 }, 3], set: new Set([{ a: 1, b: 2 }, 2]), more: 1 };
  const holds = (expected) => messageOf(() => nodeAssert.partialDeepStrictEqual(actual, expected)) === undefined;
  assert.equal([{ list: [{ b: 2 }, 3] }, { set: new Set([{ a: 1 }]) }, { list: [3, 1] }, { less: 1 }].map(holds), [true, true, false, false]);
});

test("inspect() shows promises, proxies, errors and Web objects, and calls no trap", () => {
  const trapped = new Proxy([1], new Proxy({}, { get: () => assert(false, "a trap was looked up") }));
  assert.equal(util.inspect([Promise.resolve(1), trapped, new Headers({ a: "b" })]), "[ Promise { 1 }, Proxy([ 1 ]), Headers { 'a' => 'b' } ]");
  class LostError extends Error {}
  assert.match(util.inspect(new LostError("gone", { cause: 1 })), /^LostError: gone\n {4}at [^]* {\n {2}\[cause\]: 1\n}$/);
});

test("inspect() ends with a note where a value is nested too deeply", () => {
  let list = null;
  for (let i = 0; i < 20000; i++) list = { list };
  assert.match(util.inspect(list, { depth: null, compact: true, breakLength: Infinity }), /Inspection interrupted prematurely/);
});

test("parseEnv() reads back whatever was quoted, with CRLF or a BOM too", () => {
  const random = seeded(2);
  for (let i = 0; i < 200; i++) {
    const variables = { A: textOf(random, [..."a #=\n\"`"], 8), B: textOf(random, [..."b="], 4), C: "" };
    const text = `\ufeffexport A = '${variables.A}' # note\n# D=1\n\nB=${variables.B} # note\nC=`;
    assert.equal(util.parseEnv(random(2) ? text : text.replaceAll("\n", "\r\n")), variables);
  }
});

test("promisify() and callbackify() undo each other", async () => {
  const half = util.promisify(util.callbackify(async (value) => (value ? value / 2 : Promise.reject(null))));
  assert.equal(await half(4), 2);
  await assert.rejects(half(0), /rejected with falsy value/);
});

test("deprecate() warns once, and debuglog() is silent unless NODE_DEBUG names it", () => {
  const [warn, log] = [mock.method(process, "emitWarning", () => {}), mock.method(console, "error", () => {})];
  const old = util.deprecate((value) => value, "old", "DEP1");
  process.env.NODE_DEBUG = "net,ht*";
  for (const section of ["http", "tls"]) util.debuglog(section)("%d", old(1));
  mock.reset();
  assert.equal(warn.mock.calls.map((call) => call.arguments), [["old", "DeprecationWarning", "DEP1"]]);
  assert.equal(log.mock.calls.map((call) => util.format(...call.arguments)), [`HTTP ${process.pid}: 1`]);
});

test("styles are for terminals, and can be stripped", () => {
  const styled = util.styleText(["bold", "red"], "a", { validateStream: false });
  assert.equal([styled, util.stripVTControlCharacters(styled), util.styleText("red", "a")], ["\x1b[1m\x1b[31ma\x1b[39m\x1b[22m", "a", "a"]);
});

test("system errors, call sites and kinds of value have their names", () => {
  assert.equal([util.getSystemErrorName(-2), util.getSystemErrorMessage(-2)], ["ENOENT", "no such file or directory"]);
  const caller = () => util.getCallSites(1).map((site) => site.functionName);
  assert.equal(caller(), ["caller"]);
  const kinds = (value) => Object.keys(util.types).filter((name) => util.types[name](value));
  assert.equal([Object.create(Map.prototype), new Map().keys(), async () => {}].map(kinds), [[], ["isMapIterator"], ["isAsyncFunction"]]);
});

test("globs match as a shell's do", () => {
  for (const [pattern, matching, others] of [
    ["*.js", ["a.js"], [".a.js", "d/a.js", "a.jsx"]],
    ["src/**/*.{js,ts}", ["src/a.js", "src/b/c/a.ts", "./src//a.js"], ["src/.git/a.js", "a.js"]],
    ["a/**", ["a/b", "a/b/c", "a/"], ["a"]],
    ["[!a-c]?{1..3}", ["dé2"], ["aa1", "dd4"]],
    ["+(a|b).!(md)", ["abba.txt"], ["a.md", "c.txt"]],
  ]) assert.equal([...matching, ...others].filter((path) => matchesGlob(path, pattern)), matching);
  assert.throws(() => matchesGlob("a", "{1..99999999}"), /over 10000 alternatives/);
});

test("any pattern gives an answer, and one with no wildcard matches itself", () => {
  const random = seeded(3);
  for (let i = 0; i < 400; i++) {
    const pattern = textOf(random, [..."ab/.*?[]!^-{},()|+@$é"], 9);
    const answer = matchesGlob(pattern, pattern);
    assert(answer || /[*?[{(]/.test(pattern), pattern);
  }
});

test("a relative path is resolved from the root, as on workerd", () => assert.equal(resolve("a"), "/a"));

test("punycode encodes each label", () => assert.equal(toASCII("mañana.com"), "xn--maana-pta.com"));

test("a search finds only whole UTF-16 units, and a pattern of any length", () => {
  // Were each of the matches at an odd place tried in turn, this would take hours.
  const units = Buffer.concat([Buffer.alloc(2e6, "ab"), Buffer.alloc(2e5, "ba")]), wanted = Buffer.alloc(2e5, "ba");
  assert.equal([units.indexOf(wanted, 0, "utf16le"), units.lastIndexOf(wanted, 2e6 - 2, "utf16le"), units.indexOf(wanted)], [2e6, -1, 1]);
  const long = units.subarray(1.8e6);
  assert.equal([units.indexOf(long), units.indexOf(long, 1.8e6 + 1), units.lastIndexOf(long)], [1.8e6, -1, 1.8e6]);
});

test("%s gives the text of whatever has its own, also of a class of Node's", () => {
  const values = [Buffer.from("abc"), new util.MIMEType("a/b"), new URL("http://a/"), Uint8Array.of(1, 2), [1], new Date(0)];
  assert.equal(values.map((value) => util.format("%s", value)), ["abc", "a/b", "http://a/", "1,2", "[ 1 ]", "1970-01-01T00:00:00.000Z"]);
});

test("a MIME type is written with no space, but before a boundary as on workerd", () => {
  assert.equal(`${new util.MIMEType("a/b; c=d; boundary=x; e=f")}`, "a/b;c=d; boundary=x;e=f");
});

test("CryptoKeys are deeply equal if their bytes and their usages are", async () => {
  const key = (byte, usage) => crypto.subtle.importKey("raw", Buffer.alloc(16, byte), "AES-GCM", true, [usage]);
  const [first, ...others] = await Promise.all([key(1, "encrypt"), key(1, "encrypt"), key(2, "encrypt"), key(1, "decrypt")]);
  assert.equal(others.map((other) => util.isDeepStrictEqual(first, other)), [true, false, false]);
});

test("the legacy URL parser logs nothing, so no password either", () => {
  const warn = mock.method(console, "warn");
  assert.equal([url.parse("mongodb://me:secret@a:1,b:2/").auth, url.resolve("http://a/b", "c")], ["me:secret", "http://a/c"]);
  warn.mock.restore();
  assert.equal(warn.mock.callCount(), 0);
});
