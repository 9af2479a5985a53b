// R2Bucket and R2MultipartUpload, on either back end.
import { requireBuiltin } from "native:module";
import { markHandled } from "native:streams";
import { Refusal, errorOf } from "./errors.js";
import { GetResult, HeadResult } from "./object.js";
import { MAX_KEY, WHOLE, checkKey, clampRange, fits, refuseEncryption, stringField, toChecksum, toCondition, toMetadata, toRange, toText, wrongField, wrongParameter } from "./options.js";
import { Value } from "./value.js";

/**
 * @typedef {import("./store.js").Store} Store
 * @typedef {import("./store.js").Part} Part
 */

const MAX_KEYS = 1000;
const MAX_PARTS = 10000;
const SMALLEST_PART = 5 * 1024 * 1024;
const VALUE_TYPES = "JsReadableStream or ArrayBuffer or ArrayBufferView or string or Blob";
// A cursor is this, and the last entry of its page in hexadecimal UTF-8.
const CURSOR_MARK = "1";

/** @template T @param {string} method @param {() => Promise<T>} steps */
async function attempt(method, steps) {
  try {
    return await steps();
  } catch (error) {
    throw errorOf(method, error);
  }
}

/**
 * The same for a method that takes a value. A stream is cancelled if that fails.
 * @template T @param {string} method @param {unknown} given @param {string} fault @param {(value: Value) => Promise<T>} steps
 */
async function attemptWith(method, given, fault, steps) {
  const value = new Value(given, fault);
  try {
    value.checkSize();
    return await steps(value);
  } catch (caught) {
    const error = errorOf(method, caught);
    value.cancel(error);
    throw error;
  }
}

/** @param {unknown} key @param {number} count of arguments @param {string} method */
function toKey(key, count, method) {
  if (!count) throw new TypeError(wrongParameter(method, "R2Bucket", 1, "string"));
  return checkKey(toText(key));
}

/** @param {unknown} options @param {string} method @param {number} index @param {string} type @returns {any} */
function toOptions(options, method, index, type) {
  if (options !== undefined && options !== null && Object(options) !== options) throw new TypeError(wrongParameter(method, "R2Bucket", index, type));
  return options ?? {};
}

/** @param {unknown} given */
function toPartNumber(given) {
  const number = Math.trunc(Number(given)) || 0;
  if (number < 1 || number > MAX_PARTS) throw new TypeError(`Part number must be between 1 and 10000 (inclusive). Actual value was: ${number}`);
  return number;
}

/** All parts but the last must be of one size. @param {{ number: number, etag: string }[]} chosen @param {Part[]} uploaded */
function pickParts(chosen, uploaded) {
  const known = new Map(uploaded.map((part) => [`${part.number} ${part.etag}`, part]));
  const parts = chosen.map(({ number, etag }) => {
    const part = known.get(`${number} ${etag}`);
    if (!part) throw new Refusal("InvalidPart");
    return part;
  });
  parts.sort((a, b) => a.number - b.number);
  const full = parts.slice(0, -1);
  if (full.some(({ size }) => size < SMALLEST_PART)) throw new Refusal("EntityTooSmall");
  if (full.some(({ size }) => size !== parts[0].size || size < parts[full.length].size)) throw new Refusal("BadUpload");
  return parts;
}

class R2MultipartUpload {
  #store;
  #key;
  #id;

  /** @param {Store} store @param {string} key @param {string} id */
  constructor(store, key, id) {
    this.#store = store;
    this.uploadId = this.#id = id;
    this.key = this.#key = key;
  }

