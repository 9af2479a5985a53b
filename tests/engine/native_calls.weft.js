// Calls, returns, handlers and coroutines in native code, and frames that pass between it and the interpreter.
/* eslint-disable no-unused-vars, no-unsafe-finally, constructor-super -- such code is what is tested. */
import { gc } from "weft:debug";
import { jitStats } from "weft:process";
import { runScript } from "weft:sandbox";
import { assert, sleep, test } from "../harness.js";
import { fresh, hot, meets, repeat } from "./native_support.mjs";

const list = (count, make) => Array.from({ length: count }, (_, i) => make(i));

test("a site meets every kind of callee", () => {
  const callees = [[(x) => x + 1, 3], [Math.sqrt, Math.SQRT2], [String, "2"], [Math.max.bind(null, 5), 5], [new Proxy(() => 0, { apply: () => 6 }), 6], [class {}, "TypeError"], [{}, "TypeError"], [1, "TypeError"]];
  for (const usual of [(x) => x, Math.abs, Number]) meets((f) => f(2), [usual], ...callees.map(([f, result]) => [[f], result]));
  meets((f) => f(2).next().value, [(x) => [x].values()], [[function* (x) { yield x; }], 2]);
});

test("a callee gets missing and extra arguments", () => {
  const callees = [(a, b, c) => [a, b, c], (a, ...rest) => [a, ...rest], function (a) { return [...arguments]; }];
  for (const count of [0, 2, 3, 4, 16, 17]) {
    const args = list(count, (i) => [i]), results = [list(3, (i) => args[i]), count ? args : [undefined], args];
    meets(`(f) => f(${args.map((each) => `[${each}]`)})`, [callees[0]], ...callees.map((f, i) => [[f], results[i]]));
  }
});

test("a sloppy function's this is made an object", () => {
  const sloppy = fresh(function () { return this === globalThis ? "global" : typeof this; }, "");
  const call = hot((self) => sloppy.call(self), [{}]);
  assert.equal([call({}), call(1), call(undefined)], ["object", "object", "global"]);
});

test("a constructor gives its object, unless it returns another", () => {
  function Plain(result) { this.target = new.target?.name; return result; }
  class Derived extends Plain { constructor(result, skips) { if (!skips) super(); return result; } }
  class Default extends Plain {}
  for (const usual of [Plain, Derived, Default]) {
    meets((C, result, skips) => new C(result, skips), [usual], [[Plain, 1], { target: "Plain" }], [[Plain, [2]], [2]], [[Default], { target: "Default" }],
      [[Derived, 1], "TypeError"], [[Derived, undefined, true], "ReferenceError"], [[() => {}], "TypeError"]);
  }
  assert.throws(() => Derived(), "TypeError");
});

test("super follows the prototype of the method's home", () => {
  const object = { __proto__: { m: () => 1 }, m() { return super.m(); } }, call = hot(() => object.m());
  Object.setPrototypeOf(object, { m: () => 2 });
  assert.equal(call(), 2);
  Object.setPrototypeOf(object, null);
  assert.throws(call, "TypeError");
});

test("finally runs on every way out, and may take its place", () => {
  function leave(how, overrides) {
    let trace = "";
    for (const turn of [1, 2]) {
      try {
        try {
          if (how === "break") break;
          if (how === "continue") continue;
          if (how === "return") return trace + "returned";
          if (how === "throw") throw "thrown";
          trace += turn;
        } finally {
          trace += "f";
          if (overrides) continue;
        }
      } catch (error) {
        trace += error;
      }
    }
    return trace;
  }
  const ways = { none: "1f2f", break: "f", continue: "ff", return: "returned", throw: "fthrownfthrown" };
  for (const usual of Object.keys(ways)) meets(leave, [usual], ...Object.entries(ways).map(([how, trace]) => [[how], trace]), [["return", true], "ff"]);
});

test("a throw passes through native frames, and frees their operands", () => {
  const inner = (x) => [[x], x.length][1], outer = (x) => [[x], inner(x)][1];
  const guarded = hot((x) => { const kept = [x]; try { return outer(x); } catch { return kept; } }, ["ab"]);
  assert.equal([guarded(null), guarded("abc"), repeat(guarded, [null])], [[null], 3, [null]]);
});

test("a generator is resumed with any value, a throw or a return", () => {
  function* sum(total) {
    try {
      for (;;) total = total * 1.5 + (yield total);
    } catch (error) {
      yield [error, total];
    } finally {
      yield "closed";
    }
  }
  const drive = (make, method, value) => { const it = make(2); it.next(); it.next(1); return [it[method](value).value, it.next(0).value]; };
  meets(drive, [sum, "next", 1], [[sum, "next", "0"], ["60", 90]], [[sum, "throw", "e"], [["e", 4], "closed"]], [[sum, "return", 1], ["closed", 1]]);
});

