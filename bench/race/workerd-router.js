// Picks one of workerd's services by the first label of the Host header, as `weft serve` does.
export default {
  /** @param {Request} request @param {Record<string, { fetch: typeof fetch }>} tenants */
  fetch: (request, tenants) => tenants[String(request.headers.get("host")).split(".")[0]].fetch(request),
};
