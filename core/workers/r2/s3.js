// R2's back end for several machines: one bucket of an S3-compatible store.
import { lengthOf, markHandled } from "native:streams";
import { encode } from "native:text-encoder";
import { Refusal } from "./errors.js";
import { WHOLE, clampRange } from "./options.js";
import { ask, askStreaming, expectOk, forEach, isConflict, malformed } from "./s3-requests.js";

/**
 * @typedef {import("./store.js").Entry} Entry
 * @typedef {import("./store.js").Part} Part
 * @typedef {import("./s3-requests.js").Reply} Reply
 */

// A value of up to this size is held in memory, so it can be sent again even if it came as a stream.
const SMALL = 256 * 1024;
const PAGE = 1000;
const MAX_ATTEMPTS = 32;

/** @param {string | undefined} etag */
function unquote(etag) {
  const [, value] = /^"?([\w.:+/=-]+)"?$/.exec(etag ?? "") ?? [];
  if (!value) throw malformed();
  return value;
}

/** @param {string | undefined} text */
function toCount(text) {
  if (!/^\d+$/.test(text ?? "")) throw malformed();
  return Number(text);
}

/**
 * All metadata is one header, as S3 would change the case of names and cannot carry every character.
 * Servers also decode what looks like a MIME word, so "=" is escaped too.
 * @param {import("./store.js").Metadata} metadata @param {number} [uploaded]
 */
