// Prioritized Task Scheduling. The event loop sees one task source; each of its turns runs
// whichever posted task is the most urgent by then.
import { addAlgorithm, isSignal, removeAlgorithm } from "native:abort";
import { cancelTask, getLabel, postedTask, setLabel, timerTask } from "native:tasks";
import { INTERNAL, checkCallback, checkInternal, defineInterfaces, toDictionary } from "./idl.js";

const PRIORITIES = ["user-blocking", "user-visible", "background"];
const DEFAULT_PRIORITY = "user-visible";

/**
 * Where tasks get their priority from: a TaskSignal's state, or a fixed one.
 * @typedef {object} Source
 * @property {string} priority
 * @property {boolean} [changing]
 * @property {Source | null} [root] for a signal from any(): what it follows, or null if it is fixed
 * @property {Set<WeakRef<AbortSignal>>} [followers]
 * @property {unknown} [handler]
 *
 * What a continuation inherits.
 * @typedef {{ source: Source, signal?: AbortSignal, label: number, holds: number }} State
 *
 * @typedef {object} Posted
 * @property {State} state
 * @property {boolean} isContinuation
 * @property {() => () => void} steps runs its callback, and gives what settles its promise
 * @property {(reason: unknown) => void} abort
 * @property {number} order
 * @property {Set<Posted>} [queue]
 */

/** @type {WeakMap<object, Source>} */
const sources = new WeakMap();

/** Each priority has two, and that of its continuations comes first. @type {Set<Posted>[]} */
const queues = Array.from({ length: 2 * PRIORITIES.length }, () => new Set());
let nextOrder = 0;

/**
 * A posted task's code carries a label across each `await`. The low two bits are its priority. The
 * rest finds its state, if that has a signal, for as long as the task may go on.
 * @type {Map<number, State>}
 */
const labelled = new Map();
let lastLabel = 0;

/** @param {State} state */
function hold(state) {
  if (!state.signal || state.holds++) return;
  state.label ||= lastLabel = (lastLabel % (2 ** 30 - 1)) + 1;
  labelled.set(state.label, state);
}

/** @param {State} state */
function release(state) {
  if (state.signal && !--state.holds) labelled.delete(state.label);
}

/** @param {string} priority @returns {State} */
const fixedState = (priority) => ({ source: { priority }, label: 0, holds: 0 });

function inheritedState() {
  const label = getLabel();
  if (label === undefined) return fixedState(DEFAULT_PRIORITY);
  return labelled.get(label >>> 2) ?? fixedState(PRIORITIES[label & 3]);
}

/** @param {unknown} value */
function toPriority(value) {
  const priority = `${value}`;
  if (!PRIORITIES.includes(priority)) throw new TypeError(`'${priority}' is not one of ${PRIORITIES.join(", ")}`);
  return priority;
}

/** @param {object} signal */
function sourceOf(signal) {
  const source = sources.get(signal);
  if (!source) throw new TypeError("not a TaskSignal");
  return source;
}

/** @param {Posted} task */
function place(task) {
  task.queue = queues[2 * PRIORITIES.indexOf(task.state.source.priority) + (task.isContinuation ? 0 : 1)];
  task.queue.add(task);
}

/** @param {Posted} task */
function remove(task) {
  task.queue?.delete(task);
  task.queue = undefined;
}

/** After a change of priority, tasks are still in the order in which they were posted. */
function reorder() {
  const tasks = queues.flatMap((queue) => [...queue]).sort((a, b) => a.order - b.order);
  for (const queue of queues) queue.clear();
  tasks.forEach(place);
}

/**
 * Each task asks for turns until it has run, because a turn ends with the request that asked for it.
 * @param {Posted} task
 */
function askForTurn(task) {
  /** @type {State | undefined} */
  let running;
  /** @type {(() => void) | undefined} */
  let settle;
  // A turn has three steps, with a checkpoint after each: the callback, its promise, and letting go.
  const step = () => {
    if (settle) {
      settle();
      settle = undefined;
      return true;
    }
    if (running) return release(running);
    if (!task.queue) return false;
    const [next] = /** @type {Set<Posted>} */ (queues.find((queue) => queue.size));
    remove(next);
    if (next !== task) askForTurn(task);
    running = next.state;
    hold(running);
    setLabel(4 * running.label + PRIORITIES.indexOf(running.source.priority));
    settle = next.steps();
    return true;
  };
  postedTask(step, 0, (reason) => task.queue && task.abort(reason));
}

/** @param {State} state @param {Function | undefined} callback none for a continuation @param {number} delay */
function schedule(state, callback, delay) {
  return new Promise((resolve, reject) => {
    const { signal } = state;
    /** @type {import("native:tasks").Task | undefined} */
    let timer;
    const detach = () => signal && removeAlgorithm(signal, abort);
    /** @param {unknown} reason */
    const abort = (reason) => {
      cancelTask(timer);
      remove(task);
      detach();
      reject(reason);
    };
    const steps = () => {
      try {
        const result = callback?.();
        if (signal && result instanceof Promise) {
          const settled = () => release(state);
          hold(state);
          result.then(settled, settled);
        }
        return () => (resolve(result), detach());
      } catch (error) {
        return () => (reject(error), detach());
      }
    };
    /** @type {Posted} */
    const task = { state, isContinuation: !callback, steps, abort, order: 0, queue: undefined };
    const enqueue = () => {
      task.order = nextOrder++;
      place(task);
      askForTurn(task);
    };

    if (signal?.aborted) return reject(signal.reason);
    if (signal) addAlgorithm(signal, abort);
    if (delay) timer = timerTask(enqueue, delay, abort);
    else enqueue();
  });
}

