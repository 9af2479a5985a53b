// A call that only pushes a frame does what one through C does. A function's first call goes through C.
/* eslint-disable no-unused-vars, no-setter-return, no-undef, no-func-assign -- such code is what is tested. */
import { assert, test } from "../harness.js";

const thrice = (name, body) => test(name, () => [1, 2, 3].forEach(body));

thrice("missing arguments are undefined, and extra ones reach only `arguments` and a rest parameter", () => {
  assert.equal(two(), [undefined, undefined, []]);
  assert.equal(two("a"), ["a", undefined, ["a"]]);
  assert.equal(two("a", {}, [3], "d"), ["a", {}, ["a", {}, [3], "d"]]);
  assert.equal(tail(), [undefined, []]);
  assert.equal(tail(1, 2), [1, [2]]);
  assert.equal(tail(1, 2, 3, 4), [1, [2, 3, 4]]);
  assert.equal(["x"].map(two), [["x", 0, ["x", 0, ["x"]]]]);
  assert.equal(["x"].map(tail), [["x", [0, ["x"]]]]);
});
function two(a, b) {
  return [a, b, [...arguments]];
}
const tail = (a, ...rest) => [a, rest];

const aliased = new Function("a", "b", "a = 'A'; arguments[1] = 'B'; return [a, b, [...arguments]]");
thrice("sloppy `arguments` aliases only the parameters that were passed", () => {
  assert.equal(aliased(1), ["A", undefined, ["A"]]);
  assert.equal(aliased(1, 2, 3), ["A", "B", ["A", "B", 3]]);
});

const overwrite = (a, b) => ((a = b = 0), 1);
thrice("a callee that assigns to its parameters leaves the caller's list alone", () => {
  const list = [{}, "b"];
  overwrite(...list);
  overwrite.apply(null, list);
  assert.equal(list, [{}, "b"]);
});

function echo(...all) {
  return [this, ...all];
}
thrice("call, apply and bind pass `this` and the arguments on", () => {
  assert.equal(echo.call(), [undefined]);
  assert.equal(echo.call("t", 1, 2), ["t", 1, 2]);
  assert.equal(echo.call.call(echo, "t", 1), ["t", 1]);
  assert.equal(echo.apply("t"), ["t"]);
  assert.equal(echo.apply("t", null), ["t"]);
  assert.equal(Reflect.apply(echo, "t", [1]), ["t", 1]);
  assert.equal(echo.bind("t")(1), ["t", 1]);
  assert.equal(echo.bind("t", 1).bind("u", 2)(3), ["t", 1, 2, 3]);
  assert.equal(echo.bind("t", 1, 2, 3, 4, 5)(6, 7, 8, 9), ["t", 1, 2, 3, 4, 5, 6, 7, 8, 9]);
  assert.throws(() => Reflect.apply(echo, "t"), "TypeError");
  assert.throws(() => echo.call.call({}), "TypeError");
});

thrice("apply reads the length and the holes of its list as properties", () => {
  const altered = (alter) =>
    (function () {
      alter(arguments);
      return echo.apply(0, arguments);
    })(1, 2);
  assert.equal(altered(() => {}), [0, 1, 2]);
  assert.equal(altered((list) => (list.length = 1)), [0, 1]);
  assert.equal(altered((list) => delete list.length), [0]);
  assert.equal(altered((list) => Object.defineProperty(list, "length", { get: () => 3 })), [0, 1, 2, undefined]);
  const long = Object.setPrototypeOf([1], { 1: "inherited" });
  long.length = 2;
  assert.equal(echo.apply(0, long), [0, 1, "inherited"]);
  const holed = Object.setPrototypeOf([1, 2, 3], { 1: "inherited" });
  delete holed[1];
  assert.equal(echo.apply(0, holed), [0, 1, "inherited", 3]);
});

function Maker(result) {
  this.target = new.target;
  return result;
}
class Heir extends Maker {}
class Chooser extends Maker {
  constructor(result, skipsSuper) {
    if (!skipsSuper) super();
    return result;
  }
}
thrice("`new` gives the constructor's result only if that is an object", () => {
  const other = {};
  assert(new Maker(other) === other && new Heir(other) === other && new Chooser(other, true) === other);
  assert(new Maker("text").target === Maker && new Heir(...[1]).target === Heir && new Chooser().target === Chooser);
  assert.throws(() => new Chooser(1), "TypeError");
  assert.throws(() => new Chooser(undefined, true), "ReferenceError");
  assert.throws(() => Heir(), "TypeError");
  assert.throws(() => new tail(), /^TypeError: tail is not a constructor$/);
  const plain = {};
  Maker.call(plain);
  assert.equal(plain, { target: undefined });
});

