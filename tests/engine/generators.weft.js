// A generator has its function's prototype, whenever that comes to be made.
/* eslint-disable no-prototype-builtins -- such code is what is tested. */
import { gc } from "weft:debug";
import { assert, test } from "../harness.js";

const { getPrototypeOf, setPrototypeOf } = Object;
const shared = getPrototypeOf(function* () {}).prototype;
const fresh = () => function* (a = 1) { yield a; };

test("each way of asking for a generator's prototype gives the function's", () => {
  const ways = [
    (g, f) => getPrototypeOf(g) === f.prototype,
    (g, f) => f.prototype === getPrototypeOf(g),
    (g, f) => g.__proto__ === f.prototype,
    (g, f) => Reflect.getPrototypeOf(new Proxy(g, {})) === f.prototype,
    (g, f) => g instanceof f,
    (g, f) => Object.create(g) instanceof f,
    (g, f) => f.prototype.isPrototypeOf(g),
    (g, f) => Object.getOwnPropertyDescriptor(f, "prototype").value.isPrototypeOf(g),
    (g, f) => Object.freeze(g) instanceof f && Object.isFrozen(g),
    (g) => !Reflect.setPrototypeOf(Object.preventExtensions(g), shared),
    (g) => getPrototypeOf(setPrototypeOf(g, shared)) === shared,
    (g, f) => !(setPrototypeOf(g, shared) instanceof f),
    (g) => !(g instanceof fresh()) && getPrototypeOf(getPrototypeOf(g)) === shared,
  ];
  for (const [i, way] of ways.entries()) {
    for (const isFinished of [false, true]) {
      const f = fresh();
      const g = f();
      if (isFinished) assert.equal([...g], [1]);
      assert.equal(way(g, f), true, `way ${i}`);
      assert.equal(Reflect.ownKeys(f.prototype), []);
    }
  }
});

test("a warm call of next() finds one that is added to the function's prototype later", () => {
  const step = (g) => g.next().value;
  for (let i = 0; i < 600; i++) assert.equal(step(fresh()(i)), i);
  const f = fresh();
  const g = Object.assign(f(), { own: 1 });
  const heir = Object.create(g);
  f.prototype.next = () => ({ value: "added" });
  assert.equal([step(g), step(heir), step(f()), step(fresh()()), g.own], ["added", "added", "added", 1, 1]);
});

test("a generator keeps the prototype that it was made with", () => {
  const replacements = [
    (f, value) => (f.prototype = value),
    (f, value) => Object.defineProperty(f, "prototype", { value }),
    (f, value) => Reflect.set({}, "prototype", value, f),
  ];
  for (const replace of replacements) {
    const f = fresh();
    const before = f();
    const other = {};
    replace(f, other);
    assert.equal(getPrototypeOf(f()), other);
    assert.equal(getPrototypeOf(getPrototypeOf(before)), shared);
    assert.equal(before instanceof f, false);
    replace(f, null);
    assert.equal(getPrototypeOf(f()), shared);
  }
});

test("generators of one function share a prototype, even one that its parameters made", () => {
  const f = fresh();
  for (let i = 0; i < 3; i++) f();
  assert.equal(new Set([f(), f(), f()].map(getPrototypeOf)).size, 1);
  let inner;
  function* nested(isOuter, _ = isOuter && (inner = nested(false))) {}
  assert.equal(getPrototypeOf(nested(true)), getPrototypeOf(inner));
});

test("a generator and its function may die in either order, or together", () => {
  const orphans = [fresh()(), fresh()()];
  for (const orphan of orphans) orphan.return();
  for (let i = 0; i < 20; i++) {
    const f = fresh();
    f.generator = f();
    f.generator.self = f.generator;
    if (i & 1) f.generator.return();
  }
  const f = fresh();
  ((g) => (g.self = g))(f());
  gc();
  assert.equal(getPrototypeOf(f.prototype), shared);
  const [first, second] = orphans.map(getPrototypeOf);
  assert.equal([first === second, first === shared], [false, false]);
  assert.equal(getPrototypeOf(orphans[0]), first);
  assert.equal(getPrototypeOf(first), shared);
});

test("a loop reads what a delegate returns as a script would", () => {
  const result = (value, done) => Object.assign([].values().next(), { value, done });
  const log = [];
  const watched = { get done() { log.push("done"); return 0; }, get value() { log.push("value"); return 3; } };
  const results = [result(1, false), result(2, ""), watched, result(4, "yes")];
  const iterable = { [Symbol.iterator]: () => ((i) => ({ next: () => results[i++] }))(0) };
  function* outer() { yield yield* iterable; }
  assert.equal([[...iterable], [...outer()]], [[1, 2, 3], [1, 2, 3, 4]]);
  assert.equal(log, ["done", "value", "done", "done", "value"]);
});
