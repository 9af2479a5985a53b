// What a remote caller may reach of a local object, and making its call.
import { DurableObject, WorkerEntrypoint } from "../entrypoints.js";
import { RpcTarget, memberOf } from "./stubs.js";

/** @param {string} key */
export const notImplemented = (key) => new TypeError(`the RPC receiver does not implement the method "${key}"`);

/** @param {any} value */
function isPlain(value) {
  const prototype = Object.getPrototypeOf(value);
  return prototype === Object.prototype || prototype === null || Array.isArray(value);
}

/**
 * An instance shows what its class declares, and keeps its own properties, such as `env`, to itself.
 * A plain object or a function shows only its own.
 * @param {any} holder
 * @param {string} key
 * @param {boolean} isLent it was given to a stub, so its class counts whatever that extends
 */
function read(holder, key, isLent) {
  if (Object(holder) !== holder) throw notImplemented(key);
  if (typeof holder === "function") {
    if (Object.prototype.propertyIsEnumerable.call(holder, key)) return holder[key];
  } else if (isPlain(holder)) {
    if (Object.hasOwn(holder, key)) return holder[key];
  } else if ((isLent || holder instanceof RpcTarget || holder instanceof WorkerEntrypoint || holder instanceof DurableObject) && !Object.hasOwn(holder, key) && !(key in Object.prototype)) {
    // A proxy may answer for names that it does not claim to have.
    const value = holder[key];
    if (value !== undefined || key in holder) return value;
  }
  throw notImplemented(key);
}

/**
 * Follows `path` from `root`, and calls what is there; or without `args`, only gives it. At a stub,
 * the rest is passed on.
 * @param {unknown} root
 * @param {string[]} path
 * @param {unknown[] | undefined} args
 * @param {{ isLent?: boolean, substitutes?: Map<unknown, { value: unknown }> }} [options]
 *   `substitutes` has what stands for the stubs that `root` has given away
 */
export function reach(root, path, args, { isLent = false, substitutes } = {}) {
  let holder;
  let value = root;
  for (let i = 0; ; i++) {
    value = substitutes?.get(value)?.value ?? value;
    const member = memberOf(value);
    if (member && (args || i < path.length)) return member.ask(path.slice(i), args).promise;
    if (i === path.length) break;
    holder = value;
    value = read(holder, path[i], isLent && i === 0);
  }
  if (!args) return value;
  if (typeof value !== "function") throw new TypeError(`${path.length ? `"${path.join(".")}"` : "the RPC receiver"} is not a function`);
  return Reflect.apply(value, holder, args);
}
