// Native code, and its compiler, may be stopped anywhere; and the process and the heap go on.
/* eslint-disable no-unused-vars, no-unsafe-finally -- such code is what is tested. */
import { runScript } from "weft:sandbox";
import { assert, sleep, test } from "../harness.js";
import { hot } from "./native_support.mjs";

const ENDLESS = {
  "an empty loop": () => { for (;;); },
  "a loop with doubles and borrowed operands": (o) => { for (let x = 0.5, kept = [o]; ; x *= 1.0001) for (const each of kept) o.x = [x, each.x].length; },
  "recursion without a loop": function fan(o, depth = 60) { return depth && fan([depth], depth - 1) + fan(o, depth - 1); },
  "a loop that only catches": (o) => { for (;;) try { throw o; } catch {} },
  "a loop that only continues from finally": (o) => { for (;;) try { return o; } finally { continue; } },
  "a generator": (o) => { for (const each of (function* () { for (;;) yield [o]; })()); },
  "getters and constructors": (o) => { class A { get x() { return new A(); } } for (o = new A(); ; ) o = o.x; },
};

for (const [name, endless] of Object.entries(ENDLESS)) {
  test(`a time limit stops ${name}, which cannot catch that`, () => {
    const source = `try { (${endless})({ x: 1 }); } finally { console.log("caught"); }`;
    const ends = [false, true].map((sandbox) => runScript(source, { sandbox, timeoutMs: 25 }));
    assert.equal(ends.map(({ error, stdout }) => [error?.name, stdout]), [["TimeoutError", ""], ["TimeoutError", ""]]);
  });
}

test("a function that was stopped still runs", () => {
  const count = hot((limit) => { let all = [], x = 0; while (x < limit) all = [(x += 0.5), all.length]; return all; }, [3]);
  assert.equal(runScript("count(Infinity)", { globals: { count }, timeoutMs: 10 }).error.name, "TimeoutError");
  assert.equal(count(1000), [1000, 2]);
});

test("memory may run out in native code, or while it is compiled", () => {
  const growths = ["all.push(i)", "all = { all, i }", "all = [all], (all.x = all.y = all.z = i)", "all = ((o) => () => o)(all)",
    'all.push(new Function("n", "let s = 0; while (n--) s += n & 1 ? 0.5 : [n].length; return s")), all.at(-1)(600)'];
  for (const growth of growths) {
    for (const sandbox of [false, true]) {
      const { error } = runScript(`(function () { for (let all = [], i = 0; ; i++) ${growth}; })()`, { sandbox, memoryMb: 1 });
      assert.equal([growth, error.name], [growth, "RangeError"]);
    }
  }
});

test("a worker is terminated in the middle of random programs", async () => {
  const sum = hot((n) => { let total = 0; while (n) total += n--; return total; }, [3]);
  for (let round = 0; round < 6; round++) {
    const worker = new Worker(new URL("native_kills_worker.mjs", import.meta.url), { type: "module" });
    worker.postMessage(1000 * round);
    await new Promise((resolve, reject) => Object.assign(worker, { onmessage: resolve, onerror: reject }));
    await sleep(7 * round);
    worker.terminate();
    assert.equal(sum(1000), 500500);
  }
});
