// What a call can carry besides what structuredClone() can: each is replaced by a description.
import { requireBuiltin } from "native:module";
import { interfaceOf, isEncoded, takeBody } from "native:service-values";
import { lengthOf, setLength } from "native:streams";
import { describeError, isError, reviveError } from "./errors.js";
import { ReadingEnd, WritingEnd, remoteReadable, remoteWritable } from "./streams.js";
import { RpcTarget, memberOf, stubFor } from "./stubs.js";

/** @param {string} what */
const refuse = (what) => new DOMException(`${what} cannot be passed to another function`, "DataCloneError");

const r2Objects = () => requireBuiltin("workers/r2/object.js");

/** A proxy cannot be cloned, so one of a plain object stays where it is too. @param {unknown} value */
export const becomesStub = (value) =>
  Boolean(memberOf(value)) ||
  typeof value === "function" ||
  value instanceof RpcTarget ||
  (interfaceOf(value) === "Proxy" && Object.getPrototypeOf(value) === Object.prototype);

/**
 * @param {any} value an object that is not plain data
 * @param {(original: object, lent: object) => number} lend keeps `lent` for the other side, and numbers it
 * @returns {unknown[] | undefined} undefined leaves it to be cloned or refused as usual
 */
export function replace(value, lend) {
  const kind = memberOf(value)?.kind;
  if (kind === "promise" || kind === "property") throw refuse("a call or a property that has not been awaited");
  if (kind === "stub") return ["stub", lend(value, value.dup())];
  if (becomesStub(value)) return ["stub", lend(value, value)];
  if (isError(value)) return ["error", describeError(value)];

  switch (interfaceOf(value)) {
    case "Headers":
      return ["headers", [...value]];
    case "Request": {
      const { url, method, redirect, cf } = value;
      const body = method === "GET" || method === "HEAD" ? null : takeBody(value);
      return ["request", url, { method, redirect, cf, headers: [...value.headers], body }];
    }
    case "Response": {
      const { status, statusText } = value;
      return ["response", takeBody(value), { status, statusText, headers: [...value.headers], encodeBody: isEncoded(value) ? "manual" : "automatic" }];
    }
    case "ReadableStream":
      return ["readable", lend(value, new ReadingEnd(value)), lengthOf(value)];
    case "WritableStream":
      return ["writable", lend(value, new WritingEnd(value))];
    case undefined: {
      const object = r2Objects().describeObject(value);
      if (object) return ["r2", object];
      // A clone would lose its class, and with that its methods.
      throw refuse(`an object of the class ${value.constructor?.name || "(anonymous)"}, which does not extend RpcTarget,`);
    }
    default:
      return undefined;
  }
}

/**
 * @param {any[]} description
 * @param {(id: number) => import("./stubs.js").Counted} borrow
 * @param {Disposable[]} stubs gets each stub that is made
 */
export function revive([kind, first, second], borrow, stubs) {
  switch (kind) {
    case "stub":
      stubs.push(stubFor(borrow(first)));
      return stubs.at(-1);
    case "error":
      return reviveError(first);
    case "headers":
      return new Headers(first);
    case "request":
      return new Request(first, second);
    case "response":
      return second.status ? new Response(first, second) : Response.error();
    case "r2":
      return r2Objects().reviveObject(first);
    case "readable": {
      const stream = remoteReadable(borrow(first));
      setLength(stream, second);
      return stream;
    }
    default:
      return remoteWritable(borrow(first));
  }
}
