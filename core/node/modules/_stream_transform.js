// node:_stream_transform, an old name.
export { Transform, Transform as default } from "./stream.js";
