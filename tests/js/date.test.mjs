// Date's parser, against V8's in the Node that runs this test.
import assert from "node:assert/strict";
import test from "node:test";
import { fileURLToPath } from "node:url";
import { run, start, tempDir } from "../support/weft.mjs";

const SPELLINGS = fileURLToPath(new URL("date_spellings.js", import.meta.url));

async function evaluate(t, expression) {
  const dir = tempDir(t, { "main.js": `console.log(JSON.stringify(${expression}));` });
  const { stdout, stderr } = await run(["run", `${dir}/main.js`], { env: { TZ: "UTC" } });
  assert.equal(stderr, "");
  return JSON.parse(stdout);
}

// The zone shows which texts are local. Its offset is fixed, so that Node's own tzdata plays no part.
test("a text is the date that V8 takes it for, or is refused as there", async () => {
  const options = { env: { TZ: "Etc/GMT-3" } };
  const results = await Promise.all([run(["run", SPELLINGS], options), start(process.execPath, [SPELLINGS], options).exited]);
  const [ours, theirs] = results.map(({ stdout }) => stdout.split("\n"));
  const refused = theirs.filter((line) => line.endsWith("NaN")).length;
  assert.ok(refused > 3000 && theirs.length - refused > 3000, `the corpus has both kinds: ${results[1].stderr}`);
  assert.deepEqual(theirs.flatMap((line, i) => (line === ours[i] ? [] : `V8: ${line}; weft: ${ours[i]}`)).slice(0, 10), []);
});

test("every kind of space separates a date's parts", async (t) => {
  const dates = await evaluate(t, String.raw`[..."\u00a0\u1680\u2009\u202f\u205f\u3000\ufeff"].map((space) => new Date("6/17/2025, 9:41" + space + "PM"))`);
  assert.deepEqual(dates, Array(7).fill("2025-06-17T21:41:00.000Z"));
});

test("a field that is not finite makes the date invalid, after every argument is converted", async (t) => {
  const after = await evaluate(t, `["setHours", "setUTCDate", "setFullYear", "setYear"].flatMap((setter) => [NaN, Infinity].map((value) => {
    const date = new Date(0);
    date[setter](value);
    return date;
  }))`);
  assert.deepEqual(after, Array(8).fill(null));
  const converted = await evaluate(t, `((seen) => {
    const field = (name) => ({ valueOf: () => seen.push(name) });
    return [new Date(NaN, field("month"), field("day")), Date.UTC(2000, Infinity, field("UTC day")), seen];
  })([])`);
  assert.deepEqual(converted, [null, null, ["month", "day", "UTC day"]]);
});
