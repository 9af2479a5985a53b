// Node's HTTP classes are plain functions, and packages call them on objects of their own making.

/**
 * @param {Function} Child @param {Function} Parent
 * @param {Record<PropertyKey, any> & ThisType<any>} members the prototype's methods and accessors
 * @returns {any} Child
 */
export function inherit(Child, Parent, members) {
  Object.setPrototypeOf(Child, Parent);
  Object.setPrototypeOf(Child.prototype, Parent.prototype);
  Object.defineProperties(Child.prototype, Object.getOwnPropertyDescriptors(members));
  return Child;
}
