// fs.cp(): copies a file, a link, or a folder with all in it.
import { coded, ERR_INVALID_RETURN_VALUE, validateFunction, validateInteger } from "../errors.js";
import { dirname, resolve } from "../modules/path.js";
import { toPath, toSwitches } from "./arguments.js";
import { copyFile, mkdir, symlink, unlink } from "./paths.js";
import { find, join, locate, peek } from "./tree.js";

/** @param {string} kind @param {string} words @param {string} path */
const refusal = (kind, words, path) => coded(Error, `ERR_FS_${kind}`, `${words}: ${path}`, { syscall: "cp", path });

/** @param {unknown} given */
function toCopyOptions(given) {
  const options = toSwitches(given, "dereference", "errorOnExist", "force", "preserveTimestamps", "recursive", "verbatimSymlinks");
  if (options.filter !== undefined) validateFunction(options.filter, "options.filter");
  validateInteger(options.mode ?? 0, "options.mode", 0, 7);
  if (options.dereference && options.verbatimSymlinks) {
    throw coded(TypeError, "ERR_INCOMPATIBLE_OPTION_PAIR", 'Option "dereference" cannot be used in combination with option "verbatimSymlinks"');
  }
  return options;
}

/**
 * Yields what the filter returns, and is given back what that comes to.
 * @param {string} src @param {string} dest @param {Record<string, any>} options
 * @returns {Generator<unknown, void, unknown>}
 */
function* copy(src, dest, options) {
  if (options.filter && !(yield options.filter(src, dest))) return;
  const call = { syscall: "cp", path: src, dest }, follow = !!options.dereference;
  const { inode, path } = find(src, call, follow), old = peek(dest, call, follow);
  if (old === inode) throw refusal("CP_EINVAL", "src and dest cannot be the same", dest);
  if (old && inode.isFolder && !old.isFolder) throw refusal("CP_DIR_TO_NON_DIR", "Cannot overwrite non-directory with directory", dest);
  if (old?.isFolder && !inode.isFolder) throw refusal("CP_NON_DIR_TO_DIR", "Cannot overwrite directory with non-directory", dest);
  if (inode.isFolder && !options.recursive) throw refusal("EISDIR", "Recursive option is required to copy a directory", src);
  mkdir(dirname(dest), { recursive: true });

  if (inode.isFolder) {
    if (locate(dest, call).path.startsWith(join(path, ""))) throw refusal("CP_EINVAL", "Cannot copy to a subdirectory of self", dest);
    if (!old) mkdir(dest);
    for (const name of [...inode.entries.keys()]) yield* copy(join(src, name), join(dest, name), options);
    return;
  }
  if (old && options.force === false) {
    if (options.errorOnExist) throw refusal("CP_EEXIST", "Target already exists", dest);
    return;
  }
  if (old) unlink(dest);
  if (inode.isLink) symlink(options.verbatimSymlinks ? inode.target : resolve(dirname(path), inode.target), dest);
  else copyFile(src, dest, options.mode);
  if (options.preserveTimestamps) find(dest, call, false).inode.modified = inode.modified;
}

/** @param {unknown} src @param {unknown} dest @param {unknown} options */
const start = (src, dest, options) => copy(toPath(src, "src"), toPath(dest, "dest"), toCopyOptions(options));

/** @param {unknown} src @param {unknown} dest @param {unknown} options */
export function copyNow(src, dest, options) {
  const steps = start(src, dest, options);
  for (let step = steps.next(); !step.done; step = steps.next(step.value)) {
    if (step.value instanceof Promise) throw ERR_INVALID_RETURN_VALUE("boolean", "filter", step.value);
  }
}

/** For a filter that may give promises. Bad arguments throw at once. @param {unknown} src @param {unknown} dest @param {unknown} options */
export function copyLater(src, dest, options) {
  const steps = start(src, dest, options);
  return (async () => {
    for (let step = steps.next(); !step.done; ) step = steps.next(await step.value);
  })();
}
