// The record of a stream that was made in C, once a script wants to read it.
import { react, rejected, sourceCancel, sourceDrained, sourceRead, sourceWait } from "native:streams";
import { createByteStream } from "./byte-controller.js";
import { Reader } from "./readable.js";

/**
 * @param {ReadableStream} object
 * @param {boolean} consumed its content went to a consumer in C, which keeps it locked
 */
export function adopt(object, consumed) {
  /** @returns {import("./common.js").Outcome} */
  function pull() {
    try {
      const chunk = sourceRead(object);
      if (chunk) controller.enqueue(chunk);
      if (sourceDrained(object)) controller.end();
      else if (!chunk) return react(sourceWait(object), pull);
    } catch (error) {
      return rejected(error);
    }
  }

  const controller = createByteStream({ pull, cancel: () => sourceCancel(object) }, object);
  if (sourceDrained(object)) controller.end();
  if (consumed) new Reader(controller.stream);
  return controller.stream;
}
