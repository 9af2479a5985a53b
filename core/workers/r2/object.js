// What R2's methods give: workerd's HeadResult and GetResult, which its types call R2Object and R2ObjectBody.
import { isDisturbed } from "native:streams";
import { HTTP_FIELDS } from "./options.js";

/**
 * @typedef {import("./store.js").Entry} Entry
 * @typedef {{ offset: number, length: number }} Range
 */

/** @param {string | undefined} hex */
const bufferOf = (hex) => (hex === undefined ? hex : Uint8Array.fromHex(hex).buffer);

/** What each object was made of. @type {(value: object) => { entry: Entry, range?: Range } | undefined} */
let originOf;

class Checksums {
  #hex;

  /** @param {Entry} entry */
  constructor({ etag, metadata }) {
    // The etag of a multipart object is no digest of its bytes.
    const { md5 = /^[\da-f]{32}$/.test(etag) ? etag : undefined, sha1, sha256, sha384, sha512 } = metadata.checksums ?? {};
    this.#hex = { md5, sha1, sha256, sha384, sha512 };
    this.sha512 = bufferOf(sha512);
    this.sha384 = bufferOf(sha384);
    this.sha256 = bufferOf(sha256);
    this.sha1 = bufferOf(sha1);
    this.md5 = bufferOf(md5);
  }

  toJSON() {
    return { ...this.#hex };
  }
}

export class HeadResult {
  #entry;

  static {
    originOf = (value) => (#entry in value ? { entry: value.#entry, range: value.range } : undefined);
  }

  /** @param {Entry} entry @param {Range} [range] */
  constructor(entry, range) {
    const { http, custom, storageClass = "Standard" } = entry.metadata;
    this.#entry = entry;
    // In the order in which workerd's JSON has them.
    /** @type {string | undefined} */
    this.ssecKeyMd5 = undefined;
    this.storageClass = storageClass;
    this.range = range;
    this.customMetadata = custom ?? {};
    this.httpMetadata = http?.cacheExpiry === undefined ? (http ?? {}) : { ...http, cacheExpiry: new Date(http.cacheExpiry) };
    this.uploaded = new Date(entry.uploaded);
    this.checksums = new Checksums(entry);
    this.httpEtag = `"${entry.etag}"`;
    this.etag = entry.etag;
    this.size = entry.size;
    this.version = entry.version;
    this.key = entry.key;
  }

  /** @param {Headers} headers */
  writeHttpMetadata(headers) {
    if (!(headers instanceof Headers)) throw new TypeError("Failed to execute 'writeHttpMetadata' on 'HeadResult': parameter 1 is not of type 'Headers'.");
    for (const [field, header] of HTTP_FIELDS) {
      const value = this.httpMetadata[field];
      if (value !== undefined) headers.set(header, value instanceof Date ? value.toUTCString() : value);
    }
  }
}

export class GetResult extends HeadResult {
  #body;

  /** @param {Entry} entry @param {Range} range @param {ReadableStream} body */
  constructor(entry, range, body) {
    super(entry, range);
    this.#body = body;
  }

  get body() {
    return this.#body;
  }

  get bodyUsed() {
    return isDisturbed(this.#body);
  }

  #response() {
    if (this.bodyUsed) throw new TypeError("Body has already been used. It can only be used once. Use tee() first if you need to read it twice.");
    return new Response(this.#body);
  }

  async arrayBuffer() {
    return this.#response().arrayBuffer();
  }

  async bytes() {
    return this.#response().bytes();
  }

  async text() {
    return this.#response().text();
  }

  async json() {
    return this.#response().json();
  }

  async blob() {
    return new Blob([await this.#response().arrayBuffer()], { type: this.httpMetadata.contentType });
  }
}

/** For a call to another function, which takes over the body. Undefined for any other value. @param {object} value */
export function describeObject(value) {
  const origin = originOf(value);
  return origin && { ...origin, body: value instanceof GetResult ? value.body : undefined };
}

/** @param {{ entry: Entry, range: Range, body?: ReadableStream }} description */
export const reviveObject = ({ entry, range, body }) => (body ? new GetResult(entry, range, body) : new HeadResult(entry, range));

for (const { prototype, name } of [Checksums, HeadResult, GetResult]) {
  Object.defineProperty(prototype, Symbol.toStringTag, { value: name, configurable: true });
}
