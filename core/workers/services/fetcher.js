// The values of service bindings, and the bindings that a function has to its own entrypoints.
import { functionExports } from "native:function";
import { requireBuiltin } from "native:module";
import { classAt } from "native:object-classes";
import { open } from "native:service-wire";
import { fetchFrom, newAddress } from "native:services";
import { isEntrypoint } from "../entrypoints.js";
import { Member, ServiceStub, proxyFor } from "./stubs.js";

// A function that only fetches through its bindings never loads these.
/** @type {typeof import("./first_call.js") | undefined} */
let loaded;
/** @type {() => typeof import("./first_call.js")} */
const firstCall = () => (loaded ??= requireBuiltin("workers/services/first_call.js"));
/** @type {() => typeof import("./question.js")} */
const question = () => requireBuiltin("workers/services/question.js");

export class Service {
  #address;

  /** @param {object} address */
  constructor(address) {
    this.#address = address;
  }

  /** @param {unknown[]} args */
  fetch(args) {
    return fetchFrom(this.#address, ...args);
  }

  /** @param {string[]} path @param {unknown[]} [args] */
  ask(path, args) {
    // Only a binding that has been passed to another function is asked for this.
    if (args && path.length === 1 && path[0] === "fetch") return question().Question.of(() => this.fetch(args));
    return firstCall().callOver(open(this.#address), path, args);
  }
}

/** @param {string} service @param {string} entrypoint @param {unknown} [props] */
const serviceAt = (service, entrypoint, props) => new Service(newAddress(service, entrypoint === "default" ? "" : entrypoint, props));

/** @param {Service} service */
const stubOf = (service) => proxyFor(new Member("service", service), ServiceStub, false);

/** @param {{ service: string, entrypoint?: string, props?: unknown }} entry of a config's "services" */
export const makeBinding = ({ service, entrypoint = "", props }) => stubOf(serviceAt(service, entrypoint, props));

/** A binding to one of the function's own entrypoints. Calling it gives another, with props. */
class Loopback extends Member {
  #entrypoint;

  /** @param {string} entrypoint */
  constructor(entrypoint) {
    super("service", serviceAt("", entrypoint));
    this.#entrypoint = entrypoint;
  }

  /** @param {object} _target @param {unknown} _self @param {any[]} args */
  apply(_target, _self, [options]) {
    if (Object(options) !== options) throw new TypeError("a loopback binding is called with options, such as { props: { ... } }");
    const { props } = options;
    if (props !== undefined && Object(props) !== props) throw new TypeError("props must be an object");
    return stubOf(serviceAt("", this.#entrypoint, props));
  }
}

/** @type {Record<string, unknown> | undefined} */
let own;

/** ctx.exports, which is empty until the module has been evaluated. */
export function loopbacks() {
  const exports = functionExports();
  if (!exports) return {};
  own ??= Object.fromEntries([
    ...Object.keys(exports)
      .filter((name) => isEntrypoint(exports[name]))
      .map((name) => [name, proxyFor(new Loopback(name), ServiceStub)]),
    ...(classAt(0) ? requireBuiltin("workers/objects/namespace.js").ownNamespaces() : []),
  ]);
  return own;
}
