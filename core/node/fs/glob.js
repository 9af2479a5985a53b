// fs.glob(): the paths that match patterns, by path.matchesGlob().
import { ERR_INVALID_ARG_TYPE, validateString } from "../errors.js";
import { basename, dirname, matchesGlob, normalize, resolve } from "../modules/path.js";
import { currentPlace } from "../process/place.js";
import { toPath, toSwitches } from "./arguments.js";
import { Dirent } from "./stats.js";
import { join, peek } from "./tree.js";

/** @param {unknown} patterns @param {unknown} [options] */
export function glob(patterns, options) {
  const { cwd = ".", exclude, withFileTypes } = toSwitches(options, "withFileTypes");
  if (exclude !== undefined && typeof exclude !== "function" && !Array.isArray(exclude)) {
    throw ERR_INVALID_ARG_TYPE("options.exclude", ["Function", "Array"], exclude);
  }
  const base = resolve(currentPlace().cwd, toPath(cwd, "options.cwd"));
  /** @type {Map<string, string | Dirent>} */
  const found = new Map();

  /** @param {string} path @param {import("./inode.js").Inode} inode @param {string} pattern @param {number} depth how far below it may match */
  function visit(path, inode, pattern, depth) {
    const whole = resolve(base, path);
    const result = withFileTypes ? new Dirent(basename(whole), inode.type, dirname(whole)) : path;
    if (path && (typeof exclude === "function" ? exclude(result) : exclude?.some((/** @type {string} */ each) => matchesGlob(path, each)))) return;
    if (path && (matchesGlob(path, pattern) || (inode.isFolder && matchesGlob(join(path, ""), pattern)))) found.set(path, result);
    if (inode.isFolder && depth) for (const [name, entry] of inode.entries) visit(join(path, name), entry, pattern, depth - 1);
  }

  for (const given of [patterns].flat()) {
    validateString(given, "patterns");
    if (!given) continue;
    const pattern = normalize(given);
    // The search starts in the last folder that the pattern names outright.
    const fixed = /** @type {string[]} */ (pattern.match(/^[^*?[{(\\]*\/|^/))[0];
    const call = { syscall: "scandir", path: resolve(base, fixed) }, inode = peek(call.path, call);
    const depth = pattern.includes("**") ? Infinity : pattern.slice(fixed.length).split("/").length;
    if (inode) visit(fixed.replace(/(?<=.)\/$/, ""), inode, pattern, depth);
  }
  return [...found.values()];
}
