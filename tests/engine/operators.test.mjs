// Fused and rewritten operators behave as they do in Node.
import { compareWithNode } from "../support/compare.mjs";

await compareWithNode(new URL("operators_corpus.mjs", import.meta.url).href);
