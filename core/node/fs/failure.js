// The errors that system calls would give, as Node.js words them.

/** @satisfies {Record<string, [number, string]>} */
const CAUSES = {
  EPERM: [1, "operation not permitted"],
  ENOENT: [2, "no such file or directory"],
  EBADF: [9, "bad file descriptor"],
  EACCES: [13, "permission denied"],
  EEXIST: [17, "file already exists"],
  ENOTDIR: [20, "not a directory"],
  EISDIR: [21, "illegal operation on a directory"],
  EINVAL: [22, "invalid argument"],
  EMFILE: [24, "too many open files"],
  EFBIG: [27, "File size limit exceeded"],
  ENOSPC: [28, "no space left on device"],
  ENAMETOOLONG: [36, "File path is too long"],
  ENOTEMPTY: [39, "directory not empty"],
  ELOOP: [40, "too many symbolic links encountered"],
  ENOTSUP: [95, "operation is unsupported"],
};

/** @typedef {{ syscall: string, path?: string, dest?: string }} Call what is being done, for its errors to say */

/** @param {keyof typeof CAUSES} code @param {Call} call @param {string} [cause] in place of the usual words */
export function failure(code, call, cause = CAUSES[code][1]) {
  const { syscall, path, dest } = call;
  const where = (path === undefined ? "" : ` '${path}'`) + (dest === undefined ? "" : ` -> '${dest}'`);
  return Object.assign(new Error(`${code}: ${cause}, ${syscall}${where}`), { errno: -CAUSES[code][0], code }, call);
}
