// axios uses node:http only if `process` has this tag, which the stand-in that wrangler bundles lacks.
globalThis.process[Symbol.toStringTag] = "process";
