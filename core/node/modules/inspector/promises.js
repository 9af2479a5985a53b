// node:inspector/promises, which has nothing that node:inspector lacks.
export * from "../inspector.js";
export { default } from "../inspector.js";
