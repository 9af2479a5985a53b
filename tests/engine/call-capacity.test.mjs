// Calls have the same room wherever script runs, and the memory of a deep stack is given back.
import assert from "node:assert/strict";
import fs from "node:fs";
import test from "node:test";
import { SANITIZED, eventually, run, serve, tempDir, WEFT } from "../support/weft.mjs";

const PROBE = `(() => {
  const count = (n) => (n ? count(n - 1) + 1 : 0);
  let overflow;
  try { count(Infinity); } catch (error) { overflow = error.name; }
  return [count(10000), ((...all) => all.length)(...Array(120000).keys()), overflow].join(" ");
})()`;
const EXPECTED = "10000 120000 RangeError";

test("a nested run, a sandbox and a worker recurse and spread as far", async (t) => {
  const dir = tempDir(t, {
    "worker.js": `postMessage(${PROBE});`,
    "main.js": `import { runScript } from "weft:sandbox";
      const within = (n, options) => (n ? within(n - 1, options) : runScript(${JSON.stringify(PROBE)}, options).result);
      console.log(within(1000, {}));
      console.log(within(1000, { sandbox: true }));
      const worker = new Worker(new URL("worker.js", import.meta.url));
      worker.onmessage = ({ data }) => (console.log(data), worker.terminate());`,
  });
  const { stdout, stderr } = await run(["run", `${dir}/main.js`]);
  assert.deepEqual({ stdout, stderr }, { stdout: `${EXPECTED}\n`.repeat(3), stderr: "" });
});

test("a request recurses and spreads as far, and leaves no deep stack in memory", async (t) => {
  const dir = tempDir(t, { "main.js": `export default { fetch: () => new Response(${PROBE}) };` });
  const { origin, child } = await serve(t, [`${dir}/main.js`, "--threads", "1"]);
  assert.equal(await (await fetch(origin)).text(), EXPECTED);
  // qemu does not pass the advice on, so its stacks cannot be told from other mappings.
  if (SANITIZED || WEFT.includes("/qemu/")) return;
  // Stacks are the mappings of this size that refuse huge pages.
  const STACK = /^Size: +(?:8192|32768) kB\n.*\n.*\nRss: +(\d+) kB\n(?:(?!VmFlags).*\n)*VmFlags:.* nr nh/gm;
  await eventually(() => {
    const resident = [...fs.readFileSync(`/proc/${child.pid}/smaps`, "utf8").matchAll(STACK)].map((match) => match[1]);
    return resident.length && Math.max(...resident) <= 512;
  }, "every stack kept at most 512 KiB");
});
