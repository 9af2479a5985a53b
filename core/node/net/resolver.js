// The questions of node:dns, as promises. All go to the host's resolver.
import { query, reverse } from "native:dns";
import {
  coded, ERR_INVALID_ARG_TYPE, ERR_INVALID_ARG_VALUE, ERR_METHOD_NOT_IMPLEMENTED, validateBoolean, validateNumber, validateOneOf, validateString,
} from "../errors.js";
import { asciiName, isIP, validatePort } from "./ip.js";

export const ADDRCONFIG = 32, ALL = 16, V4MAPPED = 8;
const ORDERS = ["verbatim", "ipv4first", "ipv6first"];
const TYPES = { A: 1, NS: 2, CNAME: 5, SOA: 6, PTR: 12, MX: 15, TXT: 16, AAAA: 28, SRV: 33, NAPTR: 35, CAA: 257 };
/** @typedef {keyof typeof TYPES} Type */

/** @param {string} syscall @param {string} code @param {string} hostname @param {string} [cause] */
function dnsError(syscall, code, hostname, cause) {
  const why = code === "EACCES" ? ` (${cause})` : "", errno = syscall === "getaddrinfo" && code === "ENOTFOUND" ? -3008 : undefined;
  return Object.assign(new Error(`${syscall} ${code} ${hostname}${why}`), { errno, code, syscall, hostname });
}

/** @param {Promise<any[]>} answer @param {string} syscall @param {string} hostname */
const worded = (answer, syscall, hostname) =>
  answer.catch((error) => Promise.reject(typeof error.code === "string" ? dnsError(syscall, error.code, hostname, error.message) : error));

let defaultOrder = "verbatim";
export const getDefaultResultOrder = () => defaultOrder;

/** @param {string} order */
export function setDefaultResultOrder(order) {
  validateOneOf(order, "dnsOrder", ORDERS);
  defaultOrder = order;
}

/** @param {any} options */
function lookupOptions(options) {
  if (options != null && typeof options !== "number" && typeof options !== "object") throw ERR_INVALID_ARG_TYPE("options", ["integer", "object"], options);
  const { family: given, hints, all, verbatim, order } = typeof options === "number" ? /** @type {any} */ ({ family: options }) : options ?? {};
  const family = given === "IPv4" ? 4 : given === "IPv6" ? 6 : given ?? 0;
  validateOneOf(family, typeof options === "number" ? "family" : "options.family", [0, 4, 6]);
  if (hints != null) validateNumber(hints, "options.hints");
  if (hints & ~(ADDRCONFIG | ALL | V4MAPPED)) throw ERR_INVALID_ARG_VALUE("hints", hints);
  if (all != null) validateBoolean(all, "options.all");
  if (verbatim != null) validateBoolean(verbatim, "options.verbatim");
  if (order != null) validateOneOf(order, "options.order", ORDERS);
  return { family, hints, all, order: order ?? (verbatim == null ? defaultOrder : verbatim ? "verbatim" : "ipv4first") };
}

/** Bad arguments throw at once, as in Node. @param {string} hostname @param {any} [options] @returns {Promise<any>} */
export function lookup(hostname, options) {
  if (hostname) validateString(hostname, "hostname");
  const { family, hints, all, order } = lookupOptions(options);
  if (!hostname) return Promise.resolve(all ? [] : { address: null, family: family === 6 ? 6 : 4 });
  const literal = { address: hostname, family: isIP(hostname) };
  if (literal.family) return Promise.resolve(all ? [literal] : literal);

  return worded(query(asciiName(hostname), 0), "getaddrinfo", hostname).then((addresses) => {
    const found = addresses.map((address) => ({ address, family: isIP(address) }));
    const chosen = found.filter((entry) => !family || entry.family === family);
    if (family === 6 && hints & V4MAPPED && (hints & ALL || !chosen.length)) {
      chosen.push(...found.filter((entry) => entry.family === 4).map(({ address }) => ({ address: `::ffff:${address}`, family })));
    }
    if (!chosen.length) throw dnsError("getaddrinfo", "ENOTFOUND", hostname);
    if (order !== "verbatim") chosen.sort((a, b) => (order === "ipv4first" ? a.family - b.family : b.family - a.family));
    return all ? chosen : chosen[0];
  });
}

/** The list of services is not read, so a service is its port's number. @param {string} address @param {number} port */
export function lookupService(address, port) {
  if (!isIP(address)) throw ERR_INVALID_ARG_VALUE("address", address);
  const service = String(validatePort(port));
  if (address === "127.0.0.1" || address === "::1") return Promise.resolve({ hostname: "localhost", service });
  return worded(reverse(address), "getnameinfo", address).then(([hostname]) => ({ hostname, service }));
}

/** The address that a name under in-addr.arpa or ip6.arpa stands for, so that the policy can judge it. @param {string} name */
function addressOfPointer(name) {
  const [, digits, zone] = /^([\da-f.]+)\.(in-addr|ip6)\.arpa\.?$/i.exec(name) ?? [];
  const labels = digits?.split(".").reverse() ?? [];
  const address = zone?.toLowerCase() === "ip6" ? labels.join("").replace(/.{4}(?!$)/g, "$&:") : labels.join(".");
  return isIP(address) ? address : undefined;
}

