// A job's first argument says whether a slow one gives a promise. Otherwise the call waits for it.
type NodeJob<Arguments extends unknown[], Result> = <Later extends boolean>(
  later: Later,
  ...rest: Arguments
) => Later extends true ? Computed<Result> : Result;

type NodeCallback = (error: Error | null, ...results: any[]) => void;

interface Uint8Array {
  toHex(): string;
}

declare module "native:node/crypto/names" {
  /** These three give names with a space after each. */
  export function hashNames(): string;
  export function cipherNames(): string;
  export function curveNames(): string;
  /** OpenSSL's number, or 0. */
  export function curveId(name: string): number;
  /** 0 for an unknown hash, and for one with no fixed length. */
  export function hashSize(name: string): number;
}

declare module "native:node/crypto/hash" {
  export interface HashHandle {
    update(data: string | CryptoBytes): void;
    /** Afterwards all three throw. */
    digest(): ArrayBuffer;
    copy(outputLength?: number): HashHandle;
  }
  export function startHash(name: string, outputLength?: number): HashHandle | undefined;
  export function startHmac(name: string, key: string | CryptoBytes): HashHandle | undefined;
}

declare module "native:node/crypto/cipher" {
  export function describeCipher(name: string):
    | [mode: string, name: string, nid: number, blockSize: number, ivLength: number, keyLength: number, hasTag: boolean]
    | undefined;
  export function startCipher(name: string, encrypt: boolean, key: CryptoBytes, iv: CryptoBytes, tagLength: number): object;
  /** These three give undefined if OpenSSL refuses the data, or its tag. */
  export function update(cipher: object, data: CryptoBytes): ArrayBuffer | undefined;
  export function authenticate(cipher: object, data: CryptoBytes): ArrayBuffer | undefined;
  export function finish(cipher: object): ArrayBuffer | undefined;
  export function setTag(cipher: object, tag: CryptoBytes): void;
  export function getTag(cipher: object, length: number): ArrayBuffer;
  export function setPadding(cipher: object, on: number): void;
  export function setMessageLength(cipher: object, length: number): void;
}

declare module "native:node/crypto/kdf" {
  type Bytes = CryptoBytes;
  export const scrypt: NodeJob<[password: Bytes, salt: Bytes, length: number, N: number, r: number, p: number], ArrayBuffer>;
  export const pbkdf2: NodeJob<[password: Bytes, hash: string, salt: Bytes, length: number, iterations: number], ArrayBuffer>;
  export const hkdf: NodeJob<[key: Bytes, hash: string, salt: Bytes, info: Bytes, length: number], ArrayBuffer>;
}

declare module "native:node/crypto/numbers" {
  type Bytes = CryptoBytes;
  export const generatePrime: NodeJob<[bits: number, safe: number, modulus: number], ArrayBuffer>;
  export const generateGroup: NodeJob<[bits: number, generator: number], ArrayBuffer>;
  export const checkPrime: NodeJob<[candidate: Bytes], boolean>;
  export const power: NodeJob<[base: Bytes, exponent: Bytes, modulus: Bytes], ArrayBuffer>;
  export const groupPrime: NodeJob<[group: number], ArrayBuffer>;
}

declare module "native:node/crypto/agree" {
  type Bytes = CryptoBytes;
  export const agree: NodeJob<[key: CryptoKey, peer: CryptoKey], ArrayBuffer>;
  export const randomScalar: NodeJob<[curve: number], ArrayBuffer>;
  export const publicPoint: NodeJob<[curve: number, scalar: Bytes], ArrayBuffer>;
  export const convertPoint: NodeJob<[curve: number, point: Bytes, form: number], ArrayBuffer>;
  export const sharedSecret: NodeJob<[curve: number, scalar: Bytes, point: Bytes], ArrayBuffer>;
}

declare module "native:node/crypto/sign" {
  type Bytes = CryptoBytes;
  export type Signing = [key: CryptoKey, hash: string | undefined, isDigest: number, padding: number, saltLength: number, isP1363: number];
  export const sign: NodeJob<[...Signing, Bytes], ArrayBuffer>;
  export const verify: NodeJob<[...Signing, Bytes, Bytes], boolean>;
  export const rsaCrypt: NodeJob<[key: CryptoKey, hash: string | undefined, step: number, padding: number, data: Bytes, label: Bytes | undefined], ArrayBuffer>;
}

declare module "native:node/crypto/generate" {
  type Bytes = CryptoBytes | undefined;
  export const generateRsa: NodeJob<[bits: number, exponent: number, pss: number, hash: string | undefined, maskHash: Bytes, saltLength: number], CryptoKey>;
  export const generateDsa: NodeJob<[bits: number, divisorBits: number], CryptoKey>;
  export const generateDh: NodeJob<[prime: Bytes, generator: number, bits: number], CryptoKey>;
  export const generateEc: NodeJob<[curve: number, explicit: number], CryptoKey>;
  export const generateOnCurve: NodeJob<[curve: string], CryptoKey>;
}

declare module "native:node/crypto/key-read" {
  export const readKey: NodeJob<[key: CryptoBytes, passphrase: CryptoBytes | undefined, form: number, wantsPrivate: number, hasPassphrase: number], CryptoKey>;
}

declare module "native:node/crypto/key-write" {
  type Bytes = CryptoBytes | undefined;
  export const writeKey: NodeJob<[key: CryptoKey, isPrivate: number, isSpecific: number, isPem: number, cipher: Bytes, passphrase: Bytes], ArrayBuffer>;
  export const sameKey: NodeJob<[a: CryptoKey, b: CryptoKey], boolean>;
  export function describeKey(key: CryptoKey): string;
}

declare module "native:node/crypto/x509" {
  type Bytes = CryptoBytes;
  export const describeCertificate: NodeJob<[certificate: Bytes], ArrayBuffer>;
  /** Gives the name that matched, or nothing. */
  export const matchName: NodeJob<[certificate: Bytes, name: Bytes, kind: number, flags: number], ArrayBuffer>;
  export const isIssuedBy: NodeJob<[certificate: Bytes, issuer: Bytes], boolean>;
  export const isSignedBy: NodeJob<[certificate: Bytes, key: CryptoKey], boolean>;
  export const describeSpkac: NodeJob<[spkac: Bytes], ArrayBuffer>;
}
