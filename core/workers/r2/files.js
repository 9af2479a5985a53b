// R2's default back end: files in the data folder, and an index in SQLite.
import { MAX_INLINE, askIndex, closeIntake, openIntake, reap, writePiece } from "native:r2-files";
import { Refusal, refusalOf } from "./errors.js";

/**
 * @typedef {import("./store.js").Entry} Entry
 * @typedef {import("./value.js").Value} Value
 * @typedef {Omit<import("native:r2-files").IndexRequest, "bucket">} Request
 */

// As in store/r2/index.h.
const [CHANGED, NO_UPLOAD, NO_PART] = [1, 2, 3];
const [OBJECT, PREFIX] = [0, 1];
const OBJECT_VALUES = 6;
const MAX_PARTS = 10000;

/** @param {any[]} values @returns {Entry} */
const entryAt = (values, at = 0) => ({
  key: values[at],
  version: values[at + 1],
  size: values[at + 2],
  etag: values[at + 3],
  uploaded: values[at + 4],
  metadata: values[at + 5] === "{}" ? {} : JSON.parse(values[at + 5]),
});

/** @param {any[]} values */
const entryOrNull = (values) => (values.length ? entryAt(values) : null);

/** @param {unknown} error @returns {never} */
function fail(error) {
  throw refusalOf(error, "InternalError");
}

/**
 * Writes a value to a file, which is removed again unless `keep` has the index take it.
 * @template T @param {Value} value @param {(intake: object) => Promise<T>} keep
 */
async function withFile(value, keep) {
  const intake = openIntake(value.size);
  /** @type {Promise<void> | undefined} */
  let writing;
  let kept;
  try {
    await value.send((piece) => (writing = writePiece(intake, piece).catch(fail)));
    return (kept = await keep(intake));
  } finally {
    closeIntake(intake);
    if (!kept && writing) await writing.then(reap, reap);
  }
}

/** @param {string} bucket @returns {import("./store.js").Store} */
export function openStore(bucket) {
  // Only a vault that has an index is swept, so that is made before any file is.
  let prepared = false;

  /** @param {string} operation @param {Request} request @param {object} [payload] */
  async function ask(operation, request, payload) {
    const reply = await askIndex(operation, /** @type {any} */ ({ __proto__: null, bucket, ...request }), payload).catch(fail);
    // The quota is free again by the time that the script hears of the change.
    if (reply.dropped) await reap();
    return reply;
  }

  /** @param {string} operation @param {Request} request @param {object} [payload] */
  async function askUpload(operation, request, payload) {
    const { verdict, values } = await ask(operation, request, payload);
    if (verdict === NO_UPLOAD) throw new Refusal("NoSuchUpload");
    if (verdict === NO_PART) throw new Refusal("InvalidPart");
    return values;
  }

  return {
    head: async (key) => entryOrNull((await ask("head", { key })).values),

    async get(key, offset, length) {
      const { values, body } = await ask("get", { key, offset, length });
      return body ? { entry: entryAt(values), body } : null;
    },

    async put(key, value, fields, condition) {
      const [metadata, small] = [JSON.stringify(fields), value.size <= MAX_INLINE];
      /** @type {Entry | null} */
      let current = null;
      if (condition || !(small || prepared)) {
        current = entryOrNull((await ask(small ? "head" : "prepare", { key })).values);
        prepared ||= !small;
      }

      // The index takes the value only over the version for which the condition held.
      const commit = async (/** @type {object} */ payload) => {
        while (!condition || condition(current)) {
          const { verdict, values } = await ask("put", { key, metadata, expected: condition && (current?.version ?? "") }, payload);
          current = entryOrNull(values);
          if (verdict !== CHANGED) return current;
        }
        return null;
      };
      if (condition && !condition(current)) return null;
      if (!small) return withFile(value, commit);
      // Without a wait, calls reach the index in the order in which they were made.
      const bytes = value.whole();
      return commit(bytes instanceof Uint8Array ? bytes : await bytes);
    },

    delete: async (keys) => void (await ask("delete", {}, keys)),

    async list({ prefix, delimiter, after, limit }) {
      const { values } = await ask("list", { key: prefix, delimiter, after, limit });
      const entries = [];
      for (let at = 0; at < values.length; ) {
        const kind = values[at++];
        if (kind !== OBJECT && kind !== PREFIX) return { entries, truncated: true };
        entries.push(kind === PREFIX ? values[at] : entryAt(values, at));
        at += kind === PREFIX ? 1 : OBJECT_VALUES;
      }
      return { entries, truncated: false };
    },

    createUpload: async (key, metadata) => (await ask("createUpload", { key, metadata: JSON.stringify(metadata) })).values[0],

    async putPart(key, upload, number, value) {
      await askUpload("listParts", { key, upload, limit: 0 });
      return withFile(value, async (intake) => (await askUpload("putPart", { key, upload, number }, intake))[0]);
    },

    async listParts(key, upload) {
      const values = await askUpload("listParts", { key, upload, limit: MAX_PARTS });
      return Array.from({ length: values.length / 3 }, (_, i) => ({ number: values[3 * i], etag: values[3 * i + 1], size: values[3 * i + 2] }));
    },

    async complete(key, upload, parts) {
      const items = parts.flatMap(({ number, etag }) => [number, etag]);
      return entryAt(await askUpload("complete", { key, upload }, items));
    },

    abort: async (key, upload) => void (await ask("abort", { key, upload })),
  };
}
