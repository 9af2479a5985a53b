// node:assert/strict, in which the loose comparisons are the strict ones.
export {
  AssertionError, deepStrictEqual, deepStrictEqual as deepEqual, doesNotMatch, doesNotReject, doesNotThrow, fail, ifError, match,
  notDeepStrictEqual, notDeepStrictEqual as notDeepEqual, notStrictEqual, notStrictEqual as notEqual, ok, partialDeepStrictEqual,
  rejects, strict, strict as default, strictEqual, strictEqual as equal, throws,
} from "../assert.js";
