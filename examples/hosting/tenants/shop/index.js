// A tenant that is a folder:  curl -H 'Host: shop.localhost' http://127.0.0.1:8080/tea
import { prices } from "./prices.js";

export default {
  /** @param {Request} request @param {Record<string, string>} env */
  fetch(request, env) {
    const name = new URL(request.url).pathname.slice(1);
    if (!prices.has(name)) return new Response("We do not sell that.\n", { status: 404 });
    return Response.json({ name, price: prices.get(name), currency: env.CURRENCY });
  },
};
