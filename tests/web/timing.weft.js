import { runScript } from "weft:sandbox";
import { assert, sleep, test } from "../harness.js";

const spin = (ms) => {
  for (const end = performance.now() + ms; performance.now() < end; );
};

test("among many timers, exactly the cleared ones do not fire", async () => {
  const fired = [];
  const ids = Array.from({ length: 5000 }, (_, i) => setTimeout(() => fired.push(i)));
  ids.forEach((id, i) => i % 3 && clearInterval(id));
  for (const unknown of [undefined, "x", -1, ids[0] + 2 ** 14]) clearTimeout(unknown);
  await sleep();
  assert.equal(new Set(ids).size, 5000);
  assert.equal(fired, ids.map((_, i) => i).filter((i) => i % 3 === 0));
});

test("a timer gets its arguments and the global, or evaluates a string", async () => {
  let got;
  setTimeout(function (...args) { got = [this === globalThis, args]; }, 0, 1, 2);
  setTimeout("globalThis.evaluated = true");
  await sleep();
  assert.equal([got, globalThis.evaluated], [[true, [1, 2]], true]);
});

test("a timeout is a minimum", async () => {
  for (const delay of [1, 2, 7]) {
    const start = performance.now();
    await sleep(delay);
    assert(performance.now() - start >= delay);
  }
});

test("an ended nested run's timers do nothing", async () => {
  const { result } = runScript("setTimeout");
  let fired = false;
  result(() => (fired = true));
  await sleep(2);
  assert.equal(fired, false);
});

test("a change of priority moves a signal's tasks, keeping the order of posting", async () => {
  const controller = new TaskController({ priority: "background" });
  const follower = TaskSignal.any([], { priority: controller.signal });
  const log = [];
  const post = (name, options) => scheduler.postTask(() => log.push(name), options);
  controller.signal.onprioritychange = (event) => log.push(`was ${event.previousPriority}`);
  const all = [post("a", { signal: controller.signal }), post("b"), post("c", { signal: follower }), post("d", { signal: controller.signal, priority: "background" }), post("e")];
  controller.setPriority("user-visible");
  await Promise.all(all);
  assert.equal(log, ["was background", "a", "b", "c", "e", "d"]);
});

test("a posted task settles with its callback, or with its signal's reason", async () => {
  const controller = new TaskController();
  const { signal } = controller;
  const aborted = [scheduler.postTask(assert, { signal }), scheduler.postTask(assert, { signal, delay: 1e9 })];
  controller.abort(new RangeError());
  await Promise.all([...aborted, scheduler.postTask(assert, { signal })].map((each) => assert.rejects(each, "RangeError")));
  assert.equal(await scheduler.postTask(() => 4, { delay: 1 }), 4);
  await assert.rejects(scheduler.postTask(() => null.x), "TypeError");
  await assert.rejects(scheduler.postTask(() => {}, { priority: "soon" }), /TypeError: 'soon'/);
});

test("a posted task's promise is settled after the checkpoint that follows its callback", async () => {
  async function order(callback) {
    const log = [];
    const controller = new AbortController();
    const steps = () => {
      Promise.resolve().then(() => log.push(1)).then(() => log.push(2)).then(() => log.push(3));
      return callback(controller, log);
    };
    await scheduler.postTask(steps, { signal: controller.signal }).then(() => log.push("resolved"), () => log.push("rejected"));
    await sleep(0);
    return log.join();
  }
  assert.equal(await order(() => {}), "1,2,3,resolved");
  assert.equal(await order(() => null.x), "1,2,3,rejected");
  assert.equal(await order((_, log) => ({ get then() { return log.push("then"); } })), "1,2,3,then,resolved");
  assert.equal(await order((controller) => queueMicrotask(() => controller.abort())), "1,2,rejected,3");
});

