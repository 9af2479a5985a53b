// node:_stream_readable, an old name.
export { Readable, Readable as default } from "./stream.js";
