// buffer, string_decoder, path, url, querystring, util, assert and events give the answers that Node's do.
import { compareWithNode } from "../support/compare.mjs";

for (const name of ["buffer", "text", "util"]) await compareWithNode(new URL(`${name}_corpus.mjs`, import.meta.url).href);
