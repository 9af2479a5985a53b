// A small compiler service: acorn parses JavaScript, a pass renames its variables, and astring prints it.
import { parse } from "acorn";
import { generate } from "astring";

function rename(node, names) {
  if (node.type === "VariableDeclarator" && node.id.type === "Identifier") names.set(node.id.name, `v${names.size}`);
  if (node.type === "Identifier") node.name = names.get(node.name) ?? node.name;
  for (const [key, child] of Object.entries(node)) {
    if ((key === "property" || key === "key") && !node.computed) continue;
    for (const each of [child].flat()) if (typeof each?.type === "string") rename(each, names);
  }
  return node;
}

export default {
  async fetch(request) {
    const copies = Number(new URL(request.url).searchParams.get("copies") ?? 1);
    const source = `{${await request.text()}}\n`.repeat(copies);
    try {
      return new Response(generate(rename(parse(source, { ecmaVersion: "latest", locations: true }), new Map())));
    } catch (error) {
      if (!(error instanceof SyntaxError)) throw error;
      return new Response(error.message, { status: 400 });
    }
  },
};
