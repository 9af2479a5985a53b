// `ctx.storage.sql` and its cursors.
import { fetchNext } from "native:object-rows";
import * as native from "native:object-session";
import { INTERNAL, checkInternal, defineInterfaces } from "../../web/timing/idl.js";

/** @typedef {import("./journal.js").Journal} Journal */

/** The size of a database that has nothing in it. */
const EMPTY_SIZE = 4096;

/** A query's rows, which may be taken as objects and as arrays in any mixture. */
class Rows {
  #journal;
  batch;
  #index = 0;
  #length;
  #hasMore;
  /** @type {unknown[] | undefined} the batch's rows in one form */
  #objects;
  /** @type {unknown[] | undefined} and in the other */
  #arrays;

  /** @param {Journal} journal @param {import("native:object-rows").Batch} batch */
  constructor(journal, batch) {
    this.#journal = journal;
    this.batch = batch;
    this.#length = batch.length;
    this.#hasMore = batch.hasMore;
  }

  get isDone() {
    return this.#index === this.#length && !this.#hasMore;
  }

  /** @param {boolean} objects @returns {unknown[] | undefined} the rows that `#index` is among */
  #current(objects) {
    if (this.#index === this.#length) {
      if (!this.#hasMore) return undefined;
      this.batch = this.#journal.read(fetchNext, this.batch);
      this.#length = this.batch.length;
      this.#hasMore = this.batch.hasMore;
      this.#index = 0;
      this.#objects = this.#arrays = undefined;
    }
    return objects ? (this.#objects ??= this.batch.objects()) : (this.#arrays ??= this.batch.arrays());
  }

  /** @param {boolean} objects @returns {IteratorResult<any, undefined>} */
  next(objects) {
    const values = this.#current(objects);
    return values ? { done: false, value: values[this.#index++] } : { done: true, value: undefined };
  }

  rest() {
    /** @type {unknown[]} */
    let all = [];
    for (let values; (values = this.#current(true)); this.#index = this.#length) {
      if (!all.length && !this.#index) all = values;
      else for (let i = this.#index; i < values.length; i++) all.push(values[i]);
    }
    return all;
  }

  close() {
    this.batch.close();
    this.#hasMore = false;
    this.#index = this.#length;
  }
}

class RowIterator extends Iterator {
  #rows;
  #objects;

  /** @param {Rows} rows @param {boolean} objects */
  constructor(rows, objects) {
    super();
    this.#rows = rows;
    this.#objects = objects;
  }

  next() {
    return this.#rows.next(this.#objects);
  }
}

class Cursor {
  #rows;
  /** @type {string[] | undefined} */
  #names;

  /** @param {unknown} key @param {Rows} rows */
  constructor(key, rows) {
    checkInternal(key);
    this.#rows = rows;
  }

  next() {
    return this.#rows.next(true);
  }

  toArray() {
    return this.#rows.rest();
  }

  one() {
    const { done, value } = this.#rows.next(true);
    if (done) throw new Error("Expected exactly one result from SQL query, but got no results.");
    if (this.#rows.isDone) return value;
    this.#rows.close();
    throw new Error("Expected exactly one result from SQL query, but got multiple results.");
  }

  raw() {
    return new RowIterator(this.#rows, false);
  }

  get columnNames() {
    return (this.#names ??= this.#rows.batch.names());
  }

  get rowsRead() {
    return this.#rows.batch.rowsRead;
  }

  get rowsWritten() {
    return this.#rows.batch.rowsWritten;
  }

  [Symbol.iterator]() {
    return new RowIterator(this.#rows, true);
  }
}

/** Cloudflare has this class, and no way to make one. */
class Statement {
  constructor() {
    checkInternal(undefined);
  }
}

export class SqlStorage {
  #journal;

  /** @param {unknown} key @param {Journal} journal */
  constructor(key, journal) {
    checkInternal(key);
    this.#journal = journal;
  }

  /** @param {unknown} query @param {unknown[]} parameters */
  exec(query, ...parameters) {
    const batch = this.#journal.write(native.exec, parameters, `${query}`);
    return new Cursor(INTERNAL, new Rows(this.#journal, batch));
  }

  get databaseSize() {
    return this.#journal.read(native.size)[0] ?? EMPTY_SIZE;
  }
}

Object.assign(SqlStorage.prototype, { Cursor, Statement });
defineInterfaces(SqlStorage, Cursor, Statement);
