// What each request has to itself, as on workerd: its working folder, its /tmp and its open files.
import { currentRequest } from "native:process";

/** @typedef {{ cwd: string, root?: import("../fs/inode.js").Inode, files?: Map<number, any> }} Place */

/** @type {Place} that of a program, and of a function's code that serves no request */
export const lastingPlace = { cwd: "/bundle" };

/** @type {WeakMap<object, Place>} */
const places = new WeakMap();

export function currentPlace() {
  const request = currentRequest();
  if (!request) return lastingPlace;
  let place = places.get(request);
  if (!place) places.set(request, (place = { cwd: "/bundle" }));
  return place;
}
