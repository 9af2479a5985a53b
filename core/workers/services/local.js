// Stubs of local objects. Each is a session with itself, so a call behaves as a remote one does.
import { copy } from "native:service-values";
import { Session } from "./session.js";

const ignore = () => {};

/** @param {() => Session} other */
const sessionWith = (other) =>
  new Session({
    send(message, replacer) {
      const act = other().receive((reviver) => copy(message, replacer, reviver));
      if (act) queueMicrotask(act);
    },
    changed: ignore,
    close: ignore,
  });

/** @param {object} target */
export function localStub(target) {
  /** @type {Session} */
  const lender = sessionWith(() => borrower);
  const borrower = sessionWith(() => lender);
  let stub;
  borrower.receive((reviver) => void (stub = reviver(lender.lend(target))));
  return stub;
}
