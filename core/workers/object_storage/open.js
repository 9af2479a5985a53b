// The storage of one instance of a Durable Object, as the code that hosts the object sees it.
import { INTERNAL } from "../../web/timing/idl.js";
import { Alarm } from "./alarm.js";
import { Journal } from "./journal.js";
import { Keys } from "./keys.js";
import { DurableObjectStorage } from "./storage.js";

/**
 * @typedef {object} Host
 * @property {string | undefined} name the one from which the object's identifier was made
 * @property {(callback: () => Promise<any>) => Promise<any>} block runs it alone, but for what it blocks for itself
 * @property {(error: unknown) => void} broken writes are lost, so the object must be reset
 * @property {() => boolean} lacksAlarm whether it is known to have no alarm() handler
 */

export class Store {
  /** @param {string} space @param {string} id @param {Host} host */
  constructor(space, id, host) {
    this.host = host;
    this.journal = new Journal(space, id, host);
    this.keys = new Keys(this.journal);
    this.alarm = new Alarm(this.journal, host);
    this.storage = new DurableObjectStorage(INTERNAL, this);
  }

  /** Goes back to a savepoint. @param {number} depth */
  undo(depth) {
    if (this.journal.undo(depth)) this.keys.forget();
  }

  /** A promise for all writes so far to be on disk, unless they are. It rejects if they are lost. */
  flushed() {
    return this.journal.flushed();
  }

  /** Undoes what is not committed. Any later use throws `error`. @param {unknown} error */
  close(error) {
    this.journal.close(error);
    this.keys.forget();
  }
}

/** Does no I/O. @param {string} space its class's name in storage @param {string} id @param {Host} host */
export const openStorage = (space, id, host) => new Store(space, id, host);
