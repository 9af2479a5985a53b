// weft:agents: the opener's side of pages and worklets. guest.js is the other.
import * as native from "native:agents";

export { current, globalOf, pause, realms, relaxDomain, spin } from "native:agents";

/** @import { OpenOptions } from "weft:agents" */

const COEP = ["unsafe-none", "require-corp", "credentialless"];

const evicted = () => new DOMException("the page has been evicted", "InvalidStateError");

/** Those that owe an answer. @type {Set<Page>} */
const busy = new Set();

class Page {
  #port;
  /** @type {Map<number, PromiseWithResolvers<unknown>>} */
  #calls = new Map();
  #lastCall = 0;

  /** @param {ReturnType<typeof native.open>} opened */
  constructor([info, port]) {
    this.id = info.id;
    Object.freeze(Object.assign(this, info));
    this.#port = port;
    port.onmessage = ({ data: [call, failed, value] }) => this.#settle(call, failed, value);
    // Only an answer with shared memory of another cluster fails to arrive, and its number with it.
    port.onmessageerror = () => this.#failAll(new DOMException("the answer cannot be received", "DataCloneError"));
  }

  /** @param {number} call @param {boolean} failed @param {unknown} value */
  #settle(call, failed, value) {
    this.#calls.get(call)?.[failed ? "reject" : "resolve"](value);
    this.#calls.delete(call);
    if (!this.#calls.size) busy.delete(this);
  }

  /** @param {unknown} error */
  #failAll(error) {
    for (const call of this.#calls.keys()) this.#settle(call, true, error);
  }

  /** @param {Function | string} code @param {unknown[]} [args] @param {Transferable[]} [transfer] */
  async run(code, args = [], transfer = []) {
    if (!native.isOpen(this.id)) throw evicted();
    const call = ++this.#lastCall;
    const answer = Promise.withResolvers();
    // The number goes first and alone, so that the guest can answer if the rest fails to arrive.
    this.#port.postMessage(call);
    this.#port.postMessage([String(code), args], transfer);
    this.#calls.set(call, answer);
    busy.add(this);
    return answer.promise;
  }

  freeze() {
    native.setState(this.id, "frozen");
  }

  thaw() {
    native.setState(this.id, "active");
  }

  evict() {
    if (native.isOpen(this.id)) native.setState(this.id, "evicted");
    for (const page of busy) {
      if (!native.isOpen(page.id)) page.#failAll(evicted());
    }
    this.#port.close();
  }
}

/** @param {URL} url */
function originOf(url) {
  const origin = url.origin === "null" ? undefined : new URL(url.origin);
  return { scheme: origin?.protocol.slice(0, -1) ?? "", host: origin?.hostname ?? "", port: origin?.port || -1 };
}

/** @param {string | URL} address @param {OpenOptions} [options] */
export function open(address, options = {}) {
  const { coop = "unsafe-none", coep = "unsafe-none", originAgentCluster, noopener, opener, parent } = options;
  const here = native.current();
  const url = new URL(address, here.url);
  if (!COEP.includes(coep)) throw new TypeError(`'${coep}' is not a valid value for coep`);
  const request = { ...originOf(url), coop, coep: coep !== "unsafe-none", originAgentCluster, noopener };
  return new Page(native.open(url.href, request, opener?.id ?? here.id, parent?.id));
}

/** @param {string | URL} address */
export async function worklet(address) {
  const url = new URL(address, native.current().url);
  const page = new Page(native.open(url.href, { ...originOf(url), coop: "unsafe-none", worklet: true }));
  try {
    await page.run(`() => import(${JSON.stringify(url.href)}).then(() => {})`);
  } catch (error) {
    page.evict();
    throw error;
  }
  return page;
}
