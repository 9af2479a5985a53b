// What no standard asks for, but libraries that were written for V8 rely on.
import { assert, test } from "../harness.js";

const lastMatch = () => ["input", "leftContext", "lastMatch", "rightContext", "lastParen", "$1", "$2", "$9"].map((key) => RegExp[key]);

function thrownBy(body) {
  try {
    body();
  } catch (error) {
    return error;
  }
  throw new Error("no throw");
}

test("RegExp's own properties tell of the last match that succeeded", () => {
  /(b)(x)?(ç|€)/.test("ab€d");
  /nothing/.test("else");
  assert.equal(lastMatch(), ["ab€d", "a", "b€", "d", "€", "b", "", ""]);
  assert.equal(["$_", "$`", "$&", "$'", "$+"].map((key) => RegExp[key]), ["ab€d", "a", "b€", "d", "€"]);
  RegExp.input = 5;
  assert.equal(lastMatch().slice(0, 3), ["5", "a", "b€"]);
  /c/.exec("c");
  assert.equal(lastMatch(), ["c", "", "c", "", "", "", "", ""]);
});

test("each way of matching sets them", () => {
  const ways = [
    (text) => text.match(/(\d)/g),
    (text) => [...text.matchAll(/(\d)/g)],
    (text) => text.replace(/(\d)/g, ""),
    (text) => text.replace(/(\d)/g, "$1"),
    (text) => text.split(/(\d)/),
    (text) => text.search(/(2)/),
  ];
  for (const way of ways) {
    /(reset)/.test("reset");
    way("a1b2c");
    assert.equal([RegExp.$1, RegExp.leftContext, RegExp.rightContext], ["2", "a1b", "c"]);
  }
});

test("a replacer sees the last match of all", () => {
  assert.equal("a1b2".replace(/[a-z](\d)/g, () => RegExp.$1), "22");
});

test("Web APIs leave the last match alone", () => {
  /(mine)/.test("mine");
  new URLPattern({ pathname: "/:id(\\d+)" }).exec("https://example.com/1");
  assert.equal(RegExp.$1, "mine");
});

test("a stack opens with the name and the message, and ends with a frame", () => {
  const errors = [new RangeError("two\nlines"), new Error(), thrownBy(() => null.x), thrownBy(() => JSON.parse("{")), thrownBy(() => eval("(")), new DOMException("no", "AbortError")];
  for (const error of errors) {
    assert(error.stack.startsWith(`${error}\n    at `), error.stack);
    assert(!error.stack.endsWith("\n"));
  }
});

test("a stack starts where the error was made, not in a subclass's constructor", () => {
  class Base extends Error {}
  class Mine extends Base {}
  Mine.prototype.name = "Mine";
  const make = () => [new Mine("m")];
  assert.match(make()[0].stack, /^Mine: m\n {4}at make /);
});

test("captureStackTrace() takes any object, and leaves out the frames above a function", () => {
  const target = { name: "Custom", message: "text" };
  const inner = () => void Error.captureStackTrace(target, inner);
  const outer = () => void inner();
  outer();
  assert.match(target.stack, /^Custom: text\n {4}at outer /);
  assert.equal(Object.keys(target), ["name", "message"]);
});

test("stackTraceLimit counts frames, and prepareStackTrace gets call sites once", () => {
  const limit = Error.stackTraceLimit;
  Error.stackTraceLimit = 0;
  const bare = new Error("bare");
  Error.stackTraceLimit = limit;
  let calls = 0;
  Error.prepareStackTrace = (_, sites) => (calls++, sites);
  const [site] = thrownBy(function here() { throw new Error(); }).stack;
  Error.prepareStackTrace = undefined;
  assert.equal([bare.stack, calls], ["Error: bare", 1]);
  assert.equal(String(site), `here (${site.getFileName()}:${site.getLineNumber()}:${site.getColumnNumber()})`);
  assert.equal([site.isEval(), site.getTypeName(), site.getThis()], [false, null, undefined]);
});

test("a call that fails names its callee", () => {
  const x = { y: { z: 1 }, list: [0], f: () => x };
  const [key, none] = ["list", undefined];
  class Private {
    #field = 1;
    run = () => this.#field();
    other() { this.missing(); }
  }
  const cases = {
    "x.nope": () => x.nope(),
    "x.y.z": () => x.y.z(key ? 1 : 2, x.f(), 3, 4, none ?? 5),
    "x.f(...).g": () => x.f().g(),
    "x[key][0]": () => x[key][0](),
    "x.list.length": () => x.list.length(),
    "x.spread": () => x.spread(...[1], 2),
    "x.optional": () => x?.optional(),
    key: () => key(...[]),
    none: () => none`tag`,
    parameter: (parameter) => parameter(),
    local: () => { const local = 1; local(); },
    NaN: () => NaN(),
    "this.#field": () => new Private().run(),
    "this.missing": () => new Private().other(),
    "(intermediate value)": () => (none || key)(),
  };
  for (const [callee, body] of Object.entries(cases)) assert.equal(String(thrownBy(body)), `TypeError: ${callee} is not a function`);
  assert.equal(thrownBy(() => new x.y(1)).message, "x.y is not a constructor");
  assert.equal(thrownBy(() => new x.f(...[])).message, "x.f is not a constructor");
  assert.equal(thrownBy(() => x.list.forEach(() => none())).message, "none is not a function");
});
