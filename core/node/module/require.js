// createRequire(), whose require() gives built-in modules and those of the bundle.
import { hasModule } from "native:builtins";
import { require as namespaceOf } from "native:module";
import { isProgram } from "native:process";
import { coded, ERR_INVALID_ARG_VALUE, validateString } from "../errors.js";
import { hostFolder } from "../fs/bundle.js";
import { peek } from "../fs/tree.js";
import { dirname, resolve as resolvePath } from "../modules/path.js";
import { builtinOf } from "./builtins.js";

const BUNDLE = "/bundle/";
const ENDINGS = ["", ".js", ".cjs", ".json", "/index.js", "/index.cjs", "/index.json"];

/** @param {unknown} filename */
function toFilePath(filename) {
  if (typeof filename === "string" && filename.startsWith("/")) return filename;
  const url = URL.parse(String(filename));
  if (url?.protocol === "file:") return decodeURIComponent(url.pathname);
  throw ERR_INVALID_ARG_VALUE("filename", filename, "must be a file URL object, file URL string, or absolute path string");
}

/** A path as import.meta.url has it, or from the root, leads into the bundle too. @param {string} path */
function inBundle(path) {
  if (path.startsWith(BUNDLE)) return path;
  return BUNDLE + path.slice(path.startsWith(hostFolder) ? hostFolder.length : 1);
}

/** @param {string} id @param {string} folder */
function findFile(id, folder) {
  const start = id.startsWith("/") ? inBundle(id) : resolvePath(folder, id);
  const path = ENDINGS.map((ending) => resolvePath(start + ending))
    .find((each) => each.startsWith(BUNDLE) && peek(each, { syscall: "stat" })?.isFolder === false);
  if (!path) throw coded(Error, "MODULE_NOT_FOUND", `Cannot find module '${id}'`);
  return path;
}

/** JSON, text, data and CommonJS have only a default export, which is what require() gives. @param {any} namespace */
function exportsOf(namespace) {
  if ("module.exports" in namespace) return namespace["module.exports"];
  return Object.keys(namespace).join() === "default" || namespace.__cjsUnwrapDefault ? namespace.default : namespace;
}

/** @param {unknown} filename */
export function createRequire(filename) {
  const base = isProgram ? toFilePath(filename) : inBundle(toFilePath(filename));
  const folder = base.endsWith("/") ? base : dirname(base);

  /** A program's files are its own, and are found as import() finds them. @param {string} id */
  function resolve(id) {
    validateString(id, "id");
    if (hasModule(id)) return id;
    if (!isProgram) return findFile(id, folder);
    if (/^\.{0,2}\//.test(id)) return resolvePath(folder, id);
    throw coded(Error, "MODULE_NOT_FOUND", `Cannot find module '${id}'`);
  }

  /** @param {string} id */
  function require(id) {
    const path = resolve(id);
    if (!path.startsWith("/")) return builtinOf(id);
    const real = isProgram ? path : hostFolder + path.slice(BUNDLE.length);
    return exportsOf(namespaceOf(real.replace(/[%?#\\\s]/g, encodeURIComponent), "/"));
  }

  return Object.assign(require, { resolve: Object.assign(resolve, { paths: () => null }), cache: {}, extensions: {}, main: undefined });
}
