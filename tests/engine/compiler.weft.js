// Corners of the compiler: its errors, and how it finds a name.
import { assert, test } from "../harness.js";

function errorOf(source) {
  try {
    (0, eval)(source);
  } catch (error) {
    return error;
  }
}

test("placing a wrong pattern's error runs none of the error's getters", () => {
  let reads = 0;
  Error.prepareStackTrace = (error) => Object.defineProperty(error, "message", { get: () => ++reads, configurable: true });
  const error = errorOf("/(/");
  Error.prepareStackTrace = undefined;
  assert.equal([error.name, reads], ["SyntaxError", 0]);
});

test("a var hides the function's own name and its arguments, among few names or many", () => {
  for (const others of ["v", Array.from({ length: 20 }, (_, i) => `v${i}`).join()]) {
    const sources = [
      `(function f(a = f) { var f = 1, ${others}; return [typeof a, f]; })()`,
      `(function f(a = () => f) { var f = 1, ${others}; return [typeof a(), (() => f)()]; })()`,
      `(function f() { var ${others}; const outer = eval("f"); return (function f() { var f = 1, ${others}; eval(""); return [typeof outer, eval("f")]; })(); })()`,
      `(function (a = arguments) { var arguments = 1, ${others}; return [typeof a[Symbol.iterator], (() => arguments)()]; })()`,
    ];
    for (const source of sources) assert.equal([source, (0, eval)(source)], [source, ["function", 1]]);
  }
});

test("an undefined private name is an early error in code that never runs", () => {
  for (const use of ["this.#b", "this.#b()", "this.#b = 1", "#b in this", "this?.#b"]) {
    for (const body of [`return; ${use}`, `throw 0; ${use}`, `for (;;) { break; ${use} }`, `() => { return; ${use} }`]) {
      assert.throws(() => new Function(`class A { #a; m() { ${body} } }`), "SyntaxError");
      assert.throws(() => new Function(`(class { #a; m() { eval("(function () { ${body} })") } }).prototype.m()`)(), "SyntaxError");
      assert.equal(new Function(`return class { #b; m() { return; ${body} } }`)().prototype.m(), undefined);
      new Function(`(class { #b; m() { eval("(function () { return; ${body} })()") } }).prototype.m()`)();
    }
  }
});
