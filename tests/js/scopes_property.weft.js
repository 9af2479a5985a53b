// Random programs of nested runs, handed-over promises, thenables and failures run twice: for real,
// and on a plain model of the scope rules. Each job notes the run that is innermost when it runs.
import { runScript } from "weft:sandbox";
import { assert, sleep, test } from "../harness.js";

function generator(seed) {
  return (below) => {
    seed = (Math.imul(seed, 1664525) + 1013904223) >>> 0;
    return (seed >>> 8) % below;
  };
}

const PROMISES = 6;

function makeProgram(random) {
  let label = 0;
  function block(depth) {
    return Array.from({ length: depth > 4 ? 0 : 1 + random(depth ? 4 : 10) }, () => {
      const kind = ["create", "then", "await", "then", "resolve", "reject", "thenable", "job", "run", "run"][random(10)];
      const body = ["create", "resolve", "reject"].includes(kind) ? [] : block(depth + 1);
      return { kind, body, label: label++, promise: random(PROMISES), fails: random(4) === 0 };
    });
  }
  return block(0);
}

// A child's source is this function, so that its promises and functions are of its own realm.
function perform(steps, world, run) {
  for (const step of steps) {
    const job = () => (world.trace.push(`${step.label} in ${world.runs.at(-1)}`), perform(step.body, world, run));
    if (step.kind === "create" || !world.promises[step.promise]) {
      world.promises[step.promise] = Promise.withResolvers();
      world.promises[step.promise].promise.catch(() => {});
    }
    const { promise, resolve, reject } = world.promises[step.promise];
    if (step.kind === "then") promise.then(job, job);
    if (step.kind === "await") (async () => { try { await promise; } catch {} job(); })();
    if (step.kind === "resolve") resolve();
    if (step.kind === "reject") reject();
    if (step.kind === "thenable") resolve({ then: (settle) => (job(), settle()) });
    if (step.kind === "job") queueMicrotask(job);
    if (step.kind === "run") {
      world.runs.push(step.label);
      const source = `(${perform})(step.body, world, runScript); if (step.fails) throw 0;`;
      const { ok } = run(source, { globals: { step, world } });
      world.trace.push(`${world.runs.pop()} ${ok}`);
    }
  }
}

function model(program) {
  const trace = [];
  const promises = [];
  const stack = [{ label: "top", jobs: [] }];
  let discarded = 0;
  const enqueue = (owner, job) => (stack.includes(owner) ? owner : stack.at(-1)).jobs.push(job);
  const drain = () => {
    while (stack.at(-1).jobs.length) stack.at(-1).jobs.shift()();
  };
  const settle = (promise) => {
    promise.settled = true;
    for (const [owner, job] of promise.reactions.splice(0)) enqueue(owner, job);
  };
  const react = (promise, job) =>
    promise.settled ? enqueue(stack.at(-1), job) : promise.reactions.push([stack.at(-1), job]);

  function follow(steps, realm) {
    for (const step of steps) {
      const here = stack.at(-1);
      const job = () => (trace.push(`${step.label} in ${stack.at(-1).label}`), follow(step.body, realm));
      if (step.kind === "create" || !promises[step.promise]) promises[step.promise] = { owner: here, realm, reactions: [] };
      const promise = promises[step.promise];
      if (step.kind === "await" && promise.realm !== realm) {
        // Another realm's promise is a mere thenable to `await`, which wraps it in one of its own.
        enqueue(here, () => react(promise, () => enqueue(here, job)));
      } else if (step.kind === "then" || step.kind === "await") {
        react(promise, job);
      } else if (step.kind === "job") {
        enqueue(here, job);
      } else if (step.kind === "run") {
        stack.push({ label: step.label, jobs: [] });
        follow(step.body, step.label);
        if (!step.fails) drain();
        discarded += stack.pop().jobs.length;
        trace.push(`${step.label} ${!step.fails}`);
      } else if (step.kind !== "create" && !promise.resolved) {
        promise.resolved = true;
        if (step.kind === "thenable") enqueue(promise.owner, () => (job(), settle(promise)));
        else settle(promise);
      }
    }
  }

  follow(program, "top");
  drain();
  return { trace, discarded };
}

test("each job runs once in its owner's scope, or is discarded", async () => {
  let ran = 0;
  let discarded = 0;
  for (let seed = 1; seed <= 60; seed++) {
    const program = makeProgram(generator(seed));
    const expected = model(program);
    const world = { trace: [], promises: [], runs: ["top"] };
    perform(program, world, runScript);
    await sleep();
    assert.equal({ seed, trace: world.trace }, { seed, trace: expected.trace });
    ran += expected.trace.length;
    discarded += expected.discarded;
  }
  assert(ran > 1000 && discarded > 50, `the programs are too tame: ${ran} ran, ${discarded} discarded`);
});
