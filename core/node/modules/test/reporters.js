// node:test/reporters. A function has no test runner.
import { unsupportedIn } from "../../unsupported.js";

export const { dot, junit, lcov, spec, tap } = unsupportedIn("test");

export default { dot, junit, lcov, spec, tap };
