// An error keeps its line and its callee's name, however the code around it has been rewritten.
import { assert, test } from "../harness.js";

function errorOf(run) {
  try {
    run();
  } catch (error) {
    return error;
  }
  throw new Error("nothing was thrown");
}

const lineOf = (error) => Number(/assembler\.weft\.js:(\d+)/.exec(error.stack)[1]);

test("the copy of a loop's test has the line of the test", () => {
  const start = lineOf(new Error());
  const error = errorOf(() => {
    let node = { next: { next: null } };
    while (node.next !== 0) {
      node = node.next;
    }
  });
  assert.equal(lineOf(error) - start, 3);
});

test("the code after an inverted loop has its own line", () => {
  const start = lineOf(new Error());
  const error = errorOf((nothing) => {
    for (let i = 0; i < 2; i++) {
      nothing = null;
    }
    return nothing.x;
  });
  assert.equal(lineOf(error) - start, 5);
});

test("a fused comparison that throws has its line", () => {
  const start = lineOf(new Error());
  const error = errorOf((symbol = Symbol()) => {
    let count = 0;
    if (symbol < 1) count++;
    return count;
  });
  assert.equal(lineOf(error) - start, 3);
});

test("a callee is named through fused opcodes", () => {
  const captured = { a: {} };
  const cases = {
    "p.a.b": (p) => p.a.b(),
    "p[key]": (p, key) => p[key](),
    "p[3]": (p) => p[3](),
    key: (p, key) => key(p),
    "captured.a": () => captured.a(),
    "this.missing"() {
      this.missing();
    },
  };
  for (const name of Object.keys(cases)) {
    assert.equal(errorOf(() => cases[name](captured, 1)).message, `${name} is not a function`);
  }
});
