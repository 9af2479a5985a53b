// The tree that a request sees, and the way from a path to what it names.
import { currentPlace } from "../process/place.js";
import { bundle } from "./bundle.js";
import { constants } from "./constants.js";
import { failure } from "./failure.js";
import { devices, fixedFolder, Inode } from "./inode.js";

const MAX_PATH = 4096;
const MAX_DEPTH = 48;
const MAX_LINKS = 40;

/**
 * @typedef {import("./failure.js").Call} Call
 * @typedef {object} Spot where a path leads
 * @property {Inode | undefined} inode what is there
 * @property {Inode} folder the one that holds it, or would
 * @property {string} name its name in that
 * @property {string} path absolute, and through no link
 */

/**
 * Every folder on the way must exist, but not the last name.
 * @param {string} path @param {Call} call @param {boolean} [follow] whether to go on through a link at the end
 * @returns {Spot}
 */
export function locate(path, call, follow = true) {
  if (!path) throw failure("ENOENT", call);
  if (path.length > MAX_PATH) throw failure("ENAMETOOLONG", call);
  const place = currentPlace();
  const root = (place.root ??= fixedFolder({ bundle, tmp: new Inode(constants.S_IFDIR, true), dev: devices }));
  /** @param {string} text */
  const split = (text) => text.split("/").filter(Boolean).reverse();
  const ahead = split(path[0] === "/" ? path : `${place.cwd}/${path}`);
  const wantsFolder = path.endsWith("/");
  /** @type {(Inode | undefined)[]} */
  const trail = [root];
  /** @type {string[]} */
  const names = [];

  for (let links = 0, name; (name = ahead.pop()); ) {
    const folder = trail.at(-1);
    if (!folder?.isFolder) throw failure(folder ? "ENOTDIR" : "ENOENT", call);
    if (name === ".." && names.pop()) trail.pop();
    if (name === "." || name === "..") continue;
    const inode = folder.entries.get(name);
    if (inode?.isLink && (follow || wantsFolder || ahead.length)) {
      if (++links > MAX_LINKS) throw failure("ELOOP", call);
      if (inode.target[0] === "/") [trail.length, names.length] = [1, 0];
      ahead.push(...split(inode.target));
    } else {
      trail.push(inode);
      if (names.push(name) > MAX_DEPTH) throw failure("ENAMETOOLONG", call, "File path has too many segments");
    }
  }
  const inode = trail.at(-1);
  if (wantsFolder && inode && !inode.isFolder) throw failure("ENOTDIR", call);
  return { inode, folder: trail.at(-2) ?? root, name: names.at(-1) ?? "", path: `/${names.join("/")}` };
}

/** locate(), for what must exist. @param {string} path @param {Call} call @param {boolean} [follow] */
export function find(path, call, follow) {
  const spot = locate(path, call, follow);
  if (!spot.inode) throw failure("ENOENT", call);
  return /** @type {Spot & { inode: Inode }} */ (spot);
}

/** What is at a path, if anything. @param {string} path @param {Call} call @param {boolean} [follow] */
export function peek(path, call, follow) {
  try {
    return locate(path, call, follow).inode;
  } catch (error) {
    if (!["ENOENT", "ENOTDIR"].includes(/** @type {any} */ (error).code)) throw error;
  }
}

/** @param {Inode} inode @param {Call} call */
export function checkWritable(inode, call) {
  if (!inode.writable) throw failure("EPERM", call);
}

/** Puts something where there is nothing yet. @param {Spot} spot @param {Inode} inode @param {Call} call */
export function attach(spot, inode, call) {
  if (spot.inode) throw failure("EEXIST", call);
  checkWritable(spot.folder, call);
  spot.folder.entries.set(spot.name, inode);
  spot.folder.modified = Date.now();
  return inode;
}

/** @param {Spot & { inode: Inode }} spot @param {Call} call */
export function detach({ folder, name, inode }, call) {
  checkWritable(folder, call);
  folder.entries.delete(name);
  folder.modified = Date.now();
  inode.links--;
}

/** @param {string} folder @param {string} name */
export const join = (folder, name) => (!folder || folder.endsWith("/") ? folder + name : `${folder}/${name}`);

/** process.chdir() @param {string} path */
export function changeFolder(path) {
  const call = { syscall: "chdir", path };
  const spot = find(path, call);
  if (!spot.inode.isFolder) throw failure("ENOTDIR", call);
  currentPlace().cwd = spot.path;
}
