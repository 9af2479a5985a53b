// publicEncrypt() and its three kin.
import { hashSize } from "native:node/crypto/names";
import { rsaCrypt } from "native:node/crypto/sign";
import { ERR_MISSING_ARGS, validateInt32, validateString } from "../errors.js";
import { toBytes, view } from "./common.js";
import { constants } from "./constants.js";
import { fail } from "./errors.js";
import { toKey } from "./key-input.js";

const { RSA_PKCS1_PADDING, RSA_PKCS1_OAEP_PADDING } = constants;

/** @param {number} step as in sign.c @param {boolean} isPrivate @param {number} usualPadding */
const operation = (step, isPrivate, usualPadding) => (/** @type {any} */ options, /** @type {unknown} */ buffer) => {
  if (options === undefined || buffer === undefined) throw ERR_MISSING_ARGS("key", "buffer");
  const key = toKey(options, isPrivate);
  const { oaepHash, oaepLabel, encoding } = options;
  const padding = options.padding || usualPadding;
  validateInt32(padding, "key.padding");
  if (oaepHash !== undefined) {
    validateString(oaepHash, "key.oaepHash");
    if (!hashSize(oaepHash)) fail("ERR_OSSL_EVP_INVALID_DIGEST", "Invalid digest used");
  }
  const label = oaepLabel === undefined ? undefined : toBytes(oaepLabel, "key.oaepLabel", encoding);
  // Only encryption has a label, and a script that gives one relies on its being checked.
  if (label?.byteLength && usualPadding === RSA_PKCS1_OAEP_PADDING && padding !== usualPadding) {
    fail("ERR_INVALID_ARG_VALUE", "Failed to set the OAEP label: the padding is not RSA_PKCS1_OAEP_PADDING");
  }
  return view(rsaCrypt(false, key, oaepHash, step, padding, toBytes(buffer, "buffer", encoding), label));
};

export const publicEncrypt = operation(0, false, RSA_PKCS1_OAEP_PADDING);
export const privateDecrypt = operation(1, true, RSA_PKCS1_OAEP_PADDING);
export const privateEncrypt = operation(2, true, RSA_PKCS1_PADDING);
export const publicDecrypt = operation(3, false, RSA_PKCS1_PADDING);
