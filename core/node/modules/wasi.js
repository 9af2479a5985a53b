// node:wasi. A function has no system to give a WebAssembly module.
import { unsupportedIn } from "../unsupported.js";

export const { WASI } = unsupportedIn("wasi");

export default { WASI };
