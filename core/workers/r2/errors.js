// R2's errors, with Cloudflare's words and codes: "put: The specified object name is not valid. (10020)".

const REFUSALS = /** @type {const} */ ({
  InternalError: [10001, "We encountered an internal error. Please try again."],
  EntityTooSmall: [10011, "Your proposed upload is smaller than the minimum allowed object size."],
  MetadataTooLarge: [10012, "Your metadata headers exceed the maximum allowed metadata size."],
  InvalidObjectName: [10020, "The specified object name is not valid."],
  InvalidMaxKeys: [10022, "MaxKeys params must be positive integer <= 1000."],
  NoSuchUpload: [10024, "The specified multipart upload does not exist."],
  InvalidPart: [10025, "One or more of the specified parts could not be found."],
  InvalidArgument: [10029, "An argument is not valid."],
  BadDigest: [10037, "The checksum you specified did not match what we received."],
  InvalidRange: [10039, "The requested range is not satisfiable"],
  ServiceUnavailable: [10043, "The service is unavailable. Please try again."],
  BadUpload: [10048, "There was a problem with the multipart upload."],
  EntityTooLarge: [100100, "Your proposed upload exceeds the maximum allowed object size."],
});

/** It becomes an Error once the method's name is known. */
export class Refusal {
  /** @param {keyof typeof REFUSALS} name @param {string} [text] in place of the usual words */
  constructor(name, text = REFUSALS[name][1]) {
    this.name = name;
    this.text = `${text} (${REFUSALS[name][0]})`;
  }
}

/**
 * For what a store's C code throws. The end of a request, and a lack of memory, stay as they are.
 * @param {any} error @param {keyof typeof REFUSALS} name
 */
export const refusalOf = (error, name) => (error?.name === "Error" ? new Refusal(name, error.message) : error);

/** @param {string} method @param {unknown} error */
export const errorOf = (method, error) => (error instanceof Refusal ? new Error(`${method}: ${error.text}`) : error);
