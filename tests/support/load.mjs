// What the tests of weft-load share.
import http from "node:http";
import path from "node:path";
import { text } from "node:stream/consumers";
import { BUILD, listen, start, tempDir } from "./weft.mjs";

export const startLoad = (args, options) => start(path.join(BUILD, "weft-load"), args, options);

// Runs weft-load in a new folder that holds `files`. `jobs` and `job` come from its JSON, if any.
export async function load(t, args, files = {}, env = {}) {
  const cwd = tempDir(t, files);
  const result = await startLoad(["--output-format=json", ...args], { cwd, env }).exited;
  const jobs = result.stdout.startsWith("{") ? JSON.parse(result.stdout).jobs : [];
  return { ...result, cwd, jobs, job: jobs[0] };
}

// A server that lists what it is asked in `seen`. `answer` is given each request's place in it.
export async function mock(t, answer = (response) => response.end("ok")) {
  const seen = [];
  const server = http.createServer(async (request, response) => {
    const { method, url, rawHeaders, headers, socket } = request;
    const body = await text(request).catch(() => null);
    answer(response, seen.push({ method, url, rawHeaders, host: headers.host, body, port: socket.remotePort }) - 1);
  });
  const port = await listen(t, server);
  return { seen, port, url: `--url=http://127.0.0.1:${port}/` };
}
