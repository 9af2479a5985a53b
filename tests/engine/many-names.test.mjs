// Programs past every 16-bit limit. Were a search among names linear, each would take minutes.
import assert from "node:assert/strict";
import test from "node:test";
import { run, tempDir } from "../support/weft.mjs";

const COUNT = 66_000;
const LAST = COUNT - 1;
const each = (write, count = COUNT, between = "") => Array.from({ length: count }, (_, i) => write(i)).join(between);

async function printed(t, files) {
  const { code, stdout, stderr } = await run(["run", "main.js"], { cwd: tempDir(t, files) });
  assert.deepEqual([code, stderr], [0, ""]);
  return stdout.trim();
}

const outcomes = (t, sources) =>
  printed(t, {
    "main.js": `for (const source of ${JSON.stringify(sources)}) {
      try { console.log(String((0, eval)(source))); } catch (error) { console.log(String(error)); } }`,
  }).then((text) => text.split("\n"));

test("a module may declare, export and import any number of names", async (t) => {
  const files = {
    "many.js": `export let ${each((i) => `v${i}=${i}`, COUNT, ",")}; export function bump() { return ++v${LAST}; }`,
    "main.js": `import { ${each((i) => `v${i},`)} bump } from "./many.js"; console.log(v0, bump(), v${LAST});`,
  };
  assert.equal(await printed(t, files), `0 ${COUNT} ${COUNT}`);
});

test("a function may have any number of variables, and an inner one may capture them all", async (t) => {
  const source = `(function self() {
    const seen = [], early = () => late;
    let ${each((i) => `v${i}=1`, COUNT, ",")};
    try { early(); } catch (error) { seen.push(error.message); }
    try { late = 1; } catch (error) { seen.push(error.name); }
    let late = 2;
    for (let i = 0; i < 2; i++) seen.push(() => i);
    const sum = () => (v${LAST} += late, ${each((i) => `v${i}`, COUNT, "+")});
    function hoisted() { return typeof self; }
    return [seen[0], seen[1], seen[2](), seen[3](), sum(), v${LAST}, this.a, arguments[0], hoisted()];
  }).call({ a: "this" }, "argument")`;
  assert.deepEqual(await outcomes(t, [source]), [`late is not initialized,ReferenceError,0,1,${COUNT + 2},3,this,argument,function`]);
});

test("scopes, chains, a script's names and calls may be many", async (t) => {
  const call = (count) => `((...all) => all.length + all.at(-1))(${each(() => "1", count, ",")})`;
  const sources = [
    `(() => { let a = 1; ${each(() => "{;}")} { let a = 2; return (() => a)(); } })()`,
    `((a) => { ${each((i) => `if (a === ${i}) return ${i};`, 10_000, "else ")} })(9999)`,
    `var ${each((i) => `g${i}`, COUNT, ",")} = 3; (() => g${LAST})()`,
    call(65_535),
    call(65_536),
  ];
  assert.deepEqual(await outcomes(t, sources), ["2", "9999", "3", "65536", "SyntaxError: Too many arguments in function call (only 65535 allowed)"]);
});

test("a limit that remains is named", async (t) => {
  const sources = [`(() => { var ${each((i) => `v${i}`, COUNT, ",")}; eval("v0"); })`, `String.raw\`${each(() => "${1}")}\``];
  assert.deepEqual(await outcomes(t, sources), [
    "RangeError: a function that has 'with', 'using' or a direct eval may have at most 65534 variables",
    "SyntaxError: Too many arguments in function call (only 65535 allowed)",
  ]);
});
