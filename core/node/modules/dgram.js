// node:dgram. A function has no UDP.
import { unsupportedIn } from "../unsupported.js";

export const { Socket, createSocket } = unsupportedIn("dgram");

export default { Socket, createSocket };
