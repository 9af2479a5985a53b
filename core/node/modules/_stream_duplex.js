// node:_stream_duplex, an old name.
import { Duplex } from "./stream.js";

export { Duplex };
export const { from, fromWeb, toWeb } = Duplex;
export default Duplex;
