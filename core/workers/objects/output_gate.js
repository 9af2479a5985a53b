// An object's output gate: what it sends waits for the writes that it has made. See js/gate.h.
import { runInside } from "native:object";
import { Queue } from "./queue.js";

/** @typedef {{ opened(): void, failed(error: unknown): void, isReady: boolean }} Output */

export class OutputGate {
  /** @type {Queue<Output>} */
  #waiting = new Queue();
  #actor;

  /** @param {import("./actor.js").Actor} actor */
  constructor(actor) {
    this.#actor = actor;
  }

  isShut() {
    const actor = this.#actor;
    return actor.failure !== undefined || this.#waiting.first !== undefined || actor.openedStore?.flushed() !== undefined;
  }

  /** @param {Output["opened"]} opened @param {Output["failed"]} failed */
  after(opened, failed) {
    const actor = this.#actor;
    const output = { opened, failed, isReady: false };
    this.#waiting.push(output);
    runInside(actor.handle, async () => {
      try {
        await (actor.failure ? undefined : actor.openedStore?.flushed());
        output.isReady = true;
      } catch (error) {
        actor.reset(error);
      }
      this.release();
    });
  }

  /** Lets go of the outputs whose turn it is; or once the object has failed, fails them all. */
  release() {
    for (let output; (output = this.#waiting.first); ) {
      const { failure } = this.#actor;
      if (!failure && !output.isReady) return;
      this.#waiting.shift();
      try {
        if (failure) output.failed(failure);
        else output.opened();
      } catch (error) {
        reportError(error);
      }
    }
  }
}
