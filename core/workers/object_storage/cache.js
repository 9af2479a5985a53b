// Copies of the values that objects have lately read or written, so that most reads need no job.

/** For all the objects of an instance together, in bytes. */
const BUDGET = 4 << 20;
const LARGEST_ENTRY = BUDGET / 16;
const ENTRY_OVERHEAD = 96;

/** @type {Set<Cache>} those that hold anything, in the order in which they began to */
const caches = new Set();
let total = 0;

/** @param {string} key @param {string | null} value */
const sizeOf = (key, value) => ENTRY_OVERHEAD + 2 * key.length + (value?.length ?? 0);

export class Cache {
  /** @type {Map<string, string | null>} null for a key that is known to be absent */
  #entries = new Map();
  #size = 0;

  /** @param {string} key */
  get(key) {
    return this.#entries.get(key);
  }

  /** @param {string} key @param {string | null} value */
  set(key, value) {
    const entries = this.#entries;
    const old = entries.get(key);
    const size = sizeOf(key, value);
    const growth = (size > LARGEST_ENTRY ? 0 : size) - (old === undefined ? 0 : sizeOf(key, old));
    if (!entries.size) caches.add(this);
    if (size > LARGEST_ENTRY) entries.delete(key);
    else entries.set(key, value);
    this.#size += growth;
    total += growth;
    while (total > BUDGET) /** @type {Cache} */ (caches.values().next().value).clear();
  }

  clear() {
    this.#entries.clear();
    caches.delete(this);
    total -= this.#size;
    this.#size = 0;
  }
}
