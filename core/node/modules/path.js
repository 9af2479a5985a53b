// node:path, which is its POSIX flavour.
import posixMethods from "../path/posix.js";
import win32Methods from "../path/win32.js";

const flavors = { posix: posixMethods, win32: win32Methods };

export const posix = Object.assign(posixMethods, flavors, { _makeLong: posixMethods.toNamespacedPath });
export const win32 = Object.assign(win32Methods, flavors, { _makeLong: win32Methods.toNamespacedPath });

export const {
  _makeLong, basename, delimiter, dirname, extname, format, isAbsolute, join, matchesGlob, normalize, parse, relative, resolve,
  sep, toNamespacedPath,
} = posix;

export default posix;
