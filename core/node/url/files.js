// Between paths and file: URLs.
import { coded, ERR_INVALID_ARG_TYPE, ERR_INVALID_ARG_VALUE, validateString } from "../errors.js";
import { posix, win32 } from "../modules/path.js";
import { unescapeBuffer } from "../modules/querystring.js";
import { domainToUnicode } from "../modules/url.js";

/** @typedef {{ windows?: boolean } | null | undefined} Options */

/** @param {string} reason @param {URL} input */
const badPath = (reason, input) => coded(TypeError, "ERR_INVALID_FILE_URL_PATH", `File URL path ${reason}`, { input });

/** The path, still with its escapes. @param {any} input @param {Options} options @param {boolean} slashes whether escaped ones may pass */
function escapedPath(input, options, slashes) {
  const url = typeof input === "string" ? new URL(input) : input;
  if (!url?.href || !url.protocol || url.auth !== undefined || url.path !== undefined) {
    throw ERR_INVALID_ARG_TYPE("path", ["string", "URL"], input);
  }
  if (url.protocol !== "file:") throw coded(TypeError, "ERR_INVALID_URL_SCHEME", "The URL must be of scheme file");
  const { hostname, pathname } = url;
  if (!options?.windows) {
    if (hostname) throw coded(TypeError, "ERR_INVALID_FILE_URL_HOST", 'File URL host must be "localhost" or empty on linux');
    if (!slashes && /%2f/i.test(pathname)) throw badPath("must not include encoded / characters", url);
    return pathname;
  }
  if (!slashes && /%2f|%5c/i.test(pathname)) throw badPath("must not include encoded \\ or / characters", url);
  const path = pathname.replaceAll("/", "\\");
  if (hostname) return `\\\\${encodeURI(domainToUnicode(hostname))}${path}`;
  if (!/^\\[a-z](:|%3a)/i.test(path)) throw badPath("must be absolute", url);
  return path.slice(1);
}

/** @param {unknown} url @param {Options} options */
export const fileURLToPath = (url, options) => decodeURIComponent(escapedPath(url, options, false));

/** @param {unknown} url @param {Options} options */
export const fileURLToPathBuffer = (url, options) => unescapeBuffer(escapedPath(url, options, true));

/** Whatever a URL's parser would drop or give a meaning. @param {string} path */
const escapePath = (path) => encodeURI(path.toWellFormed()).replace(/[?#~]/g, (char) => `%${char.charCodeAt(0).toString(16).toUpperCase()}`);

/** @param {string} path @param {Options} options */
export function pathToFileURL(path, options) {
  validateString(path, "path");
  if (!options?.windows) {
    const whole = posix.resolve(path);
    return new URL(`file://${escapePath(whole)}${path.endsWith("/") && whole !== "/" ? "/" : ""}`);
  }
  const short = path.replace(/^\\\\\?\\UNC\\/, "\\\\").replace(/^\\\\\?\\(?=[a-z]:)/i, "");
  if (short.startsWith("\\\\")) {
    const end = short.indexOf("\\", 2);
    if (end <= 2) throw ERR_INVALID_ARG_VALUE("path", path, end < 0 ? "Missing UNC resource path" : "Empty UNC servername");
    return Object.assign(new URL(`file://${escapePath(short.slice(end).replaceAll("\\", "/"))}`), { hostname: short.slice(2, end) });
  }
  const whole = win32.resolve(short).replaceAll("\\", "/").replace(/^\/?/, "/");
  return new URL(`file://${escapePath(whole)}${/[\\/]$/.test(path) && !whole.endsWith("/") ? "/" : ""}`);
}
