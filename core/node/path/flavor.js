// What path.posix and path.win32 do alike, given how each finds roots and separators.
import { requireBuiltin } from "native:module";
import { validateObject, validateString } from "../errors.js";

/**
 * Resolves "." and "..", and drops empty names.
 * @param {string[]} names @param {boolean} absolute then nothing leads above the root
 */
export function simplify(names, absolute) {
  const kept = [];
  for (const name of names) {
    if (name === "" || name === ".") continue;
    if (name !== "..") kept.push(name);
    else if (kept.length && kept[kept.length - 1] !== "..") kept.pop();
    else if (!absolute) kept.push(name);
  }
  return kept;
}

/** The way from one list of names to another. @param {string[]} from @param {string[]} to @param {(name: string) => string} fold */
export function route(from, to, fold) {
  let shared = 0;
  while (shared < from.length && shared < to.length && fold(from[shared]) === fold(to[shared])) shared++;
  return [...from.slice(shared).fill(".."), ...to.slice(shared)];
}

/** @param {string} base */
function extensionOf(base) {
  const dot = base.lastIndexOf(".");
  return dot > 0 && base !== ".." ? base.slice(dot) : "";
}

/**
 * @param {string} separators the usual one first
 * @param {(path: string) => number} rootLength
 * @param {(path: string) => number} driveLength of what is never part of a file's name
 */
export function commonMethods(separators, rootLength, driveLength) {
  /** Where the last name starts and ends. @param {string} path @param {(path: string) => number} skip */
  function lastName(path, skip) {
    validateString(path, "path");
    const first = skip(path);
    let end = path.length;
    while (end > first && separators.includes(path[end - 1])) end--;
    let start = end;
    while (start > first && !separators.includes(path[start - 1])) start--;
    return { first, start, end };
  }

  /** @param {string} path @param {string} [suffix] */
  function basename(path, suffix) {
    if (suffix !== undefined) validateString(suffix, "suffix");
    const { start, end } = lastName(path, driveLength);
    if (suffix === path) return "";
    const base = path.slice(start, end);
    return suffix && base !== suffix && base.endsWith(suffix) ? base.slice(0, -suffix.length) : base;
  }

  return {
    sep: separators[0],
    basename,

    /** @param {string} path */
    extname: (path) => extensionOf(basename(path)),

    /** @param {string} path */
    dirname(path) {
      const { first, start } = lastName(path, rootLength);
      // POSIX lets two leading slashes mean something of their own.
      if (separators === "/" && first && start === 2) return "//";
      return path.slice(0, Math.max(first, start - 1)) || ".";
    },

    /** @param {string} path */
    parse(path) {
      const { first, start, end } = lastName(path, rootLength);
      const base = path.slice(start, end);
      const ext = extensionOf(base);
      return { root: path.slice(0, first), dir: path.slice(0, Math.max(first, start - 1)), base, ext, name: base.slice(0, base.length - ext.length) };
    },

    /** @param {{ root?: string, dir?: string, base?: string, ext?: string, name?: string }} parts */
    format(parts) {
      validateObject(parts, "pathObject");
      const { root, ext } = parts;
      const dir = parts.dir || root;
      const base = parts.base || `${parts.name || ""}${ext && ext[0] !== "." ? "." : ""}${ext || ""}`;
      return dir ? `${dir}${dir === root ? "" : separators[0]}${base}` : base;
    },

    /** @param {string} path @param {string} pattern @returns {boolean} */
    matchesGlob(path, pattern) {
      validateString(path, "path");
      validateString(pattern, "pattern");
      return requireBuiltin("node/path/glob.js").matches(path.replaceAll(separators[0], "/"), pattern.replaceAll("\\", "/"));
    },
  };
}
