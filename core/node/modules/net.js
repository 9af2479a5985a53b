// node:net: outbound TCP. A function takes connections only through its host, so a server cannot listen.
import { validateBoolean, validateInt32 } from "../errors.js";
import { BlockList, SocketAddress } from "../net/block-list.js";
import { normalizeArgs } from "../net/dial.js";
import { isIP, isIPv4, isIPv6 } from "../net/ip.js";
import { serverClass } from "../net/server.js";
import { Socket } from "../net/socket.js";

export { BlockList, isIP, isIPv4, isIPv6, normalizeArgs as _normalizeArgs, Socket, Socket as Stream, SocketAddress };

/** @param {any[]} args */
export function connect(...args) {
  const normalized = normalizeArgs(args), [options] = normalized, socket = new Socket(options);
  if (options.timeout) socket.setTimeout(options.timeout);
  return socket.destroyed ? socket : socket.connect(normalized);
}
export { connect as createConnection };

export const Server = serverClass("net");
/** @param {any[]} args */
export const createServer = (...args) => new Server(...args);

// Both families are always tried, so these only remember what they are told.
let autoSelect = true, attemptTimeout = 250;
export const getDefaultAutoSelectFamily = () => autoSelect;
export const getDefaultAutoSelectFamilyAttemptTimeout = () => attemptTimeout;

/** @param {boolean} value */
export function setDefaultAutoSelectFamily(value) {
  validateBoolean(value, "value");
  autoSelect = value;
}

/** @param {number} value */
export function setDefaultAutoSelectFamilyAttemptTimeout(value) {
  validateInt32(value, "value", 1);
  attemptTimeout = Math.max(value, 10);
}

export default {
  BlockList, connect, createConnection: connect, createServer, getDefaultAutoSelectFamily, getDefaultAutoSelectFamilyAttemptTimeout,
  isIP, isIPv4, isIPv6, Server, setDefaultAutoSelectFamily, setDefaultAutoSelectFamilyAttemptTimeout, Socket, SocketAddress,
  Stream: Socket, _normalizeArgs: normalizeArgs,
};
