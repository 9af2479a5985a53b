// How a Buffer is shown: <Buffer 68 69>.
import { decode } from "native:buffer";
import { keysAfterElements } from "native:node-util";
import { inspect } from "../errors.js";
import buffer from "../modules/buffer.js";
import { HEX } from "./encodings.js";

/** @param {any} bytes @param {{ showHidden?: boolean }} [options] */
export function inspectBuffer(bytes, options) {
  const rest = bytes.length - buffer.INSPECT_MAX_BYTES;
  const digits = decode(bytes, 0, buffer.INSPECT_MAX_BYTES, HEX).replace(/..(?!$)/g, "$& ");
  const parts = [rest > 0 ? `${digits} ... ${rest} more byte${rest > 1 ? "s" : ""}` : digits];
  const keys = options ? keysAfterElements(bytes, Boolean(options.showHidden)) : [];
  if (keys.length) {
    const properties = Object.fromEntries(keys.map((key) => [key, bytes[key]]));
    parts.push(inspect(properties, { ...options, breakLength: Infinity, compact: true }).slice(2, -2));
  }
  return `<${bytes.constructor.name} ${parts.filter(Boolean).join(", ")}>`;
}
