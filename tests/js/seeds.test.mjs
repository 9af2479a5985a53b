// Nothing is seeded from the clock.
import assert from "node:assert/strict";
import test from "node:test";
import { handler, host } from "../host/support.mjs";
import { ROOT, SANITIZED, run, start, tempDir } from "../support/weft.mjs";

const skip = SANITIZED && "a sanitizer must be the first library";

async function stillClock(t) {
  const library = `${tempDir(t)}/clock.so`;
  assert.equal((await start("cc", ["-shared", "-fPIC", `${ROOT}/tests/js/still_clock.c`, "-o", library]).exited).code, 0);
  return { LD_PRELOAD: library };
}

function assertAllDiffer(numbers, count) {
  assert.equal(new Set(numbers.map(parseFloat).filter((number) => number >= 0 && number < 1)).size, count, String(numbers));
}

test("realms and processes that start together have their own random numbers", { skip }, async (t) => {
  const cwd = tempDir(t, {
    "main.js": `import { runScript } from "weft:sandbox";
      console.log(Math.random());
      console.log(new ShadowRealm().evaluate("Math.random()"));
      console.log(runScript("Math.random()").result);
      new Worker("worker.js").onmessage = ({ data }) => console.log(data);`,
    "worker.js": "postMessage(Math.random())",
  });
  const env = await stillClock(t);
  const runs = await Promise.all([1, 2].map(() => run(["run", "main.js"], { cwd, env })));
  assertAllDiffer(runs.flatMap(({ stdout }) => stdout.split("\n")), 8);
});

test("tenants that start together have their own random numbers, under the lockdown", { skip }, async (t) => {
  const source = handler("return Response.json([first, Math.random()]);", "const first = Math.random();");
  const server = await host(t, { "a.js": source, "b.js": source, "c.js": source }, [], { env: await stillClock(t) });
  const answers = await Promise.all(["a", "b", "c"].map((name) => server.request(name)));
  assertAllDiffer(answers.flatMap(({ body }) => JSON.parse(body)), 6);
});

test("one realm's methods find the keys in another realm's map", async (t) => {
  const main = `import { runScript } from "weft:sandbox";
    const map = new Map(Array.from({ length: 100 }, (_, i) => [i, i]));
    console.log(runScript("[...map.keys()].filter((key) => Map.prototype.has.call(map, key)).length", { globals: { map } }).result);`;
  const { stdout, stderr } = await run(["run", "main.js"], { cwd: tempDir(t, { "main.js": main }) });
  assert.equal(stdout + stderr, "100\n");
});
