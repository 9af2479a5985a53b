import { Buffer } from "node:buffer";
import { createTransport } from "nodemailer";

export default {
  async fetch(request, env) {
    const transport = createTransport({ ...env.SMTP, auth: { user: "shop", pass: "example-password" } });
    const attachments = [{ filename: "data.bin", content: Buffer.from(await request.arrayBuffer()) }];
    const to = new URL(request.url).searchParams.get("to");
    return transport.sendMail({ from: "shop@example.com", to, subject: "Für Zoë", text: "Hello", attachments })
      .then(({ accepted }) => Response.json({ accepted }), ({ code }) => Response.json({ code }));
  },
};
