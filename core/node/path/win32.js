// path.win32: drives, shares, and either kind of slash.
import { validateString } from "../errors.js";
import { commonMethods, route, simplify } from "./flavor.js";

/** A device is a drive or a share. @param {string} path */
function split(path) {
  const [root, server, share, drive = "", slash] = /** @type {string[]} */ (/^(?:[\\/]{2}([^\\/]+)[\\/]+([^\\/]+)|([a-z]:))?([\\/])?/i.exec(path));
  return { root, device: server ? `\\\\${server}\\${share}` : drive, absolute: Boolean(server || slash), rest: path.slice(root.length) };
}

/** The same, but what follows \\.\ or \\?\ is an ordinary name and no share. @param {string} path */
function splitDevice(path) {
  return /^[\\/]{2}[.?][\\/]+[^\\/]/.test(path) ? { device: `\\\\${path[2]}`, absolute: true, rest: path.slice(4) } : split(path);
}

/** @param {string} rest @param {boolean} absolute */
const namesOf = (rest, absolute) => simplify(rest.split(/[\\/]/), absolute);

/** @param {string} name */
const fold = (name) => name.toLowerCase();

/** @param {string} path */
function normalize(path) {
  validateString(path, "path");
  const { device, absolute, rest } = splitDevice(path);
  let tail = namesOf(rest, absolute).join("\\") || (absolute ? "" : ".");
  if (tail && /[\\/]$/.test(path)) tail += "\\";
  // A name with a colon must not come to the front, where it would be a drive.
  if (!absolute && !device && (/^[a-z]:/i.test(tail) || /:([\\/]|$)/.test(path))) return `.\\${tail}`;
  return device + (absolute ? "\\" : "") + tail;
}

/** @param {string[]} paths */
function resolve(...paths) {
  let device = "", tail = "", absolute = false;
  for (let i = paths.length - 1; i >= 0 && !(absolute && device); i--) {
    validateString(paths[i], `paths[${i}]`);
    const part = splitDevice(paths[i]);
    if (part.device && device && fold(part.device) !== fold(device)) continue;
    device ||= part.device;
    if (absolute) continue;
    tail = `${part.rest}\\${tail}`;
    absolute = part.absolute;
  }
  return `${device}\\${namesOf(tail, true).join("\\")}`;
}

export default {
  ...commonMethods("\\/", (path) => split(path).root.length, (path) => (/^[a-z]:/i.test(path) ? 2 : 0)),
  delimiter: ";",
  normalize,
  resolve,

  /** @param {string} path */
  isAbsolute(path) {
    validateString(path, "path");
    return split(path).absolute;
  },

  /** @param {string[]} paths */
  join(...paths) {
    for (const path of paths) validateString(path, "path");
    const parts = paths.filter(Boolean);
    const joined = parts.join("\\");
    // The result names a share only if the first part starts to.
    return normalize(/^[\\/]{2}[^\\/]/.test(parts[0] ?? "") ? joined : joined.replace(/^[\\/]{2,}/, "\\"));
  },

  /** @param {string} from @param {string} to */
  relative(from, to) {
    validateString(from, "from");
    validateString(to, "to");
    const [start, goal] = [resolve(from), resolve(to)].map((path) => namesOf(path, true));
    const apart = start.length && goal.length && fold(start[0]) !== fold(goal[0]);
    return apart ? resolve(to) : route(start, goal, fold).join("\\");
  },

  /** @param {string} path */
  toNamespacedPath(path) {
    if (typeof path !== "string" || !path) return path;
    const whole = resolve(path);
    if (/^\\\\[^?.]/.test(whole)) return `\\\\?\\UNC${whole.slice(1)}`;
    return /^[a-z]:\\/i.test(whole) ? `\\\\?\\${whole}` : whole.length > 2 ? whole : path;
  },
};
