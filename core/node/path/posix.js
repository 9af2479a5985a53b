// path.posix. As on workerd, a relative path is resolved from the root and not from process.cwd().
import { validateString } from "../errors.js";
import { commonMethods, route, simplify } from "./flavor.js";

/** @param {string} path */
function normalize(path) {
  validateString(path, "path");
  const absolute = path[0] === "/";
  const tail = simplify(path.split("/"), absolute).join("/");
  if (absolute && !tail) return "/";
  return (absolute ? "/" : "") + (tail || ".") + (path.endsWith("/") ? "/" : "");
}

/** @param {string[]} paths */
function namesOf(...paths) {
  let first = paths.length;
  while (first > 0) {
    const path = paths[--first];
    if (typeof path !== "string") validateString(path, `paths[${first}]`);
    if (path[0] === "/") break;
  }
  return simplify(paths.slice(first).join("/").split("/"), true);
}

export default {
  ...commonMethods("/", (path) => (path[0] === "/" ? 1 : 0), () => 0),
  delimiter: ":",
  normalize,

  /** @param {string[]} paths */
  resolve: (...paths) => `/${namesOf(...paths).join("/")}`,

  /** @param {string} path */
  isAbsolute(path) {
    validateString(path, "path");
    return path[0] === "/";
  },

  /** @param {string[]} paths */
  join(...paths) {
    for (const path of paths) validateString(path, "path");
    return normalize(paths.filter(Boolean).join("/"));
  },

  /** @param {string} from @param {string} to */
  relative(from, to) {
    validateString(from, "from");
    validateString(to, "to");
    return route(namesOf(from), namesOf(to), String).join("/");
  },

  /** @param {string} path */
  toNamespacedPath: (path) => path,
};
