// Corners of the compiler: its errors, and how it finds a name.
import { assert, test } from "../harness.js";

function errorOf(source) {
  try {
    (0, eval)(source);
  } catch (error) {
    return error;
  }
}

test("placing a wrong pattern's error runs none of the error's getters", () => {
  let reads = 0;
  Error.prepareStackTrace = (error) => Object.defineProperty(error, "message", { get: () => ++reads, configurable: true });
  const error = errorOf("/(/");
  Error.prepareStackTrace = undefined;
  assert.equal([error.name, reads], ["SyntaxError", 0]);
});
