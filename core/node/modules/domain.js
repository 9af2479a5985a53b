// node:domain. A domain runs its callbacks, and catches nothing; AsyncLocalStorage has replaced it.
import { EventEmitter } from "./events.js";

export class Domain extends EventEmitter {
  /** @type {unknown[]} */
  members = [];

  /** @param {Function} callback @param {unknown[]} args */
  run(callback, ...args) {
    return callback.apply(this, args);
  }

  /** @param {Function} callback */
  bind(callback) {
    return callback;
  }

  /** @param {Function} callback */
  intercept(callback) {
    return (/** @type {unknown} */ error, /** @type {unknown[]} */ ...args) => (error ? this.emit("error", error) : callback(...args));
  }

  add() {}
  remove() {}
  enter() {}
  exit() {}
}

export const create = () => new Domain(), createDomain = create;
export const active = null;

export default { Domain, create, createDomain, active };
