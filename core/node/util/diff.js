// The shortest edit between two lists, by Myers's method, for util.diff() and for assert's messages.
import { validateString } from "../errors.js";

/** The search takes the square of this in time and memory. Past it, all is reported as changed. */
const MAX_EDITS = 1000;

/** @typedef {[-1 | 0 | 1, string]} Step 1 is only in the first list, and -1 only in the second. */

/** @param {ArrayLike<string>} a @param {ArrayLike<string>} b @returns {Step[]} */
export function shortestEdit(a, b, same = (/** @type {string} */ x, /** @type {string} */ y) => x === y) {
  // rounds[d][i] is how far into `a` a path gets with d edits, of which i take an item from `a`.
  /** @type {Int32Array[]} */
  const rounds = [];
  const takesFromA = (/** @type {number} */ d, /** @type {number} */ i) => i === d || (i > 0 && rounds[d - 1][i - 1] >= rounds[d - 1][i]);
  const startOf = (/** @type {number} */ d, /** @type {number} */ i) =>
    (!d ? 0 : takesFromA(d, i) ? rounds[d - 1][i - 1] + 1 : rounds[d - 1][i]);

  /** @param {number} d @param {number} i */
  function retrace(d, i) {
    /** @type {Step[]} */
    const steps = [];
    for (; d >= 0; d--) {
      const start = startOf(d, i);
      for (let x = rounds[d][i]; x > start; x--) steps.push([0, a[x - 1].length >= b[x - 1 - 2 * i + d].length ? a[x - 1] : b[x - 1 - 2 * i + d]]);
      if (d && takesFromA(d, i)) steps.push([1, a[rounds[d - 1][--i]]]);
      else if (d) steps.push([-1, b[start - 1 - 2 * i + d]]);
    }
    return steps.reverse();
  }

  for (let d = 0; d <= MAX_EDITS; d++) {
    rounds.push(new Int32Array(d + 1));
    for (let i = 0; i <= d; i++) {
      let x = startOf(d, i), y = x - 2 * i + d;
      for (; x < a.length && y < b.length && same(a[x], b[y]); y++) x++;
      rounds[d][i] = x;
      if (x >= a.length && y >= b.length) return retrace(d, i);
    }
  }
  return /** @type {Step[]} */ ([...Array.from(a, (item) => [1, item]), ...Array.from(b, (item) => [-1, item])]);
}

/** @param {string | string[]} actual @param {string | string[]} expected */
export function diff(actual, expected) {
  if (actual === expected) return [];
  for (const [name, value] of Object.entries({ actual, expected })) {
    if (Array.isArray(value)) value.forEach((item, i) => validateString(item, `${name}[${i}]`));
    else validateString(value, name);
  }
  return shortestEdit(actual, expected);
}
