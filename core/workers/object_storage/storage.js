// `ctx.storage`, its `kv` and its transactions. Every operation is done by the time that it returns.
import { INTERNAL, checkCallback, checkInternal, defineInterfaces, toDictionary } from "../../web/timing/idl.js";
import { toKey, toRange } from "./keys.js";
import { SqlStorage } from "./sql.js";

/** @typedef {import("./open.js").Store} Store */

/**
 * @typedef {object} Level a transaction() whose callback has begun
 * @property {Promise<unknown>} ended
 * @property {number} depth that of its savepoint
 * @property {"open" | "rolled back" | "committed"} state
 */

/** @param {string} method */
function refuseBookmarks(method) {
  throw new Error(`${method}() is not supported: weft has no point-in-time recovery; use 'weft backup' and 'weft restore'.`);
}

/** @param {number} given @param {number} needed @param {string} method */
function needArguments(given, needed, method) {
  if (given < needed) throw new TypeError(`Failed to execute '${method}': parameter ${given + 1} is missing.`);
}

/** What a storage and a transaction both have. */
class Operations {
  #use;

  /** @param {unknown} key @param {(method: string) => Store} use */
  constructor(key, use) {
    checkInternal(key);
    this.#use = use;
  }

  /** @param {unknown} key */
  async get(key) {
    needArguments(arguments.length, 1, "get");
    const { keys } = this.#use("get()");
    return Array.isArray(key) ? keys.getMany(Array.from(key, toKey)) : keys.get(toKey(key));
  }

  /** @param {unknown} [options] */
  async list(options) {
    const range = toRange(toDictionary(options, "list()'s options"));
    return this.#use("list()").keys.list(range);
  }

  /** @param {any} key @param {unknown} [value] */
  async put(key, value) {
    const { keys } = this.#use("put()");
    if (typeof key !== "object" || key === null || Array.isArray(key)) {
      if (value === undefined) throw new TypeError("put() called with undefined value.");
      return keys.put(toKey(key), value);
    }
    if (value !== undefined && typeof value !== "object")
      throw new TypeError("put() takes either a key, a value and options, or an object of entries and options.");
    keys.putMany(key);
  }

  /** @param {unknown} key */
  async delete(key) {
    needArguments(arguments.length, 1, "delete");
    const { keys } = this.#use("delete()");
    return Array.isArray(key) ? keys.delete(Array.from(key, toKey)) : keys.delete([toKey(key)]) > 0;
  }

  async getAlarm() {
    return this.#use("getAlarm()").alarm.get();
  }

  /** @param {unknown} time */
  async setAlarm(time) {
    this.#use("setAlarm()").alarm.set(time);
  }

  async deleteAlarm() {
    this.#use("deleteAlarm()").alarm.delete();
  }
}

class DurableObjectTransaction extends Operations {
  #store;
  #level;

  /** @param {unknown} key @param {Store} store @param {Level} level */
  constructor(key, store, level) {
    super(key, (method) => this.#use(method));
    this.#store = store;
    this.#level = level;
  }

  /** @param {string} method */
  #use(method) {
    const { state } = this.#level;
    if (state === "open") return this.#store;
    if (state === "rolled back") throw new Error(`Cannot ${method} on rolled back transaction`);
    throw new Error(`Cannot call ${method} on transaction that has already committed: did you move \`txn\` outside of the closure?`);
  }

  rollback() {
    if (this.#level.state === "rolled back") return;
    const store = this.#use("rollback()");
    if (store.journal.depth !== this.#level.depth)
      throw new Error("Cannot roll back an outer transaction while a nested transaction is still running.");
    this.#level.state = "rolled back";
    store.undo(this.#level.depth);
  }

  deleteAll() {
    throw new Error("Cannot call deleteAll() within a transaction");
  }
}

class SyncKvStorage {
  #keys;

  /** @param {unknown} key @param {import("./keys.js").Keys} keys */
  constructor(key, keys) {
    checkInternal(key);
    this.#keys = keys;
  }

  /** @param {unknown} key */
  get(key) {
    needArguments(arguments.length, 1, "get");
    return this.#keys.get(toKey(key));
  }

  /** @param {unknown} [options] */
  list(options) {
    return this.#keys.iterate(toRange(toDictionary(options, "list()'s options")));
  }

  /** @param {unknown} key @param {unknown} value */
  put(key, value) {
    needArguments(arguments.length, 2, "put");
    this.#keys.put(toKey(key), value);
  }

  /** @param {unknown} key */
  delete(key) {
    needArguments(arguments.length, 1, "delete");
    return this.#keys.delete([toKey(key)]) > 0;
  }
}

export class DurableObjectStorage extends Operations {
  #store;
  /** @type {SqlStorage | undefined} */
  #sql;
  /** @type {SyncKvStorage | undefined} */
  #kv;
  /** @type {Level | undefined} the innermost */
  #level;

  /** @param {unknown} key @param {Store} store */
  constructor(key, store) {
    super(key, () => store);
    this.#store = store;
  }

  get sql() {
    return (this.#sql ??= new SqlStorage(INTERNAL, this.#store.journal));
  }

  get kv() {
    return (this.#kv ??= new SyncKvStorage(INTERNAL, this.#store.keys));
  }

  async deleteAll() {
    this.#store.keys.deleteAll();
  }

  sync() {
    return this.#store.journal.sync();
  }

  /** @template T @param {() => T} callback */
  transactionSync(callback) {
    checkCallback(callback, "transactionSync()");
    const store = this.#store;
    const depth = store.journal.save();
    try {
      const result = callback();
      store.journal.check();
      return result;
    } catch (error) {
      store.undo(depth);
      throw error;
    } finally {
      store.journal.release(depth);
    }
  }

  /** @param {(transaction: DurableObjectTransaction) => unknown} callback */
  async transaction(callback) {
    checkCallback(callback, "transaction()");
    const { host, journal } = this.#store;
    const run = () => this.#transact(callback);
    return host.block(() => (this.#level ? run() : journal.holdCommits(run)));
  }

  /** @param {(transaction: DurableObjectTransaction) => unknown} callback */
  async #transact(callback) {
    const store = this.#store;
    const parent = this.#level;
    const { promise, resolve } = Promise.withResolvers();
    /** @type {Level} */
    const level = (this.#level = { ended: promise, depth: store.journal.save(), state: "open" });
    let failed = true;
    try {
      const result = await callback(new DurableObjectTransaction(INTERNAL, store, level));
      store.journal.check();
      failed = false;
      return result;
    } finally {
      // Savepoints end in the reverse of their order, also if a nested one was not awaited.
      while (this.#level !== level) await this.#level?.ended;
      this.#level = parent;
      resolve(undefined);
      if (level.state === "open") {
        level.state = failed ? "rolled back" : "committed";
        if (failed) store.undo(level.depth);
      }
      store.journal.release(level.depth);
    }
  }

  async getCurrentBookmark() {
    refuseBookmarks("getCurrentBookmark");
  }

  async getBookmarkForTime() {
    refuseBookmarks("getBookmarkForTime");
  }

  async onNextSessionRestoreBookmark() {
    refuseBookmarks("onNextSessionRestoreBookmark");
  }
}

defineInterfaces(Operations, DurableObjectStorage, DurableObjectTransaction, SyncKvStorage);
