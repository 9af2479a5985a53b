// Stats, Dirent and Dir: what fs tells of a file, and of a folder's entries.
import { coded, validateFunction } from "../errors.js";
import { nextTick } from "../process/members.js";
import { constants } from "./constants.js";

const KINDS = {
  isFile: constants.S_IFREG, isDirectory: constants.S_IFDIR, isSymbolicLink: constants.S_IFLNK,
  isCharacterDevice: constants.S_IFCHR, isBlockDevice: constants.S_IFBLK, isFIFO: constants.S_IFIFO, isSocket: constants.S_IFSOCK,
};

export class Stats {
  /** @type {number | bigint} */
  mode = 0;
}

export class Dirent {
  #type;

  /** @param {unknown} name @param {number} type such as S_IFREG @param {string} parentPath */
  constructor(name, type, parentPath) {
    this.name = name;
    this.parentPath = parentPath;
    this.#type = type;
  }

  get path() {
    return this.parentPath;
  }

  static {
    for (const [name, type] of Object.entries(KINDS)) {
      /** @param {object} prototype @param {(self: any) => number} typeOf */
      const define = (prototype, typeOf) => Object.defineProperty(prototype, name, {
        value() {
          return typeOf(this) === type;
        },
        writable: true,
        configurable: true,
      });
      define(Stats.prototype, (stats) => Number(stats.mode) & constants.S_IFMT);
      define(Dirent.prototype, (/** @type {Dirent} */ entry) => entry.#type);
    }
  }
}

/** @param {Record<string, number>} fields @param {boolean} bigint */
export const asNumbers = (fields, bigint) =>
  bigint ? Object.fromEntries(Object.entries(fields).map(([name, value]) => [name, BigInt(Math.trunc(value))])) : fields;

/** @param {import("./inode.js").Inode} inode @param {boolean} bigint @returns {any} */
export function statsOf(inode, bigint) {
  const times = { atime: 0, mtime: inode.modified, ctime: inode.modified, birthtime: inode.made };
  /** @type {any} */
  const stats = Object.assign(new Stats(), asNumbers({
    dev: Number(inode.type === constants.S_IFCHR),
    mode: inode.type | (inode.writable && !inode.isLink ? 0o666 : 0o444),
    nlink: inode.links, uid: 0, gid: 0, rdev: 0, blksize: 0, ino: inode.number, size: inode.size, blocks: 0,
  }, bigint));
  for (const [name, time] of Object.entries(times)) {
    stats[`${name}Ms`] = bigint ? BigInt(Math.trunc(time)) : time;
    if (bigint) stats[`${name}Ns`] = stats[`${name}Ms`] * 1_000_000n;
    stats[name] = new Date(time);
  }
  return stats;
}

/** @param {() => unknown} steps @param {Function | undefined} callback without it, there is a promise */
function later(steps, callback) {
  if (callback !== undefined) validateFunction(callback, "callback");
  const promise = new Promise((resolve) => resolve(steps()));
  if (!callback) return promise;
  promise.then((result) => nextTick(callback, null, result), (error) => nextTick(callback, error));
}

export class Dir {
  #path;
  /** @type {Dirent[] | undefined} what is left, with the next one last */
  #entries;

  /** @param {Dirent[]} entries @param {string} path */
  constructor(entries, path) {
    this.#entries = entries.toReversed();
    this.#path = path;
  }

  get path() {
    return this.#path;
  }

  #open() {
    if (!this.#entries) throw coded(Error, "ERR_DIR_CLOSED", "Directory handle was closed");
    return this.#entries;
  }

  readSync() {
    return this.#open().pop() ?? null;
  }

  closeSync() {
    this.#open();
    this.#entries = undefined;
  }

  /** @param {Function} [callback] */
  read(callback) {
    return later(() => this.readSync(), callback);
  }

  /** @param {Function} [callback] */
  close(callback) {
    return later(() => this.closeSync(), callback);
  }

  async *entries() {
    try {
      for (let entry; (entry = this.readSync()); ) yield entry;
    } finally {
      this.#entries = undefined;
    }
  }

  [Symbol.asyncIterator]() {
    return this.entries();
  }

  [Symbol.dispose]() {
    this.#entries = undefined;
  }

  async [Symbol.asyncDispose]() {
    this.#entries = undefined;
  }
}
