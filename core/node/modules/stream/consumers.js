// node:stream/consumers: all of a stream's content as one value.
import { ERR_INVALID_ARG_TYPE } from "../../errors.js";
import { Buffer } from "../buffer.js";

/** @typedef {AsyncIterable<any>} Source */

/** @param {Source} stream */
export async function blob(stream) {
  const chunks = [];
  for await (const chunk of stream) chunks.push(chunk);
  return new Blob(chunks);
}

/** @param {Source} stream */
export const arrayBuffer = async (stream) => (await blob(stream)).arrayBuffer();

/** @param {Source} stream */
export const buffer = async (stream) => Buffer.from(await arrayBuffer(stream));

/** @param {Source} stream */
export const bytes = async (stream) => new Uint8Array(await arrayBuffer(stream));

/** @param {Source} stream */
export async function text(stream) {
  const decoder = new TextDecoder();
  let all = "";
  for await (const chunk of stream) {
    if (typeof chunk === "string") all += chunk;
    else if (ArrayBuffer.isView(chunk) || chunk instanceof ArrayBuffer) all += decoder.decode(chunk, { stream: true });
    else throw ERR_INVALID_ARG_TYPE("input", ["ArrayBuffer", "ArrayBufferView"], chunk);
  }
  return all + decoder.decode();
}

/** @param {Source} stream */
export const json = async (stream) => JSON.parse(await text(stream));

export default { arrayBuffer, blob, buffer, bytes, json, text };
