type CryptoBytes = ArrayBufferLike | ArrayBufferView;
/** Slow operations, and all on large inputs, give a promise. */
type Computed<T> = T | Promise<T>;

/** A normalised algorithm. Only the members that its operation defines are present. */
interface CryptoParams {
  name: string;
  hash: string;
  length: number;
  namedCurve: string;
  modulusLength: number;
  publicExponent: Uint8Array;
  saltLength: number;
  tagLength?: number;
  iterations: number;
  public: CryptoKey;
  iv: CryptoBytes;
  counter: CryptoBytes;
  salt: CryptoBytes;
  info: CryptoBytes;
  label?: CryptoBytes;
  additionalData?: CryptoBytes;
  context?: CryptoBytes;
}

/** A key's algorithm, with its hash as a name. */
type CryptoKeyParams = Pick<CryptoParams, "name"> & Partial<CryptoParams>;

interface CryptoKeySlots {
  type: "secret" | "public" | "private";
  extractable: boolean;
  algorithm: CryptoParams;
  usages: string[];
}

type CryptoJwk = Record<string, any>;

/** An algorithm's steps. `params` has, for each operation, the members of its dictionary. */
interface CryptoScheme {
  name: string;
  params: Record<string, Record<string, (value: any, name: string) => unknown>>;
  cipher?(encrypt: number, params: CryptoParams, key: CryptoKey, data: CryptoBytes): Computed<ArrayBuffer>;
  sign?(params: CryptoParams, key: CryptoKey, data: CryptoBytes): Computed<ArrayBuffer>;
  verify?(params: CryptoParams, key: CryptoKey, data: CryptoBytes, signature: CryptoBytes): Computed<boolean>;
  derive?(params: CryptoParams, key: CryptoKey, length: number | null): Computed<ArrayBuffer>;
  generate?(params: CryptoParams, extractable: boolean, usages: string[]): Computed<CryptoKey | CryptoKeyPair>;
  importKey?(format: string, data: any, params: CryptoParams, extractable: boolean, usages: string[]): CryptoKey;
  exportKey?(format: string, key: CryptoKey): Uint8Array | CryptoJwk;
  keyLength?(params: CryptoParams): number | null;
}

interface Uint8Array {
  toBase64(options: { alphabet: string; omitPadding: boolean }): string;
}

interface Uint8ArrayConstructor {
  fromBase64(text: string, options: { alphabet: string }): Uint8Array;
}

declare module "native:crypto" {
  export function randomFill(bytes: Uint8Array): Uint8Array;
}

declare module "native:crypto/key" {
  /** The importers give a key that has no slots yet. */
  export function importSecret(bytes: CryptoBytes): CryptoKey;
  export function importSpki(der: CryptoBytes): CryptoKey;
  export function importPkcs8(der: CryptoBytes): CryptoKey;
  /** RSA's n, e[, d, p, q, dp, dq, qi], or a curve's public[, private] key. */
  export function importParts(kind: string, ...parts: CryptoBytes[]): CryptoKey;
  export function exportPart(key: CryptoKey, index: number): Uint8Array;
  /** The secret, SPKI or PKCS #8, according to the key's type. */
  export function exportBytes(key: CryptoKey): Uint8Array;
  /** "RSA", or the name of a curve. */
  export function kindOf(key: CryptoKey): string;
  /** Whether this is a hosted function. */
  export function likeWorkerd(): boolean;
  export function bitsOf(key: CryptoKey): number;
  export function publicOf(key: CryptoKey): CryptoKey;
  /** Throws a TypeError for anything but a key. */
  export function slotsOf(key: unknown): CryptoKeySlots;
  export function setSlots(key: CryptoKey, slots: Omit<CryptoKeySlots, "algorithm"> & { algorithm: CryptoKeyParams }): CryptoKey;
}

declare module "native:crypto/symmetric" {
  type Bytes = CryptoBytes;
  type Result = Computed<ArrayBuffer>;
  export function digest(hash: string, data: Bytes): Result;
  export function hmacSign(key: CryptoKey, hash: string, data: Bytes): Result;
  export function hmacVerify(key: CryptoKey, hash: string, data: Bytes, signature: Bytes): Computed<boolean>;
  export function aesCbc(encrypt: number, key: CryptoKey, data: Bytes, iv: Bytes): Result;
  export function aesCtr(encrypt: number, key: CryptoKey, data: Bytes, counter: Bytes, bits: number): Result;
  export function aesGcm(encrypt: number, key: CryptoKey, data: Bytes, iv: Bytes, extra: Bytes | undefined, tagBytes: number): Result;
  export function aesKw(encrypt: number, key: CryptoKey, data: Bytes): Result;
  export function hkdf(key: CryptoKey, hash: string, salt: Bytes, info: Bytes, bytes: number): Result;
  export function pbkdf2(key: CryptoKey, hash: string, salt: Bytes, bytes: number, iterations: number): Result;
}

declare module "native:crypto/asymmetric" {
  type Bytes = CryptoBytes;
  type Result = Computed<ArrayBuffer>;
  type Verdict = Computed<boolean>;
  export function pkcs1Sign(key: CryptoKey, hash: string, data: Bytes): Result;
  export function pkcs1Verify(key: CryptoKey, hash: string, data: Bytes, signature: Bytes): Verdict;
  export function pssSign(key: CryptoKey, hash: string, saltBytes: number, data: Bytes): Result;
  export function pssVerify(key: CryptoKey, hash: string, saltBytes: number, data: Bytes, signature: Bytes): Verdict;
  export function ecdsaSign(key: CryptoKey, hash: string, data: Bytes): Result;
  export function ecdsaVerify(key: CryptoKey, hash: string, data: Bytes, signature: Bytes): Verdict;
  export function eddsaSign(key: CryptoKey, data: Bytes): Result;
  export function eddsaVerify(key: CryptoKey, data: Bytes, signature: Bytes): Verdict;
  export function rsaOaep(encrypt: number, key: CryptoKey, hash: string, data: Bytes, label?: Bytes): Result;
  /** With -1 bits, the whole secret. */
  export function agree(key: CryptoKey, peer: CryptoKey, bits: number): Result;
  /** These two give the private key. */
  export function generateRsa(bits: number, exponent: number): Promise<CryptoKey>;
  export function generateOnCurve(curve: string): Promise<CryptoKey>;
}

declare module "native:crypto/running-hash" {
  export function startHash(name: unknown): object;
  /** Gives the number of bytes in `chunk`. */
  export function updateHash(hash: object, chunk: unknown): number;
  export function finishHash(hash: object): ArrayBuffer;
}
