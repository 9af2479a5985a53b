// node:_stream_writable, an old name.
export { Writable, Writable as default } from "./stream.js";
