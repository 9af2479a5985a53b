// Files, folders, links and devices in memory. They are script's own objects, so the instance pays for them.
import { usage } from "native:process";
import { constants } from "./constants.js";
import { failure } from "./failure.js";

/** @typedef {import("./failure.js").Call} Call */

/** A file also takes at most half of the instance's memory, since it is copied when it grows or is read. */
const MAX_FILE_SIZE = 128 * 1024 * 1024;
const RANDOM_PIECE = 65536;

let lastNumber = 0;

export class Inode {
  links = 1;
  size = 0;
  /** A link's. */
  target = "";
  /** @type {Map<string, Inode>} a folder's */
  entries = /** @type {any} */ (undefined);
  /** @type {Uint8Array} a file's; what lies past `size` is zero */
  data = new Uint8Array();

  /** @param {number} type such as S_IFREG @param {boolean} writable */
  constructor(type, writable) {
    this.type = type;
    this.writable = writable;
    this.number = writable && type !== constants.S_IFCHR ? ++lastNumber : 0;
    this.made = this.modified = this.number && Date.now();
    if (type === constants.S_IFDIR) this.entries = new Map();
  }

  get isFolder() {
    return this.type === constants.S_IFDIR;
  }

  get isLink() {
    return this.type === constants.S_IFLNK;
  }

  /** The whole content, not copied. @param {Call} call */
  bytes(call) {
    if (this.isFolder) throw failure("EISDIR", call);
    return this.data.subarray(0, this.size);
  }

  /** @param {Uint8Array} into @param {number} at @param {Call} call */
  read(into, at, call) {
    const bytes = this.bytes(call).subarray(at, at + into.length);
    into.set(bytes);
    return bytes.length;
  }

  /** @param {Uint8Array} bytes @param {number} at @param {Call} call */
  write(bytes, at, call) {
    if (!bytes.length) return;
    this.resize(Math.max(this.size, at + bytes.length), call);
    this.data.set(bytes, at);
  }

  /** @param {number} size @param {Call} call */
  resize(size, call) {
    if (size > this.data.length || size < this.data.length / 4) {
      const limit = Math.min(MAX_FILE_SIZE, usage()[1] / 2 || Infinity);
      if (size > limit) throw failure("EFBIG", call);
      const data = new Uint8Array(Math.min(size > this.size ? Math.max(size, Math.ceil(this.size * 1.5)) : size, limit));
      data.set(this.data.subarray(0, Math.min(size, this.size)));
      this.data = data;
    }
    this.data.fill(0, size, this.size);
    this.size = size;
    this.modified = Date.now();
  }
}

export class Device extends Inode {
  /**
   * @param {((into: Uint8Array) => unknown) | undefined} fill without it, there is nothing to read
   * @param {(bytes: Uint8Array, call: Call) => void} [take] without it, what is written is dropped
   */
  constructor(fill, take) {
    super(constants.S_IFCHR, true);
    this.fill = fill;
    this.take = take;
  }

  /** @param {Uint8Array} into */
  read(into) {
    this.fill?.(into);
    return this.fill ? into.length : 0;
  }

  /** @param {Uint8Array} bytes @param {number} _ @param {Call} call */
  write(bytes, _, call) {
    this.take?.(bytes, call);
  }

  resize() {}
}

/** @param {Uint8Array} into */
const zeroes = (into) => into.fill(0);

/** @param {Uint8Array} into */
function random(into) {
  for (let at = 0; at < into.length; at += RANDOM_PIECE) crypto.getRandomValues(into.subarray(at, at + RANDOM_PIECE));
}

/** @param {Record<string, Inode>} entries */
export function fixedFolder(entries) {
  const folder = new Inode(constants.S_IFDIR, false);
  folder.entries = new Map(Object.entries(entries));
  return folder;
}

export const devices = fixedFolder({
  null: new Device(undefined),
  zero: new Device(zeroes),
  full: new Device(zeroes, (_, call) => {
    throw failure("ENOSPC", call);
  }),
  random: new Device(random),
  urandom: new Device(random),
});
