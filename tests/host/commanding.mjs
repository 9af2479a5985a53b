// A host that takes commands, and the client that gives them.
import path from "node:path";
import { WEFT, start, tempDir } from "../support/weft.mjs";
import { host } from "./support.mjs";

export const TOKEN = "5ecret-of-the-tests";

// As host() does. Its `begin` starts `weft ARGS --to` it, and its `command` waits for the end of that.
export async function commandable(t, files, args = [], { tokens = TOKEN, ...options } = {}) {
  const server = await host(t, files, ["--deploy-token-file", path.join(tempDir(t, { tokens }), "tokens"), ...args], options);
  [, server.to] = await server.logged(/metrics on (http:\/\/[\d.:]+)/);
  server.begin = (words, more) => start(WEFT, [...words, "--to", server.to], { env: { WEFT_TOKEN: TOKEN }, ...more });
  server.command = (...words) => server.begin(words).exited;
  return server;
}

// The exit status and all that was printed, as one string.
export const outcome = ({ code, signal, stdout, stderr }) => `${code ?? signal} ${stdout}${stderr}`.trimEnd();
