// node:process: the `process` object, and its members by name.
import { process } from "../process/process.js";

export * from "../process/members.js";
export { abort, emitWarning, exit, reallyExit } from "../process/process.js";
export const { _events, _eventsCount, _maxListeners } = process;
export default process;
