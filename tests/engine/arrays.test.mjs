// Arrays, their methods and their iteration behave as they do in Node.
import { compareWithNode } from "../support/compare.mjs";

await compareWithNode(new URL("arrays_corpus.mjs", import.meta.url).href);
