import { randomUUID } from "node:crypto";

export default {
  fetch(request: Request, env: { GREETING: string }): Response {
    const name = new URL(request.url).searchParams.get("name") ?? "world";
    return Response.json({ message: `${env.GREETING}, ${name}!`, id: randomUUID() });
  },
};
