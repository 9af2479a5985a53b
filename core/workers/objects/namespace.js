// DurableObjectNamespace, and the stubs that it gives.
import { idFromName, isIdOf, randomId } from "native:object-classes";
import { newObjectAddress } from "native:services";
import { Service } from "../services/fetcher.js";
import { Member, ServiceStub, proxyOver } from "../services/stubs.js";
import { classes } from "./classes.js";
import { makeId, partsOf } from "./id.js";

const SECRET = Symbol();
const JURISDICTIONS = ["eu", "fedramp", "fedramp-high", "us"];

/**
 * @typedef {object} Target the class that a namespace stands for
 * @property {string} service empty if it is the function's own
 * @property {string} space for another function's, the name of the class
 */

// This is workerd's name for the class of a stub.
class DurableObject extends ServiceStub {}
Object.defineProperty(DurableObject.prototype, Symbol.toStringTag, { value: "DurableObject", configurable: true });

/** @param {unknown} value */
function toJurisdiction(value) {
  if (value === undefined || value === null) return undefined;
  const name = `${value}`;
  if (!JURISDICTIONS.includes(name)) throw new TypeError(`unknown jurisdiction '${name}'; use one of ${JURISDICTIONS.join(", ")}`);
  return name;
}

export class DurableObjectNamespace {
  #target;
  #jurisdiction;

  /** @param {symbol} secret @param {Target} target @param {string} [jurisdiction] */
  constructor(secret, target, jurisdiction) {
    if (secret !== SECRET) throw new TypeError("Illegal constructor");
    this.#target = target;
    this.#jurisdiction = jurisdiction;
  }

  /** @param {string} digits @param {string | undefined} name */
  #id(digits, name, jurisdiction = this.#jurisdiction) {
    return makeId({ digits, space: this.#target.space, name, jurisdiction });
  }

  /** @param {{ jurisdiction?: unknown }} [options] */
  newUniqueId(options) {
    return this.#id(randomId(this.#target.space), undefined, toJurisdiction(options?.jurisdiction));
  }

  /** @param {unknown} name */
  idFromName(name) {
    if (!arguments.length) throw new TypeError("Failed to execute 'idFromName' on 'DurableObjectNamespace': parameter 1 is not of type 'string'.");
    const text = `${name}`;
    return this.#id(idFromName(this.#target.space, this.#jurisdiction ?? "", text), text);
  }

  /** Only its own function knows the names that a class has had, so another's is asked at the first call. @param {string} digits */
  #accepts(digits) {
    return this.#target.service !== "" || isIdOf(this.#target.space, digits);
  }

  /** @param {unknown} id */
  idFromString(id) {
    const digits = `${id}`.toLowerCase();
    if (!/^[0-9a-f]{64}$/.test(digits)) throw new TypeError("Invalid Durable Object ID: must be 64 hex digits");
    if (!this.#accepts(digits)) throw new TypeError("Durable Object ID is not valid for this namespace.");
    return this.#id(digits, undefined);
  }

  /** @param {unknown} id @param {{ routingMode?: unknown }} [options] */
  get(id, options) {
    const parts = partsOf(id);
    const { service, space } = this.#target;
    if (!parts) throw new TypeError("Failed to execute 'get' on 'DurableObjectNamespace': parameter 1 is not of type 'DurableObjectId'.");
    if (parts.space !== space && !this.#accepts(parts.digits)) throw new TypeError("Durable Object ID is not valid for this namespace.");
    if (this.#jurisdiction && parts.jurisdiction !== this.#jurisdiction)
      throw new TypeError("get called on jurisdictional subnamespace with an ID from a different jurisdiction");
    const mode = options?.routingMode;
    if (mode !== undefined && mode !== "primary-only") throw new RangeError(`unknown routingMode: ${mode}`);
    const member = new Member("service", new Service(newObjectAddress(service, space, parts.digits, parts.name)));
    return proxyOver({ __proto__: DurableObject.prototype, name: parts.name, id }, member);
  }

  /** @param {unknown} name @param {{ routingMode?: unknown }} [options] */
  getByName(name, options) {
    return this.get(this.idFromName(name), options);
  }

  /** @param {unknown} jurisdiction */
  jurisdiction(jurisdiction) {
    return new DurableObjectNamespace(SECRET, this.#target, toJurisdiction(jurisdiction));
  }

  static {
    Object.defineProperty(this.prototype, Symbol.toStringTag, { value: "DurableObjectNamespace", configurable: true });
  }
}

/** @param {import("./classes.js").Class} own */
const namespaceOf = ({ space }) => new DurableObjectNamespace(SECRET, { service: "", space });

/** Their part of ctx.exports. */
export const ownNamespaces = () => classes.map((own) => [own.name, namespaceOf(own)]);

/** @param {{ class_name: string, script_name?: string }} entry of a config's "durable_objects.bindings" */
export function makeBinding({ class_name, script_name }) {
  const own = script_name ? undefined : classes.find(({ name }) => name === class_name);
  return own ? namespaceOf(own) : new DurableObjectNamespace(SECRET, { service: script_name ?? "", space: class_name });
}
