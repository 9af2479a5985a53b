// The first call of a session, at either end. Most carry only data, so the Session that keeps track
// of stubs and streams is made only when one of those is met.
import { close, hold, send, take, wait } from "native:service-wire";
import { asRemote } from "./errors.js";
import { listen, sessionOver } from "./link.js";
import { CALL, FIRST, RESULT, RETURNED, THROWN, isWellFormed } from "./messages.js";
import { Borrowed } from "./places.js";
import { NOTHING_TO_DISPOSE, Question } from "./question.js";
import { replace, revive } from "./values.js";

/**
 * @typedef {import("./session.js").Session} Session
 * @typedef {import("./session.js").Loans} Loans
 * @typedef {import("./places.js").Invoke} Invoke
 * @typedef {import("../objects/actor.js").Actor} Actor
 */

const NOTHING_UNDER_WAY = { held: new Map(), questions: new Map() };

class End {
  /** @type {Session | undefined} */
  session;
  /** @type {Disposable[]} those in the message that has been taken */
  stubs = [];

  /** @param {object} wire @param {boolean} isCaller */
  constructor(wire, isCaller) {
    this.wire = wire;
    this.isCaller = isCaller;
  }

  needSession() {
    return (this.session ??= sessionOver(this.wire, this.isCaller));
  }

  /**
   * @param {unknown[]} message
   * @returns {Loans | undefined}
   */
  send(message) {
    /** @type {Loans | undefined} */
    let loans;
    try {
      send(this.wire, message, (value) => replace(value, (original, lent) => this.needSession().hold(original, lent, (loans ??= new Map()))));
      return loans;
    } catch (error) {
      this.session?.dropAll();
      throw error;
    }
  }

  take() {
    return take(this.wire, (description) => revive(description, (place) => new Borrowed(this.needSession(), place), this.stubs));
  }

  /** Leaves `message`, if there is one, and all later ones to the session. @param {unknown} [message] */
  handOver(message) {
    const session = this.needSession();
    try {
      if (message) session.actOn(message, this.stubs);
    } catch (error) {
      session.end(error);
    }
    listen(session, this.wire);
  }

  /** @param {unknown} [error] */
  close(error) {
    if (this.session) this.session.end(error);
    else close(this.wire);
  }
}

/** @param {End} end @param {Question} question */
function takeResult(end, question) {
  let message;
  try {
    message = end.take();
  } catch (error) {
    end.close(error);
    return question.reject(error);
  }
  if (!end.session && Array.isArray(message) && message[0] === RESULT && (message[2] === RETURNED || message[2] === THROWN)) {
    end.close();
    return message[2] === THROWN ? question.reject(asRemote(message[3])) : question.resolve(message[3], end.stubs);
  }
  end.needSession().questions.set(FIRST, question);
  end.handOver(message);
}

/**
 * Makes the call. Calls on its result wait in the wire until the target has sent something.
 * @param {object} wire
 * @param {string[]} path
 * @param {unknown[]} [args]
 */
export function callOver(wire, path, args) {
  const end = new End(wire, true);
  /** @type {Question} */
  const question = new Question((path, args) => {
    const session = end.needSession();
    session.questions.set(FIRST, question);
    return session.ask(-FIRST, path, args);
  });
  try {
    end.send([CALL, FIRST, 0, path, args]);
    const arrive = () => takeResult(end, question);
    wait(wire).then(arrive, arrive);
  } catch (error) {
    end.close(error);
    question.reject(error);
  }
  return question;
}

/** The target's end. */
class Callee extends End {
  #actor;
  #done;
  /** @type {any} */
  #message;

  /**
   * @param {object} wire
   * @param {Actor | undefined} actor
   * @param {(failure?: [error: unknown]) => void} done
   */
  constructor(wire, actor, done) {
    super(wire, false);
    this.#actor = actor;
    this.#done = done;
  }

  needSession() {
    if (this.session) return this.session;
    const session = super.needSession();
    const actor = this.#actor;
    session.onError = (error) => reportError(error);
    if (actor) session.defer = (act) => actor.enqueue(act);
    return session;
  }

  /** Has the session answer the first call, with what `invoke` gives. @param {Invoke} invoke */
  #answerInSession(invoke) {
    const session = this.needSession();
    session.entrypoint = {
      invoke,
      // A method that gives up because its caller has left does as it should.
      done: (failure) => this.#done(failure && (!session.ended || failure.error !== session.ended.error) ? [failure.error] : undefined),
    };
    this.handOver(this.#message);
  }

  /** @param {unknown} error */
  #fail(error) {
    this.#answerInSession(() => {
      throw error;
    });
  }

  /** Has the session take calls on the result, which has been sent. @param {unknown} value @param {Loans} [loans] */
  #keep(value, loans = new Map()) {
    this.needSession().keepFirstResult(value, loans, Boolean(this.#message[4]));
    this.handOver();
  }

  /** @param {any} value */
  #succeed(value) {
    let loans;
    try {
      const disposer = typeof value === "object" ? value?.[Symbol.dispose] : undefined;
      if (disposer && disposer !== NOTHING_TO_DISPOSE) return this.#answerInSession(() => value);
      loans = this.send([RESULT, FIRST, RETURNED, value]);
    } catch (error) {
      return this.#fail(error);
    }
    if (loans) this.#keep(value, loans);
    else wait(this.wire).then((hasMessage) => hasMessage && this.#keep(value), NOTHING_TO_DISPOSE);
    this.#done();
  }

  /** @param {Invoke} invoke */
  answer(invoke) {
    let message;
    try {
      message = this.#message = this.take();
    } catch (error) {
      this.close(error);
      return this.#done();
    }
    if (this.session || !isWellFormed(message, NOTHING_UNDER_WAY) || message[0] !== CALL || message[1] !== FIRST || message[2])
      return this.#answerInSession(invoke);
    hold(this.wire, false);
    try {
      const result = invoke(message[3], message[4]);
      if (Object(result) !== result) return this.#succeed(result);
      Promise.resolve(result).then(
        (value) => this.#succeed(value),
        (error) => this.#fail(error),
      );
    } catch (error) {
      this.#fail(error);
    }
  }
}

/**
 * @param {object} wire
 * @param {Invoke} invoke makes the first call
 * @param {Actor} [actor] whose input gate later calls must pass
 * @returns {Promise<[error: unknown] | undefined>} resolves once the first call has been answered
 */
export const answerOver = (wire, invoke, actor) => new Promise((done) => new Callee(wire, actor, done).answer(invoke));
