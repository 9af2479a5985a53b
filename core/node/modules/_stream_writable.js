// node:_stream_writable, an old name.
import { Writable } from "./stream.js";

export { Writable };
export const { WritableState, fromWeb, toWeb } = Writable;
export default Writable;
