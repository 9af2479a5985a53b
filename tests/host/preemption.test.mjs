// The timer signal sets a tenant aside inside a built-in that never polls.
import assert from "node:assert/strict";
import { test } from "node:test";
import { SANITIZED, eventually } from "../support/weft.mjs";
import { COUNTER, handler, host } from "./support.mjs";

// The search compares 2 million characters at each of 4 million places, which takes hours. Both
// strings are made flat beforehand, so that the call has nothing else to do.
const STUCK = handler(`
  console.log("entering");
  text.indexOf(word);
  console.log("left");
  return new Response("done");`, `
  const flat = (rope) => JSON.parse(JSON.stringify(rope)), half = "a".repeat(2 << 20);
  const text = flat(half.repeat(4)), word = flat(half + "b" + half);`);
const DAY_MS = "86400000";

const skip = SANITIZED && "a sanitizer cannot follow a switch of stacks inside a signal handler";

test("a neighbour is answered while a tenant on its thread is inside one built-in", { skip }, async (t) => {
  // With a second thread, the neighbour would need no preemption.
  const server = await host(t, { "stuck.js": STUCK, "neighbour.js": COUNTER }, ["--cpu-ms", DAY_MS, "--wall-ms", DAY_MS], { threads: 1 });
  // A drain would wait for the search.
  server.expectedExit = "SIGKILL";
  try {
    const events = [];
    const ask = (name) => server.get(name).catch(({ code }) => code).then((answer) => events.push(`${name}: ${answer}`));

    await ask("neighbour");
    ask("stuck");
    await server.logged(/entering/);
    for (const count of [2, 3, 4]) {
      // Once it has computed some more, it is past any poll between its log line and the search.
      const before = server.cpuSeconds();
      await eventually(() => server.cpuSeconds() > before + 0.05, "the search went on");
      ask("neighbour");
      await eventually(() => events.length >= count, "the neighbour was answered during the search");
    }
    assert.deepEqual(events, [1, 2, 3, 4].map((count) => `neighbour: 200 ${count}`));
    assert.deepEqual(server.log.match(/entering|left/g), ["entering"]);
  } finally {
    server.child.kill("SIGKILL");
  }
});
