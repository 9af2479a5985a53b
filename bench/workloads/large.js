// "/whole?N" and "/streamed?N" give N MiB, from bytes that are made once.
const CHUNK = new Uint8Array(64 << 10).fill(120);
let whole = new Uint8Array(0);

export default {
  /** @param {Request} request */
  fetch(request) {
    const { pathname, search } = new URL(request.url);
    let left = Number(search.slice(1)) << 20;
    if (pathname === "/whole") {
      if (whole.length !== left) whole = new Uint8Array(left).fill(120);
      return new Response(whole);
    }
    return new Response(new ReadableStream({
      pull(controller) {
        controller.enqueue(CHUNK);
        left -= CHUNK.length;
        if (left <= 0) controller.close();
      },
    }));
  },
};
