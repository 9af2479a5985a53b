// net.SocketAddress and net.BlockList.
import { formatIP } from "native:tcp";
import { coded, ERR_INVALID_ARG_TYPE, ERR_INVALID_ARG_VALUE, validateInt32, validateObject, validateString, validateUint32 } from "../errors.js";
import { bytesOfIP, validatePort } from "./ip.js";

const MAPPED = 0xffffn << 32n;

/** IPv4 counts as its IPv4-mapped form. @param {SocketAddress} address */
function numberOf({ address, family }) {
  const bytes = /** @type {Uint8Array} */ (bytesOfIP(address));
  return bytes.reduce((sum, byte) => (sum << 8n) | BigInt(byte), 0n) | (family === "ipv4" ? MAPPED : 0n);
}

export class SocketAddress {
  #fields;

  /** @param {{ address?: string, family?: string, port?: number, flowlabel?: number }} [options] */
  constructor(options = {}) {
    validateObject(options, "options");
    const { family: given = "ipv4", port = 0, flowlabel = 0 } = options;
    const family = typeof given === "string" ? given.toLowerCase() : "";
    if (family !== "ipv4" && family !== "ipv6") throw ERR_INVALID_ARG_VALUE("options.family", given);
    const { address = family === "ipv4" ? "127.0.0.1" : "::" } = options;
    validateString(address, "options.address");
    validateUint32(flowlabel, "options.flowlabel");
    const bytes = bytesOfIP(address);
    if (bytes?.length !== (family === "ipv4" ? 4 : 16)) throw coded(Error, "ERR_INVALID_ADDRESS", "Invalid socket address");
    this.#fields = {
      address: formatIP(bytes), port: validatePort(port, "options.port"), family, flowlabel: family === "ipv6" ? flowlabel & 0xfffff : 0,
    };
  }

  get address() { return this.#fields.address; }
  get port() { return this.#fields.port; }
  get family() { return this.#fields.family; }
  get flowlabel() { return this.#fields.flowlabel; }

  toJSON() {
    return { ...this.#fields };
  }

  /** @param {any} value @returns {value is SocketAddress} */
  static isSocketAddress(value) {
    return typeof value === "object" && value !== null && #fields in value;
  }

  /** @param {string} input such as "192.0.2.1:80" or "[::1]:80" */
  static parse(input) {
    validateString(input, "input");
    // An http: URL reads every form of IPv4 address, but drops port 80.
    const url = URL.parse(`http://${input}`), port = Number(URL.parse(`tcp://${input}`)?.port ?? 0);
    const address = url?.hostname.replace(/^\[|\]$/g, "");
    if (!address || !bytesOfIP(address)) return undefined;
    return new SocketAddress({ address, port, family: address.includes(":") ? "ipv6" : "ipv4" });
  }
}

/** @param {unknown} address @param {unknown} family @param {string} name */
function toAddress(address, family, name) {
  if (SocketAddress.isSocketAddress(address)) return address;
  validateString(address, name);
  validateString(family, "family");
  return new SocketAddress({ address: /** @type {string} */ (address), family: /** @type {string} */ (family) });
}

/** @param {SocketAddress} address */
const labelled = ({ address, family }) => `${family === "ipv4" ? "IPv4" : "IPv6"} ${address}`;

export class BlockList {
  /** @type {{ first: bigint, last: bigint, text: string }[]} */ #rules = [];

  /** @param {string | SocketAddress} address */
  addAddress(address, family = "ipv4") {
    const one = toAddress(address, family, "address");
    this.#rules.push({ first: numberOf(one), last: numberOf(one), text: `Address: ${labelled(one)}` });
  }

  /** @param {string | SocketAddress} start @param {string | SocketAddress} end */
  addRange(start, end, family = "ipv4") {
    const from = toAddress(start, family, "start"), to = toAddress(end, family, "end");
    if (numberOf(from) > numberOf(to)) throw ERR_INVALID_ARG_VALUE("start", from, "must come before end");
    this.#rules.push({ first: numberOf(from), last: numberOf(to), text: `Range: ${labelled(from)}-${to.address}` });
  }

  /** @param {string | SocketAddress} network @param {number} prefix */
  addSubnet(network, prefix, family = "ipv4") {
    const base = toAddress(network, family, "network"), bits = base.family === "ipv4" ? 32 : 128;
    validateInt32(prefix, "prefix", 0, bits);
    const rest = (1n << BigInt(bits - prefix)) - 1n;
    this.#rules.push({ first: numberOf(base) & ~rest, last: numberOf(base) | rest, text: `Subnet: ${labelled(base)}/${prefix}` });
  }

  /** @param {string | SocketAddress} address */
  check(address, family = "ipv4") {
    let number;
    try {
      number = numberOf(toAddress(address, family, "address"));
    } catch (error) {
      if (/** @type {any} */ (error).code === "ERR_INVALID_ARG_TYPE") throw error;
      return false;
    }
    return this.#rules.some(({ first, last }) => first <= number && number <= last);
  }

  get rules() {
    return this.#rules.map(({ text }) => text).reverse();
  }

  toJSON() {
    return this.rules;
  }

  /** @param {string | string[]} data what toJSON() gave */
  fromJSON(data) {
    const rules = typeof data === "string" ? JSON.parse(data) : data;
    if (!Array.isArray(rules) || rules.some((rule) => typeof rule !== "string")) throw ERR_INVALID_ARG_TYPE("data", ["string", "string[]"], data);
    for (const rule of rules) {
      const [, kind, family, address, rest] = /^(\w+): (IPv[46]) ([^/-]+)[/-]?(.*)$/.exec(rule) ?? [];
      if (kind === "Address") this.addAddress(address, family);
      else if (kind === "Range") this.addRange(address, rest, family);
      else if (kind === "Subnet") this.addSubnet(address, Number(rest), family);
    }
  }

  /** @param {any} value */
  static isBlockList(value) {
    return typeof value === "object" && value !== null && #rules in value;
  }
}
