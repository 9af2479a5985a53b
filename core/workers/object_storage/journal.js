// When an object's writes are committed, and who waits for that.
//
// A write only joins the open transaction. That is committed in a later task, so never between two
// writes with no await between them. While one commit is on its way to the disk, the next gathers.
import { callInContext, currentContext } from "native:context";
import { later, resumeAfter } from "native:object-background";
import * as native from "native:object-session";
import { AlarmEntry } from "./entry.js";

/** @typedef {import("./open.js").Host} Host */
/** @typedef {(session: native.Session, ...args: any[]) => any} Operation */

/** Each write costs SQLite a step for every savepoint that is open. */
const MAX_DEPTH = 256;

const ignore = () => {};

export class Journal {
  #session;
  #host;
  /** @type {{ error: unknown } | undefined} */
  #closed;
  entry;

  /** There are writes that no commit has taken, and that outputs must wait for. */
  #dirty = false;
  /** @type {PromiseWithResolvers<void> | undefined} for those writes */
  #next;
  /** @type {PromiseWithResolvers<void>[]} one for each commit that is under way */
  #underWay = [];
  #scheduled = false;
  #lowering = false;

  /** Savepoints reach the database only with their first write, so these count both kinds. */
  #depth = 0;
  #sentDepth = 0;
  /** @type {PromiseWithResolvers<void> | undefined} a transaction() waits to begin */
  #starting;
  /** @type {object | undefined} stands for the transaction() that holds back all commits */
  #hold;
  /** Code outside that has written meanwhile, and so into it. */
  #intruded = false;

  /** @param {string} space @param {string} id @param {Host} host */
  constructor(space, id, host) {
    this.#session = native.open(space, id);
    this.#host = host;
    this.entry = new AlarmEntry(this, [space, id, host.name ?? null]);
  }

  get isClosed() {
    return this.#closed !== undefined;
  }

  get depth() {
    return this.#depth;
  }

  check() {
    if (this.#closed) throw this.#closed.error;
  }

  /** @template {Operation} T @param {T} operation @returns {ReturnType<T>} */
  read(operation, /** @type {any} */ a = undefined, /** @type {any} */ b = undefined) {
    this.check();
    try {
      return operation(this.#session, a, b);
    } catch (error) {
      if (native.hasFailed(this.#session)) this.fail(error);
      throw error;
    }
  }

  /** @template {Operation} T @param {T} operation @returns {ReturnType<T>} */
  write(operation, /** @type {any} */ a = undefined, /** @type {any} */ b = undefined) {
    try {
      for (; this.#sentDepth < this.#depth; this.#sentDepth++) this.read(native.save);
      return this.read(operation, a, b);
    } finally {
      if (native.isUncommitted(this.#session)) this.touch();
    }
  }

  /** Has a commit follow. */
  touch() {
    if (this.#closed || (this.#hold && this.#isInside())) return;
    this.#intruded ||= this.#hold !== undefined;
    this.#dirty = true;
    this.#schedule();
  }

  #isInside() {
    return currentContext()?.get(this) === this.#hold;
  }

  // Savepoints. Each is named by its depth, as a stack overflow can leave inner ones unreleased.

  save() {
    this.check();
    if (this.#depth === MAX_DEPTH) throw new RangeError(`Transactions cannot be nested over ${MAX_DEPTH} deep.`);
    return ++this.#depth;
  }

  /** @param {number} depth @returns {boolean} whether there was anything to undo */
  undo(depth) {
    this.release(depth + 1);
    if (this.#closed || this.#sentDepth < this.#depth) return false;
    this.read(native.undo);
    this.entry.forget();
    if (this.#intruded && this.#isInside())
      this.fail(new Error("Durable Object was reset, as a transaction that was rolled back held writes from outside it."));
    return true;
  }

  /** @param {number} depth */
  release(depth) {
    for (; this.#sentDepth >= depth && !this.#closed; this.#sentDepth--) this.read(native.release);
    this.#depth = depth - 1;
  }

  /**
   * Commits what came before, and then nothing until `steps` is done. One caller at a time.
   * @template T @param {() => Promise<T>} steps
   */
  async holdCommits(steps) {
    this.check();
    const { promise } = (this.#starting = Promise.withResolvers());
    this.#schedule();
    await promise;
    try {
      return await callInContext(new Map(currentContext()).set(this, this.#hold), steps, undefined);
    } finally {
      this.#hold = undefined;
      this.#intruded = false;
      if (this.#dirty || this.entry.changed || native.isUncommitted(this.#session)) this.touch();
    }
  }

  // Commits.

  #schedule() {
    if (this.#scheduled || this.#closed || (this.#underWay.length && !this.#starting)) return;
    later(this.#advance);
    this.#scheduled = true;
  }

  /** @param {boolean} [lowered] the alarm's entry has just been brought forward far enough */
  #advance = (lowered = false) => {
    this.#scheduled = false;
    if (this.#closed || this.#hold || this.#lowering) return;
    try {
      if (this.#dirty && !this.#commit(lowered)) return;
      if (!this.#starting) return;
      this.#hold = {};
      this.#starting.resolve();
      this.#starting = undefined;
    } catch (error) {
      this.fail(error);
    }
  };

  /** @param {boolean} lowered @returns {boolean} false if that has to wait */
  #commit(lowered) {
    const { entry } = this;
    // Commits that change the alarm go one at a time, so that its entry is moved in their order.
    if (entry.changed && this.#underWay.length) return false;
    if (entry.changed && !lowered && entry.mayBeLate()) {
      this.#lowering = true;
      entry.lower().then((isEarlyEnough) => {
        this.#lowering = false;
        this.#advance(isEarlyEnough());
      }, this.fail);
      return false;
    }
    const settle = entry.changed ? entry.take() : undefined;
    const waiting = this.#waiting();
    this.#underWay.push(waiting);
    this.#next = undefined;
    this.#dirty = false;
    native.commit(this.#session).then(() => this.#committed(waiting, settle)).catch(this.fail);
    return true;
  }

  /** @param {PromiseWithResolvers<void>} waiting @param {(() => void) | undefined} settle */
  #committed(waiting, settle) {
    if (this.#closed) return;
    native.noteCommitted(this.#session);
    settle?.();
    this.#underWay.splice(this.#underWay.indexOf(waiting), 1);
    waiting.resolve();
    if (this.#dirty) this.#schedule();
  }

  #waiting() {
    if (!this.#next) (this.#next = Promise.withResolvers()).promise.catch(ignore);
    return this.#next;
  }

  /** @returns {Promise<void> | undefined} */
  flushed() {
    if (this.#dirty && !(this.#hold && this.#isInside())) return this.#waiting().promise;
    return this.#underWay.at(-1)?.promise;
  }

  /** The same for code of the object's own. */
  async sync() {
    const flushed = this.flushed();
    if (flushed) await resumeAfter(flushed);
    this.check();
  }

  // The end.

  /** @param {unknown} error */
  fail = (error) => {
    if (this.#closed) return;
    this.close(error);
    this.#host.broken(error);
  };

  /** @param {unknown} error */
  close(error) {
    if (this.#closed) return;
    this.#closed = { error };
    this.#hold = undefined;
    native.close(this.#session);
    this.#dirty = true;
    this.#waiting().reject(error);
    for (const waiting of this.#underWay) waiting.reject(error);
    this.#starting?.reject(error);
  }
}
