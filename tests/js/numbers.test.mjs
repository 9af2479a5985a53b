// Numbers print and parse as in Node. numbers.weft.js has the cases where Node itself is inexact.
import { compareWithNode } from "../support/compare.mjs";

await compareWithNode(new URL("numbers_corpus.mjs", import.meta.url).href);
