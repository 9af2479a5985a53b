import "./process-tag.js";
import axios from "axios";
import Stripe from "stripe";

const stripeAt = ({ hostname, port }) => new Stripe("example-key", { host: hostname, port, protocol: "http", telemetry: false });

const routes = {
  "/customer": (api) => stripeAt(new URL(api)).customers.create({ name: "Zoë", metadata: { plan: "a&b" } }),
  "/webhook": async (api, request) =>
    stripeAt(new URL(api)).webhooks.constructEvent(await request.text(), request.headers.get("stripe-signature"), "example-secret"),
  "/redirected": async (api) => (await axios.post(`${api}/moved`, { name: "Zoë" }, { adapter: "http" })).data,
  "/slow": (api) => axios.get(`${api}/never`, { adapter: "http", timeout: 50 }),
};

export default {
  async fetch(request, env) {
    try {
      return Response.json(await routes[new URL(request.url).pathname](env.API_URL, request));
    } catch (error) {
      return Response.json({ error: error.type ?? error.code ?? error.stack });
    }
  },
};
