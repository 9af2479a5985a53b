// One end of a session: the calls that it has made and is answering, and the objects lent either way.
import { asRemote, describeError, isError, reviveError } from "./errors.js";
import { CALL, FIRST, KEPT, RELEASE, RESULT, RETURNED, THROWN, isWellFormed } from "./messages.js";
import { Answer, Borrowed, Lent, dispose } from "./places.js";
import { NOTHING_TO_DISPOSE, Question } from "./question.js";
import { memberOf } from "./stubs.js";
import { becomesStub, replace, revive } from "./values.js";

// Calls on stubs are no invocations, so max-requests does not count them.
const MAX_ANSWERS = 10000;

/**
 * @typedef {object} Link how messages reach the other end
 * @property {(message: unknown[], replacer: (value: any) => unknown) => void} send
 * @property {(session: Session) => void} changed what is under way may have changed
 * @property {() => void} close
 *
 * @typedef {import("./places.js").Invoke} Invoke
 * @typedef {Map<unknown, Lent>} Loans what a message has lent, by the object that was in it
 */

/** @param {Answer} answer @param {Loans} loans those of its result @param {boolean} wasCalled */
function keepLoans(answer, loans, wasCalled) {
  for (const [original, lent] of loans) {
    if (lent.isStream) continue;
    lent.retain();
    answer.substitutes.set(original, lent);
    // A stub that is returned now belongs to the caller.
    if (wasCalled && memberOf(original)?.kind === "stub") dispose(original);
  }
}

export class Session {
  #link;
  #lastNumber = FIRST;
  /** @type {Map<number, Question>} */
  questions = new Map();
  /** @type {Map<number, Lent | Answer>} */
  held = new Map();
  /** How many of `held` are lent objects. */
  lent = 0;
  borrowed = 0;
  /** @type {{ error: unknown } | undefined} */
  ended;
  /** @type {{ invoke: Invoke, done(failure?: { error: unknown }): void } | undefined} takes the first call */
  entrypoint;
  /** @type {((error: unknown) => void) | undefined} hears what a call on a stub throws */
  onError;
  /** @type {((act: () => void) => void) | undefined} has what the other end asks for done later */
  defer;

  /** @param {Link} link */
  constructor(link) {
    this.#link = link;
  }

  /** @param {Lent} lent */
  #hold(lent) {
    this.held.set(++this.#lastNumber, lent);
    this.lent++;
    return this.#lastNumber;
  }

  /**
   * Lends `value` in place of `original`, and gives its place.
   * @param {object} original
   * @param {object} value
   * @param {Loans} loans those of the message
   */
  hold(original, value, loans) {
    const lent = new Lent(value);
    loans.set(original, lent);
    return this.#hold(lent);
  }

  dropAll() {
    for (const place of this.held.keys()) this.#drop(place);
  }

