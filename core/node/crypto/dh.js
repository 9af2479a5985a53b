// DiffieHellman and DiffieHellmanGroup. OpenSSL does all that involves the private key.
import { checkPrime, generateGroup, groupPrime, power } from "native:node/crypto/numbers";
import Buffer from "../buffer/buffer.js";
import { ERR_INVALID_ARG_TYPE, validateInt32, validateString } from "../errors.js";
import { BINARY, fromBigInt, isBytes, output, outputCopy, toBigInt, toBytes, view } from "./common.js";
import { constants } from "./constants.js";
import { fail } from "./errors.js";
import { fill } from "./random.js";

const MIN_GENERATED_BITS = 512;
const MAX_BYTES = 1024;

/** @param {string} name such as "modp14" */
export const groupNumber = (name) => Number(/^modp([1-9]\d?)$/i.exec(name)?.[1] ?? 0);

/** A copy, without leading zeroes. @param {unknown} value @param {string} name @param {unknown} [encoding] */
function toNumber(value, name, encoding) {
  const bytes = view(toBytes(value, name, encoding));
  let start = 0;
  while (start <= MAX_BYTES && bytes[start] === 0) start++;
  if (bytes.length - start > MAX_BYTES) fail("ERR_OUT_OF_RANGE", `The ${name} is too large: it is over 8192 bits`);
  return Buffer.from(bytes.subarray(start));
}

/** @returns {never} */
const badGenerator = () => fail("ERR_OSSL_DH_BAD_GENERATOR", "Invalid generator: it must be at least 2");

/** @param {string} which @returns {never} */
const missing = (which) => fail("ERR_CRYPTO_INVALID_STATE", `No ${which} key - did you forget to generate one?`);

/** @type {(exchange: Exchange, which: "public" | "private", key: Uint8Array) => void} */
let setKey;

class Exchange {
  #prime;
  #generator;
  /** @type {{ public?: CryptoBytes, private?: CryptoBytes }} */
  #keys = {};
  #faults;

  static {
    setKey = (exchange, which, key) => {
      if (which === "public") exchange.#checkPublic(key);
      exchange.#keys[which] = key;
    };
  }

  /** @param {CryptoBytes} prime @param {CryptoBytes} generator @param {boolean} isSound as its prime is known to be safe */
  constructor(prime, generator, isSound) {
    this.#prime = prime;
    this.#generator = generator;
    this.#faults = isSound ? 0 : undefined;
  }

