// All that an image stores. The default export gives a list of what each kind turned into.
/* eslint-disable no-unused-vars -- some variables are read only by eval() */
import * as self from "./image_corpus.mjs";

export { tag as "a tag ☃" };
export * as again from "./image_corpus.mjs";

function tag(parts) {
  return parts;
}
const site = () => tag`a\n${1}\u{z}é☃`;

function neverCalled(a, b = 1) { return "é☃" + a + b; }
const café = "Latin-1", имя = "wide";

class Box {
  #value = 1;
  static #count = 0;
  get #twice() { return this.#value * 2; }
  set #twice(n) { this.#value = n / 2; }
  read() { return (this.#twice = 8), [this.#twice, ++Box.#count > 0]; }
  peek() { return eval("this.#value"); }
}

function inScope(argument) {
  const outer = 2;
  {
    const block = 3;
    return ((inner) => eval("[argument, outer, block, inner, café, имя]"))(4);
  }
}

function thrown(action) {
  try {
    action();
  } catch (error) {
    return error;
  }
}

function* counting(from) {
  yield from;
  yield (() => from + 1)();
}

export default async () => {
  const notAFunction = 1, holder = { größe: 1 };
  return [
    [1.5, -0, 1e300, 2 ** 31, 0.1].map((n) => (Object.is(n, -0) ? "-0" : n)),
    [0n, -1n, 2147483648n, -340282366920938463463374607431768211456n].map(String),
    ["", "0", "7", "4294967295", "1.5", "é", "\xc3\xa9", "☃", "\ud800", "a\0b"].map(escape),
    Object.keys({ 0: 0, 4294967295: 0, é: 0, "\xc3\xa9": 0, "☃": 0, "": 0, length: 0 }),
    [site(), site().raw, site() === site(), Object.isFrozen(site()), Object.isFrozen(site().raw)],
    [String(neverCalled), neverCalled.name, neverCalled.length, String(Box).length, String(site)],
    [new Box().read(), new Box().peek()],
    inScope(1),
    [...counting(5), await (async (n) => n)(7)],
    [Object.keys(self), self["a tag ☃"] === tag, self.again === self],
    thrown(() => notAFunction()).message,
    thrown(() => holder.größe()).message,
    thrown(() => имя()).message,
    /früh/.test(thrown(() => { const read = () => früh, früh = read(); }).message),
    /spät/.test(thrown(() => { spät; const spät = 0; }).message),
    /:(\d+):\d+/.exec(thrown(() => { throw new Error(); }).stack)[1],
  ];
};
