// Seeded values and texts for JSON.stringify() and JSON.parse().
import { attempt, seeded } from "../js/corpus.mjs";

const KEYS = ["a", "id", "", "0", "7", "01", "4294967294", "4294967295", "toJSON", "__proto__", "é", "€\n", "a long key of an object"];
const PIECES = ["plain text ", "x", '"', "\\", "/", "\n", "\x01", "\x7f", "é", "€", "\u2028", "😀", "\ud800", "\udfff"];
const LEAVES = [0, -0, 7, -12, 2.5, 0.1 + 0.2, 1e21, 1e-7, 2 ** 31, 2 ** 53, NaN, true, false, null, undefined];

const one = (pick, list) => list[pick(list.length)];
const string = (pick) => Array.from({ length: pick(9) }, () => one(pick, PIECES)).join("");
// The lines travel as UTF-8, which has no lone surrogates.
const ascii = (text) => String(text).replace(/[^ -~]/g, (c) => `<${c.charCodeAt(0)}>`);

function value(pick, depth, log) {
  const inner = () => value(pick, depth - 1, log);
  switch (pick(depth > 0 ? 9 : 3)) {
    case 0: case 1: return one(pick, LEAVES);
    case 2: return string(pick);
    case 3: case 4: return Array.from({ length: pick(5) }, inner);
    case 5: {
      const kept = inner();
      return one(pick, [
        new Date(0), Object(3), Object("s"), Object(false), Symbol(), () => 1, new Map(), new Uint8Array(2), Array(2),
        { toJSON: (key) => [key, kept] }, Object.create({ inherited: 1 }), { [Symbol()]: 1, kept },
        new Proxy([kept], { get: (target, key) => (log.push(key), target[key]) }),
      ]);
    }
    case 6: {
      // Reading one member changes the others.
      const change = one(pick, [(o) => delete o.c, (o) => (o.c = "new"), (o) => (o.added = 1), (o) => delete o.a,
        (o) => Object.defineProperty(o, "c", { get: () => "got", enumerable: false })]);
      const object = { a: 1, b: { toJSON: () => (change(object), 2) }, c: inner(), d: 4 };
      return object;
    }
    default:
      return Object.fromEntries(Array.from({ length: pick(8) ? pick(5) : 20 }, (_, i) => [i > 5 ? `k${i}` : one(pick, KEYS), inner()]));
  }
}

export default {
  *"values are written the same, with any replacer and gap"() {
    const pick = seeded(1);
    for (let round = 0; round < 700; round++) {
      const log = [];
      const replacer = one(pick, [undefined, undefined, null, ["a", 7, "c", "a", Object("id"), {}],
        function (key, each) { log.push(`${typeof key} ${key} ${Array.isArray(this)}`); return key === "id" ? undefined : each; }]);
      const gap = one(pick, [undefined, undefined, 0, 2, 20, "", "\t", "€ longer than ten", Object(1), Object("-")]);
      yield ascii(`${JSON.stringify(value(pick, 3, log), replacer, gap)} ${log}`);
    }
    const loop = { a: [] };
    loop.a.push(loop);
    yield [loop, 1n, [Object(1n)], { get a() { throw new URIError(); } }].map((each) => attempt(() => JSON.stringify(each))).join();
  },

  *"rows are read the same, however they differ from the row before"() {
    const pick = seeded(3), keys = ['"a"', '"b"', '"\\u0061"', '"ab"', '"7"', '""', '"é"', '"Ã©"', '"a\\"b"', '"__proto__"'];
    const row = (depth) => `{${["a", "b", "c", "d", "e", "f"].slice(0, pick(4) ? 5 : pick(7)).map((key) =>
      `${pick(12) ? `"${key}"` : one(pick, keys)}${pick(9) ? ":" : " : "}${
        key === "b" && depth ? one(pick, [row, rows])(depth - 1) : pick(9)}`)}}`;
    const rows = (depth) => `[${Array.from({ length: pick(5) }, () => row(depth))}]`;
    for (let round = 0; round < 300; round++) {
      const text = rows(2), at = pick(text.length), parsed = JSON.parse(text);
      // Rows that share a shape still change one by one.
      if (parsed.length > 1) parsed[0].added = delete parsed[1].c;
      yield `${JSON.stringify(parsed)} ${attempt(() => JSON.stringify(JSON.parse(text.slice(0, at) + text.slice(at + 1))))}`;
    }
  },

  *"texts are read or refused the same, whole or damaged"() {
    const pick = seeded(2);
    const damage = [...'{}[],:"\\ \t\n\r\f\0-+.eE019utn', "\\u00e9", "\\ud83d\\ude00", "\\u12", "1e400", "-0", "1234567890123456789", ""];
    const read = (text, reviver) => attempt(() =>
      JSON.stringify(JSON.parse(text, reviver), (_, each) => (Object.is(each, -0) ? "-0" : each)));
    for (let round = 0; round < 1500; round++) {
      let text = JSON.stringify(value(pick, 2, []), null, pick(2)) ?? '{"a":1,"b":2,"a":3}';
      for (let count = pick(3); count > 0; count--) {
        const at = pick(text.length + 1);
        text = text.slice(0, at) + one(pick, damage) + (pick(8) ? text.slice(at + pick(2)) : "");
      }
      yield ascii(`${read(text)} ${read(text, (_, each) => each)}`);
    }
    yield attempt(() => JSON.parse("[".repeat(1e6))).endsWith("Error").toString();
  },
};
