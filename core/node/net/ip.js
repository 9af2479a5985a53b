// IP addresses and ports as Node's modules check them.
import { parseIP } from "native:tcp";
import { coded, received } from "../errors.js";

/** The bytes of an address, which may have a zone if it is IPv6. @param {string} text */
export const bytesOfIP = (text) => parseIP(text.includes(":") ? text.replace(/%[\w.:-]+$/, "") : text);

/** @param {unknown} input @returns {0 | 4 | 6} */
export function isIP(input) {
  const bytes = bytesOfIP(`${input}`);
  return bytes ? (bytes.length === 4 ? 4 : 6) : 0;
}

/** @param {unknown} input */
export const isIPv4 = (input) => isIP(input) === 4;
/** @param {unknown} input */
export const isIPv6 = (input) => isIP(input) === 6;

/** @param {unknown} port @param {string} [name] */
export function validatePort(port, name = "Port") {
  const number = typeof port === "number" || (typeof port === "string" && port.trim()) ? Number(port) : NaN;
  if (Number.isInteger(number) && number >= 0 && number <= 0xffff) return number;
  throw coded(RangeError, "ERR_SOCKET_BAD_PORT", `${name} should be >= 0 and < 65536. Received ${received(port)}.`);
}

/** A name as the resolver takes it: one with letters outside ASCII becomes Punycode. @param {string} name */
export const asciiName = (name) => (/[^\0-\x7f]/.test(name) && !/[/?#@:\\]/.test(name) && URL.parse(`http://${name}`)?.hostname) || name;
