// A session whose other end is another invocation, at the far end of a wire.
import { isInObject } from "native:function";
import { close, hold, send, take, wait } from "native:service-wire";
import { Session } from "./session.js";

// The CPU limit applies to each task, so one task does not take messages for as long as they come.
const BATCH = 64;

/** @param {Session} session @param {object} wire */
export async function listen(session, wire) {
  /** @param {(description: any) => unknown} reviver */
  const decode = (reviver) => take(wire, reviver);
  // In a Durable Object, nothing may come between the microtasks that one message leads to.
  const batch = isInObject() ? 1 : BATCH;
  try {
    while (!session.ended) {
      await wait(wire);
      for (let count = 0; count < batch && !session.ended; count++) {
        const act = session.receive(decode);
        if (!act) break;
        act();
      }
    }
  } catch (error) {
    session.end(error);
  }
}

/**
 * The caller ends the session, and with it the invocation, once neither side holds anything.
 * @param {object} wire
 * @param {boolean} isCaller
 */
export function sessionOver(wire, isCaller) {
  /** @type {Session} */
  const session = new Session({
    send: (message, replacer) => send(wire, message, replacer),
    changed({ questions, held, lent, borrowed }) {
      if (isCaller && !questions.size && !held.size && !borrowed) session.end(undefined);
      else hold(wire, questions.size > 0 || lent > 0);
    },
    close: () => close(wire),
  });
  return session;
}
