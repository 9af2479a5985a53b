// Wherever a sandbox runs out of memory, only that run fails.
import { runScript } from "weft:sandbox";
import { assert, test } from "../harness.js";

const range = (count, make) => Array.from({ length: count }, (_, i) => make(i));

const programs = {
  compiling: range(3000, (i) => `{ let v = ${i}; for (const x of [1]) try { v += x; } finally { () => v; } }`).join(""),
  "compiling a pattern": `new RegExp("${range(250, (i) => `(?<g${i}>\\\\p{L})`).join("|")}", "diu").exec("€")`,
  replacing: "'a1'.repeat(9000).replace(/(?<letter>a)(1)/g, (...all) => all.length).split(/(6)/); 0",
  "writing stacks": "Array.from({ length: 1500 }, () => new Error('m')).map((error) => error.stack); 0",
  "compiling at a first call": `function late(a) { ${range(2000, (i) => `for (const x of [${i}]) a = () => a + x;`).join("")} } late(0)`,
  "building built-ins": "for (const name of Object.getOwnPropertyNames(globalThis)) globalThis[name]; Array(2e4).fill(0)",
  binding: "Math.max.bind(null, ...Array(20000).fill(0)); 0",
  awaiting: "for (let i = 0; i < 2000; i++) (async () => { await { then: (f) => f() }; })()",
  "parsing JSON": "JSON.parse(`[${'{\"a\":[1]},'.repeat(4000)}0]`); 0",
};

for (const [name, source] of Object.entries(programs)) {
  test(`running out while ${name} fails the run with a RangeError`, () => {
    let failures = 0;
    for (let memoryMb = 0.01; ; memoryMb *= 1.25) {
      const { ok, error } = runScript(source, { sandbox: true, memoryMb });
      if (ok) break;
      assert.match(`${error.name}: ${error.message}`, /^RangeError: .*memory/);
      failures++;
    }
    assert(failures > 5, `only ${failures} runs failed`);
  });
}

test("a sandbox that is compiling may run out of the memory of the sandbox around it", () => {
  const source = `runScript(${JSON.stringify(programs.compiling)}, { sandbox: true })`;
  for (const memoryMb of [0.5, 0.7, 1, 1.4, 2]) {
    const { error } = runScript(source, { sandbox: true, memoryMb });
    assert.match(`${error.name}: ${error.message}`, /^RangeError: .*memory/);
  }
});