test("a continuation inherits its task's priority and signal, across any await", async () => {
  const controller = new TaskController({ priority: "background" });
  const log = [];
  const task = scheduler.postTask(async () => {
    for (const round of [1, 2]) {
      await sleep(1);
      scheduler.postTask(() => log.push(`visible ${round}`));
      await scheduler.yield();
      log.push(`continued ${round}`);
    }
    controller.abort();
    await scheduler.yield();
  }, { signal: controller.signal });
  await assert.rejects(task, "AbortError");
  assert.equal(log, ["visible 1", "continued 1", "visible 2", "continued 2"]);
  // What merely awaited the task inherits nothing.
  await scheduler.yield();
});

test("an idle callback waits for other tasks, unless it times out", async () => {
  const log = [];
  cancelIdleCallback(requestIdleCallback(() => log.push("cancelled")));
  const idle = new Promise(requestIdleCallback).then((deadline) => log.push(`idle ${deadline.didTimeout}`));
  requestIdleCallback((deadline) => log.push(`timed out ${deadline.didTimeout} ${deadline.timeRemaining()}`), { timeout: 1 });
  while (!log.length) await scheduler.yield();
  await idle;
  assert.equal(log, ["timed out true 0", "idle false"]);
});

test("a timer that is due comes before an idle callback", async () => {
  const log = [];
  setTimeout(() => log.push("timer"));
  await new Promise(requestIdleCallback);
  assert.equal(log, ["timer"]);
});

test("a frame's callbacks share a time, with a checkpoint after each", async () => {
  const log = [];
  const times = [];
  await new Promise((resolve) => {
    requestAnimationFrame((time) => {
      times.push(time);
      cancelAnimationFrame(cancelled);
      queueMicrotask(() => log.push("microtask"));
      requestAnimationFrame((next) => resolve(times.push(next)));
    });
    const cancelled = requestAnimationFrame(() => log.push("cancelled"));
    requestAnimationFrame((time) => (times.push(time), log.push("last")));
  });
  assert.equal([log, times[0] === times[1], times[2] > times[1]], [["microtask", "last"], true, true]);
});

test("measures go between marks and times", () => {
  performance.mark("b", { startTime: 30 });
  performance.mark("a", { startTime: 10, detail: { n: 1 } });
  const spans = [["a", "b"], [{ start: "a", duration: 5 }], [{ end: 50, duration: 5 }], [undefined, "a"]]
    .map((args) => performance.measure("m", ...args)).map(({ startTime, duration }) => [startTime, duration]);
  assert.equal(spans, [[10, 20], [10, 5], [45, 5], [0, 10]]);
  assert.equal(performance.getEntriesByType("mark")[0].toJSON(), { name: "a", entryType: "mark", startTime: 10, duration: 0, detail: { n: 1 } });
  performance.clearMarks("a");
  performance.clearMeasures();
  assert.equal(performance.getEntries().map(({ name }) => name), ["b"]);
  assert.throws(() => performance.measure("m", "a"), /SyntaxError: .*'a'/);
  assert.throws(() => performance.measure("m", { start: 1, end: 2, duration: 1 }), "TypeError");
  assert.throws(() => performance.mark("m", { startTime: -1 }), "TypeError");
});

const observed = (options, steps) => new Promise((resolve) => {
  new PerformanceObserver((list, observer) => (observer.disconnect(), resolve(list.getEntries()))).observe(options);
  steps();
});

test("an observer gets a task's entries together, with the buffered ones if it asks", async () => {
  const entries = await observed({ type: "mark", buffered: true }, () => (performance.mark("c", { startTime: 40 }), performance.measure("m")));
  assert.equal(entries.map(({ name }) => name), ["b", "c"]);
});

test("a task is long together with its microtasks", async () => {
  await sleep();
  const [entry] = await observed({ type: "longtask" }, () => (spin(30), queueMicrotask(() => spin(30))));
  assert.equal([entry.entryType, entry.name, entry.duration >= 60], ["longtask", "self", true]);
});
