// The caller's side of one call: its promise, calls on its result, and disposing of that.
import { reach } from "./reach.js";
import { memberOf } from "./stubs.js";

/** @typedef {import("./stubs.js").Pending} Pending */

/** The disposer of each result that holds nothing, by which one that is passed on is known. */
export const NOTHING_TO_DISPOSE = () => {};

export class Question {
  /** @type {PromiseWithResolvers<unknown>} */
  #resolvers = Promise.withResolvers();
  promise = this.#resolvers.promise;
  /** @type {{ value: unknown } | { error: unknown } | undefined} */
  #outcome;
  #disposer = NOTHING_TO_DISPOSE;
  #disposed = false;
  #pipeline;

  /** @param {(path: string[], args?: unknown[]) => Pending} [pipeline] makes a call on the result where that is */
  constructor(pipeline) {
    this.#pipeline = pipeline;
    // Only the last promise of a chain of calls is awaited, and that one rejects too.
    this.promise.catch(NOTHING_TO_DISPOSE);
  }

  /**
   * One that is answered here, by `steps`.
   * @param {() => unknown} steps
   */
  static of(steps) {
    const question = new Question();
    new Promise((resolve) => resolve(steps())).then(
      (value) => question.#settle({ value }),
      (error) => question.reject(error),
    );
    return question;
  }

  /**
   * @param {string[]} path
   * @param {unknown[]} [args]
   * @returns {Pending}
   */
  ask(path, args) {
    const outcome = this.#outcome;
    if (!outcome && this.#pipeline) return this.#pipeline(path, args);
    // Waiting for a result that is here would let later calls on its stubs overtake this one.
    if (outcome && "value" in outcome) return Question.of(() => reach(outcome.value, path, args));
    return Question.of(() => this.promise.then((value) => reach(value, path, args)));
  }

  /** @param {{ value: unknown }} outcome */
  #settle(outcome) {
    this.#outcome = outcome;
    this.#resolvers.resolve(outcome.value);
  }

  /**
   * @param {any} value
   * @param {Disposable[]} parts what must be disposed along with it
   */
  resolve(value, parts) {
    if (parts.length) this.#disposer = () => parts.splice(0).forEach((part) => part[Symbol.dispose]());
    if (Object(value) === value && !memberOf(value))
      Object.defineProperty(value, Symbol.dispose, { value: this.#disposer, writable: true, configurable: true });
    this.#settle({ value });
    if (this.#disposed) this.#disposer();
  }

  /** @param {unknown} error */
  reject(error) {
    this.#outcome = { error };
    this.#resolvers.reject(error);
  }

  dispose() {
    this.#disposed = true;
    this.#disposer();
  }
}
