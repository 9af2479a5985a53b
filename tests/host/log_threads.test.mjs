// The log, while several threads write to it.
import assert from "node:assert/strict";
import { test } from "node:test";
import { eventually } from "../support/weft.mjs";
import { askAll, handler, host, inParallel, message } from "./support.mjs";

test("lines that follow from each other keep their order across threads", async (t) => {
  const names = ["a", "b", "c", "d"];
  const source = handler(`console.log("step", path); return new Response("ok");`);
  const server = await host(t, Object.fromEntries(names.map((name) => [`${name}.js`, source])), [], { threads: 4 });
  const steps = Array.from({ length: 4000 }, (_, i) => `/${i}`);
  await askAll(server.port, steps.map((step, i) => message(names[i % 4], "", step)));
  await server.stop();
  assert.deepEqual(server.output.stdout.match(/(?<=: step )\S+/g), steps);
});

test("while nobody reads the log, a tenant that floods it leaves room for another's lines", async (t) => {
  const source = handler(`return new Response("ok");`);
  const quiet = handler(`console.log("quiet", path); return new Response("ok");`);
  const server = await host(t, { "noisy.js": source, "quiet.js": quiet }, ["--access-log"], { threads: 1 });
  await server.logged(/metrics on/);
  server.child.stdout.pause();
  // Access lines are exempt from the limit on a tenant's rate, so only its share holds them back.
  await inParallel(20, 4, () => askAll(server.port, Array(40).fill(message("noisy", "", `/${"x".repeat(20000)}`))));
  assert.ok((await server.metric("log_lines_dropped_total")) > 0);
  const paths = Array.from({ length: 500 }, (_, i) => `/${i}`);
  await askAll(server.port, paths.map((target) => message("quiet", "", target)));
  server.child.stdout.resume();
  await eventually(() => server.output.stdout.includes("quiet /499"));
  assert.deepEqual(server.output.stdout.match(/(?<=: quiet )\S+/g), paths);
  await server.logged(/dropped \d+ lines, as the log is not read fast enough/);
});