  /** Testing a prime is slow, so this is found only if it is read. */
  get verifyError() {
    if (this.#faults !== undefined) return this.#faults;
    const prime = toBigInt(this.#prime);
    let faults = toBigInt(this.#generator) < prime - 1n ? 0 : constants.DH_NOT_SUITABLE_GENERATOR;
    if (!checkPrime(false, this.#prime)) faults |= constants.DH_CHECK_P_NOT_PRIME;
    else if (!checkPrime(false, fromBigInt(prime >> 1n))) faults |= constants.DH_CHECK_P_NOT_SAFE_PRIME;
    return (this.#faults = faults);
  }

  /** @param {CryptoBytes} key */
  #checkPublic(key) {
    const number = toBigInt(key);
    if (number <= 1n) fail("ERR_CRYPTO_INVALID_KEYLEN", "Supplied key is too small");
    if (number >= toBigInt(this.#prime) - 1n) fail("ERR_CRYPTO_INVALID_KEYLEN", "Supplied key is too large");
  }

  /** A number with one bit fewer than the prime. */
  #newPrivateKey() {
    const bits = toBigInt(this.#prime).toString(2).length - 1;
    if (bits + 1 < MIN_GENERATED_BITS) fail("ERR_OSSL_DH_MODULUS_TOO_SMALL", "Key generation failed: the prime is under 512 bits");
    const key = fill(new Uint8Array(Math.ceil(bits / 8)));
    const top = 1 << (bits - 1) % 8;
    key[0] = (key[0] % top) + top;
    return key;
  }

  /** @param {unknown} [encoding] */
  generateKeys(encoding) {
    this.#keys.private ??= this.#newPrivateKey();
    this.#keys.public = power(false, this.#generator, this.#keys.private, this.#prime);
    return this.getPublicKey(encoding);
  }

  /** @param {unknown} key @param {unknown} [inputEncoding] @param {unknown} [outputEncoding] */
  computeSecret(key, inputEncoding, outputEncoding) {
    const peer = toNumber(key, "key", inputEncoding);
    const own = this.#keys.private ?? fail("ERR_CRYPTO_INVALID_STATE", "Cannot compute shared secret without a private key");
    this.#checkPublic(peer);
    return output(power(false, peer, own, this.#prime), outputEncoding);
  }

  /** @param {unknown} [encoding] */
  getPrime(encoding) {
    return outputCopy(this.#prime, encoding);
  }

  /** @param {unknown} [encoding] */
  getGenerator(encoding) {
    return outputCopy(this.#generator, encoding);
  }

  /** @param {unknown} [encoding] */
  getPublicKey(encoding) {
    return output(toNumber(this.#keys.public ?? missing("public"), "key"), encoding);
  }

  /** @param {unknown} [encoding] */
  getPrivateKey(encoding) {
    return outputCopy(this.#keys.private ?? missing("private"), encoding);
  }
}

/** @param {unknown} generator @param {unknown} encoding */
function toGenerator(generator, encoding) {
  if (typeof generator === "number") validateInt32(generator, "generator");
  else if (typeof generator !== "string" && !isBytes(generator)) throw ERR_INVALID_ARG_TYPE("generator", ["number", "string", ...BINARY], generator);
  const number = typeof generator === "number" ? BigInt(generator) : toBigInt(toNumber(generator, "generator", encoding));
  return number < 2n ? badGenerator() : number;
}

export class DiffieHellman extends Exchange {
  /** @param {unknown} sizeOrKey @param {any} [keyEncoding] @param {unknown} [generator] @param {unknown} [generatorEncoding] */
  constructor(sizeOrKey, keyEncoding, generator, generatorEncoding) {
    if (typeof sizeOrKey === "number") validateInt32(sizeOrKey, "sizeOrKey");
    else if (typeof sizeOrKey !== "string" && !isBytes(sizeOrKey)) throw ERR_INVALID_ARG_TYPE("sizeOrKey", ["number", "string", ...BINARY], sizeOrKey);
    if (keyEncoding && keyEncoding !== "buffer" && !Buffer.isEncoding(keyEncoding)) {
      [keyEncoding, generator, generatorEncoding] = [undefined, keyEncoding, generator];
    }
    const base = toGenerator(generator || 2, generatorEncoding);
    if (typeof sizeOrKey === "number" && sizeOrKey < MIN_GENERATED_BITS) {
      fail("ERR_OSSL_DH_MODULUS_TOO_SMALL", "Invalid prime length: it must be at least 512 bits");
    }
    const isNew = typeof sizeOrKey === "number";
    super(isNew ? generateGroup(false, sizeOrKey, base > 5n ? 0 : Number(base)) : toNumber(sizeOrKey, "prime", keyEncoding), fromBigInt(base), isNew);
  }

  /** @param {unknown} key @param {unknown} [encoding] */
  setPublicKey(key, encoding) {
    setKey(this, "public", toNumber(key, "key", encoding));
    return this;
  }

  /** @param {unknown} key @param {unknown} [encoding] */
  setPrivateKey(key, encoding) {
    setKey(this, "private", toNumber(key, "key", encoding));
    return this;
  }
}

export class DiffieHellmanGroup extends Exchange {
  /** @param {unknown} name */
  constructor(name) {
    validateString(name, "name");
    super(groupPrime(false, groupNumber(name)), Uint8Array.of(2), true);
  }
}

/** @param {unknown} sizeOrKey @param {unknown} [keyEncoding] @param {unknown} [generator] @param {unknown} [generatorEncoding] */
export const createDiffieHellman = (sizeOrKey, keyEncoding, generator, generatorEncoding) =>
  new DiffieHellman(sizeOrKey, keyEncoding, generator, generatorEncoding);

/** @param {unknown} name */
export const getDiffieHellman = (name) => new DiffieHellmanGroup(name);
