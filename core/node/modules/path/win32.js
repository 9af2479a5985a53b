// node:path/win32: the paths of Windows.
import { posix, win32 } from "../path.js";

export { posix, win32 };

export const {
  _makeLong, basename, delimiter, dirname, extname, format, isAbsolute, join, matchesGlob, normalize, parse, relative, resolve,
  sep, toNamespacedPath,
} = win32;

export default win32;
