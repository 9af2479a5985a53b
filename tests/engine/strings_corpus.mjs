// Seeded work on strings of every form: flat, narrow or wide, sliced, and concatenated in any order.
/* eslint-disable eqeqeq -- loose equality is among what is tested */
import { seeded } from "../js/corpus.mjs";

function digest(text) {
  let sum = 0;
  for (let i = 0; i < text.length; i++) sum = (Math.imul(sum, 31) + text.charCodeAt(i)) | 0;
  return `${text.length}:${sum}`;
}

const ALPHABETS = ["ab", "azAZ@[`{ 09", "aé\xff\xb5ß", "a€Σ\u0100", "a\ud83d\ude00\ud800", ' \t\n\xa0\ufeffx"\\\0'];
const LENGTHS = [0, 1, 1, 2, 3, 4, 7, 8, 9, 15, 16, 17, 31, 33, 64, 127, 129, 193, 520];

function text(pick, alphabet = ALPHABETS[pick(ALPHABETS.length)], length = LENGTHS[pick(LENGTHS.length)]) {
  return Array.from({ length }, () => alphabet[pick(alphabet.length)]).join("");
}

// The same text, made in another way.
const FORMS = [
  (s) => s,
  (s) => `€${s}`.slice(1),
  (s) => `<${s}>`.slice(1, -1),
  (s) => s.slice(0, s.length >> 1) + s.slice(s.length >> 1),
  (s) => [...s].reduce((all, c) => all + c, ""),
  (s) => [...s].reduceRight((all, c) => c + all, ""),
  (s) => Object.keys({ [s]: 0 })[0],
];

export default {
  *"older strings keep their text while newer ones are made from them"() {
    for (let seed = 1; seed <= 30; seed++) {
      const pick = seeded(seed), alphabet = seed % 3 ? undefined : "abc";
      const pool = Array.from({ length: 6 }, () => text(pick, alphabet)), kept = [], reads = [];
      for (let step = 0; step < 400; step++) {
        const to = pick(6), from = pick(3) ? to : pick(6), s = pool[from];
        switch (pick(12)) {
          case 0: pool[to] = text(pick, alphabet) + s; break;
          case 1: pool[to] = s.length < 5000 ? s + pool[pick(6)] : s.slice(-300); break;
          case 2: pool[to] = s.slice(pick(40), s.length - pick(2)); break;
          case 3: reads.push(s.charCodeAt(pick(s.length + 1)), s[s.length - 1]?.charCodeAt(0)); break;
          case 4: if (!pick(4)) kept.push(s); break;
          case 5: pool[to] = `(${s})${step}`; break;
          case 6: {
            let local = s;
            for (let i = pick(60); i > 0; i--) local += i;
            pool[to] = local;
            break;
          }
          default: pool[to] = s + text(pick, alphabet, pick(20));
        }
      }
      yield [...pool, ...kept, reads.join()].map(digest).join();
    }
  },

  *"a text is one value and one key, whatever its form"() {
    const pick = seeded(7);
    for (let round = 0; round < 400; round++) {
      const s = round < 12 ? `${[0, 7, "07", -1, 2 ** 31 - 1, 2 ** 31][round % 6]}` : text(pick);
      const other = pick(2) ? s : s.slice(0, -1) + "b";
      const [a, b] = [s, other].map((each) => () => FORMS[pick(FORMS.length)](each));
      const [x, y] = [a(), b()];
      yield [
        a() === b(), a() == b(), a() < b(), a() >= b(), Object.is(a(), b()), [a()].indexOf(b()), b() in { [a()]: 1 },
        new Map([[a(), 1]]).get(b()), new Set([a(), b()]).size, Symbol.for(a()) === Symbol.for(b()),
        Symbol(x).description === y, Symbol.keyFor(Symbol.for(x)) === y, x in { [y]: 1 }, x === y,
      ].join();
    }
    yield [`${" ".repeat(300)}` + "12" < 13n, 11n < `${" ".repeat(300)}` + "12", `${" ".repeat(300)}` + "12" == 12].join();
  },

  *"searches and cuts give the same for any width and position"() {
    const pick = seeded(3);
    const odd = [undefined, NaN, -0, 2.7, -1.5, "3", null, Infinity, -Infinity, 2 ** 31, -(2 ** 31), 2 ** 53];
    for (let round = 0; round < 700; round++) {
      const s = FORMS[pick(4)](text(pick) + text(pick)), start = pick(s.length + 1);
      const place = () => (pick(4) ? pick(s.length + 8) - 4 : odd[pick(odd.length)]);
      const part = FORMS[pick(3)](pick(4) ? s.slice(start, start + pick(20)) : text(pick, undefined, pick(4)));
      const [a, b] = [place(), place()], self = pick(8) ? s : { toString: () => s };
      const call = (name, ...args) => String.prototype[name].apply(self, args);
      yield [
        ...["indexOf", "lastIndexOf", "includes", "startsWith", "endsWith"].flatMap((name) =>
          [call(name, part), call(name, part, a), call(name, part, start), call(name, part, start + part.length)]),
        ...["at", "charAt", "charCodeAt", "codePointAt", "slice", "substring", "substr", "trim", "trimStart", "trimEnd"]
          .map((name) => digest(String(call(name, a, b)))),
        digest(call("concat", part, a, b)), digest(s.split(part).join("€")), digest(s.split(part, 3).join()),
        digest([s, part + s, s].join(part)), digest([s, a, part].join("")), digest(s.padEnd(pick(600), part)),
        digest(s.toLowerCase()), digest(s.toUpperCase()), digest(s.replace(part, "é")), digest(s.replaceAll(part, "$&$")),
      ].join();
    }
  },

  *"short numbers are printed and read exactly"() {
    const pick = seeded(5);
    const digits = (count) => text(pick, pick(3) ? "0123456789" : "09", count);
    for (let round = 0; round < 3000; round++) {
      const written = `${pick(4) ? "" : "-"}${pick(3) ? digits(1 + pick(17)) : "0"}${pick(4) ? "." : ""}${
        "0".repeat(pick(3) ? 0 : pick(8))}${digits(pick(4) ? pick(5) : pick(16))}${pick(8) ? "" : "5"}`;
      const n = Number(written);
      yield [written, n, Object.is(n, -0), n.toFixed(pick(4)), n.toFixed(pick(18)), (n / 8).toFixed(2), n + 0.1,
        (n | 0).toString(2 + pick(35)),
        parseFloat(written), parseInt(written), Object.is(parseInt(written, 10), -0), JSON.stringify(n)].join();
    }
  },

  *"UTF-8 goes out and comes in"() {
    const pick = seeded(11), encoder = new TextEncoder(), decoder = new TextDecoder("utf-8", { ignoreBOM: true });
    for (let round = 0; round < 300; round++) {
      const s = FORMS[pick(FORMS.length)](text(pick, "abc") + text(pick) + text(pick, "xyz"));
      const bytes = encoder.encode(s), room = new Uint8Array(pick(bytes.length + 3));
      const { read, written } = encoder.encodeInto(s, room);
      yield [digest(bytes.join()), digest(decoder.decode(bytes)), read, written, digest(room.join())].join();
    }
  },
};
