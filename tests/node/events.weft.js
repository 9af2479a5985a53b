// What node:events and node:diagnostics_channel do over time; basics.test.mjs compares the order of listeners.
import { AsyncLocalStorage } from "node:async_hooks";
import { channel, hasSubscribers, tracingChannel } from "node:diagnostics_channel";
import EventEmitter, { errorMonitor, EventEmitterAsyncResource, getEventListeners, on, once } from "node:events";
import process from "node:process";
import { assert, sleep, test } from "../harness.js";

test("an emitter can be inherited from with call(), or mixed into a function", () => {
  function Old() {
    EventEmitter.call(this);
  }
  Old.prototype = new EventEmitter();
  const seen = [];
  for (const emitter of [new Old(), new Old(), Object.assign(() => {}, EventEmitter.prototype)]) {
    emitter.on("x", (value) => seen.push(value)).emit("x", seen.length);
  }
  assert.equal(seen, [0, 1, 2]);
});

test("an error that nobody listens for is monitored and then thrown", () => {
  const seen = [];
  const emitter = new EventEmitter().on(errorMonitor, (error) => seen.push(String(error)));
  assert.throws(() => emitter.emit("error", new RangeError("r")), "RangeError");
  assert.throws(() => emitter.emit("error", { a: 1 }), /Unhandled error. \({ a: 1 }\)/);
  assert.equal(seen, ["RangeError: r", "[object Object]"]);
});

test("too many listeners give one warning", () => {
  const [warnings, { emitWarning }] = [[], process];
  process.emitWarning = (warning) => warnings.push([warning.name, warning.count]);
  const emitter = new EventEmitter().setMaxListeners(2);
  for (let i = 0; i < 5; i++) emitter.prependListener("x", () => {});
  process.emitWarning = emitWarning;
  assert.equal(warnings, [["MaxListenersExceededWarning", 3]]);
});

test("a listener's rejection becomes an error if the emitter captures them", async () => {
  const emitter = new EventEmitter({ captureRejections: true }).on("x", () => Promise.reject("late"));
  emitter.emit("x");
  assert.equal(await once(emitter, "error"), ["late"]);
});

test("once() ends with the event, an error or an abort, and leaves no listener", async () => {
  const [emitter, controller] = [new EventEmitter(), new AbortController()];
  const wait = () => once(emitter, "x", { signal: controller.signal });
  const arrived = wait();
  assert.equal(getEventListeners(controller.signal, "abort").length, 1);
  emitter.emit("x", 1, 2);
  assert.equal(await arrived, [1, 2]);
  const failed = wait();
  emitter.emit("error", new RangeError());
  await assert.rejects(failed, "RangeError");
  const aborted = wait();
  controller.abort();
  await assert.rejects(aborted, "AbortError");
  assert.equal([emitter.eventNames(), getEventListeners(controller.signal, "abort")], [[], []]);
});

test("on() pauses its source while events pile up, and gives them all before it ends", async () => {
  const log = [];
  const source = Object.assign(new EventEmitter(), { pause: () => log.push("pause"), resume: () => log.push("resume") });
  const events = on(source, "x", { highWaterMark: 2, close: ["end"] });
  for (const value of [1, 2, 3]) source.emit("x", value);
  source.emit("end");
  for await (const [value] of events) log.push(value);
  assert.equal([log, source.eventNames()], [["pause", 1, 2, "resume", 3], []]);
});

test("an EventEmitterAsyncResource calls listeners in the context in which it was made", () => {
  const [storage, seen] = [new AsyncLocalStorage(), []];
  const emitter = storage.run("made", () => new EventEmitterAsyncResource({ name: "Q" })).on("x", () => seen.push(storage.getStore()));
  storage.run("emitted", () => emitter.emit("x"));
  assert.equal(seen, ["made"]);
});

test("a channel's subscribers and stores count as observers", () => {
  const [named, storage, seen] = [channel("c"), new AsyncLocalStorage(), []];
  assert.equal([named.hasSubscribers, hasSubscribers("c")], [false, false]);
  named.bindStore(storage, (message) => message * 2);
  assert.equal([named.hasSubscribers, hasSubscribers("c")], [true, true]);
  named.subscribe((message, name) => seen.push([message, name, storage.getStore()]));
  assert.equal([named.runStores(2, () => storage.getStore()), seen], [4, [[2, "c", 4]]]);
});

test("a trace publishes its stages in order", async () => {
  const [tracer, log] = [tracingChannel("t"), []];
  const note = (stage) => [stage, ({ result, error }) => log.push(`${stage} ${result ?? error ?? ""}`.trim())];
  tracer.subscribe(Object.fromEntries(["start", "end", "asyncStart", "asyncEnd", "error"].map(note)));
  assert.equal([tracer.traceSync(() => 1), log.splice(0)], [1, ["start", "end 1"]]);
  await tracer.tracePromise(() => Promise.reject("no")).catch(() => log.push("caught"));
  assert.equal(log.splice(0), ["start", "end", "error no", "asyncStart no", "asyncEnd no", "caught"]);
  tracer.traceCallback((done) => queueMicrotask(() => done(null, 2)), -1, {}, undefined, () => log.push("called"));
  await sleep();
  assert.equal(log, ["start", "end", "asyncStart 2", "called", "asyncEnd 2"]);
});
