// Numbers to print and to parse, for numbers.test.mjs.
import { attempt, seeded } from "./corpus.mjs";

const view = new DataView(new ArrayBuffer(8));
const fromBits = (bits) => (view.setBigUint64(0, bits), view.getFloat64(0));
const bitsOf = (number) => (view.setFloat64(0, number), view.getBigUint64(0));
const exactly = (number) => (Number.isNaN(number) ? "NaN" : bitsOf(number).toString(16));
const anyBits = (random) => (BigInt(random(0x7ff00000)) << 32n) | BigInt(random(2 ** 32));
const digits = (random, count, radix = 10) => Array.from({ length: count }, () => random(radix).toString(radix)).join("");

// The bits of the powers of two, denormal ones too, and of their neighbours.
function* edges() {
  for (let i = 0n; i < 52n + 2046n; i++) {
    const bits = i < 52n ? 1n << i : (i - 51n) << 52n;
    yield* [bits - 1n, bits, bits + 1n];
  }
}

// The point halfway to the next double, as digits and a power of ten.
function halfwayAbove(bits) {
  const biased = bits >> 52n;
  const odd = 2n * (BigInt.asUintN(52, bits) + (biased ? 1n << 52n : 0n)) + 1n;
  const power = (biased || 1n) - 1076n;
  return power < 0n ? [odd * 5n ** -power, Number(power)] : [odd << power, 0];
}

const printed = (number) => [number, -number, JSON.stringify(number), number.toExponential(), Object.keys({ [number]: 0 })].join(" ");
const parsed = (text) =>
  [Number, parseFloat, JSON.parse, eval].map((parse) => attempt(() => exactly(parse(text)))).join(" ");

export default {
  *"powers of two and their neighbours print in the fewest digits"() {
    for (const bits of edges()) yield printed(fromBits(bits));
  },

  *"other numbers print in the fewest digits"() {
    const random = seeded(1);
    for (let i = 0; i < 2000; i++) {
      yield printed(fromBits(anyBits(random)));
      yield printed(Number(`${digits(random, 1 + random(17))}e${random(640) - 340}`));
    }
  },

  *"toFixed, toPrecision and toExponential round the exact value"() {
    const random = seeded(2);
    for (let i = 0; i < 3000; i++) {
      const number = [fromBits(anyBits(random)), random(1e6) / -1000, random(1e6) / (1 << random(12))][i % 3];
      const count = random(i % 2 ? 100 : 8);
      yield [number.toFixed(count), number.toPrecision(count + 1), number.toExponential(count)].join(" ");
    }
  },

  *"toString is exact for safe integers, and where the radix is a power of two"() {
    const random = seeded(3);
    for (let i = 0; i < 500; i++) {
      yield fromBits(anyBits(random)).toString(2 << random(5));
      yield (random(2 ** 21) * 2 ** 32 + random(2 ** 32)).toString(2 + random(35));
    }
  },

  *"decimals at, just above and just below a halfway point"() {
    const random = seeded(4);
    const corners = [0n, 1n, (1n << 52n) - 1n, 1n << 52n, (1n << 53n) - 1n, bitsOf(2 ** 53), bitsOf(Number.MAX_VALUE)];
    for (const bits of [...corners, ...Array.from({ length: 300 }, () => anyBits(random))]) {
      const [whole, power] = halfwayAbove(bits);
      const extra = 1 + random(random(2) ? 30 : 1500);
      for (const nudge of [-1n, 0n, 1n]) {
        const text = String(whole * 10n ** BigInt(extra) + nudge);
        const dot = 1 + random(text.length - 1);
        yield parsed(`${text}e${power - extra}`);
        yield parsed(`-${text.slice(0, dot)}.${text.slice(dot)}E${power - extra + text.length - dot}`);
        yield parsed(`0.000${text}e${power - extra + text.length + 3}`);
        yield exactly(eval(`${text.replace(/\d{3}(?=\d)/g, "$&_")}e${power - extra}`));
      }
    }
  },

  *"decimals of every length"() {
    const random = seeded(5);
    for (let i = 0; i < 2000; i++) yield parsed(`${1 + random(9)}.${digits(random, 1 + random(60))}e${random(660) - 340}`);
  },

  *"long integers near a halfway point, in each notation and as BigInts"() {
    const random = seeded(6);
    for (let i = 0; i < 900; i++) {
      const whole = halfwayAbove(bitsOf(2 ** 54) + (anyBits(random) % (970n << 52n)))[0] + BigInt((i % 3) - 1);
      yield [Number(whole), Number(-whole), ...[2, 4, 8, 10, 16, 32].map((radix) => parseInt(whole.toString(radix), radix))].map(exactly).join(" ");
      yield [`${whole}`, `0x${whole.toString(16)}`, `0o${whole.toString(8)}`, `0b${whole.toString(2)}`].map(parsed).join(" ");
    }
  },

  *"a million digits, and exponents out of all range"() {
    const zeros = "0".repeat(1e6);
    yield* [
      `9007199254740993.${zeros}1`, `9007199254740993.${zeros}`, `1${zeros}e-1000000`, `0.${zeros}1e1000001`, `1${zeros}`,
      `1e${zeros}5`, `0x${zeros}1`, "0.00000000000000000001e-2147483639", `1${zeros.slice(0, 400)}e2147483639`,
      "1e99999999999", "1e-99999999999", "0e99999999999", "-0",
    ].map(parsed);
  },
};
