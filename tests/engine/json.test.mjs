// JSON is written and read as in Node.
import { compareWithNode } from "../support/compare.mjs";

await compareWithNode(new URL("json_corpus.mjs", import.meta.url).href);
