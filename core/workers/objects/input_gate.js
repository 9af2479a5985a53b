// An object's input gate: the order in which its events start, and the sections that hold them back.
//
// A section begins in a task of its own, when the code that asked for it has come to rest. All work
// that is pending by then is frozen until the section ends. So whatever runs meanwhile is the
// section's own code, and a section that it asks for is nested in it.
import { setDepth, wantTurn } from "native:object";
import { Queue } from "./queue.js";

// As OBJECT_MAX_DEPTH of object.h.
const MAX_DEPTH = 64;
const SECTION_LIMIT_MS = 30_000;

const { setTimeout, clearTimeout } = globalThis;

/**
 * @typedef {object} Level the object itself, or a section that has begun
 * @property {Queue<() => void>} sections those that wait to begin inside it
 * @property {() => void} [leave] set once its callback has settled
 */

export class InputGate {
  /** @type {Queue<() => void>} */
  #events = new Queue();
  /** @type {Level[]} */
  #levels = [{ sections: new Queue() }];
  #handle;
  #timedOut;

  /** @param {object} handle @param {() => void} timedOut */
  constructor(handle, timedOut) {
    this.#handle = handle;
    this.#timedOut = timedOut;
  }

  /** Whether an event that has a task of its own may start in that. */
  get isOpen() {
    return this.#levels.length === 1 && !this.#levels[0].sections.first && !this.#events.first;
  }

  /** Has `start` called in a task of its own, so that it cannot come between another event's microtasks. @param {() => void} start */
  enqueue(start) {
    this.#events.push(start);
    wantTurn(this.#handle);
  }

  /**
   * @template T
   * @param {() => T | Promise<T>} callback
   * @returns {Promise<T>}
   */
  async block(callback) {
    const depth = this.#levels.length - 1;
    if (depth === MAX_DEPTH) throw new Error("blockConcurrencyWhile() calls are nested too deeply.");
    /** @type {Level} */
    const level = { sections: new Queue() };
    await new Promise((begin) => {
      this.#levels[depth].sections.push(() => begin(this.#levels.push(level)));
      this.#changed();
    });
    const timer = setTimeout(this.#timedOut, SECTION_LIMIT_MS);
    try {
      return await callback();
    } finally {
      clearTimeout(timer);
      await new Promise((leave) => {
        level.leave = () => leave(this.#levels.pop());
        wantTurn(this.#handle);
      });
    }
  }

  #changed() {
    const depth = this.#levels.length - 1;
    setDepth(this.#handle, depth, this.#levels[depth].sections.first !== undefined);
    wantTurn(this.#handle);
  }

  /** Takes one step: a section begins or ends, or an event starts. */
  takeTurn() {
    const depth = this.#levels.length - 1;
    const { sections, leave } = this.#levels[depth];
    const step = sections.shift() ?? leave;
    if (step) {
      step();
      this.#changed();
    } else if (!depth) {
      const start = this.#events.shift();
      if (this.#events.first) wantTurn(this.#handle);
      start?.();
    }
  }
}
