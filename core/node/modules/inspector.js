// node:inspector. No debugger is ever attached.
import { unsupportedIn } from "../unsupported.js";

export const { Session, open, waitForDebugger } = unsupportedIn("inspector");

export const { console } = globalThis;
export const Network = {};
export const url = () => undefined;
export function close() {}

export default { console, Network, url, close, Session, open, waitForDebugger };
