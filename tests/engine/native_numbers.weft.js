// Arithmetic, comparisons and Math in native code, on the values that its guards are for.
/* eslint-disable eqeqeq -- such code is what is tested. */
import { assert, test } from "../harness.js";
import { hot, meets } from "./native_support.mjs";

// A power would be a double.
const MIN = 1 << 31, MAX = ~MIN;

test("an integer result that needs more than 32 bits is exact", () => {
  meets((a, b) => a + b, [1, 2], [[MAX, 1], 2 ** 31], [[MIN, MIN], -(2 ** 32)]);
  meets((a, b) => a - b, [1, 2], [[MIN, 1], MIN - 1], [[0, MIN], 2 ** 31]);
  meets((a, b) => a * b, [3, 2], [[MAX, MAX], 4611686014132420600], [[MIN, -1], 2 ** 31]);
  meets((a) => [a++, a, --a, -a], [1], [[MAX], [MAX, 2 ** 31, MAX, -MAX]], [[MIN], [MIN, MIN + 1, MIN, 2 ** 31]]);
});

test("integers give -0 where doubles would", () => {
  meets((a, b) => a * b, [3, 2], [[0, -1], -0], [[-5, 0], -0], [[0, 0], 0]);
  meets((a) => [-a, a * -2, a * 2], [3], [[0], [-0, -0, 0]]);
  meets((a, b) => a / b, [6, 2], [[0, -1], -0], [[0, 1], 0]);
  meets((a, b) => a % b, [7, 2], [[-4, 2], -0], [[MIN, -1], -0]);
});

test("a quotient or a remainder may be no integer", () => {
  meets((a, b) => a / b, [6, 2], [[1, 2], 0.5], [[1, 0], Infinity], [[0, 0], NaN], [[MIN, -1], 2 ** 31]);
  meets((a, b) => a % b, [7, 2], [[7, 0], NaN], [[7, -2], 1], [[-7, 2], -1], [[7.5, 2], 1.5]);
  meets((a) => [a % 8, a % 7], [9], [[-9], [-1, -2]], [[2 ** 32 + 1], [1, 5]]);
});

test("an unsigned shift may give more than an int32 holds", () => {
  meets((a, b) => a >>> b, [8, 1], [[-1, 0], 2 ** 32 - 1], [[-1, 32], 2 ** 32 - 1], [[-1, -1], 1]);
  meets((a) => [a >>> 0, (a >>> 0) + (a >>> 0), (a >>> 0) > 1, (a >>> 0) * 2, ((a >>> 0) + 1) | 0], [-2], [[1], [1, 2, false, 2, 2]], [[-1], [2 ** 32 - 1, 2 ** 33 - 2, true, 2 ** 33 - 2, 0]]);
});

test("a wide integer is returned from the register that it is in", () => {
  meets((a) => a >>> 0, [-1], [[200], 200], [[-2], 2 ** 32 - 2]);
  meets((a, b) => a + b, [MAX, MAX], [[1, 2], 3], [[MIN, -1], MIN - 1]);
});

test("operations on bits take a double modulo 2 ** 32", () => {
  meets((a) => [a | 0, ~a, 1 << a], [1.5], [[-1.5], [-1, 0, MIN]], [[2 ** 32 + 3], [3, -4, 8]], [[2 ** 63 + 2048], [2048, -2049, 1]], [[-(2 ** 63)], [0, -1, 1]],
    [[1e300], [0, -1, 1]], [[NaN], [0, -1, 1]], [[-Infinity], [0, -1, 1]]);
});

test("an operand of another type is converted", () => {
  for (const usual of [[1, 2], [0.5, 1.5]]) {
    meets((a, b) => [a + b, a - b, a & b], usual, [["3", 1], ["31", 2, 1]], [[true, null], [1, 1, 0]], [[undefined, 1], [NaN, NaN, 0]], [[3n, 1n], [4n, 2n, 1n]],
      [[1, 1n], "TypeError"], [[{ valueOf: () => 2 }, 0.5], [2.5, 1.5, 0]]);
  }
});

test("NaN is neither less, greater nor equal, in a branch or as a value", () => {
  const branches = (a, b) => (a < b ? 1 : 0) + (a <= b ? 2 : 0) + (a > b ? 4 : 0) + (a >= b ? 8 : 0) + (a === b ? 16 : 0) + (!(a >= b) ? 32 : 0);
  for (const usual of [[1, 2], [0.5, 1.5], ["a", "b"]]) {
    meets(branches, usual, [[NaN, 1], 32], [[0, -0], 26], [[undefined, 1], 32], [["10", "9"], 35], [["10", 9], 12]);
    meets((a, b) => [a < b, a <= b, a > b, a >= b, a == b, a !== b], usual, [[NaN, NaN], [false, false, false, false, false, true]]);
  }
});

