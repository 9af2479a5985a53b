declare module "native:websocket" {
  /** Gives a new WebSocket its URL. Its close() calls `cancel` until it has opened or failed. */
  export function connecting(socket: object, url: string, cancel: () => void): void;
  /** fetch() */
  export function handshake(url: string, init: RequestInit): Promise<Response & { webSocket: object | null }>;
  /** Moves the end of `from` to `socket`, accepts it, and fires `open`. */
  export function opened(socket: object, from: object, protocol: string | null): void;
  /** Fires `error` and `close`. */
  export function failed(socket: object, error: unknown): void;
}
