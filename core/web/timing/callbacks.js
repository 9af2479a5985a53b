// Idle callbacks and animation frames.
import { now } from "native:clock";
import { cancelTask, frameTask, idleTask, report, setLabel, timerTask } from "native:tasks";
import { INTERNAL, checkCallback, checkInternal, defineInterfaces, toDictionary } from "./idl.js";

/** @typedef {import("native:tasks").Task} Task */

const IDLE_PERIOD_MS = 50;
const FRAME_MS = 1000 / 60;
/** The label by which scheduler.yield() continues at that priority. */
const BACKGROUND = 2;

export class IdleDeadline {
  #deadline;
  #didTimeout;

  /** @param {unknown} [key] */
  constructor(key = undefined, deadline = 0, didTimeout = false) {
    checkInternal(key);
    this.#deadline = deadline;
    this.#didTimeout = didTimeout;
  }

  timeRemaining() {
    return Math.max(this.#deadline - now(), 0);
  }

  get didTimeout() {
    return this.#didTimeout;
  }
}

defineInterfaces(IdleDeadline);

/** The idle task and the timeout of each. @type {Map<number, (Task | undefined)[]>} */
const idleCallbacks = new Map();
let lastIdleId = 0;

/** @type {Map<number, (time: number) => void>} */
const frameCallbacks = new Map();
let lastFrameId = 0;
/** The next frame, while a callback waits for it. @type {Task | undefined} */
let frame;

/** @param {(deadline: IdleDeadline) => void} callback @param {unknown} [options] */
export function requestIdleCallback(callback, options = undefined) {
  checkCallback(callback, "requestIdleCallback");
  const timeout = toDictionary(options, "requestIdleCallback's options").timeout >>> 0;
  const id = ++lastIdleId;
  /** @param {boolean} didTimeout */
  const run = (didTimeout) => () => {
    const period = didTimeout ? 0 : frame ? FRAME_MS : IDLE_PERIOD_MS;
    cancelIdleCallback(id);
    setLabel(BACKGROUND);
    callback(new IdleDeadline(INTERNAL, now() + period, didTimeout));
  };
  idleCallbacks.set(id, [idleTask(run(false)), timeout ? timerTask(run(true), timeout) : undefined]);
  return id;
}

/** @param {number} id */
export function cancelIdleCallback(id) {
  id >>>= 0;
  idleCallbacks.get(id)?.forEach(cancelTask);
  idleCallbacks.delete(id);
}

/** One task runs all the callbacks that were waiting when it began, a checkpoint after each. */
function requestFrame() {
  let time = 0;
  let lastDue = 0;
  frame = frameTask(() => {
    if (!lastDue) [time, lastDue, frame] = [now(), lastFrameId, undefined];
    const [first] = frameCallbacks;
    if (!first || first[0] > lastDue) return false;
    const [id, callback] = first;
    frameCallbacks.delete(id);
    try {
      callback(time);
    } catch (error) {
      report(error);
    }
    return true;
  });
}

/** @param {(time: number) => void} callback */
export function requestAnimationFrame(callback) {
  checkCallback(callback, "requestAnimationFrame");
  if (!frame) requestFrame();
  frameCallbacks.set(++lastFrameId, callback);
  return lastFrameId;
}

/** @param {number} id */
export function cancelAnimationFrame(id) {
  frameCallbacks.delete(id >>> 0);
  if (frameCallbacks.size) return;
  cancelTask(frame);
  frame = undefined;
}
