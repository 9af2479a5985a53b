// A tenant that is one file:  curl -H 'Host: hello.localhost' http://127.0.0.1:8080/
export default {
  /** @param {Request} request @param {Record<string, string>} env */
  fetch: (request, env) => new Response(`${env.GREETING} from ${new URL(request.url).hostname}\n`),
};
