export default defineEventHandler((event) => {
  if (getRouterParam(event, "id") !== "1") throw createError({ statusCode: 404 });
  return { title: "Zoë's <book>", greeting: useRuntimeConfig(event).greeting };
});
