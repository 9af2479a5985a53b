// The properties through which finished(), addAbortSignal() and the is…() functions look into a Web stream.
import { isDisturbed, readableOf, writableOf } from "native:streams";

/** @param {object} stream @returns {any} */
const recordOf = (stream) => readableOf(stream) ?? writableOf(stream);

/** Watches the stream's state, since taking a reader or a writer would lock it. @param {any} record */
function whenClosed(record) {
  const { promise, resolve, reject } = Promise.withResolvers();
  let { state } = record;
  /** @param {string} value */
  function change(value) {
    state = value;
    if (state === "closed") resolve(undefined);
    else if (state === "errored") queueMicrotask(() => reject(record.error));
  }
  Object.defineProperty(record, "state", { get: () => state, set: change });
  change(state);
  return { promise };
}

/** @type {Record<string, (record: any) => unknown>} */
const HOOKS = {
  "stream.errored": (record) => record.state === "errored",
  "stream.readable": (record) => record.state === "readable",
  "stream.writable": (record) => record.state === "writable",
  "stream.disturbed": (record) => isDisturbed(record.object),
  "webstream.isClosedPromise": (record) => (record.closedForNode ??= whenClosed(record)),
  "webstream.controllerErrorFunction": (record) => (/** @type {unknown} */ error) => (record.controller ?? record).fail(error),
};

for (const [name, read] of Object.entries(HOOKS)) {
  /** @this {object} */
  function get() {
    const record = recordOf(this);
    return record && read(record);
  }
  for (const { prototype } of [ReadableStream, WritableStream]) {
    Object.defineProperty(prototype, Symbol.for(`nodejs.${name}`), { get, configurable: true });
  }
}
