// The arguments of net.connect(), and the way from them to a connection.
import { requireBuiltin } from "native:module";
import { connect } from "native:tcp";
import { coded, ERR_INVALID_ARG_TYPE, ERR_MISSING_ARGS, validateFunction, validateString } from "../errors.js";
import { asciiName, isIP, validatePort } from "./ip.js";

/** From `(options)`, `(port, host)` or `(path)`, each with an optional listener. @param {any[]} args @returns {[any, Function | null]} */
export function normalizeArgs(args) {
  const [first, host] = args, last = args.at(-1), listener = typeof last === "function" ? last : null;
  if (!args.length) return [{}, null];
  if (typeof first === "object" && first !== null) return [first, listener];
  if (typeof first === "string" && !(Number(first) >= 0)) return [{ path: first }, listener];
  return [typeof host === "string" ? { port: first, host } : { port: first }, listener];
}

/** @param {string} what */
export const unsupported = (what) => coded(Error, "ERR_FEATURE_UNAVAILABLE_ON_PLATFORM", `${what} is not supported`);

/** @typedef {{ host: string, port: number, family: number, lookup?: Function, hints?: number, blockList?: any }} Target */

/** @param {any} options @returns {Target} */
export function targetOf(options) {
  const { port, path, lookup, hints, blockList, localAddress, localPort } = options, host = options.host || "localhost";
  if (path) throw unsupported(`A Unix socket (${path})`);
  if (port === undefined) throw ERR_MISSING_ARGS(["options", "port", "path"]);
  if (typeof port !== "number" && typeof port !== "string") throw ERR_INVALID_ARG_TYPE("options.port", ["number", "string"], port);
  validateString(host, "options.host");
  if (lookup != null) validateFunction(lookup, "options.lookup");
  if (localAddress && !isIP(localAddress)) throw badAddress(localAddress);
  if (localPort && typeof localPort !== "number") throw ERR_INVALID_ARG_TYPE("options.localPort", "number", localPort);
  if (localPort || (localAddress && localAddress !== "0.0.0.0" && localAddress !== "::")) throw unsupported("Choosing a socket's local address or port");
  const family = { 4: 4, 6: 6, IPv4: 4, IPv6: 6 }[/** @type {4} */ (options.family)] ?? 0;
  return { host, port: validatePort(port), family: isIP(host) ? 0 : family, lookup, hints, blockList };
}

/** @param {unknown} address */
const badAddress = (address) => coded(TypeError, "ERR_INVALID_IP_ADDRESS", `Invalid IP address: ${address}`);

/** Words an error of the native socket as Node does. @param {any} error @param {Target} target @param {string} syscall */
export function reword(error, { host, port }, syscall) {
  const { code, errno, address = host, message: cause } = error;
  if (code === "ENOTFOUND" || code === "EAI_AGAIN") {
    const details = { errno: code === "ENOTFOUND" ? -3008 : -3001, code, syscall: "getaddrinfo", hostname: host };
    return Object.assign(new Error(`getaddrinfo ${code} ${host}`), details);
  }
  if (syscall !== "connect") return Object.assign(new Error(`${syscall} ${code}`), { errno, code, syscall });
  // These are weft's own refusals, which the code alone would not explain.
  const why = code === "EACCES" || code === "EMFILE" || code === "ECANCELED" ? ` (${cause})` : "";
  return Object.assign(new Error(`connect ${code} ${address}:${port}${why}`), { errno, code, syscall, address, port });
}

/**
 * Gives `link` its transport, at once unless script has a say in which address that is.
 * @param {any} socket @param {import("./link.js").Link} link @param {Target} target @param {() => void} attached
 */
export function dial(socket, link, target, attached) {
  const { host, port, family, hints = 0, blockList } = target;
  /** @param {string} address */
  function attach(address) {
    if (blockList?.check(address, `ipv${isIP(address)}`)) {
      socket.destroy(coded(Error, "ERR_IP_BLOCKED", `IP(${address}) is blocked by net.BlockList`));
      return;
    }
    link.attach((listener) => connect(address, port, family, listener));
    attached();
  }

  if (isIP(host)) return attach(host.replace(/%.*/, ""));
  if (!target.lookup && !blockList) return attach(asciiName(host));
  const lookup = (target.lookup ??= requireBuiltin("node/modules/dns.js").lookup);
  lookup(host, { family, hints }, (/** @type {any} */ error, /** @type {any} */ found) => {
    if (link.closed) return;
    const address = Array.isArray(found) ? found[0]?.address : found;
    socket.emit("lookup", error, address, isIP(address), host);
    if (error || !isIP(address)) socket.destroy(error || badAddress(address));
    else if (!link.closed) attach(address);
  });
}
