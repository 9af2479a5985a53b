// cloudflare:node: lets a node:http server answer a function's requests.
import { ERR_INVALID_ARG_VALUE } from "../../node/errors.js";
import { answer } from "../../node/http/server.js";
import { validatePort } from "../../node/net/ip.js";

/** A port, `{ port }`, or a server, which is made to listen if it does not yet. @param {any} target */
function portOf(target) {
  if (typeof target?.listen === "function") return (target.address() ?? target.listen().address()).port;
  const port = typeof target === "object" ? target?.port : target;
  if (port == null) throw ERR_INVALID_ARG_VALUE("desc", target, "must be a port, an object with a port, or a server");
  return validatePort(port);
}

/** @param {unknown} target @param {Request} request @param {unknown} [env] @param {unknown} [ctx] */
export async function handleAsNodeRequest(target, request, env, ctx) {
  return answer(portOf(target), request, env, ctx);
}

/** @param {unknown} target @param {object} [handlers] others, such as `scheduled` */
export function httpServerHandler(target, handlers) {
  const port = portOf(target);
  return {
    ...handlers,
    /** @param {Request} request @param {unknown} env @param {unknown} ctx */
    fetch: (request, env, ctx) => answer(port, request, env, ctx),
  };
}
