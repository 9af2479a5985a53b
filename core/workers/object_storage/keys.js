// An object's keys and values. Keys are ordered by their bytes in UTF-8.
import * as native from "native:object-session";
import { decode, encode } from "native:object-values";
import { Cache } from "./cache.js";

/** A listing that is read in steps fetches this many entries first, and then twice as many each time. */
const FIRST_PAGE = 128;
const LAST_CODE_POINT = "\u{10ffff}";

/** @typedef {{ start: string, end: string | null, reverse: boolean, limit: number }} Range */

/** @param {unknown} key */
export const toKey = (key) => `${key}`.toWellFormed();

/** Code points have the order of UTF-8, which code units do not. @param {string} a @param {string} b */
function compare(a, b) {
  let i = 0;
  while (i < a.length && a.charCodeAt(i) === b.charCodeAt(i)) i++;
  return (a.codePointAt(i) ?? -1) - (b.codePointAt(i) ?? -1);
}

/** The first key after all that begin with `prefix`, if there is one. @param {string} prefix */
function keyAfter(prefix) {
  const points = [...prefix];
  while (points.at(-1) === LAST_CODE_POINT) points.pop();
  const last = points.pop()?.codePointAt(0);
  return last === undefined ? null : points.join("") + String.fromCodePoint(last === 0xd7ff ? 0xe000 : last + 1);
}

/** @param {Record<string, any>} options @returns {Range} */
export function toRange({ start, startAfter, end, prefix, reverse, limit }) {
  if (start !== undefined && startAfter !== undefined)
    throw new TypeError("list() cannot be called with both start and startAfter values.");
  const range = {
    start: startAfter !== undefined ? toKey(startAfter) + "\0" : start !== undefined ? toKey(start) : "",
    end: end === undefined ? null : toKey(end),
    reverse: Boolean(reverse),
    limit: limit === undefined ? Number.MAX_SAFE_INTEGER : Math.min(Math.trunc(limit), Number.MAX_SAFE_INTEGER),
  };
  if (!(range.limit > 0)) throw new TypeError("List limit must be positive.");
  if (prefix === undefined) return range;
  const first = toKey(prefix);
  const after = keyAfter(first);
  if (compare(range.start, first) < 0) range.start = first;
  if (after !== null && (range.end === null || compare(after, range.end) < 0)) range.end = after;
  return range;
}

/** Leaves in `range` what comes after `key`. @param {Range} range @param {string} key */
function pass(range, key) {
  if (range.reverse) range.end = key;
  else range.start = key + "\0";
}

/** @param {string} key @param {string} bytes */
function valueOf(key, bytes) {
  try {
    return decode(bytes);
  } catch (cause) {
    throw new Error(`The value that is stored under ${JSON.stringify(key.slice(0, 200))} cannot be read: ${/** @type {Error} */ (cause)?.message}`, { cause });
  }
}

export class Keys {
  #journal;
  #cache = new Cache();
  /** @type {{ key?: string, isStale: boolean } | undefined} the latest of iterate(), and where it is */
  #listing;

  /** @param {import("./journal.js").Journal} journal */
  constructor(journal) {
    this.#journal = journal;
  }

  /** The database may no longer have what was last seen there. */
  forget() {
    this.#cache.clear();
    if (this.#listing) this.#listing.isStale = true;
  }

  /** @param {string} key */
  get(key) {
    this.#journal.check();
    let bytes = this.#cache.get(key);
    if (bytes === undefined) this.#cache.set(key, (bytes = this.#journal.read(native.get, [key])[0] ?? null));
    return bytes === null ? undefined : valueOf(key, bytes);
  }

  /**
   * Those of `keys` that exist, with what the cache or else `operation` has for each.
   * @param {string[]} keys @param {typeof native.get | typeof native.has} operation
   */
  #find(keys, operation) {
    this.#journal.check();
    /** @type {Map<string, any>} */
    const found = new Map();
    /** @type {string[]} */
    const unknown = [];
    for (const key of new Set(keys)) {
      const bytes = this.#cache.get(key);
      if (bytes === undefined) unknown.push(key);
      else if (bytes !== null) found.set(key, bytes);
    }
    const results = unknown.length ? this.#journal.read(operation, unknown) : [];
    unknown.forEach((key, i) => {
      const result = results[i] ?? null;
      if (result !== null) found.set(key, result);
      if (result !== 1) this.#cache.set(key, result);
    });
    return found;
  }

