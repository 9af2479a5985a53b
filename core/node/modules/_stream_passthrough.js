// node:_stream_passthrough, an old name.
export { PassThrough, PassThrough as default } from "./stream.js";
