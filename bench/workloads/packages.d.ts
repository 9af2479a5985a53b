// The package brings no types.
declare module "pg";

// As much of Cloudflare's own types as the workloads need.
declare module "cloudflare:workers" {
  export class DurableObject {
    ctx: any;
  }
}
declare const WebSocketPair: new () => { 0: WebSocket; 1: WebSocket };
