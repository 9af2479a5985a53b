declare module "native:tcp" {
  /** Is given one of link.js's events, and its data or its error. */
  export type Listener = (event: number, value?: any) => void;
  export interface Address {
    address: string;
    family: "IPv4" | "IPv6";
    port: number;
  }

  /** What a link needs of the connection under it. */
  export interface Transport {
    /** Copies the bytes. After false, nothing more is to be written until DRAINED. */
    write(bytes: ArrayBuffer | Uint8Array): boolean;
    /** Finishes sending. After false, DRAINED says when all has gone. */
    shutdown(): boolean;
    /** The running request is about to write. */
    claim(): void;
    /** No event follows. Bytes for which write() gave true are still sent. */
    close(): void;
    setReading(reading: boolean): void;
    setReferenced(referenced: boolean): void;
    setTimeout(ms: number): void;
    setNoDelay(on: boolean): void;
    /** Seconds of silence before the first probe; 0 leaves that as it is, and -1 turns probes off. */
    setKeepAlive(seconds: number): void;
    resetAtClose(): void;
    remote(): Address | undefined;
    local(): Address | undefined;
  }

  /** A failure, of the name or the policy too, comes as an event. `family` is 4, 6 or 0. */
  export function connect(host: string, port: number, family: number, listener: Listener): Transport;
  /** Calls it in a task of its own, or at the end of the request if that comes first. If the connection was `lost`, see after_close.c. */
  export function afterClose(callback: () => void, lost: boolean): void;
  /** The 4 or 16 bytes of an address, if that is one. */
  export function parseIP(text: string): Uint8Array | undefined;
  export function formatIP(bytes: Uint8Array): string;
}

declare module "native:tls" {
  /** Each is text: PEM, or the value of one of OpenSSL's settings. `crl` counts only with `ca`. */
  export type ContextOptions = Partial<
    Record<"ca" | "cert" | "key" | "crl" | "minVersion" | "maxVersion" | "ciphers" | "ciphersuites" | "ecdhCurve" | "sigalgs", string>
  >;

  export interface Session {
    /** The handshake is over. */
    readonly ready: boolean;
    /** The peer has said that it sends no more. */
    readonly finished: boolean;
    /** Why nothing works any more. */
    readonly fault: string | undefined;
    /** Takes what the peer sent, and gives the plain text in it. The first call begins the handshake. */
    decrypt(bytes: ArrayBuffer | Uint8Array): ArrayBuffer | undefined;
    encrypt(bytes: Uint8Array): void;
    finish(): void;
    /** What the calls so far have left to send. */
    output(): ArrayBuffer | undefined;
    /** Why the peer's certificate is not to be trusted. */
    verdict(): (Error & { code: string }) | undefined;
    /** Whether that certificate is for this name or address. */
    bears(host: string): boolean;
    /** DER. The peer's own has the index 0, its issuers follow, and ours has -1. */
    certificate(index: number): ArrayBuffer | undefined;
    agreed(): { protocol: string; name: string; standardName: string; version: string; alpn: string | false } | undefined;
    finishedMessage(ofPeer: boolean): ArrayBuffer | undefined;
    exportKeys(out: Uint8Array, label: Uint8Array, context: Uint8Array | undefined): void;
    close(): void;
  }

  export function createContext(options: ContextOptions): object;
  /** With `expected`, the verdict also covers `serverName`, which may then be an IP address. */
  export function createSession(context: object | undefined, serverName: string, expected: boolean, alpn: Uint8Array): Session;
  export function rootCertificates(): string[];
  export function cipherNames(): string[];
}

declare module "native:dns" {
  /** The records of a type, by its number. Type 0 gives a host's addresses, as a connection would find them. */
  export function query(name: string, type: number): Promise<any[]>;
  export function reverse(ip: string): Promise<string[]>;
}
