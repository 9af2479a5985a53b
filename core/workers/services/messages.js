// The messages of a session, in which both ends speak alike.
//
//   [CALL, question, place, path, args]    without args it reads; the caller numbers its questions
//   [RESULT, question, status, value]
//   [RELEASE, place]                       the sender will make no more calls there
//
// A place is what the receiver holds for the sender: an object that it has lent, under a positive
// number, or the result of a question, under the negative of its number. So a call can be made on a
// result that has not come back yet. The entrypoint is place 0.

export const [CALL, RESULT, RELEASE] = [0, 1, 2];
// The number of the question that a session begins with.
export const FIRST = 1;
// KEPT is for a result with a disposer of its own, which must wait until the caller disposes its copy.
export const [RETURNED, KEPT, THROWN] = [0, 1, 2];

// As many as the engine lets a function take.
const MAX_ARGUMENTS = 65535;

/** Unlike every(), findIndex() stops at a hole, of which an array may have billions. @param {unknown} path */
const isPath = (path) => Array.isArray(path) && path.findIndex((key) => typeof key !== "string") < 0;

/** @param {unknown} args */
const areArguments = (args) => args === undefined || (Array.isArray(args) && args.length <= MAX_ARGUMENTS);

/**
 * The sender's built-in code ran among that tenant's own prototypes, so a message may have any shape.
 * @param {unknown} message
 * @param {{ held: Map<number, unknown>, questions: Map<number, unknown> }} session its receiver
 */
export function isWellFormed(message, { held, questions }) {
  if (!Array.isArray(message)) return false;
  const [kind, number, place, path, args] = message;
  if (!Number.isSafeInteger(number)) return false;
  if (kind === CALL) return number > 0 && !held.has(-number) && Number.isSafeInteger(place) && isPath(path) && areArguments(args);
  return kind === RESULT ? questions.has(number) : kind === RELEASE;
}