function toRecord(metadata, uploaded) {
  const version = crypto.randomUUID().replaceAll("-", "");
  const escape = (/** @type {string} */ unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return { version, header: JSON.stringify({ ...metadata, version, uploaded }).replace(/[^!-<>-~]/g, escape) };
}

/** @param {string} key @param {number} size @param {string} etag @param {string | undefined} modified @returns {Entry} */
const bareEntry = (key, size, etag, modified) => ({ key, size, etag, version: etag.slice(0, 32), uploaded: Date.parse(modified ?? "") || 0, metadata: {} });

/** @param {string} key @param {Reply} reply @param {number} size */
function toEntry(key, reply, size) {
  const entry = bareEntry(key, size, unquote(reply.etag), reply.modified);
  try {
    const { version = entry.version, uploaded = entry.uploaded, ...metadata } = JSON.parse(reply.metadata || "{}");
    return { ...entry, version, uploaded, metadata };
  } catch (error) {
    throw error instanceof SyntaxError ? malformed() : error;
  }
}

/** A missing bucket has the same status. @param {Reply} reply */
const isMissing = ({ status, fields }) => status === 404 && fields.Code === "NoSuchKey";

/** @param {number} offset @param {number} length */
function toRangeHeader(offset, length) {
  if (offset < 0) return `bytes=${offset}`;
  if (length === WHOLE.length) return offset ? `bytes=${offset}-` : undefined;
  return `bytes=${offset}-${Math.min(offset + length - 1, WHOLE.length)}`;
}

/** The object of an answer, whose body must be just the range that was asked for. @param {string} key @param {Reply} reply @param {number} offset @param {number} length */
function toFound(key, reply, offset, length) {
  const body = /** @type {ReadableStream} */ (reply.body);
  const [, start = "0", size = reply.length] = (reply.status === 206 && /^bytes (\d+)--?\d+\/(\d+)$/.exec(reply.range)) || [];
  try {
    const entry = toEntry(key, reply, toCount(size));
    const wanted = clampRange({ offset, length }, entry.size);
    if (lengthOf(body) !== wanted.length || (wanted.length && Number(start) !== wanted.offset)) throw malformed();
    return { entry, body };
  } catch (error) {
    markHandled(body.cancel());
    throw error;
  }
}

/** @param {Reply} reply */
function isTruncated({ fields }) {
  if (fields.IsTruncated !== "true" && fields.IsTruncated !== "false") throw malformed();
  return fields.IsTruncated === "true";
}

/**
 * Keys are folded here, since the store sees only their spelling. Each request starts past all the keys
 * of the last prefix, so it gives at least one new entry.
 * @param {string} bucket @param {import("./store.js").Listing} listing
 */
async function listNames(bucket, { prefix, delimiter, after, limit }) {
  const fold = (/** @type {string} */ key) => {
    const at = delimiter && key.startsWith(prefix) ? key.indexOf(delimiter, prefix.length) : -1;
    return at < 0 ? undefined : key.slice(0, at + delimiter.length);
  };
  /** @type {(Entry | string)[]} */
  const entries = [];
  let folded = after === undefined ? after : fold(after);
  for (let last = folded ?? after; ; ) {
    const before = entries.length;
    const reply = expectOk(await ask("list", { bucket, key: prefix, after: last, beyond: folded !== undefined, number: delimiter ? PAGE : Math.min(limit + 1, PAGE) }));
    for (const { Key: key, Size, ETag, LastModified } of reply.rows) {
      if (!key?.startsWith(prefix) || (fold(key) ?? key) === last) continue;
      if (entries.length === limit) return { entries, truncated: true };
      folded = fold(key);
      last = folded ?? key;
      entries.push(folded ?? bareEntry(key, toCount(Size), unquote(ETag), LastModified));
    }
    if (!isTruncated(reply)) return { entries, truncated: false };
    if (entries.length === before) throw malformed();
    if (entries.length === limit && folded === undefined) return { entries, truncated: true };
  }
}

/** @param {Part[]} parts */
const toManifest = (parts) =>
  encode(`<CompleteMultipartUpload>${parts.map(({ number, etag }) => `<Part><PartNumber>${number}</PartNumber><ETag>"${etag}"</ETag></Part>`).join("")}</CompleteMultipartUpload>`);

/** @param {string} bucket @returns {import("./store.js").Store} */
export function openStore(bucket) {
  /** @param {string} key */
  async function head(key) {
    const reply = await ask("head", { bucket, key });
    return reply.status === 404 ? null : toEntry(key, expectOk(reply), toCount(reply.length));
  }

  /** @param {string} key @param {string} upload @param {number} number */
  const listPartsAfter = async (key, upload, number) => expectOk(await ask("listParts", { bucket, key, upload, number }));

  return {
    head,

    async get(key, offset, length) {
      for (let attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
        if (length) {
          const reply = await ask("get", { bucket, key, range: toRangeHeader(offset, length) });
          if (isMissing(reply)) return null;
          if (reply.status !== 416) return toFound(key, expectOk(reply), offset, length);
        }
        // The range has no bytes, unless the object has been replaced since.
        const entry = await head(key);
        if (!entry || !clampRange({ offset, length }, entry.size).length) return entry && { entry, body: new Blob().stream() };
      }
      throw malformed();
    },

    async put(key, value, metadata, condition) {
      let current = condition ? await head(key) : null;
      /** @type {Uint8Array | undefined} */
      let bytes;
      for (let attempt = 0; !condition || condition(current); attempt++) {
        if (attempt === MAX_ATTEMPTS || (attempt && !bytes && !value.repeatable)) {
          throw new Refusal("ServiceUnavailable", "The object was replaced while this one was being sent. Please try again.");
        }
        if (value.size <= SMALL) bytes ??= await value.whole();
        const uploaded = Date.now();
        const { version, header } = toRecord(metadata, uploaded);
        const request = { bucket, key, metadata: header, ...(condition && (current ? { ifMatch: `"${current.etag}"` } : { ifNoneMatch: "*" })) };
        const reply = await (bytes ? ask("put", request, bytes) : askStreaming("put", request, value));
        if (!condition || !isConflict(reply)) return { key, version, size: value.size, etag: unquote(expectOk(reply).etag), uploaded, metadata };
        current = await head(key);
        // The client sends a request again if its connection closes, and that then meets its own write.
        if (current?.version === version) return current;
      }
      return null;
    },

    delete: (keys) =>
      forEach(keys, async (key) => {
        const reply = await ask("delete", { bucket, key });
        if (!isMissing(reply)) expectOk(reply);
      }),

    async list(listing) {
      const page = await listNames(bucket, listing);
      await forEach(listing.withMetadata ? page.entries : [], async (entry, i) => {
        if (typeof entry !== "string") page.entries[i] = (await head(entry.key)) ?? entry;
      });
      return page;
    },

    async createUpload(key, metadata) {
      const { fields } = expectOk(await ask("createUpload", { bucket, key, metadata: toRecord(metadata).header }));
      if (!fields.UploadId) throw malformed();
      return fields.UploadId;
    },

    async putPart(key, upload, number, value) {
      const request = { bucket, key, upload, number };
      const reply = await (value.size <= SMALL ? ask("putPart", request, await value.whole()) : askStreaming("putPart", request, value));
      return unquote(expectOk(reply).etag);
    },

    async listParts(key, upload) {
      /** @type {Part[]} */
      const parts = [];
      for (let last = 0; ; last = parts[parts.length - 1].number) {
        const reply = await listPartsAfter(key, upload, last);
        for (const { PartNumber, ETag, Size } of reply.rows) parts.push({ number: toCount(PartNumber), etag: unquote(ETag), size: toCount(Size) });
        if (!isTruncated(reply)) return parts;
        if (!(parts[parts.length - 1]?.number > last)) throw malformed();
      }
    },

    async complete(key, upload, chosen) {
      // S3 needs at least one part.
      const empty = async () => ({ number: 1, size: 0, etag: unquote(expectOk(await ask("putPart", { bucket, key, upload, number: 1 })).etag) });
      const parts = chosen.length ? chosen : [await empty()];
      const etag = unquote(expectOk(await ask("complete", { bucket, key, upload }, toManifest(parts))).fields.ETag);
      // Only the object has the upload's metadata, and it may have been replaced already.
      const entry = await head(key);
      return entry?.etag === etag ? entry : { ...bareEntry(key, parts.reduce((sum, part) => sum + part.size, 0), etag, undefined), uploaded: Date.now() };
    },

    async abort(key, upload) {
      try {
        expectOk(await ask("abort", { bucket, key, upload }));
      } catch (error) {
        if (!(error instanceof Refusal && error.name === "NoSuchUpload")) throw error;
      }
    },
  };
}
