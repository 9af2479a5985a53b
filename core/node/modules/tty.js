// node:tty. Nothing is a terminal.
import { unsupportedIn } from "../unsupported.js";

export const { ReadStream, WriteStream } = unsupportedIn("tty");

export const isatty = () => false;

export default { isatty, ReadStream, WriteStream };