  #checkedId() {
    checkKey(this.#key);
    if (!fits(this.#id, MAX_KEY)) throw new Refusal("NoSuchUpload");
    return this.#id;
  }

  /** @param {unknown} number @param {unknown} given @param {unknown} [options] */
  uploadPart(number, given, options = undefined) {
    return attemptWith("uploadPart", given, wrongParameter("uploadPart", "R2MultipartUpload", 2, VALUE_TYPES), async (value) => {
      const partNumber = toPartNumber(number);
      refuseEncryption(options ?? {});
      return { partNumber, etag: await this.#store.putPart(this.#key, this.#checkedId(), partNumber, value) };
    });
  }

  /** @param {unknown} given */
  complete(given) {
    return attempt("completeMultipartUpload", async () => {
      if (!Array.isArray(given)) throw new TypeError(wrongParameter("complete", "R2MultipartUpload", 1, "Array"));
      const chosen = Array.from(given, (part) => {
        if (part?.etag === undefined) throw wrongField("etag", "UploadedPart", "string");
        return { number: toPartNumber(part.partNumber), etag: toText(part.etag) };
      });
      if (new Set(chosen.map((part) => part.number)).size < chosen.length) throw new Refusal("InternalError");
      const parts = pickParts(chosen, await this.#store.listParts(this.#key, this.#checkedId()));
      return new HeadResult(await this.#store.complete(this.#key, this.#id, parts));
    });
  }

  abort() {
    return attempt("abortMultipartUpload", () => this.#store.abort(this.#key, this.#checkedId()));
  }
}

/** @param {string} last */
const toCursor = (last) => CURSOR_MARK + new TextEncoder().encode(last).toHex();

/** @param {string} cursor @returns {string | undefined} */
function fromCursor(cursor) {
  const hex = cursor.slice(CURSOR_MARK.length);
  if (!cursor.startsWith(CURSOR_MARK) || hex.length > 2 * MAX_KEY || hex.length % 2 || /[^\da-f]/.test(hex)) return undefined;
  return new TextDecoder("utf-8", { ignoreBOM: true }).decode(Uint8Array.fromHex(hex));
}

/** @param {unknown} include */
function toInclude(include = []) {
  if (!Array.isArray(include)) throw wrongField("include", "ListOptions", "Array");
  for (const name of include) {
    if (name !== "httpMetadata" && name !== "customMetadata") throw new RangeError(`Unsupported include value ${name}`);
  }
  return { http: include.includes("httpMetadata"), custom: include.includes("customMetadata") };
}

class R2Bucket {
  #store;
  #heedsInclude;

  /** @param {Store} store @param {boolean} heedsInclude */
  constructor(store, heedsInclude) {
    this.#store = store;
    this.#heedsInclude = heedsInclude;
  }

  /** @param {unknown} key */
  head(key) {
    return attempt("head", async () => {
      const entry = await this.#store.head(toKey(key, arguments.length, "head"));
      return entry && new HeadResult(entry, clampRange(WHOLE, entry.size));
    });
  }

  /** @param {unknown} key @param {unknown} [given] */
  get(key, given = undefined) {
    return attempt("get", () => {
      const options = toOptions(given, "get", 2, "GetOptions");
      const [condition, range] = [toCondition(options, "GetOptions"), toRange(options)];
      refuseEncryption(options);
      return this.#read(toKey(key, arguments.length, "get"), range, condition);
    });
  }

  /**
   * @param {string} key @param {import("./options.js").Range} wanted @param {import("./store.js").Condition} [condition]
   * @returns {Promise<HeadResult | null>}
   */
  async #read(key, wanted, condition) {
    const found = await this.#store.get(key, wanted.offset, wanted.length);
    if (!found) return null;
    const { entry, body } = found;
    const [passes, range] = [!condition || condition(entry), clampRange(wanted, entry.size)];
    const met = wanted.lenient ? range.length : wanted.length && wanted.offset <= entry.size;
    if (passes && met) return new GetResult(entry, range, body);
    markHandled(body.cancel());
    if (!passes) return new HeadResult(entry, clampRange(WHOLE, entry.size));
    if (wanted.lenient) return this.#read(key, WHOLE, condition);
    throw new Refusal("InvalidRange");
  }

  /** @param {unknown} key @param {unknown} givenValue @param {unknown} [given] */
  put(key, givenValue, given = undefined) {
    const empty = givenValue === null || (givenValue === undefined && arguments.length > 1);
    return attemptWith("put", empty ? "" : givenValue, wrongParameter("put", "R2Bucket", 2, VALUE_TYPES), async (value) => {
      const options = toOptions(given, "put", 3, "PutOptions");
      const [condition, checksum, metadata] = [toCondition(options, "PutOptions"), toChecksum(options), toMetadata(options, "PutOptions")];
      value.checksum = checksum;
      if (checksum) metadata.checksums = { [checksum.algorithm]: checksum.hex };
      const entry = await this.#store.put(checkKey(toText(key)), value, metadata, condition);
      if (entry) return new HeadResult(entry);
      await value.skip();
      return null;
    });
  }

  /** @param {unknown} given */
  delete(given) {
    return attempt("delete", () => {
      const keys = Array.isArray(given) ? given : [given];
      if (keys.length > MAX_KEYS) throw new Refusal("InvalidArgument", `The number of keys in the request must be at most ${MAX_KEYS}.`);
      return this.#store.delete(Array.from(keys, (key) => toKey(key, arguments.length, "delete")));
    });
  }

  /** @param {unknown} [given] */
  list(given = undefined) {
    return attempt("list", async () => {
      const options = toOptions(given, "list", 1, "ListOptions");
      const [prefix = "", cursor, delimiter = "", startAfter] = ["prefix", "cursor", "delimiter", "startAfter"].map((field) => stringField(options, field, "ListOptions"));
      const asked = toInclude(options.include);
      const { http, custom } = this.#heedsInclude ? asked : { http: true, custom: true };
      const limit = options.limit === undefined || options.limit === -1 ? MAX_KEYS : Math.trunc(Number(options.limit));
      if (!(limit >= 1 && limit <= MAX_KEYS)) throw new Refusal("InvalidMaxKeys");
      // With both, the later counts. Cursors sort as their keys do.
      const resumes = cursor && !(startAfter && toCursor(startAfter.slice(0, MAX_KEY + 1)) > cursor);
      const after = resumes ? fromCursor(cursor) : startAfter || undefined;

      /** @type {{ objects: HeadResult[], truncated: boolean, cursor?: string, delimitedPrefixes: string[] }} */
      const page = { objects: [], truncated: false, cursor: undefined, delimitedPrefixes: [] };
      if (fits(prefix, MAX_KEY) && (!cursor || after !== undefined)) {
        // No key is longer than MAX_KEY, so what lies beyond that decides nothing.
        const listing = { prefix, delimiter: delimiter.slice(0, MAX_KEY + 1), after: after?.slice(0, MAX_KEY + 1), limit, withMetadata: http || custom };
        const { entries, truncated } = await this.#store.list(listing);
        for (const entry of entries) {
          if (typeof entry === "string") {
            page.delimitedPrefixes.push(entry);
            continue;
          }
          if (!http) entry.metadata.http = undefined;
          if (!custom) entry.metadata.custom = undefined;
          page.objects.push(new HeadResult(entry));
        }
        const last = entries[entries.length - 1];
        page.truncated = truncated;
        if (truncated) page.cursor = toCursor(typeof last === "string" ? last : last.key);
      }
      return page;
    });
  }

  /** @param {unknown} given @param {unknown} [options] */
  createMultipartUpload(given, options = undefined) {
    const method = "createMultipartUpload";
    return attempt(method, async () => {
      const key = toKey(given, arguments.length, method);
      const metadata = toMetadata(toOptions(options, method, 2, "MultipartOptions"), "MultipartOptions");
      return new R2MultipartUpload(this.#store, key, await this.#store.createUpload(key, metadata));
    });
  }

  /** @param {unknown} key @param {unknown} uploadId */
  resumeMultipartUpload(key, uploadId) {
    if (arguments.length < 2) throw new TypeError(wrongParameter("resumeMultipartUpload", "R2Bucket", arguments.length + 1, "string"));
    return new R2MultipartUpload(this.#store, toText(key), toText(uploadId));
  }
}

for (const { prototype, name } of [R2Bucket, R2MultipartUpload]) {
  Object.defineProperty(prototype, Symbol.toStringTag, { value: name, configurable: true });
}

/**
 * @param {{ binding: string, bucket_name?: string, jurisdiction?: string }} entry of a config's "r2_buckets"
 * @param {boolean} remote the operator keeps R2 in an S3-compatible store
 * @param {boolean} heedsInclude
 */
export function makeBinding({ binding, bucket_name: name, jurisdiction }, remote, heedsInclude) {
  // On Cloudflare, each jurisdiction has buckets of its own.
  const bucket = (jurisdiction && jurisdiction !== "default" ? `${jurisdiction}:` : "") + (name || binding);
  const { openStore } = requireBuiltin(remote ? "workers/r2/s3.js" : "workers/r2/files.js");
  return new R2Bucket(openStore(bucket), heedsInclude);
}
