// What `weft check` says of projects, and of scripts that have strayed from theirs.
import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { says } from "../host/support.mjs";
import { built, check, config } from "./deploying.mjs";

const OK = [0, "ok: 1 tenant loads"];

describe("weft check", { concurrency: true }, () => {
  test("lists every missing binding, module and export at once", async (t) => {
    const [status, ...lines] = await check(t, {
      "wrangler.json": built({ vectorize: [{ binding: "V", index_name: "v" }] }),
      "out/index.js": `
        import "node:nothing"; import * as again from "node:nothing"; import "./gone.js";
        import { once, twice } from "node:events"; import { env, nope } from "cloudflare:workers";
        import all, { a, b, c, EventEmitter } from "./barrel.js"; export { d } from "./a.js"; import { x } from "./j.json";
        export default { fetch: () => import("./late.js").catch(() => import("./optional.js")) };`,
      "out/barrel.js": 'export * from "./a.js"; export * from "./barrel.js"; export * from "node:events"; export * as b from "./a.js";',
      "out/a.js": "export const a = 1; export default 2;",
      "out/j.json": '{"x":1}',
      "out/late.js": 'import { e } from "./a.js"; import "cloudflare:nothing";',
    });
    assert.equal(status, 1);
    assert.match(lines[0], /^wrangler\.json:6: 'vectorize' is not supported/);
    assert.deepEqual(lines.slice(1).map((line) => line.replace(/(nothing'):.*/, "$1")), [
      "out/index.js: cannot import 'node:nothing'",
      "cannot read out/gone.js: No such file or directory",
      "out/late.js: cannot import 'cloudflare:nothing'",
      "out/index.js: './a.js' has no export named 'd'",
      "out/index.js: './barrel.js' has no export named 'c'",
      "out/index.js: './barrel.js' has no export named 'default'",
      "out/index.js: './j.json' has no export named 'x'",
      "out/index.js: 'cloudflare:workers' has no export named 'nope'",
      "out/index.js: 'node:events' has no export named 'twice'",
      "out/late.js: './a.js' has no export named 'e'",
    ]);
  });

  test("fails a script that would not get the bindings of the config beside it", async (t) => {
    const files = { "wrangler.json": config({ main: "src/index.ts", vars: { A: "1", B: "2" } }), "dist/index.js": says("") };
    assert.deepEqual(await check(t, files, "dist/index.js", ["--env", "A=1"]), [
      1, "dist/index.js is served without wrangler.json, so it lacks the bindings B; serve the project",
    ]);
    assert.deepEqual(await check(t, files, "dist/index.js", ["--env", "A=1", "--env", "B=2"]), OK);
    assert.deepEqual(await check(t, { ...files, "wrangler.json": config({ main: "src/index.ts" }) }, "dist/index.js"), OK);
    const unsupported = config({ main: "a.js", vectorize: [{ binding: "V", index_name: "v" }] });
    assert.match((await check(t, { "wrangler.json": unsupported, "a.js": says("") }, "a.js")).join("\n"), /^1\n.*served without.*\n.*'vectorize' is not supported/);
  });

  test("fails a tenant whose bundle is served in place of its project", async (t) => {
    const sources = config({ main: "src/index.ts", vars: { A: "1" } });
    const [status, ...lines] = await check(t, { "a.js": says(""), "a/wrangler.json": sources, "b/index.js": says(""), "b/wrangler.json": sources });
    assert.deepEqual([status, ...lines.sort()], [
      1,
      "2 of 2 tenants failed to load",
      "a.js is served without a/wrangler.json, so it lacks the bindings A; serve the project",
      "b/index.js is served without b/wrangler.json, so it lacks the bindings A; serve the project",
    ]);
  });

  test("passes a project of many modules in a long chain and a wide barrel", async (t) => {
    const files = { "wrangler.json": built(), "out/chain200.js": "export const end = 1;" };
    const names = Array.from({ length: 200 }, (_, i) => `m${i}`);
    for (const [i, name] of names.entries()) {
      files[`out/${name}.js`] = `export const ${name} = 1;`;
      files[`out/chain${i}.js`] = `export { end } from "./chain${i + 1}.js";`;
    }
    files["out/barrel.js"] = names.map((name) => `export * from "./${name}.js";`).join("");
    files["out/index.js"] = `import { ${names} } from "./barrel.js"; export const late = () => import("./chain0.js"); ${says("")}`;
    assert.deepEqual(await check(t, files), OK);
  });
});
