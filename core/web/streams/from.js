// Implements ReadableStream.from().
import { call, react, rejected, toPromise } from "native:streams";
import { isObject } from "./common.js";
import { createReadable } from "./default-controller.js";

/**
 * @param {any} holder
 * @param {string | symbol} key
 * @returns {Function | undefined}
 */
function methodOf(holder, key) {
  const method = holder[key] ?? undefined;
  if (method !== undefined && typeof method !== "function") throw new TypeError(`${String(key)} is not a function`);
  return method;
}

/**
 * @param {unknown} value
 * @param {string} from
 */
function checkObject(value, from) {
  if (!isObject(value)) throw new TypeError(`${from} must give an object`);
  return value;
}

/** @param {unknown} iterable */
export function from(iterable) {
  const asyncMethod = methodOf(iterable ?? 0, Symbol.asyncIterator);
  const method = asyncMethod ?? methodOf(iterable ?? 0, Symbol.iterator);
  if (!method) throw new TypeError("ReadableStream.from() needs an iterable");
  const iterator = checkObject(call(method, iterable), "an iterable");
  const { next } = iterator;

  /**
   * A synchronous iterator's values are awaited, as in `for await`.
   * @param {unknown} result
   */
  function settled(result) {
    if (asyncMethod) return toPromise(result);
    const { done, value } = checkObject(result, "an iterator");
    return react(toPromise(value), (awaited) => ({ value: awaited, done }));
  }

  /** @param {unknown} result */
  function received(result) {
    const step = checkObject(result, "an iterator's next()");
    if (step.done) controller.end();
    else controller.enqueue(step.value);
  }

  /** @type {import("./readable.js").Source} */
  const source = {
    pull() {
      try {
        return react(settled(call(next, iterator)), received);
      } catch (error) {
        return rejected(error);
      }
    },
    cancel(reason) {
      try {
        const stop = methodOf(iterator, "return");
        return stop && react(settled(call(stop, iterator, reason)), (result) => void checkObject(result, "an iterator's return()"));
      } catch (error) {
        return rejected(error);
      }
    },
  };
  const controller = createReadable(source, { highWaterMark: 0, size: undefined });
  return controller.stream.object;
}
