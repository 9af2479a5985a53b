// Strings of every form behave as they do in Node.
import { compareWithNode } from "../support/compare.mjs";

await compareWithNode(new URL("strings_corpus.mjs", import.meta.url).href);
