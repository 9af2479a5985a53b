// node:dns/promises: questions to the host's resolver.
import * as codes from "../../net/dns-codes.js";
import { boundMethods, getDefaultResultOrder, lookup, lookupService, Resolver, setDefaultResultOrder } from "../../net/resolver.js";

const methods = boundMethods(new Resolver());

export * from "../../net/dns-codes.js";
export { getDefaultResultOrder, lookup, lookupService, Resolver, setDefaultResultOrder };
export const {
  getServers, resolve, resolve4, resolve6, resolveAny, resolveCaa, resolveCname, resolveMx, resolveNaptr, resolveNs, resolvePtr,
  resolveSoa, resolveSrv, resolveTxt, reverse, setServers,
} = methods;

export default { ...codes, ...methods, getDefaultResultOrder, lookup, lookupService, Resolver, setDefaultResultOrder };
