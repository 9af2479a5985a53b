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
  "/arithmetic"() {
    for (let i = 0; ; i = (i + 1) & 0xffff) bytes[i] = bytes[i] * 31 + i;
  },
  // Each function and each pattern is new, and runs just long enough to be compiled.
  "/compiling"() {
    const [steps, text] = ["a = a < 9 ? a + i : a >> 1;".repeat(200), "abz".repeat(2000)];
    for (let serial = 0; ; serial++) {
      new Function("a", `for (let i = 0; i < 3000; i++) { ${steps} } return a + ${serial};`)(0);
      new RegExp(`${"(a|[b-y]+?z)".repeat(20)}${serial}|$`).test(text);
    }
  },
};

export default {
  /** @param {Request} request */
  fetch: (request) => new Response(String(ways[new URL(request.url).pathname]?.())),
};
