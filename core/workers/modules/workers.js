// cloudflare:workers: entrypoints, RPC stubs, and the env of the function that imports it.
export { waitUntil } from "native:function";
export { env, exports, withEnv, withEnvAndExports, withExports } from "../ambient.js";
export { DurableObject, WorkerEntrypoint, WorkflowEntrypoint } from "../entrypoints.js";
export { RpcPromise, RpcProperty, RpcStub, RpcTarget, ServiceStub } from "../services/stubs.js";
export { tracing } from "../tracing.js";

// This is for Cloudflare's cache in front of a Worker. Where there is none, it has no purge().
export const cache = {};

export function abortIsolate() {
  throw new Error("abortIsolate() is not supported by weft");
}

export function restore() {
  throw new Error("restore() is not supported by weft");
}
