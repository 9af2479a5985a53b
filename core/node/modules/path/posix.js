// node:path/posix, which is the same as node:path.
export * from "../path.js";
export { default } from "../path.js";
