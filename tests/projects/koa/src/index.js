import { httpServerHandler } from "cloudflare:node";
import { Writable } from "node:stream";
import { ZipArchive } from "archiver";
import Koa from "koa";
import compress from "koa-compress";
import winston from "winston";

const lines = [];
const stream = new Writable({ write: (line, _encoding, done) => (lines.push(JSON.parse(line)), done()) });
const format = winston.format.combine(winston.format.splat(), winston.format.json());
const logger = winston.createLogger({ format, transports: [new winston.transports.Stream({ stream })] });

const routes = {
  "/text": (ctx) => (ctx.body = "é".repeat(100000)),
  "/visit"(ctx) {
    const visits = Number(ctx.cookies.get("visits", { signed: true }) ?? 0) + 1;
    ctx.cookies.set("visits", String(visits), { signed: true });
    ctx.body = { visits };
  },
  "/archive"(ctx) {
    const archive = new ZipArchive().append("0123456789".repeat(100000), { name: "digits.txt" });
    ctx.type = "zip";
    ctx.body = archive;
    archive.finalize();
  },
  "/log"(ctx) {
    logger.warn("%s has %d", "Zoë", 3);
    ctx.body = lines;
  },
};

const app = new Koa({ keys: ["example-key"] }).use(compress()).use((ctx) => routes[ctx.path]?.(ctx));

export default httpServerHandler(app.listen(3000));
