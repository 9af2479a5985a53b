// Import attributes are enforced wherever modules are loaded.
import assert from "node:assert/strict";
import test from "node:test";
import { host } from "../host/support.mjs";
import { run, tempDir } from "../support/weft.mjs";

const NOT_JSON = /^TypeError: cannot import '[^']+' from .+: its type is given as 'json', but its name does not end in \.json$/;

// Modules that each import something in one way, and the outcome: a default export, or an error.
const cases = [
  [`export { default } from "./data.json" with { type: "json" }`, /^\[1\]$/],
  [`export { default } from "./data.json"`, /^\[1\]$/],
  [`export { default } from "./loud.JSON" with { "type": "json" }`, /^\[2\]$/],
  [`export { default } from "./loaded.js" with {}`, /^3$/],
  [`import a from "./data.json"; export default a === (await import("./data.json", { with: { type: "json" } })).default`, /^true$/],
  [`import "./code.js" with { type: "json" }`, NOT_JSON],
  [`export * from "./code.js" with { type: "json" }`, NOT_JSON],
  [`await import("./code.js", { with: { type: "json" } })`, NOT_JSON],
  [`await import("./code.js?.json", { with: { type: "json" } })`, NOT_JSON],
  [`import "./loaded.js"; import a from "./loaded.js" with { type: "json" }`, NOT_JSON],
  [`import "./loaded.js"; await import("./loaded.js", { with: { type: "json" } })`, NOT_JSON],
  [`import "./code.JSON" with { type: "json" }`, /SyntaxError/],
  [`import "./code.js" with { colour: "red" }`, /SyntaxError: unknown import attribute 'colour'; the only one is 'type'$/],
  [`import "./data.json" with { type: "json", Type: "json" }`, /SyntaxError: unknown import attribute 'Type'/],
  [`await import("./code.js", { with: { colour: "red" } })`, /^TypeError: unknown import attribute 'colour'/],
  [`import "./code.js" with { type: "javascript" }`, /TypeError: cannot import a module of type 'javascript': the only type is 'json'/],
  [`await import("./data.json", { with: { type: "JSON" } })`, /^TypeError: cannot import a module of type 'JSON'/],
  [`await import("./data.json", { with: { type: "json\\0" } })`, /^TypeError: cannot import a module of type/],
];

const files = {
  ...Object.fromEntries(cases.map(([source], i) => [`case${i}.js`, source])),
  "data.json": "[1]",
  "loud.JSON": "[2]",
  "loaded.js": "export default 3",
  "code.js": "globalThis.ran = true",
  "code.JSON": "globalThis.ran = true",
  "all.js": `const outcomes = [];
    Object.prototype.type = "inherited";
    for (const load of [${cases.map((_, i) => `() => import("./case${i}.js")`)}]) {
      outcomes.push(await load().then((module) => JSON.stringify(module.default), String));
    }
    delete Object.prototype.type;
    export default JSON.stringify({ outcomes, ran: "ran" in globalThis });`,
};

function check(text) {
  const { outcomes, ran } = JSON.parse(text);
  cases.forEach(([source, expected], i) => assert.match(String(outcomes[i]), expected, `${source} gave ${outcomes[i]}`));
  assert.equal(ran, false);
}

for (const [place, main] of Object.entries({
  "a script": `console.log((await import("./all.js")).default)`,
  "a worker": `new Worker("worker.js", { type: "module" }).onmessage = ({ data }) => console.log(data)`,
  "a ShadowRealm": `console.log(await new ShadowRealm().importValue("./all.js", "default"))`,
})) {
  test(`import attributes are enforced in ${place}`, async (t) => {
    const cwd = tempDir(t, { ...files, "main.js": main, "worker.js": `import text from "./all.js"; postMessage(text)` });
    const { code, stdout, stderr } = await run(["run", "main.js"], { cwd });
    assert.deepEqual([code, stderr], [0, ""]);
    check(stdout);
  });
}

test("import attributes are enforced in a hosted function", async (t) => {
  const index = `export default { fetch: async () => new Response((await import("./all.js")).default) }`;
  const folder = Object.entries({ ...files, "index.js": index }).map(([name, text]) => [`a/${name}`, text]);
  const server = await host(t, Object.fromEntries(folder), ["--cpu-ms", "10000"]);
  check((await server.request("a")).body);
});

test("a JSON module calls no script, and one of weft's own modules is not JSON", async (t) => {
  const main = `JSON.parse = () => "replaced";
    console.log((await import("./data.json", { with: { type: "json" } })).default);
    console.log(await import("weft:process", { with: { type: "json" } }).then(() => "loaded", (error) => error.name));`;
  const { stdout } = await run(["run", "main.js"], { cwd: tempDir(t, { "main.js": main, "data.json": "7" }) });
  assert.equal(stdout, "7\nTypeError\n");
});
