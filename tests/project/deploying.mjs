// What the tests of building projects share.
import fs from "node:fs";
import { run, tempDir } from "../support/weft.mjs";

export const config = (fields) => JSON.stringify({ name: "app", compatibility_date: "2026-01-01", ...fields }, null, 1);
export const built = (fields) => config({ main: "out/index.js", no_bundle: true, ...fields });

// A function that answers with the value of `expression` as JSON.
export const answers = (expression, top = "") =>
  `${top}\nexport default { fetch: async (request, env) => Response.json(${expression}) };`;
export const ok = (value) => `200 ${JSON.stringify(value)}`;

// Runs `weft check` on `target` in a folder of `files`. Gives the status and the lines, without that folder.
export async function check(t, files, target = "", args = [], { prepare, ...options } = {}) {
  const dir = fs.realpathSync(tempDir(t, files));
  prepare?.(dir);
  const { code, stdout, stderr } = await run(["check", `${dir}/${target}`, "--threads=1", ...args], options);
  return [code, ...(stderr + stdout).replaceAll(`${dir}/`, "").replace(/^weft: /gm, "").trimEnd().split("\n")];
}
