// Node's streams, as readable-stream has them.
export { default as Stream } from "readable-stream/lib/stream.js";
