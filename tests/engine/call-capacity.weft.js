// Calls go as deep and take as many arguments as on V8, and past that throw a RangeError.
import { assert, test } from "../harness.js";

const OVERFLOW = /^RangeError: Maximum call stack size exceeded$/;
const DEPTH = 10_000;

class Node {
  constructor(n) {
    this.depth = n ? new Node(n - 1).depth + 1 : 0;
  }
}
class Base {
  constructor(n) {
    this.depth = n ? new Derived(n - 1).depth + 1 : 0;
  }
}
class Derived extends Base {}

const counter = {
  left: 0,
  get depth() {
    return this.left-- ? this.depth + 1 : 0;
  },
  set depth(n) {
    this.left++;
    if (n > 1) this.depth = n - 1;
  },
};
function* delegating(n) {
  return n ? (yield* delegating(n - 1)) + 1 : 0;
}
const bound = ((n) => (n ? bound(n - 1) + 1 : 0)).bind(null);

const kinds = {
  function: (n) => (n ? kinds.function.call(null, n - 1) + 1 : 0),
  method(n) {
    return n ? this.method(n - 1) + 1 : 0;
  },
  "function with many locals"(n) {
    const [a, b, c, d, e, f, g, h, i, j, k, l, m, o, p, q] = "0000000000000001";
    return n ? this["function with many locals"](n - 1) + +(a + b + c + d + e + f + g + h + i + j + k + l + m + o + p + q) : 0;
  },
  apply: (n) => (n ? kinds.apply.apply(null, [n - 1]) + 1 : 0),
  spread: (n) => (n ? kinds.spread(...[n - 1]) + 1 : 0),
  "bound function": bound,
  constructor: (n) => new Node(n).depth,
  "derived constructor": (n) => new Derived(n).depth,
  getter: (n) => ((counter.left = n), counter.depth),
  setter: (n) => ((counter.left = 0), (counter.depth = n), counter.left),
  "callback of map": (n) => (n ? [n - 1].map(kinds["callback of map"])[0] + 1 : 0),
  "yield*": (n) => delegating(n).next().value,
};

for (const [name, recurse] of Object.entries(kinds)) {
  test(`recursion through a ${name} goes ${DEPTH} deep, and ends in a RangeError`, () => {
    assert.equal(recurse.call(kinds, DEPTH), DEPTH);
    assert.throws(() => recurse.call(kinds, 1e9), OVERFLOW);
    assert.equal(recurse.call(kinds, 3), 3);
  });
}

test("an async function recurses as deep before its first await", async () => {
  const descend = async (n) => (n ? (await descend(n - 1)) + 1 : 0);
  assert.equal(await descend(DEPTH), DEPTH);
  await assert.rejects(descend(1e9), OVERFLOW);
});

const many = Array.from({ length: 130_000 }, (_, i) => i);
const summary = (list) => [list.length, list[0], list[list.length - 1]];
const receivers = {
  arguments: function () {
    return summary(arguments);
  },
  "mapped arguments": new Function("a", "b", "return [arguments.length, a, arguments[arguments.length - 1]]"),
  rest: (first, ...rest) => [rest.length + 1, first, rest.at(-1)],
  generator: function* (...all) {
    yield summary(all);
  },
  "async function": async (...all) => (await 0, summary(all)),
  proxy: new Proxy(() => {}, { apply: (target, self, all) => summary(all) }),
};

for (const [name, receiver] of Object.entries(receivers)) {
  test(`130,000 arguments reach ${name}`, async () => {
    for (const result of [receiver(...many), receiver.bind(null, 0, 1).apply(null, many.slice(2))])
      assert.equal(await (result.next?.().value ?? result), [130_000, 0, 129_999]);
  });
}

test("130,000 arguments reach constructors and built-ins", () => {
  class Keeper {
    constructor(...all) {
      this.count = all.length;
    }
  }
  class Heir extends Keeper {}
  assert.equal(new Heir(...many).count, 130_000);
  assert.equal(Reflect.construct(Heir, many).count, 130_000);
  assert.equal(new (Keeper.bind(null, ...many))(1).count, 130_001);
  assert.equal(Reflect.apply(Math.max, null, many), 129_999);
  assert.equal([].push(...many), 130_000);
  assert.equal(String.fromCharCode(...many).length, 130_000);
});

test("more than a million arguments are a RangeError that names the limit", () => {
  const LIMIT = /^RangeError: too many arguments in function call \(only 1000000 allowed\)$/;
  for (const length of [1_000_001, 2 ** 32 + 1]) {
    assert.throws(() => Math.max.apply(null, { length }), LIMIT);
    assert.throws(() => Reflect.construct(Object, { length }), LIMIT);
  }
  assert.throws(() => Math.max.bind(null, 1).apply(null, new Uint8Array(1_000_000)), LIMIT);
});

test("JSON.stringify nests 5,000 deep, and past that throws a RangeError that names the limit", () => {
  const nested = JSON.parse("[".repeat(5000) + "]".repeat(5000));
  assert.equal(JSON.stringify(nested).length, 10_000);
  assert.throws(() => JSON.stringify([nested]), /^RangeError: JSON.stringify: objects nest over 5000 deep$/);
});