  /** @param {string[]} keys */
  getMany(keys) {
    const found = this.#find(keys, native.get);
    return new Map([...found.keys()].sort(compare).map((key) => [key, valueOf(key, found.get(key))]));
  }

  /** @param {string} key @param {string | null} bytes */
  #write(key, bytes) {
    try {
      this.#journal.write(bytes === null ? native.remove : native.put, key, bytes);
      this.#cache.set(key, bytes);
    } catch (error) {
      // After a stack overflow, the write may have been made even so.
      this.forget();
      throw error;
    }
    const listing = this.#listing;
    if (listing && listing.key !== key) listing.isStale = true;
  }

  /** @param {string} key @param {unknown} value */
  put(key, value) {
    this.#write(key, encode(key, value));
  }

  /** Writes all or, if one cannot be stored, none. @param {object} entries */
  putMany(entries) {
    const encoded = [];
    for (const [name, value] of Object.entries(entries)) {
      const key = toKey(name);
      if (value !== undefined) encoded.push([key, encode(key, value)]);
    }
    this.#journal.check();
    for (const [key, bytes] of encoded) this.#write(key, bytes);
  }

  /** @param {string[]} keys @returns {number} how many existed */
  delete(keys) {
    const found = this.#find(keys, native.has);
    for (const key of found.keys()) this.#write(key, null);
    return found.size;
  }

  deleteAll() {
    if (this.#journal.depth) throw new Error("Cannot call deleteAll() within a transaction");
    const { entry } = this.#journal;
    const alarm = entry.time;
    this.forget();
    entry.forget();
    this.#journal.write(native.deleteAll);
    entry.changed ||= entry.time !== alarm;
  }

  /** Keys and values in turn. @param {Range} range @param {number} count */
  #page({ start, end, reverse }, count) {
    const entries = this.#journal.read(native.list, [start, end, +reverse, count]);
    const isCut = entries.length % 2 === 1;
    if (isCut) entries.pop();
    return { entries, isLast: !isCut && entries.length < 2 * count };
  }

  /** @param {Range} range */
  list(range) {
    const map = new Map();
    for (;;) {
      const { entries, isLast } = this.#page(range, range.limit - map.size);
      for (let i = 0; i < entries.length; i += 2) map.set(entries[i], valueOf(entries[i], entries[i + 1]));
      if (isLast || map.size >= range.limit) return map;
      pass(range, entries.at(-2));
    }
  }

  /** @param {Range} range */
  iterate(range) {
    this.#journal.check();
    return this.#follow(range, (this.#listing = { isStale: false }));
  }

  /**
   * It sees the writes that are made meanwhile, by dropping what it had fetched before them.
   * @param {Range} range @param {{ key?: string, isStale: boolean }} listing
   */
  *#follow(range, listing) {
    const checkIsLatest = () => {
      if (this.#listing === listing) return;
      throw new Error("kv.list() iterator was invalidated because a new call to kv.list() was started. Only one kv.list() iterator can exist at a time.");
    };
    for (let count = FIRST_PAGE; range.limit; count = listing.isStale ? 1 : 2 * count) {
      checkIsLatest();
      const { entries, isLast } = this.#page(range, Math.min(count, range.limit));
      listing.isStale = false;
      for (let i = 0; i < entries.length && !listing.isStale; i += 2) {
        const key = (listing.key = entries[i]);
        checkIsLatest();
        pass(range, key);
        range.limit--;
        yield [key, valueOf(key, entries[i + 1])];
      }
      if (isLast && !listing.isStale) return;
    }
  }
}
