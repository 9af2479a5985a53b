// The objects through which script reaches remote ones. Each is a proxy on which any name is a member.
import { requireBuiltin } from "native:module";

/**
 * @typedef {object} Remote what calls can be made on
 * @property {(path: string[], args?: unknown[]) => Pending} ask calls what is at `path`, or without `args` reads it
 *
 * @typedef {Remote & { promise: Promise<unknown>, dispose(): void }} Pending a result, on which calls can be made before it comes
 * @typedef {Remote & { retain(): void, release(): void }} Counted
 */

/** @type {WeakMap<object, Member>} */
const members = new WeakMap();

/** @param {unknown} value the handler of its proxy, if it is any kind of stub */
export const memberOf = (value) => members.get(/** @type {object} */ (value));

/** @param {unknown} value */
function own(value) {
  const member = memberOf(value);
  if (!member) throw new TypeError("Illegal invocation: a stub's method was called on something else");
  return member;
}

/** A place in a remote object, and the handler of the proxy that stands for it. */
export class Member {
  /**
   * @param {"stub" | "property" | "promise" | "service"} kind
   * @param {Remote} remote
   * @param {string[]} path
   */
  constructor(kind, remote, path = []) {
    this.kind = kind;
    this.remote = remote;
    this.path = path;
  }

  /** @param {string[]} path @param {unknown[]} [args] */
  ask(path, args) {
    return this.remote.ask([...this.path, ...path], args);
  }

  /** @param {object} target @param {string | symbol} key */
  isLocal(target, key) {
    if (typeof key === "symbol" || key === "then") return true;
    // JSON.stringify(env) is no call of the service.
    if (key === "toJSON" && this.kind === "service") return true;
    return key in target && !(typeof target === "function" && (key === "name" || key === "length"));
  }

  /** @param {object} target @param {string | symbol} key @param {unknown} receiver */
  get(target, key, receiver) {
    if (this.isLocal(target, key)) return Reflect.get(target, key, receiver);
    return proxyFor(new Member("property", this.remote, [...this.path, String(key)]), RpcProperty);
  }

  /** @param {object} target @param {string | symbol} key */
  has(target, key) {
    return key in target || !this.isLocal(target, key);
  }

  /** @param {object} _target @param {unknown} _self @param {unknown[]} args */
  apply(_target, _self, args) {
    return proxyFor(new Member("promise", this.ask([], args)), RpcPromise);
  }
}

/**
 * @param {object} target has the members that are local
 * @param {Member} member
 * @returns {any}
 */
export function proxyOver(target, member) {
  const proxy = new Proxy(target, member);
  members.set(proxy, member);
  return proxy;
}

/** @param {Member} member @param {{ prototype: object }} type */
export const proxyFor = (member, type, callable = true) =>
  proxyOver(callable ? Object.setPrototypeOf(() => {}, type.prototype) : Object.create(type.prototype), member);

/** One stub's share of a remote object. */
class Share {
  /** @param {Counted} counted */
  constructor(counted) {
    /** @type {Counted | undefined} */
    this.counted = counted;
    counted.retain();
  }

  use() {
    if (!this.counted) throw new Error("this RPC stub has been disposed; to keep one past the call that brought it, use dup()");
    return this.counted;
  }

  /** @param {string[]} path @param {unknown[]} [args] */
  ask(path, args) {
    return this.counted?.ask(path, args) ?? requireBuiltin("workers/services/question.js").Question.of(() => this.use());
  }

  dispose() {
    const { counted } = this;
    this.counted = undefined;
    counted?.release();
  }
}

/** @param {Counted} counted @returns {RpcStub} */
export const stubFor = (counted) => proxyFor(new Member("stub", new Share(counted)), RpcStub);

/** Objects of its subclasses are passed as stubs, on which their methods and getters can be called. */
export class RpcTarget {}

export class RpcStub {
  /** @param {object} target */
  constructor(target) {
    if (Object(target) !== target) throw new TypeError("an RpcStub needs an RpcTarget, a function or a plain object");
    return requireBuiltin("workers/services/local.js").localStub(target);
  }

  /** @returns {RpcStub} */
  dup() {
    return stubFor(/** @type {Share} */ (own(this).remote).use());
  }

  [Symbol.dispose]() {
    /** @type {Share} */ (own(this).remote).dispose();
  }
}

/** @param {unknown} thenable */
function promiseOf(thenable) {
  const member = own(thenable);
  return (member.kind === "promise" ? /** @type {Pending} */ (member.remote) : member.ask([])).promise;
}

class Thenable {
  constructor() {
    throw new TypeError("illegal constructor");
  }

  /** @param {(value: unknown) => unknown} [fulfilled] @param {(error: unknown) => unknown} [rejected] */
  then(fulfilled, rejected) {
    return promiseOf(this).then(fulfilled, rejected);
  }

  /** @param {(error: unknown) => unknown} [rejected] */
  catch(rejected) {
    return promiseOf(this).catch(rejected);
  }

  /** @param {() => void} [settled] */
  finally(settled) {
    return promiseOf(this).finally(settled);
  }
}

/** A member of a remote object. To await it is to read it. */
export class RpcProperty extends Thenable {}

export class RpcPromise extends Thenable {
  [Symbol.dispose]() {
    /** @type {Pending} */ (own(this).remote).dispose();
  }
}

/** The value of a service binding. */
export class ServiceStub {
  constructor() {
    throw new TypeError("illegal constructor");
  }

  /** @param {unknown[]} args */
  fetch(...args) {
    return /** @type {Remote & { fetch(args: unknown[]): Promise<Response> }} */ (own(this).remote).fetch(args);
  }

  connect() {
    throw new Error("connect() on a service binding is not supported by weft");
  }
}

// Libraries tell these apart by the names that workerd gives them.
Object.defineProperty(ServiceStub, "name", { value: "Fetcher" });
for (const [type, value] of /** @type {const} */ ([[ServiceStub, "Fetcher"], [RpcStub, "JsRpcStub"], [RpcProperty, "JsRpcProperty"], [RpcPromise, "JsRpcPromise"]]))
  Object.defineProperty(type.prototype, Symbol.toStringTag, { value, configurable: true });
