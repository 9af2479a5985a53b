// util.parseEnv(): the variables of a .env file.
import { validateString } from "../errors.js";

/** @param {string} content */
export function parseEnv(content) {
  validateString(content, "content");
  const text = `${content.replaceAll("\r", "")}\n`;
  /** @type {[string, string][]} */
  const entries = [];
  for (let start = 0, end; start < text.length; start = end + 1) {
    end = text.indexOf("\n", start);
    const line = text.slice(start, end);
    const equals = line.indexOf("=");
    const name = line.slice(0, Math.max(equals, 0)).trim().replace(/^export\s+/, "");
    if (!name || name.startsWith("#")) continue;
    const rest = line.slice(equals + 1).trimStart();
    const opening = end - rest.length;
    // A quoted value may go on over lines. With no closing mark, the rest of the line is the value.
    const closing = /^["'`]/.test(rest) ? text.indexOf(rest[0], opening + 1) : undefined;
    if (closing === undefined || closing < 0) {
      entries.push([name, (closing ? rest : rest.split("#", 1)[0]).trim()]);
      continue;
    }
    const value = text.slice(opening + 1, closing);
    entries.push([name, rest[0] === '"' ? value.replaceAll("\\n", "\n") : value]);
    end = text.indexOf("\n", closing);
  }
  return Object.fromEntries(entries);
}