test("`new` follows a replaced prototype and a replaced parent", () => {
  function Plain() {}
  class Child extends Plain {}
  for (const prototype of [{}, {}, 1, {}]) {
    Plain.prototype = prototype;
    assert(Object.getPrototypeOf(new Plain()) === (prototype === 1 ? Object.prototype : prototype));
    assert(new Child() instanceof Child);
  }
  Object.setPrototypeOf(Child, null);
  assert.throws(() => new Child(), "TypeError");
});

const log = [];
const thrower = {
  get read() {
    throw new Error("getter");
  },
  set write(value) {
    if (value) throw new Error("setter");
    return "dropped";
  },
  Failing: class {
    constructor() {
      throw new Error("constructor");
    }
  },
};
function guarded(body, kept) {
  try {
    for (const each of { [Symbol.iterator]: () => ({ next: () => ({}), return: () => (log.push("closed"), {}) }) })
      return [kept, each, body()];
  } finally {
    log.push(kept);
  }
}
thrice("an exception leaves each kind of frame, and runs every cleanup on its way", () => {
  const bodies = { getter: () => thrower.read, setter: () => (thrower.write = 1), constructor: () => new thrower.Failing() };
  for (const [name, body] of Object.entries(bodies)) {
    log.length = 0;
    assert.throws(() => guarded(() => guarded(body, "inner"), "outer"), new RegExp(`^Error: ${name}$`));
    assert.equal(log, ["closed", "inner", "closed", "outer"]);
  }
  assert.equal([1, (thrower.write = 0), 2], [1, 0, 2]);
});

test("closures keep the variables of frames whose room has been used again", () => {
  const capture = (n, all) => (all.push(() => n), n && capture(n - 1, all), all);
  const readers = capture(1000, []);
  capture(1000, []);
  assert.equal(readers.reduce((sum, read) => sum + read(), 0), 500_500);
});

test("a function with more locals than a block of frames holds can recurse", () => {
  const names = Array.from({ length: 3000 }, (_, i) => `v${i}`);
  const big = new Function(`return function big(n) { var ${names}; v2999 = n; return n ? big(n - 1) + v2999 : 0; }`)();
  assert.equal(big(20), 210);
});

const trace = () => new Error().stack.match(/(?<=at )\S+/g).slice(0, 3);
function viaCall() {
  return trace.call(null);
}
function viaApply() {
  return viaCall.apply(null, []);
}
thrice("call and apply have no line in a stack trace", () => {
  assert.equal(viaApply(), ["trace", "viaCall", "viaApply"]);
});

thrice("extra arguments are evaluated, and are there for eval() and for a default value", () => {
  let count = 0;
  assert.equal(((a) => [a, count])({}, { n: count++ }, `s${count++}`), [{}, 2]);
  assert.equal(viaEval(1, 2, 3), 3);
  assert.equal(viaArrow(1, 2, 3), 3);
  assert.equal(viaDefault(undefined, 2, 3), 3);
});
function viaEval(a) {
  return eval("arguments[2]");
}
function viaArrow(a) {
  return (() => arguments[2])();
}
function viaDefault(a = arguments[2]) {
  return a;
}

const own = new Function(`return [
  function name() { name = 1; name++; [name] = [2]; for (name in { key: 1 }); return name; },
  function name() { with ({}) name += 1; return name; },
  function name() { return eval("name"); },
  function name() { return (() => name)(); },
]`)();
class Targeted extends Object {
  constructor(early = new.target) {
    super();
    this.seen = [early, new.target];
  }
}
thrice("a function's own name and new.target are read from the frame, and cannot be changed", () => {
  assert.equal(own.map((each) => each() === each), [true, true, true, true]);
  assert.equal(Reflect.construct(Targeted, [], Map).seen, [Map, Map]);
  assert.throws(() => Targeted(), "TypeError");
  assert.throws(function name() { name = 1; }, "TypeError");
  assert.throws(function name() { name.missing(); }, /^TypeError: name.missing is not a function$/);
});

test("nor can an eval in an inner function change that name", () => {
  const sloppy = new Function(`return [
    function name() { (() => eval("name = 1"))(); return typeof name; },
    function name(early = (() => eval("name = 1"))()) { return typeof name; },
  ];`)();
  assert.equal(sloppy.map((each) => each()), ["function", "function"]);
  assert.throws(function name() { (() => eval("name = 1"))(); }, "TypeError");
});

thrice("call() reaches a built-in, with or without arguments", () => {
  assert.equal(Object.prototype.hasOwnProperty.call({ a: 1 }, "a"), true);
  assert.equal(Object.prototype.toString.call(), "[object Undefined]");
  assert.equal(Date.UTC.call(null, 1970), 0);
  assert.equal(Date.UTC(1970), 0);
  assert.throws(() => Map.call({}), "TypeError");
});
