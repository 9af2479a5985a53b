// One live Durable Object: making it, passing its events through its gates, and resetting it.
import { functionEnv, functionExports } from "native:function";
import { requireBuiltin } from "native:module";
import { giveUp, renewLimit, runInside } from "native:object";
import { describeError, isError, reviveError, reviveSummary } from "../services/errors.js";
import { classes } from "./classes.js";
import { InputGate } from "./input_gate.js";
import { OutputGate } from "./output_gate.js";
import { stateOf } from "./state.js";

const TIMED_OUT =
  "A call to blockConcurrencyWhile() in a Durable Object waited for too long. The call was canceled and the Durable Object was reset.";

/** A copy, as the cause may be an error that other objects throw too. @param {unknown} cause */
function resetError(cause) {
  let error;
  try {
    error = isError(cause) ? Object.assign(reviveError(describeError(cause, true)), { stack: cause.stack }) : new Error(String(cause));
  } catch {
    error = new Error("the Durable Object was reset");
  }
  return Object.assign(error, { durableObjectReset: true });
}

export class Actor {
  /** @type {any} the user's object, once its constructor has returned */
  instance;
  /** @type {Error | undefined} why it has been reset */
  failure;
  /** @type {ReturnType<typeof import("../object_storage/open.js").openStorage> | undefined} */
  openedStore;
  /** @type {Set<(error: unknown) => void>} rejects each event that has no outcome yet */
  #events = new Set();
  #class;
  // These are declared, so that no setter on Object.prototype is given them.
  handle;
  space;
  id;
  name;
  input;
  output;
  state;

  /** @param {object} handle @param {string} space @param {string} id @param {string | undefined} name */
  constructor(handle, space, id, name) {
    this.handle = handle;
    this.space = space;
    this.id = id;
    this.name = name;
    this.#class = /** @type {import("./classes.js").Class} */ (classes.find((each) => each.space === space));
    this.input = new InputGate(handle, () => this.reset(Object.assign(new Error(TIMED_OUT), { overloaded: true })));
    this.output = new OutputGate(this);
    this.state = stateOf(this);
  }

  /** Its storage, which is opened on first use. @returns {NonNullable<Actor["openedStore"]>} */
  get store() {
    if (this.openedStore) return this.openedStore;
    if (this.failure) throw this.failure;
    /** @type {typeof import("../object_storage/open.js")} */
    const { openStorage } = requireBuiltin("workers/object_storage/open.js");
    return (this.openedStore = openStorage(this.space, this.id, {
      name: this.name,
      block: (callback) => this.block(callback),
      broken: (error) => this.reset(error),
      lacksAlarm: () => this.instance !== undefined && typeof this.instance.alarm !== "function",
    }));
  }

  /**
   * Runs `callback` while no other code of the object does.
   * @template T
   * @param {() => T | Promise<T>} callback
   */
  block(callback) {
    return runInside(this.handle, () => this.input.block(callback));
  }

  #construct() {
    try {
      const Class = functionExports()?.[this.#class.name];
      this.instance = new Class(this.state, functionEnv());
    } catch (error) {
      this.reset(error);
    }
  }

  /**
   * For object_run(), in a task of the event's own.
   * @param {(actor: Actor, argument: any) => unknown} steps
   * @param {unknown} argument
   */
  deliver(steps, argument) {
    if (this.failure) throw this.failure;
    const { promise, resolve, reject } = Promise.withResolvers();
    const start = () => void this.#run(steps, argument, resolve, reject);
    this.#events.add(reject);
    if (this.instance && this.input.isOpen) {
      start();
    } else {
      this.enqueue(start);
      if (!this.instance) this.#construct();
    }
    return promise;
  }

  /**
   * @param {(actor: Actor, argument: any) => unknown} steps
   * @param {unknown} argument
   * @param {(result: unknown) => void} resolve
   * @param {(error: unknown) => void} reject
   */
  async #run(steps, argument, resolve, reject) {
    let settle = resolve;
    let outcome;
    try {
      outcome = await steps(this, argument);
    } catch (error) {
      settle = reject;
      outcome = error;
    }
    if (this.output.isShut()) return this.output.after(() => this.#events.delete(reject) && settle(outcome), reject);
    this.#events.delete(reject);
    settle(outcome);
  }

  /** Starts an event, such as a call on a stub that the object has lent, once the input gate lets it. @param {() => void} start */
  enqueue(start) {
    this.input.enqueue(() => {
      renewLimit(this.handle);
      start();
    });
  }

  takeTurn() {
    this.input.takeTurn();
  }

  /** Ends the object. Its storage, its output and the events that it has not answered all fail. @param {unknown} cause */
  reset(cause) {
    if (this.failure) return;
    const failure = (this.failure = resetError(cause));
    giveUp(this.handle);
    for (const reject of this.#events) reject(failure);
    this.#events.clear();
    this.output.release();
    this.openedStore?.close(failure);
  }

  /** For object_end(). @param {string} summary */
  end(summary) {
    this.reset(reviveSummary(summary));
  }

  /** Whether a reset would be logged, as the outcome of an event. */
  get hasEvents() {
    return this.#events.size > 0;
  }
}

/** @param {ConstructorParameters<typeof Actor>} args */
export const makeActor = (...args) => new Actor(...args);

/** The steps of a fetch. @param {Actor} actor @param {Request} request */
export function fetch({ instance }, request) {
  if (typeof instance.fetch !== "function") throw new Error("Handler does not export a fetch() function.");
  return instance.fetch(request);
}
