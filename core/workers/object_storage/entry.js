// An object's alarm as it is stored, and its entry in the index, which must never be later than that.
import { lowerEntry, removeEntry, setEntry } from "native:object-background";
import * as native from "native:object-session";

const { now } = Date;

/** @param {native.Session} session @param {number} time @param {Address} address */
const store = (session, time, address) => native.setAlarm(session, time, address[0], address[1], address[2]);

/** @typedef {[space: string, id: string, name: string | null]} Address */

export class AlarmEntry {
  #journal;
  #address;
  /** @type {number | null | undefined} the alarm, with the writes that are not committed */
  #time;
  /** @type {number | null | undefined} what the index was last known to say */
  #indexed;
  /** The next commit has to look after the entry. */
  changed = false;
  /** @type {Promise<unknown> | undefined} the last move of the entry that followed a commit */
  settled;

  /** @param {import("./journal.js").Journal} journal @param {Address} address */
  constructor(journal, address) {
    this.#journal = journal;
    this.#address = address;
  }

  get time() {
    this.#journal.check();
    if (this.#time === undefined) this.#time = this.#journal.read(native.getAlarm)[0] ?? null;
    return this.#time;
  }

  /** @param {number | null} time */
  set time(time) {
    if (time === null && this.time === null) return;
    this.changed = true;
    if (time === null) this.#journal.write(native.deleteAlarm);
    else this.#journal.write(store, time, this.#address);
    this.#time = time;
  }

  /** The database may no longer have what was last seen there. */
  forget() {
    this.#time = undefined;
  }

  /** The host has found the entry due, and may postpone it. */
  distrust() {
    this.#indexed = undefined;
  }

  mayBeLate() {
    const { time } = this;
    const indexed = this.#indexed;
    return time !== null && !(indexed && indexed <= time && indexed > now());
  }

  /** @param {number | null} time */
  #row(time) {
    const address = this.#address;
    return time === null ? [address[0], address[1]] : [address[0], address[1], time, address[2]];
  }

  /** @returns {Promise<() => boolean>} tells whether the alarm has not been brought forward meanwhile */
  async lower() {
    const time = /** @type {number} */ (this.time);
    this.#indexed = (await lowerEntry(this.#row(time)))[0];
    return () => !this.#journal.isClosed && this.#time !== undefined && (this.#time ?? time) >= time;
  }

  /** For the commit that is about to start. Call the result once that is on disk. */
  take() {
    const { time } = this;
    this.changed = false;
    return () => {
      if (time === this.#indexed) return;
      this.#indexed = time;
      this.settled = (time === null ? removeEntry : setEntry)(this.#row(time));
      this.settled.catch(() => this.distrust());
    };
  }
}
