// A value shares its 8 bytes with the NaNs, so no double from outside may be taken for anything else.
import { assert, test } from "../harness.js";

const FRACTIONS = [0n, 1n, 0x7f12_3456_7890n, 0xffff_ffff_ffffn];

// Every sign, and every pattern of the 4 bits of the fraction that could hold a tag.
function* nans() {
  for (const exponent of [0x7ff0n, 0xfff0n])
    for (let top = 0n; top < 16n; top++)
      for (const rest of FRACTIONS) if (top || rest) yield ((exponent | top) << 48n) | rest;
}

function assertNaN(value) {
  assert.equal([typeof value, String(value), Object.is(value, NaN)], ["number", "NaN", true]);
  assert.equal([new Set([value, NaN]).size, [NaN].includes(value), [value].indexOf(value)], [1, true, -1]);
}

test("every NaN that is read from a buffer is the number NaN", () => {
  for (const bits of nans()) {
    const { buffer } = BigUint64Array.of(bits);
    const doubles = new Float64Array(buffer);
    const read = [doubles[0], doubles.at(0), ...doubles, ...Array.from(doubles), -doubles[0], doubles[0] + 1];
    doubles.forEach((each) => read.push(each));
    read.push(new DataView(buffer).getFloat64(0, true), structuredClone(doubles)[0]);
    read.forEach(assertNaN);
  }
});

test("a narrower NaN is still NaN when it is widened", () => {
  for (let top = 0; top < 16; top++) {
    assertNaN(new Float32Array(Uint32Array.of(0xff800001 | (top << 19)).buffer)[0]);
    assertNaN(new Float16Array(Uint16Array.of(0xfc01 | (top << 6)).buffer)[0]);
  }
});

test("the NaNs that arithmetic makes are the number NaN", () => {
  const [zero, huge] = [0, Infinity];
  [zero / zero, huge - huge, huge * zero, -(zero / zero), huge % 2, Math.sqrt(-1), Math.log(-1)].forEach(assertNaN);
});

test("every other double keeps its bits", () => {
  const bits = new BigUint64Array(2);
  const doubles = new Float64Array(bits.buffer);
  const tops = [0x0000n, 0x0007n, 0x0008n, 0x3ff0n, 0x7fefn, 0x7ff0n, 0x8000n, 0xffe7n, 0xffe8n, 0xffefn, 0xfff0n];
  for (const top of tops)
    for (const rest of (top & 0x7ff0n) === 0x7ff0n ? [0n] : FRACTIONS) {
      bits[0] = (top << 48n) | rest;
      const held = { value: doubles[0] };
      doubles[1] = held.value;
      assert.equal([typeof held.value, bits[1], held.value === doubles[1]], ["number", bits[0], true]);
    }
});

test("a number is equal to itself, whether it is held as an integer or as a double", () => {
  const [one, zero] = Float64Array.of(1, -0);
  assert.equal([one === 1, zero === 0, Object.is(zero, 0), new Map([[1, "a"]]).get(one)], [true, true, false, "a"]);
});
