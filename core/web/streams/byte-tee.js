// Splitting a byte stream: it reads into the buffer of whichever branch is pulling, if that has one.
import { copyBytes, later } from "native:streams";
import { createByteStream } from "./byte-controller.js";
import { noop } from "./common.js";
import { Reader } from "./readable.js";
import { Branches } from "./tee.js";

/** @typedef {import("./byte-controller.js").View} View */

/**
 * @param {import("./readable.js").Readable} stream
 * @param {import("./byte-controller.js").ByteController} original its controller
 * @returns {ReadableStream[]}
 */
export function teeBytes(stream, original) {
  let reader = new Reader(stream);
  let reading = false;
  const readAgain = [false, false];
  const branches = new Branches(stream, (source) => createByteStream(source), pull);
  const { controllers, cancelled } = branches;

  /** @param {boolean} byob */
  function useReader(byob) {
    if (reader.byob === byob) return;
    reader.release();
    reader = new Reader(stream, byob);
    branches.watch(reader);
  }

  /**
   * @param {View} chunk
   * @param {number} owner the branch that gets the chunk itself; the other gets a copy
   * @param {boolean} byob the chunk is in the owner's buffer
   */
  function deliver(chunk, owner, byob) {
    readAgain[0] = readAgain[1] = false;
    /** @type {ArrayBufferView} */
    let copy = chunk;
    try {
      if (!cancelled[1 - owner] && (byob || !cancelled[owner])) copy = copyBytes(chunk);
    } catch (error) {
      return branches.abandon(error);
    }
    if (!byob) controllers[owner].enqueue(chunk);
    else if (controllers[owner].isOpen) controllers[owner].respondWithNewView(chunk);
    controllers[1 - owner].enqueue(copy);
    reading = false;
    if (readAgain[0]) pull(0);
    else if (readAgain[1]) pull(1);
  }

  /**
   * @param {View | undefined} view the owner's buffer, if it lent one
   * @param {number} owner
   */
  function close(view, owner) {
    const first = controllers[owner];
    const second = controllers[1 - owner];
    closeQuietly(first);
    closeQuietly(second);
    if (view && first.hasTarget) first.respondWithNewView(view);
    else if (first.hasTarget && first.stream.state === "closed") first.respond(0);
    if (second.hasTarget && second.stream.state === "closed") second.respond(0);
    branches.ended();
  }

  /** @param {number} branch */
  function pull(branch) {
    if (reading) {
      readAgain[branch] = true;
      return;
    }
    reading = true;
    const view = /** @type {View | undefined} */ (controllers[branch].request?.view);
    const owner = view ? branch : 0;
    /** @type {import("./readable.js").ReadRequest} */
    const request = {
      // An error reaches the branches a microtask late, and a chunk must not overtake it.
      chunk: (chunk) => later(() => deliver(chunk, owner, !!view)),
      close: (returned) => close(returned, owner),
      error: noop,
    };
    useReader(!!view);
    if (view) original.readInto(view, 1, request);
    else reader.read(request);
  }

  branches.watch(reader);
  return branches.objects;
}

/** @param {import("./byte-controller.js").ByteController} controller */
function closeQuietly(controller) {
  try {
    controller.close();
  } catch {
    // It ended in the middle of an element, and that branch alone has errored.
  }
}
