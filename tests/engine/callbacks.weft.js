// A callback may do anything to the receiver of a built-in, and the outcome must not depend on how the
// engine holds the values. `weft run callbacks.weft.js FIRST COUNT` tries other rounds of cases.
import { args } from "weft:process";
import { assert, test } from "../harness.js";
import { operations, outcome } from "./callback_cases.mjs";

const [first = 0, count = 4] = args.map(Number);

addEventListener("unhandledrejection", (event) => event.preventDefault());

test("every method and piece of syntax does the same with values in any representation", async () => {
  let withCallbacks = 0;
  for (let round = first; round < first + count; round++)
    for (const [i, operation] of operations.entries()) {
      const seed = round * 1000 + i, form = 1 + ((seed + round) % 29);
      const [plain, special] = [await outcome(operation, seed, 0), await outcome(operation, seed, form)];
      assert(plain === special, `round ${round} of ${operation.name}:\n${plain}\n${special}`);
      if (!plain.startsWith(" =>")) withCallbacks++;
    }
  assert(operations.length > 400 && withCallbacks > (count * operations.length) / 5, `only ${withCallbacks} cases ran a callback`);
});
