// node:crypto gives Node's results and errors.
import { compareWithNode } from "../support/compare.mjs";

await compareWithNode(new URL("crypto_corpus.mjs", import.meta.url).href);
