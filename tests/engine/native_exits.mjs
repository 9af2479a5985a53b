// Why native code is left, how that is counted, and that code which has learned stops leaving.
import { jitStats } from "weft:process";
import { assert, test } from "../harness.js";
import { fresh, hot, repeat } from "./native_support.mjs";

const list = (count, make) => Array.from({ length: count }, (_, i) => make(i));

// The calls are made by C, so that no other script's exits are counted.
function exitsOf(fn, args, calls) {
  const all = new Array(calls).fill(args[0]), bound = fn.bind(null, ...args), stats = jitStats.bind();
  const [before, , after] = [stats, all.forEach.bind(all, bound), stats].map(Function.prototype.call, Function.prototype.call);
  return Object.keys(after.exits).filter((reason) => after.exits[reason] > before.exits[reason]);
}

const REASONS = {
  type: [(a, b) => a * b, [0.5, 3], ["2", 3]],
  shape: [(o) => o.x + 1, [{ x: 1 }], [{ y: 1, x: 2 }]],
  overflow: [(a, b) => a + b, [1, 2], [2147483647, 1]],
  bounds: [(a, i) => a[i], [[1, 2], 1], [[1, 2], 2]],
  callee: [(f) => f(1), [Math.abs], [Math.sign]],
  unseen: [(x) => { if (x) return [x]; }, [0], [1]],
};

for (const [reason, [source, usual, odd]] of Object.entries(REASONS)) {
  test(`an exit for "${reason}" is counted, until the function is compiled again`, () => {
    const fn = hot(fresh(source), usual);
    assert.equal([exitsOf(fn, usual, 9), exitsOf(fn, odd, 1)], [[], [reason]]);
    repeat(fn, odd, 3000);
    assert.equal([exitsOf(fn, usual, 9), exitsOf(fn, odd, 9)], [[], []]);
  });
}

test("a throw is counted, and the handler goes back to native code", () => {
  const fn = hot((x) => { try { throw x; } catch { return x; } }, [1]);
  assert.equal(exitsOf(fn, [1], 9), ["exception"]);
});

test("a finally block with more ways in than native code lists returns through the interpreter", () => {
  const fn = hot(new Function("x", `for (let i = 0; i < 70; i++) try { ${list(70, (i) => `if (i === ${i}) continue;`).join("")} } finally { x++; } return x;`), [0]);
  assert.equal([fn(0), exitsOf(fn, [0], 1)], [70, ["opcode"]]);
});

test("a function whose guesses always fail is compiled only a few times", () => {
  const fn = fresh((o) => o.x + o.y), before = jitStats().functions;
  let turn = 0;
  repeat(fn, () => [{ __proto__: { y: [1, 0.5, "s", null][turn & 3] }, x: turn++ }], 20000);
  assert(jitStats().functions - before < 20, `${jitStats().functions - before} compiles`);
});

test("a function that uses `with`, or is past a limit, stays in the interpreter", () => {
  const compiles = (body) => {
    const all = new Array(900).fill({ x: 1 }), fn = new Function("o", body), before = jitStats().functions;
    return [all.map(fn).at(-1), jitStats().functions > before];
  };
  compiles("return 1");
  assert.equal([compiles("return o.x"), compiles("with (o) return x")], [[1, true], [1, false]]);
  assert.equal([500, 520].map((count) => compiles(`return Math.max(${list(count, () => "o.x")})`)), [[1, true], [1, false]]);
  assert.equal([8000, 8200].map((count) => compiles(`var ${list(count, (i) => `v${i}`)}; return o.x`)), [[1, true], [1, false]]);
});
