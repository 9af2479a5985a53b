// node:dns: the questions of node:dns/promises, with callbacks.
import { validateFunction } from "../errors.js";
import * as codes from "../net/dns-codes.js";
import { ADDRCONFIG, ALL, boundMethods, getDefaultResultOrder, QUESTIONS, setDefaultResultOrder, V4MAPPED } from "../net/resolver.js";
import promises from "./dns/promises.js";

/**
 * @param {(this: any, ...args: any[]) => Promise<any>} ask
 * @param {(result: any) => any[]} [spread] the callback's arguments after the error
 * @returns {(...args: any[]) => void}
 */
function withCallback(ask, spread = (result) => [result]) {
  /** @this {any} @param {any[]} args */
  function call(...args) {
    const callback = args.pop();
    validateFunction(callback, "callback");
    ask.apply(this, args).then((result) => callback(null, ...spread(result)), (error) => callback(error)).catch(reportError);
  }
  return Object.defineProperty(call, Symbol.for("nodejs.util.promisify.custom"), { value: ask });
}

export const lookup = withCallback(promises.lookup, (found) => (Array.isArray(found) ? [found] : [found.address, found.family]));
export const lookupService = withCallback(promises.lookupService, ({ hostname, service }) => [hostname, service]);

export class Resolver extends promises.Resolver {}
for (const name of QUESTIONS) {
  /** @type {any} */ (Resolver.prototype)[name] = withCallback(/** @type {any} */ (promises.Resolver.prototype)[name]);
}

const methods = boundMethods(new Resolver());

export * from "../net/dns-codes.js";
export { ADDRCONFIG, ALL, getDefaultResultOrder, promises, setDefaultResultOrder, V4MAPPED };
export const {
  getServers, resolve, resolve4, resolve6, resolveAny, resolveCaa, resolveCname, resolveMx, resolveNaptr, resolveNs, resolvePtr,
  resolveSoa, resolveSrv, resolveTxt, reverse, setServers,
} = methods;

export default {
  ...codes, ...methods, ADDRCONFIG, ALL, getDefaultResultOrder, lookup, lookupService, promises, Resolver, setDefaultResultOrder, V4MAPPED,
};
