// The Durable Object classes that the function's config declares.
import { functionExports } from "native:function";
import { classAt } from "native:object-classes";

/** @typedef {{ name: string, space: string }} Class as struct object_class of classes.h */

/** @type {Class[]} */
export const classes = [];
for (let found; (found = classAt(classes.length)); ) classes.push({ name: found[0], space: found[1] });

/** Why the function cannot run, if it does not export one of them. */
export function findMissing() {
  const missing = classes.find(({ name }) => typeof functionExports()?.[name] !== "function");
  if (!missing) return undefined;
  return `it does not export the Durable Object class '${missing.name}', which its config declares; export it, or declare that it has been renamed or deleted`;
}
