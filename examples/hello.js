// weft serve examples/hello.js
export default {
  /** @param {Request} request */
  fetch(request) {
    const name = new URL(request.url).searchParams.get("name") ?? "world";
    return new Response(`Hello, ${name}!\n`);
  },
};
