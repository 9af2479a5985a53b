// Stand-ins for the exports of a built-in module, which is evaluated when one of them is first used.
// Each instance pays in memory and start time for every module that it evaluates.
import { requireBuiltin } from "native:module";

/** @param {Function} fn @param {string} name */
const named = (fn, name) => Object.defineProperty(fn, "name", { value: name });

/** @param {string} path below core/, such as "node/util/mime.js" */
export function lazyModule(path) {
  /** @type {any} */
  let exports;
  /** @type {[name: string, shell: Function, standIn: Function][]} */
  const classes = [];

  function load() {
    if (exports) return exports;
    exports = requireBuiltin(path);
    for (const [name, shell, standIn] of classes) {
      shell.prototype = exports[name].prototype;
      shell.prototype.constructor = standIn;
      // It thereby has the static members too.
      Object.setPrototypeOf(shell, exports[name]);
    }
    return exports;
  }

  return {
    /** No arrow function, since scripts write `new url.parse()` too. @param {string} name @returns {any} */
    function: (name) => named(function (/** @type {unknown[]} */ ...args) {
      return (exports ?? load())[name](...args);
    }, name),

    /** Like most of Node's older classes, it needs no `new`. @param {string} name @returns {any} */
    class(name) {
      /** @param {unknown[]} args */
      function shell(...args) {
        const Class = load()[name];
        return Reflect.construct(Class, args, new.target ?? Class);
      }
      // `instanceof`, `extends` and a static method all start by reading a property.
      const standIn = new Proxy(named(shell, name), {
        get(target, key, receiver) {
          load();
          return Reflect.get(target, key, receiver);
        },
      });
      classes.push([name, shell, standIn]);
      return standIn;
    },
  };
}
