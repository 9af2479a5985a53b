// Callees that are compiled into their callers, and code that is made for a function's only closure.
import { gc } from "weft:debug";
import { assert, test } from "../harness.js";
import { fresh, hot, repeat } from "./native_support.mjs";

const list = (count, make) => Array.from({ length: count }, (_, i) => make(i));

test("a guard that fails in a callee repeats none of its effects", () => {
  const state = { count: 0, all: [] };
  let calls = 0;
  const callees = [(x) => (state.count++, x + 1), (x) => (state.all.push(0), x + 1), (x) => (calls++, x + 1), (x) => [[x], x + 1][1]];
  for (const callee of callees) {
    const call = hot(fresh((f, x) => [[x], f(x)][1]), [callee, 1]);
    state.count = state.all.length = calls = 0;
    assert.equal([call(callee, "s"), call(callee, 2147483647), state.count + state.all.length + calls], ["s1", 2 ** 31, callee === callees[3] ? 0 : 2]);
  }
});

test("a path that a callee has not taken is still there, with the arguments as they were", () => {
  const pick = (a, b, c) => { let chosen = a; if (c) chosen = b; else if (a < 0) return -a; return chosen; }, bump = (a, b) => ((a += 1), a * b);
  const call = hot((a, b, c) => [a * 0.5, pick(a + 1, [b], c), bump(a, b), pick(a)], [1, 2, false]);
  assert.equal([call(1, 2, true), call(-4, 2, false), call(1, "3", false)], [[0.5, [2], 4, 1], [-2, 3, -6, 4], [0.5, 2, 6, 1]]);
});

test("an error in a callee has its frame in the stack", () => {
  const inner = (o) => o.x, middle = (o) => inner(o) + 1, outer = hot(function outer(o) { return middle(o) + 1; }, [{ x: 1 }]);
  let stack;
  try {
    outer(null);
  } catch (error) {
    stack = error.stack;
  }
  assert.equal(stack.split("\n").slice(1, 4).map((line) => /at (\w+) .*:(\d+):/.exec(line).slice(1).join()), ["inner,26", "middle,26", "outer,26"]);
});

test("a callee may assign to its caller's variable", () => {
  function run(turns) {
    let x = 1, o = { a: 1 }, seen;
    const set = (value, object) => ((x = value), (o = object), 10);
    for (let i = 0; i <= turns; i++) {
      x = 1, o = { a: 1 };
      seen = [o.a, x + set(i < turns ? 2 : "s", { b: 0, a: 2 }), x + 1, o.a];
    }
    return seen;
  }
  assert.equal(run(3000), [1, 11, "s1", 2]);
});

test("a callee may replace itself, or what its caller has read", () => {
  const holder = { value: [1] };
  let next = (() => { const own = [7]; return (replacement) => ((next = replacement), own); })();
  const clear = (value) => { holder.value = value; };
  const call = hot((replacement) => [next(replacement), [0], [0]][0], () => [next]), read = hot((n) => [holder.value, clear([n]), [0], [0]][0], [1]);
  assert.equal([call(() => "other"), call(null), read(2), read(3)], [[7], "other", [1], [2]]);
});

test("another closure of the same function has its own variables", () => {
  const counter = (count) => () => ++count;
  const first = counter(0);
  const call = hot((f) => f(), [first]), second = counter(-10);
  assert.equal([call(second), second(), call(first)], [-9, -8, 901]);
});

test("a closure that takes the address of a freed one has its own variables", () => {
  const constant = (value) => () => value;
  const call = hot((f) => f(), [constant("first")]);
  gc();
  assert.equal(list(50, constant).map((f) => call(f)), list(50, (i) => i));
});

test("a second closure is not let into a loop that was compiled for the first", () => {
  const summer = (step) => function* () { let sum = 0; for (let i = 0; i < 1000; i++) if ((sum += step) < 0 || i === 990) yield sum; };
  const first = summer(1), second = summer(2), waiting = second();
  repeat(() => [...first()], [], 3);
  assert.equal([...waiting, ...second(), ...first()], [1982, 1982, 991]);
});

test("a captured variable is followed when its scope ends", () => {
  function make() {
    let x = 1;
    const step = hot(() => x++);
    return step;
  }
  const step = make();
  list(20, (i) => [i, i, i]);
  assert.equal([step(), step()], [901, 902]);
});

test("a getter's constant outlives the getter", () => {
  const parent = new Function(`return { get x() { return "${"constant".repeat(3)}"; } }`)(), object = Object.create(parent);
  const read = hot((o, holder, key) => [o.x, Reflect.deleteProperty(holder, key), "overwritten".repeat(2).concat("!!")][0], [object, parent, "other"]);
  gc();
  assert.equal(read(object, parent, "x"), "constant".repeat(3));
});

test("an object's own getter may differ from another's, or be absent", () => {
  const define = (get) => Object.defineProperty({}, "x", { get, set() {}, configurable: true });
  const read = hot((o) => o.x, [define(() => 1)]);
  assert.equal([() => 2, undefined, Array, class {}].map((get) => repeat(read, [define(get)], 1)), [2, undefined, [], "TypeError"]);
});

test("a callee gets this, and missing and extra arguments", () => {
  const object = { x: 1, strict(a, b) { return [this?.x, a, b]; }, sloppy: fresh(function () { return typeof this; }, "") }, { strict, sloppy } = object;
  const call = hot(() => [object.strict(2), strict(1, 2, [3]), object.sloppy(), sloppy()]);
  assert.equal(call(), [[1, 2, undefined], [undefined, 1, 2], "object", "object"]);
});

test("a method that an own getter gives is called on the object", () => {
  const object = { x: 1, get read() { return function () { return this.x; }; } }, call = hot((o) => o.read(), [object]);
  assert.equal([call(object), call({ x: 2, get read() { return object.read; } })], [1, 2]);
});

test("calls past the limits of inlining are made as usual", () => {
  const chain = list(8, (i) => `const f${i + 1} = (x) => f${i}(x) + f0(x);`).join("");
  const run = hot(new Function(`const f0 = (x) => x * 2; ${chain} return (x) => f8(x) + ${list(150, () => "f2(x)").join(" + ")};`)(), [1]);
  assert.equal([run(1), run(0.25), run("3")], [918, 229.5, 2754]);
});
