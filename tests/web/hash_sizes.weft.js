// Web Crypto and node:crypto each feed OpenSSL in their own way.
import { createHash, createHmac } from "node:crypto";
import { assert, test } from "../harness.js";

const bytes = (length) => Uint8Array.from({ length }, (_, i) => i * 7 + length);
const hex = (buffer) => new Uint8Array(buffer).toHex();

test("digests and HMACs are the same on each side of a block and of a job's piece", async () => {
  for (const hash of ["SHA-1", "SHA-256", "SHA-384", "SHA-512"]) {
    const name = hash.replace("-", "").toLowerCase();
    for (const message of [0, 1, 55, 64, 129, 16384, 16385].map(bytes)) {
      assert.equal(hex(await crypto.subtle.digest(hash, message)), createHash(name).update(message).digest("hex"));
      for (const secret of [1, 63, 64, 65, 128, 129, 16385].map(bytes)) {
        const key = await crypto.subtle.importKey("raw", secret, { name: "HMAC", hash }, false, ["sign"]);
        assert.equal(hex(await crypto.subtle.sign("HMAC", key, message)), createHmac(name, secret).update(message).digest("hex"));
      }
    }
  }
});
