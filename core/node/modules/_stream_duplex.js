// node:_stream_duplex, an old name.
export { Duplex, Duplex as default } from "./stream.js";
