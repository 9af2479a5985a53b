// Arrays, plain objects and strings have fast paths. None may differ from the general one.
import { runScript } from "weft:sandbox";
import { assert, test } from "../harness.js";

let state = 11;
const below = (count) => ((state = (Math.imul(state, 1664525) + 1013904223) >>> 0) >>> 8) % count;
const pick = (all) => all[below(all.length)];
const values = () => Array.from({ length: below(4) }, () => pick([below(9), `s${below(9)}`, { n: below(9) }, undefined]));

const STEPS = [
  (array, at, count, items) => array.splice(at, count, ...items),
  (array, at) => array.splice(at),
  (array, at, count) => array.slice(at, at + count),
  (array, at, count, items) => array.unshift(...items),
  (array, at, count, items) => array.push(...items, ...items),
  (array, at, count, items) => array.concat(items, at, array),
  (array, at, count, items) => [at, ...array, ...items],
  (array) => array.map((each) => each),
  (array) => delete array[array.length - 1],
  (array) => array.shift(),
];
const SPOILERS = [
  (array, at) => delete array[at],
  (array, at, count) => (array.length += count),
  (array) => void Object.preventExtensions(array),
  (array) => void Object.defineProperty(array, "length", { writable: false }),
];

function outcome(step, array, args) {
  try {
    const result = step(array, ...args);
    return [result, result?.length, Object.entries(array), array.length];
  } catch (error) {
    return [error.name, Object.entries(array), array.length];
  }
}

test("an array changes as it does behind a proxy", () => {
  for (let round = 0; round < 1000; round++) {
    const direct = values();
    const proxied = new Proxy([...direct], {});
    for (let i = 0; i < 12; i++) {
      const step = pick(below(12) ? STEPS : SPOILERS);
      const args = [below(9) - 2, below(4), values()];
      assert.equal([`${step}`, outcome(step, direct, args)], [`${step}`, outcome(step, proxied, args)]);
    }
  }
});

test("an array that grows calls a setter that it inherits", () => {
  const grow = (call) => runScript(`const seen = [], array = ["a", "b"];
    Object.defineProperty(Array.prototype, 2, { set: (value) => seen.push(value) });
    array.${call}; seen.join()`).result;
  assert.equal([grow("unshift(0)"), grow("splice(1, 0, 0)")], ["b", "b"]);
});

test("splice() leaves an array as small as it was", () => {
  const { result, error } = runScript("const a = new Array(400000).fill(1); a.splice(0, 1); a.length", { sandbox: true, memoryMb: 12 });
  assert.equal([result, error], [399999, undefined]);
});

test("an object is listed as it is behind a proxy", () => {
  for (let round = 0; round < 500; round++) {
    const object = {};
    for (let i = below(8); i; i--) {
      const key = pick(["a", "b", "c", "d", "", "é", ...(below(4) ? [] : [7, "4294967294", Symbol.iterator])]);
      if (below(5)) Object.defineProperty(object, key, { value: i, enumerable: below(4) > 0, configurable: true });
      else delete object[key];
    }
    for (const list of [Object.keys, Object.values, Object.entries]) assert.equal(list(object), list(new Proxy(object, {})));
  }
});

test("narrow text changes case as wide text does", () => {
  for (let code = 0; code < 256; code++) {
    const text = `aZ${String.fromCharCode(code)}`;
    assert.equal([text.toLowerCase(), text.toUpperCase()], [`${text}€`.toLowerCase().slice(0, -1), `${text}€`.toUpperCase().slice(0, -1)]);
  }
});

test("text that a template has joined works as a key", () => {
  let text = "";
  for (let i = 0; i < 5000; i++) text = `${text}ab`;
  const { [text]: found, ...rest } = { ["ab".repeat(5000)]: 1, other: 2 };
  assert.equal([found, rest, { [text]() {} }[text].name.length], [1, { other: 2 }, 10000]);
});
