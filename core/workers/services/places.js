// What one end of a session holds for the other, and what it has borrowed, and when each is let go.
import { reach } from "./reach.js";
import { ReadingEnd, WritingEnd } from "./streams.js";

/**
 * @typedef {import("./session.js").Session} Session
 * @typedef {(path: string[], args: unknown[] | undefined) => unknown} Invoke
 */

/** @param {any} value */
export function dispose(value) {
  try {
    value[Symbol.dispose]?.();
  } catch (error) {
    reportError(error);
  }
}

/** Something that the other end can call. It is disposed of once that has let go and no call runs. */
class Held {
  #count = 1;
  /** @type {any} */
  value;

  retain() {
    this.#count++;
  }

  release() {
    if (!--this.#count) this.finish();
  }

  finish() {}
}

export class Lent extends Held {
  /** @param {object} value */
  constructor(value) {
    super();
    this.value = value;
  }

  get isStream() {
    return this.value instanceof ReadingEnd || this.value instanceof WritingEnd;
  }

  /** @type {Invoke} */
  invoke(path, args) {
    return reach(this.value, path, args, { isLent: true });
  }

  /** A stream's error is its reader's or writer's to handle. */
  isToBlameFor() {
    return !this.isStream;
  }

  finish() {
    dispose(this.value);
  }
}

export class Answer extends Held {
  /** @type {Map<unknown, Lent>} what the result has lent, which calls on it go to */
  substitutes = new Map();
  hasDisposer = false;
  /** @type {{ error: unknown } | undefined} */
  failure;
  /** @type {(() => void)[] | undefined} calls that came before the result */
  #waiting = [];

  /** @type {Invoke} */
  invoke(path, args) {
    const run = () => {
      if (this.failure) throw this.failure.error;
      return reach(this.value, path, args, this);
    };
    const waiting = this.#waiting;
    if (!waiting) return run();
    return new Promise((resolve) => waiting.push(() => resolve(new Promise((settle) => settle(run())))));
  }

  /** Calls on a failed result only repeat its error. @param {unknown} error */
  isToBlameFor(error) {
    return !this.failure || this.failure.error !== error;
  }

  settled() {
    const waiting = this.#waiting ?? [];
    this.#waiting = undefined;
    for (const call of waiting) call();
  }

  finish() {
    for (const lent of this.substitutes.values()) lent.release();
    if (this.hasDisposer) dispose(this.value);
  }
}

/** Something that the other end holds for this one. */
export class Borrowed {
  #count = 0;

  /** @param {Session} session @param {number} place */
  constructor(session, place) {
    this.session = session;
    this.place = place;
    session.borrowed++;
  }

  /** @param {string[]} path @param {unknown[]} [args] */
  ask(path, args) {
    return this.session.ask(this.place, path, args);
  }

  retain() {
    this.#count++;
  }

  release() {
    if (!--this.#count) this[Symbol.dispose]();
  }

  [Symbol.dispose]() {
    this.session.borrowed--;
    this.session.letGo(this.place);
  }
}
