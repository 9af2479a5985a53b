// Requests to an S3-compatible store: their retries, their bodies and the meaning of their errors.
import { askStore } from "native:r2-s3";
import { markHandled } from "native:streams";
import { Refusal, refusalOf } from "./errors.js";

/**
 * @typedef {import("native:r2-s3").StoreRequest} Request
 * @typedef {Record<string, string | undefined>} Fields
 * @typedef {import("native:r2-s3").StoreReply & { fields: Fields, rows: Fields[], ok: boolean }} Reply
 */

// These may be sent again whatever came of them. S3 asks for that after an error of its own.
const REPEATABLE = ["head", "get", "list", "listParts", "delete", "abort"];
const RETRY_DELAYS_MS = [20, 200];
const WIDTH = 16;

/** @type {Record<string, ConstructorParameters<typeof Refusal>[0]>} */
const REFUSALS = {
  EntityTooLarge: "EntityTooLarge",
  EntityTooSmall: "EntityTooSmall",
  InvalidPart: "InvalidPart",
  KeyTooLongError: "InvalidObjectName",
  MetadataTooLarge: "MetadataTooLarge",
  NoSuchUpload: "NoSuchUpload",
  RequestHeaderSectionTooLarge: "MetadataTooLarge",
};

export const malformed = () => new Refusal("InternalError", "the object store gave an answer that is not S3's");

/** @param {Reply} reply @returns {Reply} */
export function expectOk(reply) {
  const { status, ok, fields } = reply;
  if (ok) return reply;
  if (fields.Code && Object.hasOwn(REFUSALS, fields.Code)) throw new Refusal(REFUSALS[fields.Code]);
  const text = `the object store answered ${status}${fields.Code ? ` ${fields.Code}` : ""}`;
  throw new Refusal(status >= 500 || status === 429 ? "ServiceUnavailable" : "InternalError", text);
}

/** @param {import("native:r2-s3").StoreReply} reply @returns {Reply} */
function read(reply) {
  const { status, elements = [] } = reply;
  /** @type {Fields} */
  let row = {};
  const [fields, rows] = [/** @type {Fields} */ ({}), /** @type {Fields[]} */ ([])];
  for (let i = 0; i < elements.length; i += 2) {
    const name = elements[i];
    if (name === "Contents" || name === "Part") {
      rows.push(row);
      row = {};
    } else {
      fields[name] = row[name] = elements[i + 1];
    }
  }
  // An upload that fails while it is being completed has its error after a status of 200.
  return { ...reply, fields, rows, ok: status >= 200 && status < 300 && !fields.Code };
}

/** @param {string} action @param {Request} request @param {Uint8Array | ReadableStream} [body] */
async function askOnce(action, request, body) {
  try {
    return read(await askStore(action, request, body));
  } catch (error) {
    if (error instanceof RangeError) throw new Refusal("InvalidObjectName", `The specified object name is not valid: ${error.message}.`);
    throw error instanceof SyntaxError ? new Refusal("NoSuchUpload") : refusalOf(error, "ServiceUnavailable");
  }
}

/** @param {string} action @param {Request} request @param {Uint8Array} [body] */
export async function ask(action, request, body) {
  const repeatable = REPEATABLE.includes(action) || action === "putPart" || (action === "put" && !request.ifMatch && !request.ifNoneMatch);
  let reply = await askOnce(action, request, body);
  for (const delay of repeatable ? RETRY_DELAYS_MS : []) {
    if (reply.status < 500) break;
    await new Promise((resolve) => setTimeout(resolve, delay * (0.5 + Math.random())));
    reply = await askOnce(action, request, body);
  }
  return reply;
}

/** Whether a conditional write has met another version. @param {Reply} reply */
export const isConflict = ({ status, fields }) => status === 412 || status === 409 || fields.Code === "NoSuchKey";

/**
 * The store keeps nothing of a body that ends short of its size, which is how a bad value is withdrawn.
 * @param {string} action @param {Request} request @param {import("./value.js").Value} value
 */
export async function askStreaming(action, request, value) {
  const { readable, writable } = new TransformStream();
  const writer = writable.getWriter();
  const answer = askOnce(action, { ...request, size: value.size }, readable);
  const dismiss = () => readable.locked || markHandled(readable.cancel());
  // A failure ends the wait at once, also while the value has nothing to give.
  const refusal = answer.then((reply) => (isConflict(reply) ? reply : expectOk(reply)));
  refusal.catch(dismiss);
  const sending = value.send((piece) => writer.write(piece).catch(() => refusal));
  try {
    await Promise.all([sending.then(() => markHandled(writer.close())), refusal]);
  } catch (error) {
    markHandled(writer.abort(error));
    throw error;
  }
  return answer;
}

/** Calls `task` for each of `items`, some at a time. @template T @param {T[]} items @param {(item: T, index: number) => Promise<unknown>} task */
export async function forEach(items, task) {
  let next = 0;
  const work = async () => {
    try {
      while (next < items.length) await task(items[next], next++);
    } finally {
      next = items.length;
    }
  };
  await Promise.all(Array.from({ length: Math.min(WIDTH, items.length) }, work));
}
