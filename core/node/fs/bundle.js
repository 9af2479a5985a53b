// /bundle: the function's modules, named from the deepest folder that holds them all.
import { bundleBytes, bundleEntry } from "native:process";
import { constants } from "./constants.js";
import { failure } from "./failure.js";
import { fixedFolder, Inode } from "./inode.js";

class BundleFile extends Inode {
  #index;

  /** @param {number} index @param {number} size */
  constructor(index, size) {
    super(constants.S_IFREG, false);
    this.#index = size < 0 ? undefined : index;
    this.size = Math.max(size, 0);
  }

  /** @param {import("./failure.js").Call} call */
  bytes(call) {
    if (this.#index === undefined) throw failure("EACCES", call, "a script is kept only as compiled code");
    if (this.data.length < this.size) this.data = bundleBytes(this.#index);
    return this.data;
  }
}

const modules = [];
for (let entry; (entry = bundleEntry(modules.length)); ) modules.push(entry);

/** Where the host has the modules, with a final slash. */
export const hostFolder = modules.reduce((folder, [path]) => {
  while (!path.startsWith(folder)) folder = folder.replace(/[^/]*\/$/, "");
  return folder;
}, modules[0]?.[0].replace(/[^/]*$/, "") ?? "/");

export const bundle = fixedFolder({});

modules.forEach(([path, size], index) => {
  const names = path.slice(hostFolder.length).split("/");
  const last = /** @type {string} */ (names.pop());
  let folder = bundle;
  for (const name of names) {
    if (!folder.entries.get(name)?.isFolder) folder.entries.set(name, fixedFolder({}));
    folder = /** @type {Inode} */ (folder.entries.get(name));
  }
  folder.entries.set(last, new BundleFile(index, size));
});
