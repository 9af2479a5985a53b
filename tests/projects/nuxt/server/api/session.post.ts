export default defineEventHandler(async (event) => {
  const session = await useSession(event, { password: "an example password of enough length" });
  await session.update({ names: [...(session.data.names ?? []), (await readBody(event)).name] });
  return session.data;
});
