// The compiler of functions stays within its tenant's limits.
import { jitStats } from "weft:process";
import { runScript } from "weft:sandbox";
import { assert, test } from "../harness.js";
import { hot } from "./native_support.mjs";

test("a function that there is no memory to compile goes on in the interpreter", () => {
  const body = "if (i & 1) n++; else n += 3;".repeat(900);
  const source = `for (let i = 0; i < 420000; i++);
    function count(i) { let n = 0; ${body} return n; }
    let sum = 0; for (let i = 0; i < 600; i++) sum += count(i); sum`;
  const before = jitStats().refusals;
  const { result, error } = runScript(source, { sandbox: true, memoryMb: 2 });
  assert.equal([result, error?.message, jitStats().refusals > before], [300 * 900 * 4, undefined, true]);
});

test("many operands that wait under many checks are all right after an exit", () => {
  const read = new Function("a", "o", `return ((...all) => all)(${"a, ".repeat(400)} o${".x".repeat(300)})`);
  const ring = {};
  ring.x = ring;
  hot(read, ["a", ring]);
  const other = { y: 0, x: ring };
  assert.equal(read("b", other).map((value) => (value === ring ? "ring" : value)), [...Array(400).fill("b"), "ring"]);
});
