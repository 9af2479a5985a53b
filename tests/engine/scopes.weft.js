// Each entry to a scope makes new variables, however the scope was left the time before.
import { assert, test } from "../harness.js";

function captured(run) {
  const closures = [];
  run((closure) => closures.push(closure));
  return closures.map((closure) => closure());
}

test("continue gives the next turn of a for loop its own variables", () => {
  assert.equal(captured((keep) => {
    for (let i = 0; i < 3; i++) {
      keep(() => i);
      if (i < 2) continue;
      keep(() => -i);
    }
  }), [0, 1, 2, -2]);
  assert.equal(captured((keep) => {
    outer: for (let i = 0; i++ < 2; ) {
      for (let k = 10; ; k++) {
        keep(() => i + k);
        if (k > 10) continue outer;
      }
    }
  }), [11, 12, 12, 13]);
});
