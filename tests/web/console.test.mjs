import assert from "node:assert/strict";
import path from "node:path";
import test from "node:test";
import { run, tempDir } from "../support/weft.mjs";

const runSource = (t, source) => run(["run", path.join(tempDir(t, { "main.js": source }), "main.js")]);

// Each case is the arguments of one console.log(), and what it prints.
async function checkLogs(t, cases) {
  const { stdout, stderr } = await runSource(t, cases.map(([args]) => `console.log(${args});`).join("\n"));
  assert.deepEqual({ stdout, stderr }, { stdout: cases.map(([, text]) => `${text}\n`).join(""), stderr: "" });
}

test("primitives and format specifiers", (t) => checkLogs(t, [
  ["", ""],
  ["'a', 1, -0, 2n, null, undefined, true, Symbol('s'), '\\ud800'", "a 1 -0 2n null undefined true Symbol(s) \ufffd"],
  ["'100%'", "100%"],
  ["'%s|%d|%i|%f|%o|%c|%%|%x|%s', 'a', '4.5px', 7n, '1.5', ['b'], 'color: red'", "a|4|7n|1.5|[ 'b' ]||%|%x|%s"],
  ["'%s', '%s', 'rest', { a: 1 }", "%s rest { a: 1 }"],
  ["1, '%s', 2", "1 %s 2"],
]));

test("objects look as they do in Node", (t) => checkLogs(t, [
  ["{ a: 'it\\'s\\n', 'b-c': [1, , , 4], [Symbol('s')]: {} }", `{ a: "it's\\n", 'b-c': [ 1, <2 empty items>, 4 ], [Symbol(s)]: {} }`],
  ["new Map([[{}, new Set([1])]]), new WeakSet()", "Map(1) { {} => Set(1) { 1 } } WeakSet { <items unknown> }"],
  ["new (class Point { x = 1 })(), Object.create(null)", "Point { x: 1 } [Object: null prototype] {}"],
  ["class A extends Map {}, async function f() {}, () => {}", "[class A extends Map] [AsyncFunction: f] [Function (anonymous)]"],
  ["new Int8Array([1, -1]), new ArrayBuffer(1)", "Int8Array(2) [ 1, -1 ] ArrayBuffer { [Uint8Contents]: <00>, byteLength: 1 }"],
  ["new Date(0), new Date(NaN), /a/g, Object('s')", "1970-01-01T00:00:00.000Z Invalid Date /a/g [String: 's']"],
  ["Promise.resolve(1), new Promise(() => {})", "Promise { 1 } Promise { <pending> }"],
  ["((a) => (a.self = [a], a))({})", "<ref *1> { self: [ [Circular *1] ] }"],
  ["Object.assign(new RangeError('m', { cause: 1 }), { stack: '', code: 2 })", "[RangeError: m] { code: 2, [cause]: 1 }"],
  ["{ long: 'x'.repeat(70), next: 1 }", `{\n  long: '${"x".repeat(70)}',\n  next: 1\n}`],
  ["{ [Symbol.for('nodejs.util.inspect.custom')]: () => 'custom' }", "custom"],
]));

test("getters and proxy traps are not called", (t) => checkLogs(t, [
  ["{ get a() { throw 1; }, set b(v) {} }", "{ a: [Getter], b: [Setter] }"],
  ["new Proxy({ a: 1 }, new Proxy({}, { get() { throw 1; } }))", "{ a: 1 }"],
  ["((p) => (p.revoke(), p.proxy))(Proxy.revocable({}, {}))", "<Revoked Proxy>"],
]));

test("Web objects show their state", (t) => checkLogs(t, [
  ["new Headers({ a: '1' }), new URLSearchParams('b=2')", "Headers { 'a' => '1' } URLSearchParams { 'b' => '2' }"],
  ["new Response(null, { status: 204 }).headers", "Headers {}"],
  ["new AbortController()", "AbortController { signal: AbortSignal { aborted: false, reason: undefined } }"],
]));

test("depth and size are limited", async (t) => {
  await checkLogs(t, [["[[[[[[1]]]]]], new Array(2 ** 32 - 1)", "[ [ [ [ [ [Array] ] ] ] ] ] [ <4294967295 empty items> ]"]]);
  const { stdout } = await runSource(t, `
    console.log(new Uint8Array(1e7), ["x".repeat(1e6)]);
    console.log([1, 2, 3, 4].reduce((inner) => Array(100).fill(inner), {}));`);
  assert.match(stdout, /\.\.\. 9999900 more items\n\] \[\n {2}'x{10000}'\.\.\. 990000 more characters\n\]\n\[\n/);
  assert(stdout.length < 1e6, "there is no limit on the number of objects");
});

test("groups, counts, timers, tables, assertions and traces", async (t) => {
  const { stdout, stderr } = await runSource(t, `
    console.group("g"); console.info("a\\nb"); console.warn("w"); console.groupEnd(); console.groupEnd();
    console.count(); console.count(); console.countReset(); console.count(); console.countReset("none");
    console.time("t"); console.timeLog("t", 1); console.timeEnd("t"); console.timeEnd("t");
    console.table([{ a: 1 }, { b: "x" }]);
    console.dir({ a: { b: 1 } }, { depth: 0 });
    console.assert(true, "no"); console.assert(false, "%s!", "yes");
    (function here() { console.trace("t"); })();`);
  assert.equal(stdout.replace(/\d+\.\d{3}ms/g, "Nms"), `g
  a
  b
default: 1
default: 2
default: 1
t: Nms 1
t: Nms
┌─────────┬───┬─────┐
│ (index) │ a │ b   │
├─────────┼───┼─────┤
│ 0       │ 1 │     │
│ 1       │   │ 'x' │
└─────────┴───┴─────┘
{ a: [Object] }
`);
  assert.match(stderr, /^ {2}w\nCount for 'none' does not exist\nTimer 't' does not exist\nAssertion failed: yes!\nTrace: t\n {4}at here \(.*main\.js:8:/);
});

test("a timeout signal keeps the program alive only while something listens", async (t) => {
  const { code, stdout } = await runSource(t, `
    const signal = AbortSignal.timeout(1e9);
    signal.onabort = () => {};
    signal.onabort = null;
    AbortSignal.any([AbortSignal.timeout(1e9)]);
    AbortSignal.any([AbortSignal.timeout(20)]).onabort = () => console.log("heard");`);
  assert.deepEqual({ code, stdout }, { code: 0, stdout: "heard\n" });
});
