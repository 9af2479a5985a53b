// For support.mjs. An object's alarm logs what it is told, and runs the source under the key "handler".
import { DurableObject } from "cloudflare:workers";

const compile = (source) => new Function(`return ${source}`)();

export class Subject extends DurableObject {
  run(source, args) {
    return compile(source)(this.ctx.storage, this, ...args);
  }

  async alarm(info) {
    const { storage, id } = this.ctx;
    console.log(`alarm of ${id.name}: retry ${info.isRetry} ${info.retryCount}, ${Date.now() >= info.scheduledTime ? "due" : "early"}`);
    await compile(storage.kv.get("handler"))?.(storage, this, info);
  }
}

export class Other extends DurableObject {
  setAlarm() {
    return this.ctx.storage.setAlarm(1);
  }
}

export default {
  async fetch(request, env) {
    const subject = env.SUBJECTS.getByName(new URL(request.url).pathname.slice(1));
    return subject.run(...(await request.json())).then(
      (value) => Response.json({ value }),
      (error) => new Response(error.message, { status: 422 }),
    );
  },
};
