// The entry of a project that has only assets. Those answer every request, so none should come here.
export default { fetch: () => new Response(null, { status: 404 }) };
