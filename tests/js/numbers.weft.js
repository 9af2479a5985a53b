// Results that are judged by exact arithmetic, since V8 only comes near some of them.
import { assert, test } from "../harness.js";
import { seeded } from "./corpus.mjs";

test("parseInt rounds correctly in every radix", () => {
  const random = seeded(1);
  for (let i = 0; i < 2000; i++) {
    const halfway = ((1n << 53n) + 2n * BigInt(random(2 ** 32)) + 1n) << BigInt(random(975));
    const [whole, radix] = [halfway + BigInt(random(3) - 1), 2 + random(35)];
    assert.equal([radix, parseInt(whole.toString(radix), radix)], [radix, Number(whole)]);
  }
});

test("a large power of two has the fewest digits that identify it, in every radix", () => {
  for (let radix = 3; radix <= 36; radix++) {
    if (radix === 10) continue; // It has an exponent, and is compared with Node.
    for (let power = 54; power < 1024; power += 7) {
      const text = (2 ** power).toString(radix);
      const coarser = BigInt(radix) ** BigInt(text.length - text.replace(/0*$/, "").length + 1);
      const below = ((1n << BigInt(power)) / coarser) * coarser;
      const identify = [parseInt(text, radix), Number(below), Number(below + coarser)].map((each) => each === 2 ** power);
      assert.equal([text, identify], [text, [true, false, false]]);
    }
  }
});

test("perfect cubes have exact roots", () => {
  for (let root = 1; root * root * root < 2 ** 53; root += 1 + (root >> 10)) {
    for (const scale of [1, -1, 2 ** -350, 2 ** 300]) {
      const exact = root * scale;
      assert.equal(Math.cbrt(exact * exact * exact), exact);
    }
  }
  assert.equal([0, -0, Infinity, -Infinity, NaN, 1e-3, 1e30].map(Math.cbrt), [0, -0, Infinity, -Infinity, NaN, 0.1, 1e10]);
});

test("whole powers are rounded correctly, also when they are halfway between two numbers", () => {
  for (let base = -60; base <= 60; base++) {
    for (let power = 0; power <= 34; power++) {
      const exact = Number(BigInt(base) ** BigInt(power));
      assert.equal([base, power, base ** power, Math.pow(base, power)], [base, power, exact, exact]);
    }
  }
});

test("a square is a product, and a power of a half is a square root", () => {
  const random = seeded(2);
  for (let i = 0; i < 20000; i++) {
    const number = i % 2 ? 94906267 + i - 1 : random(2 ** 32) / 1000;
    assert(number ** 2 === number * number && number ** 0.5 === Math.sqrt(number), String(number));
  }
  assert.equal([-0, -Infinity, Infinity, -1].map((number) => number ** 0.5), [0, Infinity, Infinity, NaN]);
});

test("the logarithms of powers of two and ten are whole", () => {
  for (let power = -1074; power < 1024; power++) assert.equal(Math.log2(2 ** power), power);
  for (let power = -307; power <= 308; power++) assert.equal(Math.log10(Number(`1e${power}`)), power);
});

test("hypot is exact where the length is whole", () => {
  const random = seeded(3);
  for (let found = 0; found < 1000; ) {
    const sides = Array.from({ length: 2 + random(6) }, () => random(40));
    const length = Math.sqrt(sides.reduce((sum, side) => sum + side * side, 0));
    if (!Number.isInteger(length)) continue;
    assert.equal([sides, Math.hypot(...sides)], [sides, length]);
    found++;
  }
  assert.equal(Math.hypot(...Array(100).fill(2 ** 1000)), 10 * 2 ** 1000);
  assert.equal([Math.hypot(NaN, 1, -Infinity), Math.hypot(1, NaN, 1), Math.hypot(-0, -0, -0)], [Infinity, NaN, 0]);
});
