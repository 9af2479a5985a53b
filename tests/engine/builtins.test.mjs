// The short paths of the built-in functions give what Node gives.
import { compareWithNode } from "../support/compare.mjs";

await compareWithNode(new URL("builtins_corpus.mjs", import.meta.url).href);
