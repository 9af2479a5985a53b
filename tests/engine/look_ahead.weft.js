// The parser looks for a bracket's partner before it parses what is between them.
import { assert, test } from "../harness.js";

// Each takes the partner to be found: a parameter list, a pattern, and the head of a loop.
const PLACES = ["(a = @) => a", "[a = @] = []", "for (var a = @; ; ) ;"];

function assertParses(bodies) {
  for (const body of bodies) {
    for (const place of PLACES) {
      const source = place.replace("@", () => `function () { ${body} }`);
      let outcome = "parsed";
      try {
        Function(source);
      } catch (error) {
        outcome = String(error);
      }
      assert.equal([source, outcome], [source, "parsed"]);
    }
  }
}

test("a slash after an operand divides", () => {
  const operands = ["a", "iné", "of", "let", "async", "await", "yield", "a.in", "a. return", "a?.typeof", "a++", "f(a)", "a.if(b)",
    "a[0]", "{}", "{ if() {} }", "function () {}", "async function* f() {}", "class {}", "class extends class {} {}", "`${a}`",
    "/a/", "a ? b : {}", "a ? b : function () {}", "() => function () {}", "typeof {}", "a\n"];
  assertParses(operands.map((operand) => `x = ${operand} / 2`));
  assertParses(operands.filter((each) => !/await|yield/.test(each)).map((operand) => `x = ${operand} / (1 / 2)`));
  assertParses(["x = `${a}${{} / 2}`", "x = { a: {} / 2 }", "for (; {} / 2; ) ;", "a\nof / 2"]);
});

test("a slash anywhere else starts a pattern", () => {
  const befores = ["", "x =", "return", "x = a +", "++", "a\n++", "if (a)", "if (a) ; else", "while (a)", "do ; while (a)", "{}", "a: {}",
    "a ? b : c; d: {}", "function f() {}", "a\nfunction f() {}", "async function f() {}", "x = async\nfunction f() {}", "class A {}",
    "class A extends function () {} {}", "try {} catch {}", "switch (a) {}", "x = () => {}\n", "return\n{}", "debugger\n", "var a, b\n"];
  const around = ["[...typeof @]", "for (a of @) ;", "for (let of of @) ;", "for (;;) { break\n@ }", "a: { break a\n@ }", "x = { in: @ }",
    "switch (a) { case b ? c : d: {} @ }", "async () => { for await (a of await @) @ }", "function* f() { yield @ }", "x = `${@}${@}`"];
  for (const pattern of ["/[(]/.a", "/[}]/.a", "/'/.a"]) {
    assertParses(befores.map((before) => `${before} ${pattern}`));
    assertParses(around.map((text) => text.replaceAll("@", pattern)));
  }
});
