// The target's side of a session: its first call goes to an entrypoint.
import { functionEnv } from "native:function";
import { DurableObject, enter } from "../entrypoints.js";
import { answerOver } from "./first_call.js";
import { reach } from "./reach.js";

// These are handlers, which only their own kind of event may run, and the names of a stub's own members.
const RESERVED = new Set(["fetch", "connect", "alarm", "webSocketMessage", "webSocketClose", "webSocketError", "dup", "constructor"]);

const NO_RPC =
  "The receiving Durable Object does not support RPC, because its class was not declared with `extends DurableObject`. " +
  'In order to enable RPC, make sure your class extends the special class `DurableObject`, which can be imported from the module "cloudflare:workers".';

/** @param {string[]} path */
function checkPath(path) {
  if (!path.length) throw new TypeError("a call on a service binding must name a method");
  if (RESERVED.has(path[0])) throw new TypeError(`"${path[0]}" is a reserved name, and cannot be called over RPC`);
}

/** @param {string} name @param {unknown} ctx @param {string[]} path @param {unknown[] | undefined} args */
function invoke(name, ctx, path, args) {
  checkPath(path);
  const { object, isInstance } = enter(name, ctx);
  if (isInstance || path.length > 1) return reach(object, path, args, { isLent: isInstance });

  // A handler that is in no class gets env and ctx after its argument, so no caller may supply them.
  const member = reach(object, path, undefined);
  if (typeof member !== "function") return args ? reach(object, path, args) : member;
  /** @param {unknown[]} given */
  const method = (...given) => {
    if (given.length !== 1)
      throw new TypeError(`"${path[0]}" takes exactly one argument over RPC, as its entrypoint does not extend WorkerEntrypoint`);
    return Reflect.apply(member, object, [given[0], functionEnv(), ctx]);
  };
  return args ? method(...args) : method;
}

/** @param {string} name the entrypoint's @param {object} wire @param {unknown} ctx */
export const serve = (name, wire, ctx) => answerOver(wire, (path, args) => invoke(name, ctx, path, args));

/** @param {import("../objects/actor.js").Actor} actor @param {object} wire */
export const serveObject = (actor, wire) =>
  answerOver(
    wire,
    (path, args) => {
      if (!(actor.instance instanceof DurableObject)) throw new TypeError(NO_RPC);
      checkPath(path);
      return reach(actor.instance, path, args);
    },
    actor,
  );
