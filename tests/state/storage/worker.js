// Runs each case of cases.js in an object of its own. workerd passes those of `shared` too.
import { DurableObject } from "cloudflare:workers";
import { own, shared } from "./cases.js";

export class Subject extends DurableObject {
  async run(name) {
    await { ...shared, ...own }[name](this.ctx.storage, this);
  }

  alarm() {}
}

export default {
  async fetch(request, env) {
    const name = await request.text();
    if (!name) return Response.json({ shared: Object.keys(shared), own: Object.keys(own) });
    return env.SUBJECTS.getByName(name).run(name).then(
      () => new Response("ok"),
      (error) => new Response(`${error.message}\n${error.stack}`),
    );
  },
};