/** @param {unknown} value */
function toDelay(value = 0) {
  const delay = Math.trunc(+(/** @type {number} */ (value)));
  if (!(delay >= 0 && delay <= Number.MAX_SAFE_INTEGER)) throw new TypeError("the delay is out of range");
  return delay;
}

export class Scheduler {
  /** @param {unknown} [key] */
  constructor(key = undefined) {
    checkInternal(key);
  }

  /** @param {Function} callback @param {unknown} [options] */
  postTask(callback, options = undefined) {
    try {
      checkCallback(callback, "postTask");
      const { delay, priority, signal } = toDictionary(options, "postTask's options");
      if (signal !== undefined && !isSignal(signal)) throw new TypeError("postTask: 'signal' is not an AbortSignal");
      const source = priority === undefined ? signal && sources.get(signal) : { priority: toPriority(priority) };
      const state = { source: source ?? { priority: DEFAULT_PRIORITY }, signal, label: 0, holds: 0 };
      return schedule(state, callback, toDelay(delay));
    } catch (error) {
      return Promise.reject(error);
    }
  }

  yield() {
    return schedule(inheritedState(), undefined, 0);
  }

  /** As on workerd, where any number is a delay. @param {unknown} ms @param {unknown} [options] */
  wait(ms, options = undefined) {
    const delay = Math.min(Math.max(Number(ms) || 0, 0), Number.MAX_SAFE_INTEGER);
    return this.postTask(() => {}, { delay, signal: toDictionary(options, "wait's options").signal });
  }
}

export class TaskPriorityChangeEvent extends Event {
  #previousPriority;

  /** @param {string} type @param {EventInit & { previousPriority: string }} init */
  constructor(type, init) {
    super(type, init);
    this.#previousPriority = toPriority(init?.previousPriority);
  }

  get previousPriority() {
    return this.#previousPriority;
  }
}

/** @param {AbortSignal} signal @param {Source} source */
function makeTaskSignal(signal, source) {
  sources.set(signal, source);
  return Object.setPrototypeOf(signal, TaskSignal.prototype);
}

/** @this {AbortSignal} @param {Event} event */
function callHandler(event) {
  const { handler } = sourceOf(this);
  if (typeof handler === "function") handler.call(this, event);
}

/** @param {AbortSignal} signal @param {string} priority */
function changePriority(signal, priority) {
  const source = sourceOf(signal);
  const previousPriority = source.priority;
  if (source.changing) throw new DOMException("the priority is already being changed", "NotAllowedError");
  if (priority === previousPriority) return;
  source.changing = true;
  source.priority = priority;
  reorder();
  signal.dispatchEvent(new TaskPriorityChangeEvent("prioritychange", { previousPriority }));
  for (const reference of [...(source.followers ?? [])]) {
    const follower = reference.deref();
    if (follower) changePriority(follower, priority);
    else source.followers?.delete(reference);
  }
  source.changing = false;
}

/** A follower that has listeners must outlive the script's last reference to it. @type {WeakMap<Source, Set<object>>} */
const listening = new WeakMap();

export class TaskSignal extends AbortSignal {
  /** @param {AbortSignal[]} signals @param {unknown} [init] */
  static any(signals, init = undefined) {
    const signal = AbortSignal.any(signals);
    const { priority = DEFAULT_PRIORITY } = toDictionary(init, "TaskSignal.any's options");
    const leader = sources.get(priority);
    const root = leader?.root === undefined ? (leader ?? null) : leader.root;
    if (root) (root.followers ??= new Set()).add(new WeakRef(signal));
    return makeTaskSignal(signal, { priority: leader?.priority ?? toPriority(priority), root });
  }

  get priority() {
    return sourceOf(this).priority;
  }

  get onprioritychange() {
    return sourceOf(this).handler ?? null;
  }

  set onprioritychange(value) {
    const handler = Object(value) === value ? value : undefined;
    sourceOf(this).handler = handler;
    if (handler) this.addEventListener("prioritychange", callHandler);
    else this.removeEventListener("prioritychange", callHandler);
  }

  /** @param {[string, any, any?]} args */
  addEventListener(...args) {
    const root = sources.get(this)?.root;
    super.addEventListener(...args);
    if (root && args[0] === "prioritychange") listening.set(root, (listening.get(root) ?? new Set()).add(this));
  }
}

export class TaskController extends AbortController {
  /** @param {unknown} [init] */
  constructor(init = undefined) {
    const { priority = DEFAULT_PRIORITY } = toDictionary(init, "TaskController's options");
    super();
    makeTaskSignal(this.signal, { priority: toPriority(priority) });
  }

  /** @param {string} priority */
  setPriority(priority) {
    changePriority(this.signal, toPriority(priority));
  }
}

defineInterfaces(Scheduler, TaskPriorityChangeEvent, TaskSignal, TaskController);

export const scheduler = new Scheduler(INTERNAL);
