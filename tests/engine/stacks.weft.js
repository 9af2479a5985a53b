// A stack's text is written when it is first read.
import { assert, test } from "../harness.js";

const frames = (error) => error.stack.split("\n").slice(1).map((frame) => frame.trim().replace(/ \(.*/, ""));

function withLimit(limit, body) {
  Error.stackTraceLimit = limit;
  try {
    return body();
  } finally {
    Error.stackTraceLimit = 10;
  }
}

// The values are workerd's. Node takes the message late too.
test("a stack has the name of when it is first read", () => {
  class Assigned extends Error { constructor(message) { super(message); this.name = "Assigned"; } }
  class Field extends Error { name = "Field"; }
  class Captured extends Error { constructor(message) { super(message); Error.captureStackTrace(this, Captured); this.name = "Captured"; } }
  class Nameless extends Error {}
  const errors = [Assigned, Field, Captured, Nameless].map((Class) => new Class("m"));
  const titles = () => errors.map((error) => error.stack.split("\n")[0]), expected = ["Assigned: m", "Field: m", "Captured: m", "Error: m"];
  assert.equal(titles(), expected);
  errors.forEach((error) => (error.name = "TooLate"));
  assert.equal(titles(), expected);
});

test("a stack has the message and the limit of when the error was made", () => {
  const error = withLimit(1, function make() { return new TypeError("first"); });
  Object.assign(error, { name: "Late", message: "second" });
  assert.match(error.stack, /^Late: first\n {4}at make \(.*:\d+:\d+\)$/);
});

test("captureStackTrace() replaces a stack, whether or not it has been read", () => {
  for (const touch of [() => {}, (error) => error.stack, (error) => Error.captureStackTrace(error), (error) => (error.stack = "set")]) {
    const error = new Error();
    touch(error);
    (function again() { Error.captureStackTrace(error); })();
    const { value, writable, configurable } = Object.getOwnPropertyDescriptor(Object.freeze(error), "stack");
    assert.equal([value.split("\n")[1].trim().split(" ")[1], writable, configurable], ["again", false, false]);
  }
});

test("the limit may be any number", () => {
  const descend = (depth) => (depth ? descend(depth - 1) : new Error());
  const count = (limit) => withLimit(limit, () => frames(descend(200)).filter((frame) => frame === "at descend").length);
  assert.equal([0, -1, NaN, "3", 2.5, 100, Infinity].map(count), [0, 0, 0, 0, 2, 100, 201]);
});

test("writing a stack runs no getter or trap", () => {
  const fail = () => assert(false, "script ran");
  const receivers = [new Proxy({}, { get: fail, getPrototypeOf: fail }), Object.create({ get constructor() { return fail(); }, get [Symbol.toStringTag]() { return fail(); } })];
  function make() { return new Error(); }
  Object.defineProperty(make, "name", { get: fail });
  assert.equal(receivers.map((receiver) => frames(make.call(receiver))[0]), ["at Proxy.make", "at Object.make"]);
});

test("functions that await each other in a ring give a stack that ends", async () => {
  let error;
  const ring = (async function first() {
    await (async function second() {
      await null;
      await Promise.all([(async function third() { await null; error = withLimit(Infinity, () => new Error()); })(), ring]);
    })();
  })();
  for (let i = 0; i < 5; i++) await null;
  assert.equal(frames(error).slice(2, 7), ["at third", "at async Promise.all", "at async second", "at async first", "at async Promise.all"]);
});

test("a stack goes on through the keyed combinators, and leaves their keys alone", async () => {
  async function make() { await null; return frames(new Error()).slice(0, 2); }
  async function gather(combinator, key) { return await Promise[combinator]({ [key]: make() }); }
  for (const key of [`key${Math.PI}`, Symbol("key"), "7"]) {
    assert.equal((await gather("allKeyed", key))[key], ["at make", "at async gather"]);
    assert.equal((await gather("allSettledKeyed", key))[key].value, ["at make", "at async gather"]);
  }
});

test("a stack that is too long for a string throws a RangeError at each reading", () => {
  let message = "x".repeat(1023);
  for (let i = 0; i < 20; i++) message += `${message}y`;
  const error = new Error(message);
  for (let i = 0; i < 2; i++) assert.throws(() => error.stack, "RangeError");
});

function withHook(hook, body) {
  Error.prepareStackTrace = hook;
  try {
    return body();
  } finally {
    Error.prepareStackTrace = undefined;
  }
}

test("an error made inside prepareStackTrace has the usual stack", () => {
  const stacks = withHook(function hook() {
    const object = { name: "Plain" };
    Error.captureStackTrace(object);
    return [new RangeError("inner"), object].map(({ stack }) => `${stack.split("\n")[0]} ${/hook/.test(stack)}`);
  }, () => new Error().stack);
  assert.equal(stacks, ["RangeError: inner true", "Plain true"]);
});

test("what prepareStackTrace throws comes from reading the stack, until the hook is gone", () => {
  const read = (error) => {
    try {
      return error.stack.split("\n")[0];
    } catch (thrown) {
      return thrown;
    }
  };
  const [error, ...reads] = withHook(() => { throw 7; }, () => {
    const kept = new Error("kept"), replaced = new Error();
    replaced.stack = "set";
    return [kept, read(kept), read(kept), read(replaced)];
  });
  assert.equal([...reads, read(error)], [7, 7, "set", "Error: kept"]);
});
