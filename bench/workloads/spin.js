// A bad neighbour: each path names a way never to finish.
const bytes = new Uint8Array(16 << 20);

/** @type {Record<string, () => unknown>} */
const ways = {
  "/loop"() {
    for (;;);
  },
  "/regexp": () => /^(a+)+\1$/.test(`${"a".repeat(64)}!`),
  "/indexOf"() {
    const [text, word] = ["a".repeat(4 << 20), `${"a".repeat(1 << 20)}b`];
    for (;;) text.indexOf(word);
  },
  "/copies"() {
    for (;;) bytes.slice();
  },
};

export default {
  /** @param {Request} request */
  fetch: (request) => new Response(String(ways[new URL(request.url).pathname]?.())),
};
