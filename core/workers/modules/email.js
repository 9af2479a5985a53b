// cloudflare:email. weft sends no mail, but a bundle that imports this must load.

export class EmailMessage {
  constructor() {
    throw new Error("cloudflare:email is not supported by weft: it cannot send an EmailMessage");
  }
}
