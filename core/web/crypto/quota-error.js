// WebIDL's QuotaExceededError.
import { defineInterfaces, toDictionary } from "../timing/idl.js";

/** @param {any} value @param {string} name */
function toAmount(value, name) {
  if (value === undefined) return null;
  const amount = +value;
  if (!Number.isFinite(amount)) throw new TypeError(`${name} must be a finite number`);
  if (amount < 0) throw new RangeError(`${name} must not be negative`);
  return amount;
}

export class QuotaExceededError extends DOMException {
  #quota;
  #requested;

  /** @param {unknown} [options] */
  constructor(message = "", options = undefined) {
    super(message, "QuotaExceededError");
    const given = toDictionary(options, "QuotaExceededError's options");
    this.#quota = toAmount(given.quota, "quota");
    this.#requested = toAmount(given.requested, "requested");
    if ((this.#requested ?? Infinity) < (this.#quota ?? 0)) throw new RangeError("requested must not be less than quota");
  }

  get quota() {
    return this.#quota;
  }

  get requested() {
    return this.#requested;
  }
}
defineInterfaces(QuotaExceededError);

/** @param {number} most @param {number} wanted */
export function refuseRandomValues(most, wanted) {
  throw new QuotaExceededError(`getRandomValues() gives at most ${most} bytes, not ${wanted}`);
}
