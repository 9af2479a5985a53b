// The parts of KV that only bulk reads and streams need.

/** @param {any[]} items each key, and then its value */
export function toMap(items) {
  const map = new Map();
  for (let i = 0; i < items.length; i += 2) map.set(items[i], items[i + 1]);
  return map;
}

/** @param {unknown} chunk */
function toBytes(chunk) {
  if (typeof chunk === "string") return new TextEncoder().encode(chunk);
  if (ArrayBuffer.isView(chunk)) return new Uint8Array(chunk.buffer, chunk.byteOffset, chunk.byteLength);
  if (chunk instanceof ArrayBuffer) return new Uint8Array(chunk);
  throw new TypeError("This ReadableStream did not return bytes.");
}

/**
 * Reads a whole stream, and stores it. One that is too long is cancelled as soon as that shows.
 * @param {ReadableStream} stream
 * @param {number} limit
 * @param {(bytes: Uint8Array) => Promise<void>} store
 */
export async function putStream(stream, limit, store) {
  const reader = stream.getReader();
  let bytes = new Uint8Array(0);
  let length = 0;
  try {
    for (let next; !(next = await reader.read()).done; ) {
      const chunk = toBytes(next.value);
      const end = length + chunk.length;
      if (end > limit) throw new Error(`KV PUT failed: 413 Value length of ${end} exceeds limit of ${limit}.`);
      if (end > bytes.length) bytes = new Uint8Array(/** @type {any} */ (bytes.buffer).transfer(Math.min(Math.max(end, 2 * length), limit)));
      bytes.set(chunk, length);
      length = end;
    }
  } catch (error) {
    reader.cancel(error).catch(() => {});
    throw error;
  }
  return store(bytes.subarray(0, length));
}
