// Generated patterns are accepted, and match, as in Node.
import { compareWithNode } from "../support/compare.mjs";

await compareWithNode(new URL("regexp_corpus.mjs", import.meta.url).href);
