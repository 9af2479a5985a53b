// Each trace is Chromium's: what happened, and after how many microtask turns.
import { assert, sleep, test } from "../harness.js";

const endless = (methods) => ({ [Symbol.asyncIterator]: () => ({ next: async () => ({ value: 1 }), ...methods }) });

function traces(name, expected, body) {
  test(name, async () => {
    const trace = [];
    let turn = 0;
    const note = (what) => trace.push(`${what}@${turn}`);
    (function tick() {
      queueMicrotask(() => ++turn < 40 && tick());
    })();
    body(note).then(() => note("done"), (error) => note(`threw ${error}`));
    await sleep();
    assert.equal(trace.join(" "), expected);
  });
}

traces("a throw in for-await waits for return(), whatever comes of that", "closed@3 threw 1@5", async (note) => {
  async function close() {
    await 0;
    await 0;
    note("closed");
    throw 2;
  }
  for await (const value of endless({ return: close })) throw value;
});

traces("a failure of next() does not call return()", "threw 1@2", async (note) => {
  for await (const value of endless({ next: () => Promise.reject(1), return: () => note("closed") })) note(value);
});

traces("a rejection among a plain iterator's values closes it", "closed@1 threw 1@3", async (note) => {
  function* values() {
    try {
      yield Promise.reject(1);
    } finally {
      note("closed");
    }
  }
  for await (const value of values()) note(value);
});

traces("a completed generator answers its whole queue", "0@2 1@3 2@3 3@3 4@4 done@4", (note) => {
  const generator = (async function* () {
    yield;
    yield;
  })();
  ["next", "next", "next", "next", "return"].forEach((method, i) => generator[method]().then(() => note(i)));
  return generator.next();
});

traces("yield* does not await what return() gave", "object@5 done@6", async (note) => {
  const generator = (async function* () {
    yield* endless({ return: () => ({ done: true, value: Promise.resolve(1) }) });
  })();
  await generator.next();
  note(typeof (await generator.return()).value);
});

traces("Promise.try does not wrap a promise", "done@1", () => Promise.try(async () => {}));

traces("a throw in for-await needs no return(), and outlasts a getter that throws", "a@2 b@4 done@5", async (note) => {
  const broken = { next: async () => ({ value: 1 }), get return() { throw "lost"; } };
  for (const [iterable, error] of [[endless({}), "a"], [{ [Symbol.asyncIterator]: () => broken }, "b"]]) {
    try {
      await 0;
      for await (const value of iterable) throw value && error;
    } catch (caught) {
      note(caught);
    }
  }
});

traces("a throw closes nested loops from the inside, one after the other", "inner@2 outer@3 threw 1@5", async (note) => {
  const closing = (name) => endless({ return: async () => note(name) });
  for await (const outer of closing("outer")) for await (const inner of closing("inner")) throw outer && inner;
});

traces("requests that wait behind return() are answered", "1@2 2@2 3@2 done@5", async (note) => {
  const generator = (async function* () {})();
  await Promise.race([generator.return().then(() => note(1)), generator.next().then(() => note(2)), generator.throw().catch(() => note(3))]);
});

// This trace alone is the standard's and not Chromium's, which does not call throw().
traces("yield* passes a return value that rejects on to throw()", "throw 7@3 done@6", async (note) => {
  const generator = (async function* () {
    yield* endless({ throw: (error) => (note(`throw ${error}`), { done: true }) });
  })();
  await generator.next();
  await generator.return(Promise.reject(7));
});
