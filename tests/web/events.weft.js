import { gc } from "weft:debug";
import { assert, sleep, test } from "../harness.js";

// Runs `body`, and returns the errors that it reported.
function reported(body) {
  const events = [];
  const listener = (event) => (event.preventDefault(), events.push(event));
  addEventListener("error", listener);
  body();
  removeEventListener("error", listener);
  return events;
}

test("capturing listeners run first, and a repeated one is added once", () => {
  const target = new EventTarget();
  const log = [];
  const listener = () => log.push("twice");
  target.addEventListener("x", listener);
  target.addEventListener("x", listener);
  target.addEventListener("x", { handleEvent: () => log.push("object") });
  target.addEventListener("x", () => log.push("capture"), true);
  target.addEventListener("x", () => log.push("once"), { once: true });
  target.addEventListener("y", () => log.push("other type"));
  target.dispatchEvent(new Event("x"));
  target.removeEventListener("x", listener, { capture: true });
  target.dispatchEvent(new Event("x"));
  assert.equal(log, ["capture", "twice", "object", "once", "capture", "twice", "object"]);
});

test("a listener removed during a dispatch is skipped, and one added waits for the next", () => {
  const target = new EventTarget();
  const log = [];
  const removed = () => log.push("removed");
  const added = () => log.push("added");
  target.addEventListener("x", () => {
    target.removeEventListener("x", removed);
    target.addEventListener("x", added);
    log.push("first");
  });
  target.addEventListener("x", removed);
  target.dispatchEvent(new Event("x"));
  target.dispatchEvent(new Event("x"));
  assert.equal(log, ["first", "first", "added"]);
});

test("only a cancelable event is cancelled, and not by a passive listener", () => {
  const outcome = (init, options) => {
    const target = new EventTarget();
    target.addEventListener("x", (event) => event.preventDefault(), options);
    return target.dispatchEvent(new Event("x", init));
  };
  assert.equal([outcome({}), outcome({ cancelable: true }), outcome({ cancelable: true }, { passive: true })], [true, false, true]);
});

test("an event knows its target while it is dispatched, and cannot be dispatched twice at once", () => {
  const target = new (class extends EventTarget {})();
  const event = new CustomEvent("x", { detail: 7 });
  let during;
  target.addEventListener("x", function () {
    during = [this === target, event.currentTarget === target, event.eventPhase, event.composedPath().length];
    assert.throws(() => target.dispatchEvent(event), "InvalidStateError");
  });
  assert.equal(reported(() => target.dispatchEvent(event)), []);
  assert.equal(during, [true, true, 2, 1]);
  assert.equal([event.target === target, event.currentTarget, event.eventPhase, event.detail, event.isTrusted], [true, null, 0, 7, false]);
});

test("subclasses convert their fields and have the standard defaults", () => {
  const error = new ErrorEvent("error", { lineno: "3", message: 4 });
  assert.equal([error.message, error.filename, error.lineno, error.colno, error.error], ["4", "", 3, 0, undefined]);
  const message = new MessageEvent("message");
  assert.equal([message.data, message.origin, message.source, message.ports, Object.isFrozen(message.ports)], [null, "", null, [], true]);
  assert.throws(() => new MessageEvent("message", { ports: [{}] }), "TypeError");
  assert.throws(() => new PromiseRejectionEvent("x", {}), "TypeError");
  assert.throws(() => new Event(), "TypeError");
  assert.throws(() => EventTarget.prototype.addEventListener.call({}, "x", null), "TypeError");
});

test("a handler keeps its place when it is replaced, and loses it when it is cleared", () => {
  const { signal } = new AbortController();
  const log = [];
  signal.onabort = () => log.push("old");
  signal.addEventListener("abort", () => log.push("listener"));
  signal.onabort = () => log.push("handler");
  signal.dispatchEvent(new Event("abort"));
  const { onabort } = signal;
  signal.onabort = null;
  signal.onabort = onabort;
  signal.dispatchEvent(new Event("abort"));
  assert.equal(log, ["handler", "listener", "listener", "handler"]);
});

test("onerror gets the place of the error, and cancels it by returning true", () => {
  const error = new TypeError("boom");
  let got;
  globalThis.onerror = (...args) => ((got = args), true);
  reportError(error);
  globalThis.onerror = null;
  assert.equal([got[0], got[4] === error], ["Uncaught TypeError: boom", true]);
  assert(error.stack.includes(`${got[1]}:${got[2]}:${got[3]}`) && got[1].endsWith("events.weft.js"));
});

test("the global is an EventTarget", () => {
  assert.equal([self === globalThis, self instanceof EventTarget, crossOriginIsolated], [true, true, true]);
  assert.equal([navigator.userAgent, navigator.language, navigator.languages], ["weft", "en-US", ["en-US"]]);
  assert(navigator.hardwareConcurrency >= 1);
});

test("an abort removes the listeners that were tied to it", () => {
  const controller = new AbortController();
  const target = new EventTarget();
  const log = [];
  target.addEventListener("x", () => (log.push(1), controller.abort()), { signal: controller.signal });
  target.addEventListener("x", () => log.push(2), { signal: controller.signal });
  target.dispatchEvent(new Event("x"));
  target.addEventListener("x", () => log.push(3), { signal: controller.signal });
  target.dispatchEvent(new Event("x"));
  assert.equal([log, controller.signal.reason.name], [[1], "AbortError"]);
  assert.throws(() => controller.signal.throwIfAborted(), "AbortError");
});

test("dependent signals are all aborted before any listener runs, and fire after their source", () => {
  const controller = new AbortController();
  const first = AbortSignal.any([controller.signal, controller.signal]);
  const second = AbortSignal.any([first, new AbortController().signal]);
  const log = [];
  second.onabort = () => log.push("second");
  first.onabort = () => log.push("first");
  controller.signal.onabort = () => log.push(`source ${second.aborted}`);
  controller.abort("why");
  assert.equal([log, second.reason, AbortSignal.any([first]).reason], [["source true", "first", "second"], "why", "why"]);
});

test("a source keeps a dependent signal only while that has a listener", async () => {
  const controller = new AbortController();
  const log = [];
  const unheard = new WeakRef(AbortSignal.any([controller.signal]));
  AbortSignal.any([controller.signal]).onabort = () => log.push("heard");
  await sleep();
  gc();
  controller.abort();
  assert.equal([unheard.deref(), log], [undefined, ["heard"]]);
});

test("cycles of signals and listeners are collected", async () => {
  const references = Array.from({ length: 50 }, () => {
    const { signal } = new AbortController();
    const dependent = AbortSignal.any([signal]);
    dependent.addEventListener("abort", () => signal, { signal: dependent });
    signal.addEventListener("abort", () => dependent, { signal: dependent });
    return new WeakRef(dependent);
  });
  await sleep();
  gc();
  assert.equal(references.filter((each) => each.deref()), []);
});

test("a timeout aborts with a TimeoutError, through any() too", async () => {
  const signal = AbortSignal.any([AbortSignal.timeout(2)]);
  await new Promise((resolve) => (signal.onabort = resolve));
  assert.equal(signal.reason.name, "TimeoutError");
  for (const bad of [-1, NaN, Infinity]) assert.throws(() => AbortSignal.timeout(bad), "TypeError");
});