test("a NaN from memory cannot pass for another value", () => {
  const cells = new Float64Array(1), bits = new BigUint64Array(cells.buffer);
  const read = hot((from) => [from[0], -from[0], from[0] + 1], [cells]);
  for (const high of [0x7ff1n, 0x7ff8n, 0xfff1n, 0xfff7n, 0xfff8n, 0xffffn]) {
    bits[0] = (high << 48n) | 0x1234n;
    assert.equal(read(cells), [NaN, NaN, NaN]);
  }
});

test("operands outnumber the registers", () => {
  const nested = (a, b) => a + 1 - (a + 2 - (a + 3 - (a + 4 - (a + 5 - (a + 6 - a * b)))));
  meets(nested, [1, 2], [[2, MAX], 2 * MAX - 3], [[2, "3"], 3], [[0.5, 3], -1.5]);
  meets(nested, [0.5, 1.5], [[0.5, "3"], -1.5], [[2, 3], 3]);
});

test("doubles in registers last through loops, calls, exits and throws", () => {
  function sums(step, each) {
    let a = 0, b = 0, c = 0, d = 0, e = 0, f = 0, g = 0, h = 0, i = 0, j = 0;
    try {
      for (let turn = 0; turn < 4; turn++) {
        a += 0.5, b += a * 1.5, c -= b * 0.5, d += c / 4, e += 0.25, f += e * 2, g -= 0.5, h += g * 3, i += 1.5, j += step;
        each(turn);
      }
    } catch {}
    return [a, b, c, d, e, f, g, h, i, j];
  }
  const whole = [2, 7.5, -7.5, -3.28125, 1, 5, -2, -15, 6], first = [0.5, 0.75, -0.375, -0.09375, 0.25, 0.5, -0.5, -1.5, 1.5];
  for (const each of [Math.sin, Number, (turn) => turn / 3]) {
    meets(sums, [0.5, each], [[0.25, each], [...whole, 1]], [["x", each], [...whole, "0xxxx"]], [[1, null], [...first, 1]]);
  }
  meets(sums, [0.5, BigInt], [[0.5, BigInt], [...whole, 2]]);
});

test("an operand keeps the value that its variable had", () => {
  meets((a) => a + (a = 5) + a++ + a, [1], [[0.5], 16.5], [["s"], "s556"]);
  meets((a) => { for (let i = 0; i < 2; i++) a = a * 1.5 + (a - (a *= 0.5)); return a; }, [0.5], [[3], 12]);
  meets((last) => { let a = 0.5, b; for (let i = 0; i < 2; i++) (a *= 3), (b = a - (a *= 0.5)), (a = i ? last : a); return [a, b]; }, [0.5], [["s"], ["s", 1.125]]);
});

test("Math's functions give what they do in C", () => {
  meets((a) => Math.floor(a), [1.5], [[-0], -0], [[-0.5], -1], [[2 ** 31 + 0.5], 2 ** 31], [[NaN], NaN], [["2.5"], 2]);
  meets((a, b) => [Math.min(a, b), Math.max(a, b)], [1, 2], [[MIN, MAX], [MIN, MAX]], [[0, -0], [-0, 0]], [[1, NaN], [NaN, NaN]]);
  meets((a, b) => Math.imul(a, b), [3, 4], [[MAX, MAX], 1], [[2 ** 32 - 1, 5], -5], [[1e300, 1], 0]);
  meets((a) => [Math.abs(a), Math.sqrt(a)], [4], [[MIN], [2 ** 31, NaN]], [[-0], [0, -0]], [[null], [0, 0]]);
});

test("a built-in that is replaced is not used", () => {
  for (const [owner, name, use] of [[Math, "floor", () => Math.floor(1.5)], [Math, "max", () => Math.max(1, 2)], [Array, "isArray", () => Array.isArray(1)],
    [String.prototype, "charCodeAt", () => "a".charCodeAt(0)], [Array.prototype, "push", () => [].push(1)]]) {
    const original = owner[name];
    hot(use);
    owner[name] = () => name;
    const result = use();
    owner[name] = original;
    assert.equal(result, name);
  }
});
