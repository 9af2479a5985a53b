// Values to show and to compare, and emitters, for basics.test.mjs.
import assert from "node:assert";
import { Buffer } from "node:buffer";
import EventEmitter from "node:events";
import util from "node:util";
import { seeded } from "../js/corpus.mjs";
import { line, pick } from "./corpus.mjs";

class Point {
  x = 1;
}

const PRIMITIVES = [0, -0, 1, 1234.5, NaN, 10n, "", "1", "it's", "two\nlines ".repeat(9), "日本語", null, undefined, true];

function valueOf(random, depth, variety) {
  const inner = () => valueOf(random, depth - 1, variety);
  const some = (most) => Array.from({ length: random(most) }, inner);
  if (!depth || !random(4)) return PRIMITIVES[random(variety)];
  return pick(random, [
    () => some(4), () => some(4), () => Object.fromEntries(some(4).map((value) => [pick(random, ["a", "b", "long key"]), value])),
    () => new Map(some(3).map((value) => [inner(), value])), () => new Set(some(3)), () => Object.assign(new Point(), { y: inner() }),
    () => Object.assign(Object.create(null), { a: inner() }), () => Object.assign([], { 2: 1, extra: inner() }), () => new Date(random(2)),
    () => Array.from({ length: random(variety * 9) }, () => random(10 ** random(5))), () => Array.from({ length: random(variety * 2) }, () => "ab".repeat(random(5))),
    () => Uint8Array.of(random(2)), () => Buffer.of(random(2)), () => Object(random(2)), () => /a/g, () => valueOf,
  ])();
}

const passes = (check, ...args) => line("", () => check(...args));

export default {
  *"values are shown with the same words and line breaks"() {
    const random = seeded(11);
    for (let i = 0; i < 500; i++) {
      const value = valueOf(random, 4, PRIMITIVES.length);
      if (Array.isArray(value) && !random(4)) value.push(value);
      const options = pick(random, [{}, {}, { depth: null }, { depth: 0 }, { compact: false }, { compact: true }, { breakLength: 30 }, { colors: true }, { sorted: true }, { maxArrayLength: 7, maxStringLength: 3 }]);
      yield line(options, () => util.inspect(value, options));
    }
  },

  *"format() substitutes each kind of value"() {
    for (const specifier of ["%s", "%d", "%i", "%f", "%j", "%O", "%c", "%%", "%x"]) {
      for (const value of [-0, "1.5px", null, Symbol("s"), { a: { b: 1 } }, new Point(), { toString: () => "own" }, new URL("http://a/")]) {
        if (!(value instanceof URL) || specifier === "%s") yield line(specifier, () => util.format(`<${specifier}> %s`, value, "next", [1]));
      }
    }
  },

  *"deep equality, strict and loose"() {
    const random = seeded(12);
    for (let i = 0; i < 600; i++) {
      // The second value follows the first one's choices, but for one now and then.
      const [first, second, slip] = [seeded(i), seeded(i), 1 + random(12)];
      let count = 0;
      const [a, b] = [valueOf(first, 3, 3), valueOf((limit) => (second(limit) + (++count === slip)) % limit, 3, 3)];
      yield line(i, () => [util.isDeepStrictEqual(a, b), util.isDeepStrictEqual(b, a), passes(assert.deepEqual, a, b)]);
    }
  },

  *"assertions about errors"() {
    const thrower = () => {
      throw Object.assign(new RangeError("too big"), { code: 7 });
    };
    for (const expected of [undefined, RangeError, TypeError, /big/, /small/, { code: 7, message: /too/ }, { code: "7" }, {}, () => true, () => 1, "too big", 5]) {
      yield passes(assert.throws, thrower, expected);
      yield passes(assert.throws, () => {}, expected);
    }
    for (const expected of [undefined, RangeError, TypeError, /big/]) yield passes(assert.doesNotThrow, thrower, expected);
  },

  *"listeners run in order, while they add and remove each other"() {
    const random = seeded(13);
    for (let i = 0; i < 200; i++) {
      const [emitter, log] = [new EventEmitter().setMaxListeners(0), []];
      const change = () => {
        const method = pick(random, ["on", "on", "once", "prependListener", "prependOnceListener", "off", "removeAllListeners"]);
        emitter[method](pick(random, ["a", "a", "b"]), pick(random, listeners));
      };
      const listeners = [0, 1, 2].map((id) => (...args) => (log.push([id, ...args]), random(3) || change()));
      if (random(2)) for (const name of ["newListener", "removeListener"]) emitter.on(name, (event) => log.push(`${name} ${event}`));
      for (let step = 0; step < 12; step++) {
        if (random(3)) change();
        else log.push(emitter.emit("a", step), emitter.listenerCount("a"), emitter.eventNames().sort());
      }
      yield line(i, () => log);
    }
  },
};
