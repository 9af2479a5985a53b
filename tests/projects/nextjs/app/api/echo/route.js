import { getCloudflareContext } from "@opennextjs/cloudflare";

export const POST = async (request) => Response.json({ ...(await request.json()), greeting: getCloudflareContext().env.GREETING });
