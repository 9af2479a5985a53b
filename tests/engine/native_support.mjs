// For the tests of the compiler of functions, which hold in every mode of WEFT_JIT_TEST.
import { jitStats } from "weft:process";
import { assert } from "../harness.js";

// By default a runtime watches no function until it has done about so much.
for (let i = 0; i < 420_000; i++);

// Enough for the default mode to watch a small function, and to compile it.
const CALLS = 900;

// The result of the last of many calls. An error gives its name.
export function repeat(fn, args, calls = CALLS) {
  let result;
  while (calls--) {
    try {
      result = fn(...(typeof args === "function" ? args() : args));
    } catch (error) {
      result = error.name;
    }
  }
  return result;
}

// Has it compiled for `args`, which is a list or makes one.
export function hot(fn, args = []) {
  const before = jitStats().functions;
  repeat(fn, args);
  assert(jitStats().functions > before, `not compiled: ${fn}`);
  return fn;
}

// A copy that has never run, and that sees only globals.
export const fresh = (fn, mode = '"use strict";') => new Function(`${mode} return ${fn}`)();

// Each case, [arguments, result], meets code that was compiled for `usual`; and then code that has learned of it.
export function meets(fn, usual, ...cases) {
  for (const [args, expected] of cases) {
    const copy = hot(fresh(fn), usual), usualResult = repeat(copy, usual, 1);
    const results = [repeat(copy, args, 1), repeat(copy, args), repeat(copy, usual, 1)];
    assert.equal([`${fn}`, ...results], [`${fn}`, expected, expected, usualResult]);
  }
}
