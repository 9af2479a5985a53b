import fs from "node:fs";
import path from "node:path";
import { serving } from "../contenders.mjs";
import { askEach } from "../load.mjs";
import { cpuStopwatch } from "../processes.mjs";
import { race } from "../race.mjs";
import { bundle, HELLO, scratch, tenantsOf } from "../workloads.mjs";

/** A top-level variable, and a function that calls the one before it. @param {number} i */
const declarations = (i) => `var v${i} = ${i};
function f${i}(a, b) {
  if (typeof a !== "string") throw new TypeError("bad argument ${i}");
  const out = [];
  for (const x of b) out.push({ key: a, value: x + v${i} });
  return f${Math.max(i - 1, 0)}(a, out);
}
`;

/** @type {Record<string, (code: string) => string>} */
const FORMS = {
  "top-level names": (code) => code,
  "one line, in one function": (code) => `(() => {${code.replace(/\n */g, "")}})();`,
};

/** @param {string} form @param {number} megabytes @returns {string} a folder with that one tenant */
function tenant(form, megabytes) {
  let code = "";
  for (let i = 0; code.length < megabytes * 1e6; i++) code += declarations(i);
  const file = path.join(scratch, "large.js");
  fs.writeFileSync(file, FORMS[form](code) + fs.readFileSync(bundle(HELLO.name), "utf8"));
  return tenantsOf(file, 1);
}

/** @type {import("../race.mjs").Benchmark} */
export default {
  about: "the CPU time to load a bundle of 10 MB and answer, beside one of 1 MB",
  async run(settings) {
    const tables = [];
    for (const form of Object.keys(FORMS)) {
      /** @type {Record<string, string>} */
      const folders = { "weft, 10 MB": tenant(form, 10), "weft, 1 MB": tenant(form, 1) };
      tables.push(...await race(settings, Object.keys(folders), (label) =>
        serving("weft", { source: folders[label] }, async (server) => {
          const used = cpuStopwatch(server.pid);
          await askEach(server, HELLO);
          return [[{ title: `a bundle with ${form}`, unit: "CPU ms to load and first answer", better: "lower" }, 1000 * used()]];
        })));
    }
    return tables;
  },
};
