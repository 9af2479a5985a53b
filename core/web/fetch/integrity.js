// Subresource Integrity, for a fetch() whose request has `integrity`.

/** From the strongest to the weakest. */
const ALGORITHMS = ["512", "384", "256"];

/**
 * @param {string} digest in base64 or base64url, padded or not
 * @returns {string} in base64url, not padded
 */
const normalize = (digest) => digest.replaceAll("+", "-").replaceAll("/", "_").replace(/=+$/, "");

/**
 * Gives the response once its whole body has come and matches one of the strongest digests listed.
 *
 * @param {Promise<Response>} pending
 * @param {string} metadata
 * @returns {Promise<Response>}
 */
export async function checkIntegrity(pending, metadata) {
  const response = await pending;
  const listed = [...metadata.matchAll(/(?<=^|\s)sha(256|384|512)-([^\s?]*)/gi)];
  const bits = ALGORITHMS.find((size) => listed.some((item) => item[1] === size));
  if (!bits) return response;

  const digest = await crypto.subtle.digest(`SHA-${bits}`, await response.clone().arrayBuffer());
  const actual = btoa(String.fromCharCode(...new Uint8Array(digest)));
  if (listed.some((item) => item[1] === bits && normalize(item[2]) === normalize(actual))) {
    return response;
  }
  const cause = new Error(`the body is sha${bits}-${actual}, which integrity does not list`);
  throw new TypeError(`Failed to fetch (${cause.message})`, { cause });
}
