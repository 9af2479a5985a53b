// Splits a whole pattern, such as "https://*.example.com/:id", into its components' patterns.
import { allowsSpecialScheme } from "./canonical.js";
import { tokenize } from "./tokenizer.js";

/** @import { Init } from "./init.js" */

const ORDER = ["init", "protocol", "authority", "username", "password", "hostname", "port", "pathname", "search", "hash", "done"];

class Splitter {
  /** @type {Init} */
  result = {};
  state = "init";
  /** The indices of the first token of the component, and of the one being looked at. */
  start = 0;
  at = 0;
  special = false;
  brackets = 0;

  /** @param {string} input */
  constructor(input) {
    this.input = input;
    this.tokens = tokenize(input, true);
  }

  token(offset = 0) {
    return this.tokens[Math.min(this.at + offset, this.tokens.length - 1)];
  }

  /** @param {string} character */
  is(character, offset = 0) {
    const { type, value } = this.token(offset);
    return value === character && (type === "char" || type === "escaped" || type === "invalid");
  }

  /** After a group, "?" is its modifier. */
  isSearch() {
    if (this.is("?")) return true;
    return this.token().value === "?" && !(this.at && ["name", "regexp", "close", "asterisk"].includes(this.token(-1).type));
  }

  text() {
    return this.input.slice(this.tokens[this.start].index, this.token().index);
  }

  /** Looks at the component's tokens again, as `state`. @param {string} state */
  rewind(state) {
    this.at = this.start;
    this.state = state;
    return true;
  }

  /** Ends the component, and starts the next `skip` tokens on. @param {string} state @param {number} skip */
  advance(state, skip) {
    if (this.state !== "init" && this.state !== "authority") this.result[/** @type {keyof Init} */ (this.state)] = this.text();
    if (this.state !== "init" && state !== "done") {
      /** @param {string} name */
      const skips = (name) => ORDER.indexOf(this.state) < ORDER.indexOf(name) && ORDER.indexOf(name) < ORDER.indexOf(state);
      if (skips("hostname")) this.result.hostname ??= "";
      if (skips("pathname")) this.result.pathname ??= this.special ? "/" : "";
      if (skips("search")) this.result.search ??= "";
    }
    this.state = state;
    this.start = this.at += skip;
    return true;
  }

  /** Starts the path, the search or the hash, if one that is still to come begins here. */
  advanceToTail() {
    const rank = ORDER.indexOf(this.state);
    if (rank < ORDER.indexOf("pathname") && this.is("/")) return this.advance("pathname", 0);
    if (rank < ORDER.indexOf("search") && this.isSearch()) return this.advance("search", 1);
    return this.state !== "hash" && this.is("#") && this.advance("hash", 1);
  }

  endProtocol() {
    this.special = allowsSpecialScheme(this.text());
    if (this.is("/", 1) && this.is("/", 2)) return this.advance("authority", 3);
    return this.advance(this.special ? "authority" : "pathname", 1);
  }

  /** True if the token changed the state. */
  step() {
    switch (this.state) {
      case "init":
        return this.is(":") && this.rewind("protocol");
      case "protocol":
        return this.is(":") && this.endProtocol();
      case "authority":
        if (this.is("@")) return this.rewind("username");
        return (this.is("/") || this.isSearch() || this.is("#")) && this.rewind("hostname");
      case "username":
      case "password":
        if (this.state === "username" && this.is(":")) return this.advance("password", 1);
        return this.is("@") && this.advance("hostname", 1);
      case "hostname":
        this.brackets += Number(this.is("[")) - Number(this.is("]"));
        return this.is(":") && !this.brackets ? this.advance("port", 1) : this.advanceToTail();
      default:
        return this.advanceToTail();
    }
  }

  end() {
    if (this.state === "authority") return this.rewind("hostname");
    if (this.state !== "init") return this.advance("done", 0);
    this.rewind("init");
    if (this.is("#")) return this.advance("hash", 1);
    return this.isSearch() ? this.advance("search", 1) : this.advance("pathname", 0);
  }
}

/** @param {string} input */
export function parseConstructorString(input) {
  const splitter = new Splitter(input);
  for (let depth = 0; splitter.state !== "done"; ) {
    const { type } = splitter.token();
    if (type === "end") {
      splitter.end();
      continue;
    }
    if (type === "open") depth++;
    if (type === "close" && depth) depth--;
    if (depth || !splitter.step()) splitter.at++;
  }
  if (splitter.result.hostname !== undefined) splitter.result.port ??= "";
  return splitter.result;
}