  /** @param {number} place */
  #drop(place) {
    const held = this.held.get(place);
    if (!held) return;
    this.held.delete(place);
    if (place > 0) this.lent--;
    held.release();
  }

  /**
   * Lends `target` with no message, and gives what the other end's reviver needs for it.
   * @param {object} target
   */
  lend(target) {
    return ["stub", this.#hold(new Lent(target))];
  }

  /**
   * @param {unknown[]} message
   * @returns {Loans}
   */
  #send(message) {
    /** @type {Loans} */
    const loans = new Map();
    /** @type {number[]} */
    const places = [];
    /** @param {object} original @param {object} value */
    const lend = (original, value) => {
      places.push(this.hold(original, value, loans));
      return this.#lastNumber;
    };
    try {
      this.#link.send(message, (value) => replace(value, lend));
    } catch (error) {
      for (const place of places) this.#drop(place);
      throw error;
    }
    return loans;
  }

  // Asking.

  /**
   * @param {number} place
   * @param {string[]} path
   * @param {unknown[]} [args]
   * @returns {Question}
   */
  ask(place, path, args) {
    const number = ++this.#lastNumber;
    const question = new Question((path, args) => this.ask(-number, path, args));
    try {
      if (this.ended) throw this.ended.error;
      // A getter among the arguments may dispose of the last stub, which must not end the session.
      this.questions.set(number, question);
      this.#send([CALL, number, place, path, args]);
    } catch (error) {
      this.questions.delete(number);
      question.reject(error);
    }
    this.changed();
    return question;
  }

  /** @param {number} place */
  letGo(place) {
    this.changed();
    if (!this.ended) this.#send([RELEASE, place]);
  }

  /** @param {number} number @param {number} status @param {unknown} value @param {Disposable[]} stubs */
  #takeResult(number, status, value, stubs) {
    const question = this.questions.get(number);
    if (status === KEPT) stubs.push(new Borrowed(this, -number));
    if (status === THROWN) question?.reject(asRemote(value));
    else question?.resolve(value, stubs);
    this.questions.delete(number);
    if (status !== KEPT) this.letGo(-number);
  }

  // Answering.

  /** @param {number} number @param {Answer} answer @param {any} value @param {boolean} wasCalled */
  #sendResult(number, answer, value, wasCalled) {
    // An RpcTarget is disposed of with its stub instead.
    const isObject = typeof value === "object" && value !== null && !becomesStub(value);
    const disposer = wasCalled && isObject ? value[Symbol.dispose] : undefined;
    answer.value = value;
    answer.hasDisposer = typeof disposer === "function" && disposer !== NOTHING_TO_DISPOSE;
    keepLoans(answer, this.#send([RESULT, number, answer.hasDisposer ? KEPT : RETURNED, value]), wasCalled);
  }

  /** For a result that has been sent by other means. @param {unknown} value @param {Loans} loans @param {boolean} wasCalled */
  keepFirstResult(value, loans, wasCalled) {
    const answer = new Answer();
    answer.value = value;
    answer.settled();
    this.held.set(-FIRST, answer);
    keepLoans(answer, loans, wasCalled);
    this.changed();
  }

  /** An error gets through whatever its properties hold, and lends nothing. @param {number} number @param {unknown} error */
  #sendError(number, error) {
    /** @param {unknown} value */
    const send = (value) =>
      this.#link.send([RESULT, number, THROWN, value], (part) => (isError(part) ? ["error", describeError(part)] : undefined));
    try {
      send(error);
    } catch (failure) {
      try {
        send(isError(error) ? reviveError(describeError(error, true)) : failure);
      } catch {
        send(new Error("the callee threw something that cannot be passed to another function"));
      }
    }
  }

  /**
   * @param {number} number
   * @param {number} place
   * @param {string[]} path
   * @param {unknown[] | undefined} args
   * @param {Disposable[]} stubs those in `args`, which last only as long as the call
   */
  async #answer(number, place, path, args, stubs) {
    if (this.held.size - this.lent >= MAX_ANSWERS) {
      this.#sendError(number, new Error(`${MAX_ANSWERS} calls on the stubs of one service call are under way`));
      stubs.forEach(dispose);
      return;
    }
    const entrypoint = place ? undefined : this.entrypoint;
    const held = this.held.get(place);
    const answer = new Answer();
    if (entrypoint) this.entrypoint = undefined;
    this.held.set(-number, answer);
    answer.retain();
    held?.retain();
    try {
      const callee = entrypoint ?? held;
      if (!callee) throw new Error("the RPC receiver has been disposed");
      this.#sendResult(number, answer, await callee.invoke(path, args), Boolean(args));
    } catch (error) {
      answer.failure = { error };
      this.#sendError(number, error);
      if (!this.ended && held?.isToBlameFor(error)) this.onError?.(error);
    }
    stubs.forEach(dispose);
    answer.settled();
    held?.release();
    answer.release();
    entrypoint?.done(answer.failure);
    this.changed();
  }

  // Messages.

  /**
   * Decodes a message, and gives the steps that act on it; or undefined if `decode` had none.
   * @param {(reviver: (description: any) => unknown) => any} decode
   */
  receive(decode) {
    /** @type {Disposable[]} */
    const stubs = [];
    const message = decode((description) => revive(description, (place) => new Borrowed(this, place), stubs));
    if (!message) return undefined;
    const { defer } = this;
    if (!defer || message[0] === RESULT) return () => this.actOn(message, stubs);
    return () =>
      defer(() => {
        try {
          if (!this.ended) this.actOn(message, stubs);
        } catch (error) {
          this.end(error);
        }
      });
  }

  /** @param {any} message @param {Disposable[]} stubs those in it */
  actOn(message, stubs) {
    if (!isWellFormed(message, this)) throw new TypeError("the other side of a service call sent a malformed message");
    if (message[0] === CALL) this.#answer(message[1], message[2], message[3], message[4], stubs);
    else if (message[0] === RESULT) this.#takeResult(message[1], message[2], message[3], stubs);
    else this.#drop(message[1]);
    this.changed();
  }

  changed() {
    if (!this.ended) return this.#link.changed(this);
    // A call that was still running has lent these to nobody.
    this.dropAll();
  }

  /** @param {unknown} error what its calls reject with from now on; undefined if there can be none */
  end(error) {
    if (this.ended) return;
    this.ended = { error };
    this.#link.close();
    for (const question of this.questions.values()) question.reject(error);
    this.questions.clear();
    // A read that waits would keep its stream from being disposed of, and so from being cancelled.
    for (const held of this.held.values()) if (held instanceof Lent && held.isStream) held.finish();
    this.changed();
    this.entrypoint?.done();
  }
}