test("a suspended function goes on in code that was compiled again, or for other types", async () => {
  async function twice(x, wait) { const before = x + x; await wait; return before + x; }
  let release;
  const wait = new Promise((resolve) => (release = resolve)), waiting = [twice("a", wait)];
  for (const x of [1, 0.5, 1n]) {
    await Promise.all(list(700, () => twice(x)));
    waiting.push(twice(x, wait));
  }
  release();
  assert.equal(await Promise.all(waiting), ["aaa", 3, 1.5, 3n]);
});

test("a return from for-await closes its iterator", async () => {
  let closed = 0;
  async function* source() { try { yield 1; yield 2; } finally { closed++; } }
  async function first(wanted) { try { for await (const x of source()) if (x === wanted) return x; } finally { closed += 1000; } }
  for (let i = 0; i < 600; i++) await first(0);
  closed = 0;
  assert.equal([await first(2), closed], [2, 1001]);
});

test("frames return into old code after their function is compiled again", () => {
  const down = (depth, x, bottom) => (depth ? x + down(depth - 1, x, bottom) : bottom());
  hot(down, [3, 1, () => 0]);
  const before = jitStats().functions;
  const churn = () => ([0.5, "s", 1n].forEach((x) => repeat(down, [3, x, () => x])), gc(), 0);
  assert.equal([down(50, 1, churn), jitStats().functions > before + 1], [50, true]);
});

test("a function may lose its last reference while it runs", () => {
  for (let round = 0; round < 3; round++) {
    const holder = { run: fresh(function (drops) { if (drops) this.run = null; return [drops]; }) };
    const call = hot(fresh((o, drops) => o.run(drops)), [holder, false]);
    assert.equal(call(holder, true), [true]);
  }
});

test("recursion ends in a RangeError, and the code then still runs", () => {
  const depth = hot((n) => (n ? 1 + depth(n - 1) : 0), [3]), viaC = hot((n) => (n ? 1 + [n - 1].map(viaC)[0] : 0), [3]);
  for (const recurse of [depth, viaC]) assert.equal([repeat(recurse, [-1], 1), recurse(20)], ["RangeError", 20]);
  assert.equal(depth(2000), 2000);
});

test("a loop that is running is entered, with its variables and operands", () => {
  const before = jitStats().functions, seen = [];
  let count = 0, half = 0, text = "";
  for (const key in { a: 1, b: 2 }) {
    for (const step of [1, 2]) {
      try {
        for (let i = 0; i < 3000; i++) (count += step), (half += 0.5), i % 1500 || (text += key);
      } finally {
        seen[seen.length] = count;
      }
    }
  }
  assert.equal([seen, half, text, jitStats().functions > before], [[3000, 9000, 12000, 18000], 6000, "aaaabbbb", true]);
});

test("a stack names each native frame, at its line and column", () => {
  const source = `const inner = (o, f) => {
  const n = o.x + 1;
  return n + f(n) +
    o.y.z;
};
class Outer { constructor(o, f) { this.v = [inner(o, f)]; } get g() { return new Outer(this.o, this.f); } }
return (o, f) => Object.assign(Object.create(Outer.prototype), { o, f }).g;`;
  const stackOf = (run, args) => { try { run(...args); } catch (error) { return error.stack.split("\n").map((line) => line.trim()); } };
  const callers = ["at new Outer (<input>:8:54)", "at get g [as g] (<input>:8:82)"], y = { z: 1 };
  const failures = [
    [Math.abs, [null, Math.abs], "at inner (<input>:4:13)"],
    [Math.abs, [{ x: 1 }, Math.abs], "at inner (<input>:6:5)"],
    [Math.abs, [{ x: 1n }, Math.abs], "at inner (<input>:4:19)"],
    [Math.abs, [{ x: 1, y }, 1], "at inner (<input>:5:16)"],
    [BigInt, [{ x: 0.5, y }, BigInt], "at inner (<input>:5:16)"],
  ];
  for (const [usual, args, place] of failures) {
    const run = hot(new Function(source)(), [{ x: 1, y }, usual]);
    const first = stackOf(run, args);
    repeat(run, args);
    for (const stack of [first, stackOf(run, args)]) assert.equal(stack.filter((line) => line.includes("<input>")).slice(0, 3), [place, ...callers]);
  }
});

test("super() is called only once, from an arrow function too", () => {
  class Late extends Object { constructor(times) { const start = () => super(); while (times--) start(); } }
  meets((C, times) => typeof new C(times), [Late, 1], [[Late, 2], "ReferenceError"], [[Late, 0], "ReferenceError"]);
});

test("a call that has always been of the function itself may be of another", () => {
  meets(function self(n, next) { return n ? 1 + (next ?? self)(n - 1) : 0; }, [3], [[3, () => "s"], "1s"], [[3, Math.abs], 3], [[3, 1], "TypeError"]);
});

test("a hot call keeps no other realm alive", async () => {
  const call = fresh((f) => f(1));
  const reference = (() => {
    const { result } = runScript("(x) => x + 1");
    hot(call, [result]);
    return new WeakRef(Object.getPrototypeOf(result));
  })();
  await sleep();
  gc();
  assert.equal([reference.deref(), call((x) => x)], [undefined, 1]);
});
