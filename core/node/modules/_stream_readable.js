// node:_stream_readable, an old name.
import { Readable } from "./stream.js";

export { Readable };
export const { ReadableState, from, fromWeb, toWeb, wrap } = Readable;
export default Readable;
