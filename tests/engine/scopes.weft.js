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

test("a scope that an exception has left gets new variables", () => {
  assert.equal(captured((keep) => {
    for (const turn of [1, 2]) {
      try {
        const own = turn;
        keep(() => own);
        for (const inner of [turn * 10]) {
          keep(() => inner);
          throw turn * 100;
        }
      } catch (thrown) {
        keep(() => thrown);
      }
    }
  }), [1, 10, 100, 2, 20, 200]);
  assert.equal(captured((keep) => {
    for (const turn of [1, 2]) {
      try {
        try {
          throw turn;
        } catch (thrown) {
          keep(() => thrown);
          throw thrown;
        }
      } catch {
        continue;
      }
    }
  }), [1, 2]);
});

function errorName(body) {
  try {
    return new Function(body)();
  } catch (error) {
    return error.name;
  }
}

test("the names in a catch clause's pattern start uninitialised", () => {
  assert.equal(errorName("try { throw {}; } catch ({ a = b, b }) {}"), "ReferenceError");
  assert.equal(errorName("try { throw { a: 1 }; } catch ({ a, b = a }) { return b; }"), 1);
});

test("the names in a loop's pattern start each turn uninitialised", () => {
  assert.equal(errorName("for (const [a = b, b] of [[1, 2], []]);"), "ReferenceError");
  assert.equal(captured((keep) => {
    for (const [a, b = a] of [[1, 2], [3]]) keep(() => [a, b]);
  }), [[1, 2], [3, 3]]);
});

test("a variable that only eval captures is new in each turn too", () => {
  const body = `const closures = [];
    for (let i = 0; i < 2; ) {
      try {
        const own = i++;
        closures.push(eval("() => own + ' ' + i"), eval(...["() => own"]));
        throw 0;
      } catch {}
    }
    return closures.map((closure) => closure());`;
  assert.equal(new Function(body)(), ["0 1", 0, "1 2", 1]);
});

test("assigning to a variable too soon is a ReferenceError, and later to a constant a TypeError", () => {
  const outcome = (body) => {
    const log = [];
    try {
      new Function("log", body)(log);
    } catch (error) {
      log.push(error.name);
    }
    return log.join();
  };
  const places = ["@", "(() => { @ })()", "(function () { 'use strict'; @ })()", "eval('@')"];
  for (const place of places.flatMap((inner) => [inner, `with ({}) { ${inner} }`])) {
    for (const assignment of ["x = log.push(1)", "[x] = [log.push(1)]", "for (x of [log.push(1)]);"]) {
      const code = place.replace("@", assignment);
      assert.equal([`${code}; let x`, `${code}; const x = 0`, `const x = 0; ${code}`, `let x; ${code}`].map(outcome),
        ["1,ReferenceError", "1,ReferenceError", "1,TypeError", "1"], code);
    }
    assert.equal(outcome(`const x = 1; ${place.replace("@", "x ||= 2; log.push(x); x++")}`), "1,TypeError", place);
  }
  assert.equal(outcome("(class C extends (C = Object) {})"), "ReferenceError");
  assert.equal(outcome("with ({}) (function f() { 'use strict'; f = log.push(1); })()"), "1,TypeError");
});
