// node:timers/promises: timers that can be awaited and aborted.
import { abortError, validateAbortSignal, validateBoolean, validateNumber, validateObject } from "../../errors.js";
import { Immediate, Timeout } from "../../timers/timers.js";

/** @typedef {{ signal?: AbortSignal, ref?: boolean }} Options */

/** @param {AbortSignal} signal */
const aborted = (signal) => abortError(undefined, { cause: signal.reason });

/** @param {unknown} delay @param {Options} options */
function check(delay, options) {
  if (delay !== undefined) validateNumber(delay, "delay");
  validateObject(options, "options");
  const { signal, ref = true } = options;
  validateAbortSignal(signal, "options.signal");
  validateBoolean(ref, "options.ref");
  if (signal?.aborted) throw aborted(signal);
  return { signal, ref };
}

/**
 * The timer's callback is the promise's own `resolve`, so the promise rejects if its request ends first.
 * @param {unknown} delay @param {Options} options
 * @param {(resolve: Function) => Timeout | Immediate} start
 */
function wait(delay, options, start) {
  /** @type {(() => void) | undefined} */
  let stopListening;
  const promise = new Promise((resolve, reject) => {
    const { signal, ref } = check(delay, options);
    const timer = start(resolve);
    if (!ref) timer.unref();
    if (!signal) return;
    const abort = () => (timer[Symbol.dispose](), reject(aborted(signal)));
    signal.addEventListener("abort", abort, { once: true });
    stopListening = () => signal.removeEventListener("abort", abort);
  });
  return stopListening ? promise.finally(stopListening) : promise;
}

/** @param {number} [delay] @param {unknown} [value] @param {Options} [options] */
export function setTimeout(delay, value, options = {}) {
  return wait(delay, options, (resolve) => new Timeout(resolve, delay, [value], false));
}

/** @param {unknown} [value] @param {Options} [options] */
export function setImmediate(value, options = {}) {
  return wait(undefined, options, (resolve) => new Immediate(resolve, [value]));
}

/** @param {number} [delay] @param {unknown} [value] @param {Options} [options] */
export async function* setInterval(delay, value, options = {}) {
  const { signal, ref } = check(delay, options);
  let owed = 0;
  /** @type {((value?: unknown) => void) | undefined} */
  let wake;
  const timer = new Timeout(() => (owed++, wake?.()), delay, [], true);
  const abort = () => (timer.close(), wake?.());
  if (!ref) timer.unref();
  signal?.addEventListener("abort", abort, { once: true });
  try {
    for (;;) {
      for (; owed; owed--) yield value;
      if (signal?.aborted) throw aborted(signal);
      await new Promise((resolve) => (wake = resolve));
    }
  } finally {
    timer.close();
    signal?.removeEventListener("abort", abort);
  }
}

export const scheduler = {
  /** @param {number} [delay] @param {Options} [options] */
  wait: (delay, options) => setTimeout(delay, undefined, options),
  yield: () => setImmediate(),
};

export default { setTimeout, setImmediate, setInterval, scheduler };
