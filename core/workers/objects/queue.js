// A first-in, first-out queue. An array's shift() would take time in proportion to its length.

/**
 * @template T
 * @typedef {{ item: T, next: Link<T> | undefined }} Link
 */

/** @template T */
export class Queue {
  /** @type {Link<T> | undefined} */
  #head;
  /** @type {Link<T> | undefined} */
  #tail;

  get first() {
    return this.#head?.item;
  }

  /** @param {T} item */
  push(item) {
    const link = { item, next: undefined };
    if (this.#tail) this.#tail.next = link;
    else this.#head = link;
    this.#tail = link;
  }

  shift() {
    const link = this.#head;
    this.#head = link?.next;
    if (!this.#head) this.#tail = undefined;
    return link?.item;
  }
}
