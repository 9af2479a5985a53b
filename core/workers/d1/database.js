// D1's classes: a database, its sessions and its statements.
import { query } from "native:d1";

/** @typedef {import("native:d1").Outcome} Outcome */
/** @typedef {{ binding: string, migrations_dir?: string, migrations_table?: string }} Entry */

const OBJECTS = 0, ARRAYS = 1, FIRST = 2, NOTHING = 3;
const NO_STATEMENTS = "No SQL statements detected.";

/** @param {string} prefix @param {string} message @param {string} [cause] */
const failure = (prefix, message, cause = message) => new Error(`${prefix}: ${message}`, { cause: new Error(cause) });

/** @param {unknown} value */
function parameter(value) {
  if (typeof value === "string" || typeof value === "number" || value === null) return value;
  if (typeof value === "boolean") return value ? 1 : 0;
  // Bytes are copied, so that the statement keeps what it was given.
  if (value instanceof ArrayBuffer) return new Uint8Array(value.slice(0));
  if (value instanceof DataView) return new Uint8Array(value.buffer, value.byteOffset, value.byteLength).slice();
  if (ArrayBuffer.isView(value) || (Array.isArray(value) && value.every((byte) => typeof byte === "number" && byte >= 0 && byte < 256))) {
    return new Uint8Array(/** @type {ArrayLike<number>} */ (value));
  }
  throw failure("D1_TYPE_ERROR", `Type '${typeof value}' not supported for value '${value}'`);
}

/** @param {Outcome} outcome */
const resultOf = (outcome) => ({
  success: true,
  meta: {
    served_by: "weft",
    served_by_primary: true,
    timings: { sql_duration_ms: outcome[2] },
    duration: outcome[2],
    changes: outcome[3],
    last_row_id: outcome[4],
    changed_db: outcome[5],
    size_after: outcome[6],
    rows_read: outcome[7],
    rows_written: outcome[8],
    total_attempts: 1,
  },
  results: outcome[0],
});

let lastMark = 0;

/** There is no replica, so a bookmark has only to sort after the earlier ones. */
function newBookmark() {
  lastMark = Math.max(lastMark + 1, Date.now() * 1000);
  return lastMark.toString(16).padStart(16, "0").replace(/^.{8}/, "$&-") + `-00000000-${"0".repeat(32)}`;
}

/** The way to a database, for its binding or for one session. */
class Link {
  /** @param {Entry} entry @param {string} name @param {string | null} [bookmark] only a session has one */
  constructor(entry, name, bookmark) {
    this.entry = entry;
    this.name = name;
    this.bookmark = bookmark;
  }

  /** @param {unknown} thrown by query() */
  causeOf(thrown) {
    if (!Array.isArray(thrown)) return /** @type {Error} */ (thrown).message;
    const { binding, migrations_dir, migrations_table } = this.entry;
    const mayNeedMigrations = thrown[2] || ((migrations_dir || migrations_table) && thrown[0].includes("no such table: "));
    return mayNeedMigrations ? `${thrown[0]}; if a migration makes it, run \`weft migrate PATH ${binding}\`` : thrown[0];
  }

  /** @param {unknown[]} statements @param {import("native:d1").Want} want */
  async run(statements, want) {
    let outcomes;
    try {
      outcomes = await query(this.name, statements, want);
    } catch (thrown) {
      const cause = this.causeOf(thrown);
      throw failure("D1_ERROR", cause === "SQL code did not contain a statement." ? NO_STATEMENTS : cause);
    }
    if (this.bookmark !== undefined) {
      const bookmark = newBookmark();
      if (this.bookmark === null || this.bookmark < bookmark) this.bookmark = bookmark;
    }
    return outcomes;
  }

  /** @param {D1PreparedStatement[]} statements */
  async batch(statements) {
    const list = [];
    for (const { statement, params } of statements) {
      if (typeof statement !== "string") throw failure("D1_ERROR", "Malformed input: batch() takes what prepare() and bind() return");
      if (statement.trim()) list.push(statement, params);
    }
    if (!list.length) throw failure("D1_ERROR", NO_STATEMENTS);
    return (await this.run(list, OBJECTS)).map(resultOf);
  }

