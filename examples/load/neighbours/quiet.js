export default {
  fetch: () => new Response("quiet\n"),
};