/** @param {Type} type @param {string} name */
function ask(type, name) {
  const address = type === "PTR" && addressOfPointer(name);
  return address ? reverse(address) : query(asciiName(name), TYPES[type]);
}

/** Servers seldom answer a question for ANY, so each type is asked for. @param {string} name */
async function askForAll(name) {
  const types = /** @type {Type[]} */ (Object.keys(TYPES)), answers = await Promise.allSettled(types.map((type) => ask(type, name)));
  const records = answers.flatMap((answer, index) => (answer.status === "rejected" ? [] : answer.value.map((record) => {
    const type = types[index];
    return type === "TXT" ? { entries: record, type } : typeof record === "string" ? { value: record, type } : { ...record, type };
  })));
  if (!records.length) throw /** @type {PromiseRejectedResult} */ (answers[0]).reason;
  return records;
}

export class Resolver {
  /** @type {Set<() => void>} */ #cancels = new Set();

  /** @param {Promise<any[]>} answer @param {string} syscall @param {string} name @returns {Promise<any[]>} */
  #track(answer, syscall, name) {
    return new Promise((resolve, reject) => {
      const cancel = () => reject(dnsError(syscall, "ECANCELLED", name));
      this.#cancels.add(cancel);
      worded(answer, syscall, name).then(resolve, reject).finally(() => this.#cancels.delete(cancel));
    });
  }

  /** @param {Type | "ANY"} type @param {string} name @param {{ ttl?: boolean }} [options] @returns {Promise<any>} */
  #resolve(type, name, options) {
    validateString(name, "name");
    const syscall = `query${type[0]}${type.slice(1).toLowerCase()}`;
    return this.#track(type === "ANY" ? askForAll(name) : ask(type, name), syscall, name).then((records) => {
      if ((type === "A" || type === "AAAA") && !options?.ttl) return records.map(({ address }) => address);
      return type === "SOA" ? records[0] : records;
    });
  }

  /** @param {string} name @param {any} [type] */
  resolve(name, type = "A") {
    validateString(type, "rrtype");
    if (type !== "ANY" && !Object.hasOwn(TYPES, type)) throw ERR_INVALID_ARG_VALUE("rrtype", type);
    return this.#resolve(/** @type {Type} */ (type), name);
  }

  /** @param {string} name @param {{ ttl?: boolean }} [options] */
  resolve4(name, options) { return this.#resolve("A", name, options); }
  /** @param {string} name @param {{ ttl?: boolean }} [options] */
  resolve6(name, options) { return this.#resolve("AAAA", name, options); }
  resolveAny(/** @type {string} */ name) { return this.#resolve("ANY", name); }
  resolveCaa(/** @type {string} */ name) { return this.#resolve("CAA", name); }
  resolveCname(/** @type {string} */ name) { return this.#resolve("CNAME", name); }
  resolveMx(/** @type {string} */ name) { return this.#resolve("MX", name); }
  resolveNaptr(/** @type {string} */ name) { return this.#resolve("NAPTR", name); }
  resolveNs(/** @type {string} */ name) { return this.#resolve("NS", name); }
  resolvePtr(/** @type {string} */ name) { return this.#resolve("PTR", name); }
  resolveSoa(/** @type {string} */ name) { return this.#resolve("SOA", name); }
  resolveSrv(/** @type {string} */ name) { return this.#resolve("SRV", name); }
  resolveTxt(/** @type {string} */ name) { return this.#resolve("TXT", name); }

  /** @param {string} ip */
  reverse(ip) {
    validateString(ip, "name");
    return this.#track(reverse(ip), "getHostByAddr", ip);
  }

  cancel() {
    for (const cancel of this.#cancels) cancel();
    this.#cancels.clear();
  }

  /** The host's servers are its own affair. @returns {string[]} */
  getServers() {
    return [];
  }

  /** @param {string[]} servers */
  setServers(servers) {
    // Packages copy one resolver's servers to another.
    if (!Array.isArray(servers) || servers.length) throw coded(Error, "ERR_DNS_SET_SERVERS_FAILED", "dns.setServers() is not supported: the host chooses the name servers");
  }

  setLocalAddress() {
    throw ERR_METHOD_NOT_IMPLEMENTED("Resolver.setLocalAddress()");
  }
}

/** The methods of a resolver that ask a question. */
export const QUESTIONS = Object.getOwnPropertyNames(Resolver.prototype).filter((name) => /^re(solve|verse)/.test(name));

/** A module's own functions: those of one resolver. @param {any} resolver @returns {Record<string, (...args: any[]) => any>} */
export const boundMethods = (resolver) =>
  Object.fromEntries([...QUESTIONS, "getServers", "setServers"].map((name) => [name, resolver[name].bind(resolver)]));