  /** @param {string} script which has a statement or several on each line */
  async exec(script) {
    const lines = script.trim().split("\n").map((text, index) => ({ text, number: index + 1 })).filter(({ text }) => !/^\s*(--|$)/.test(text));
    if (!lines.length) throw failure("D1_EXEC_ERROR", `Error in line 1: : ${NO_STATEMENTS}`);
    try {
      const outcomes = await query(this.name, lines.flatMap(({ text }) => [text, []]), NOTHING);
      return { count: lines.length, duration: outcomes.reduce((sum, outcome) => sum + outcome[2], 0) };
    } catch (thrown) {
      const { text, number } = lines[Math.min(Array.isArray(thrown) ? thrown[1] : 0, lines.length - 1)];
      throw failure("D1_EXEC_ERROR", `Error in line ${number}: ${text}: ${this.causeOf(thrown)}`);
    }
  }
}

class D1PreparedStatement {
  #link;

  /** @param {Link} link @param {string} statement @param {unknown[]} params */
  constructor(link, statement, params) {
    this.#link = link;
    this.statement = statement;
    this.params = params;
  }

  /** @param {unknown[]} values */
  bind(...values) {
    for (let i = 0; i < values.length; i++) values[i] = parameter(values[i]);
    return new D1PreparedStatement(this.#link, this.statement, values);
  }

  /** @param {string} [column] */
  async first(column) {
    const row = (await this.#link.run([this.statement, this.params], FIRST))[0][0][0];
    if (!row || column === undefined) return row ?? null;
    if (!Object.hasOwn(row, column)) throw failure("D1_COLUMN_NOTFOUND", `Column not found (${column})`, "Column not found");
    return row[column];
  }

  async run() {
    return resultOf((await this.#link.run([this.statement, this.params], OBJECTS))[0]);
  }

  async all() {
    return resultOf((await this.#link.run([this.statement, this.params], OBJECTS))[0]);
  }

  /** @param {{ columnNames?: boolean }} [options] */
  async raw(options) {
    const outcome = (await this.#link.run([this.statement, this.params], ARRAYS))[0];
    return options?.columnNames ? [outcome[1], ...outcome[0]] : outcome[0];
  }
}

class D1DatabaseSession {
  #link;

  /** @param {Link} link */
  constructor(link) {
    this.#link = link;
  }

  /** @param {string} statement */
  prepare(statement) {
    return new D1PreparedStatement(this.#link, statement, []);
  }

  /** @param {D1PreparedStatement[]} statements */
  batch(statements) {
    return this.#link.batch(statements);
  }

  getBookmark() {
    return this.#link.bookmark;
  }
}

class D1Database {
  #link;

  /** @param {Link} link */
  constructor(link) {
    this.#link = link;
  }

  /** @param {string} statement */
  prepare(statement) {
    return new D1PreparedStatement(this.#link, statement, []);
  }

  /** @param {D1PreparedStatement[]} statements */
  batch(statements) {
    return this.#link.batch(statements);
  }

  /** @param {string} script */
  exec(script) {
    return this.#link.exec(script);
  }

  /** @param {string} [constraintOrBookmark] */
  withSession(constraintOrBookmark) {
    const given = constraintOrBookmark?.trim();
    const bookmark = !given || given === "first-primary" || given === "first-unconstrained" ? null : given;
    return new D1DatabaseSession(new Link(this.#link.entry, this.#link.name, bookmark));
  }

  async dump() {
    throw failure("D1_DUMP_ERROR", "dump() is only for Cloudflare's alpha databases; use `weft backup`");
  }
}

/** @param {Entry} entry of a config's "d1_databases" @param {string} name of its database */
export const makeBinding = (entry, name) => new D1Database(new Link(entry, name));
