// What scripts see of an alarm, and the running of its handler.
import { INTERNAL, checkInternal, defineInterfaces } from "../../web/timing/idl.js";

const MAX_RETRIES = 6;
/** The last instant that a Date can hold. */
const MAX_TIME = 8.64e15;

const { now } = Date;

/**
 * @typedef {object} Delivery
 * @property {number} retries how often the handler has begun and failed
 * @property {() => void} begin tells the host that it is about to run
 */

class AlarmInvocationInfo {
  /** @param {unknown} key @param {number} scheduledTime @param {number} retryCount */
  constructor(key, scheduledTime, retryCount) {
    checkInternal(key);
    this.scheduledTime = scheduledTime;
    this.isRetry = retryCount > 0;
    this.retryCount = retryCount;
  }
}
defineInterfaces(AlarmInvocationInfo);

export class Alarm {
  #journal;
  #entry;
  #host;
  /** @type {number | undefined} the time of the one whose handler is running */
  #running;

  /** @param {import("./journal.js").Journal} journal @param {import("./open.js").Host} host */
  constructor(journal, host) {
    this.#journal = journal;
    this.#entry = journal.entry;
    this.#host = host;
  }

  get() {
    const { time } = this.#entry;
    return time === this.#running ? null : time;
  }

  /** @param {unknown} when */
  set(when) {
    if (typeof when !== "number" && !(when instanceof Date))
      throw new TypeError("Failed to execute 'setAlarm' on 'DurableObjectStorage': parameter 1 is not of type 'date'.");
    const given = Math.trunc(+when);
    if (!Number.isFinite(given)) throw new TypeError("The value cannot be converted because it is not a valid Date.");
    if (given <= 0) throw new TypeError("setAlarm() cannot be called with an alarm time <= 0");
    if (given > MAX_TIME) throw new TypeError("setAlarm() cannot be called with a time that no Date can hold");
    if (this.#host.lacksAlarm())
      throw new TypeError("Your Durable Object class must have an alarm() handler in order to call setAlarm()");
    const time = Math.max(given, now());
    // The running alarm is deleted when its handler is done, so a new one must differ from it.
    this.#entry.time = time === this.#running ? time + 1 : time;
  }

  delete() {
    this.#entry.time = null;
  }

  /** The host would ask again at once if it found the entry unchanged. */
  async #updateEntry() {
    this.#entry.changed = true;
    this.#journal.touch();
    await this.#journal.flushed();
    await this.#entry.settled;
  }

  /** @param {any} instance @param {Delivery} delivery */
  async deliver(instance, delivery) {
    const entry = this.#entry;
    if (this.#running !== undefined) this.#journal.fail(new Error("Alarm exceeded its allowed execution time"));
    // The entry is written first. A handler that was killed now would take its own alarm with it.
    if (entry.changed) await this.#journal.sync();
    const { time } = entry;
    entry.distrust();
    if (time === null || time > now()) return this.#updateEntry();

    const { retries } = delivery;
    let isOver = retries >= MAX_RETRIES;
    this.#running = time;
    try {
      if (retries > MAX_RETRIES) throw new Error(`The alarm is dropped, as it has failed ${retries} times.`);
      delivery.begin();
      if (typeof instance.alarm !== "function") throw new TypeError("An alarm is due, but the Durable Object class has no alarm() handler.");
      await instance.alarm(new AlarmInvocationInfo(INTERNAL, time, retries));
      isOver = true;
    } finally {
      this.#running = undefined;
      if (!this.#journal.isClosed) {
        if (isOver && entry.time === time) entry.time = null;
        if (entry.time !== time) await this.#updateEntry();
      }
    }
  }
}

/** For the trigger. @param {any} actor @param {Delivery} delivery */
export const deliverAlarm = (actor, delivery) => actor.store.alarm.deliver(actor.instance, delivery);
