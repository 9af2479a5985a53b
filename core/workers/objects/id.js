// DurableObjectId: an object's identifier, with the name that it was made from.

const SECRET = Symbol();

/** @typedef {{ digits: string, space: string, name?: string, jurisdiction?: string }} Parts */

/** @type {(value: unknown) => Parts | undefined} */
export let partsOf;

export class DurableObjectId {
  #parts;

  /** @param {symbol} secret @param {Parts} parts */
  constructor(secret, parts) {
    if (secret !== SECRET) throw new TypeError("Illegal constructor");
    this.#parts = parts;
    // As in workerd, these are the object's own, so JSON.stringify() shows them.
    this.name = parts.name;
    this.jurisdiction = parts.jurisdiction;
  }

  toString() {
    return this.#parts.digits;
  }

  /** @param {unknown} other */
  equals(other) {
    const parts = partsOf(other);
    if (!parts) throw new TypeError("Failed to execute 'equals' on 'DurableObjectId': parameter 1 is not of type 'DurableObjectId'.");
    return parts.digits === this.#parts.digits;
  }

  static {
    partsOf = (value) => (typeof value === "object" && value !== null && #parts in value ? value.#parts : undefined);
    Object.defineProperty(this.prototype, Symbol.toStringTag, { value: "DurableObjectId", configurable: true });
  }
}

/** @param {Parts} parts */
export const makeId = (parts) => new DurableObjectId(SECRET, parts);
