// Functions, `arguments` and promises keep their data inside them, whatever is later added to them.
/* eslint-disable no-unused-vars -- unused parameters give a function its length. */
import { assert, test } from "../harness.js";

function crowd(object) {
  for (let i = 0; i < 40; i++) object[`key${i}`] = i;
  for (let i = 0; i < 40; i++) delete object[`key${i}`];
  return object;
}

test("a closure keeps its variables when its properties outgrow it or are deleted", () => {
  const [a, b, c] = ["a", {}, 3];
  for (const closure of [() => [a, b, c], function () { return [a, b, c]; }]) {
    delete closure.name;
    delete closure.length;
    assert.equal(crowd(closure)(), ["a", {}, 3]);
  }
});

test("each kind of function has its own properties and prototype", () => {
  const kinds = [(a) => a, function (a) {}, async (a) => a, function* (a) {}, async function* (a) {}];
  assert.equal(kinds.map((each) => `${each.constructor.name} ${Reflect.ownKeys(each)} ${each.length}`), [
    "Function length,name 1",
    "Function length,name,prototype 1",
    "AsyncFunction length,name 1",
    "GeneratorFunction length,name,prototype 1",
    "AsyncGeneratorFunction length,name,prototype 1",
  ]);
  const make = () => function* () {};
  assert(make().prototype !== make().prototype);
});

test("a function takes the name of what it is first assigned to, unless it has one", () => {
  const anonymous = function () {};
  const renamed = function own() {};
  const { method, [Symbol.iterator]: keyed, 7: numbered } = { method() {}, [Symbol.iterator]() {}, 7: () => {} };
  const hidden = new (class { #secret = () => {}; found = this.#secret; })().found;
  assert.equal([anonymous, renamed, method, keyed, numbered, hidden].map((each) => each.name),
    ["anonymous", "own", "method", "[Symbol.iterator]", "7", "#secret"]);
});

test("`arguments` can grow, shrink and gain properties", () => {
  const list = crowd((function () { return arguments; })("a", {}));
  list[2] = "c";
  assert.equal([list[0], list[1], list[2], list.length], ["a", {}, "c", 2]);
  delete list[0];
  assert.equal(Object.keys(list), ["1", "2"]);
});

test("a promise and its resolving functions work after they gain properties", async () => {
  const { promise, resolve } = Promise.withResolvers();
  const next = crowd(promise).then((value) => value + 1);
  crowd(resolve)(1);
  assert.equal([await promise, await crowd(next)], [1, 2]);
});

test("awaiting a fulfilled promise takes one turn, and three if its constructor is another", async () => {
  async function turnsToAwait(promise) {
    let turns = 0;
    const count = () => ++turns < 9 && queueMicrotask(count);
    queueMicrotask(count);
    await promise;
    return turns;
  }
  assert.equal(await turnsToAwait(Promise.resolve()), 1);
  assert.equal(await turnsToAwait(Object.assign(Promise.resolve(), { constructor: Object })), 3);
  assert.equal(await turnsToAwait(class extends Promise {}.resolve()), 3);
});

test("an iterator's results are separate, ordinary objects", () => {
  const iterator = [1, 2].values();
  const first = Object.freeze(iterator.next());
  assert.equal([first, Object.assign(iterator.next(), { more: 1 }), iterator.next()],
    [{ value: 1, done: false }, { value: 2, done: false, more: 1 }, { value: undefined, done: true }]);
});

test("a bound function follows its target's length, name and prototype, however they were changed", () => {
  const describe = (target, ...given) => {
    const bound = crowd(target.bind(null, ...given));
    return [bound.name, bound.length, bound("c"), Object.getPrototypeOf(bound) === Object.getPrototypeOf(target)];
  };
  const make = () => function join(a, b) { return [...arguments].join(""); };
  const changed = (key, value) => Object.defineProperty(make(), key, { value });
  assert.equal(describe(make(), "a"), ["bound join", 1, "ac", true]);
  assert.equal(describe(make(), "a", "b", "b"), ["bound join", 0, "abbc", true]);
  assert.equal(describe(changed("length", Infinity), "a"), ["bound join", Infinity, "ac", true]);
  assert.equal(describe(changed("length", -(2 ** 31)), "a"), ["bound join", 0, "ac", true]);
  assert.equal(describe(changed("name", 1)), ["bound ", 2, "c", true]);
  assert.equal(describe(Object.setPrototypeOf(make(), Map)), ["bound join", 2, "c", true]);
  assert.throws(() => new ((() => {}).bind())(), "TypeError");
});
