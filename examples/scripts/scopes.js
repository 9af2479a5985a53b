// A child runs to its end inside one statement, and neither side runs the other's jobs.
import { runScript } from "weft:sandbox";

const { promise, resolve } = Promise.withResolvers();
promise.then((value) => console.log("3. the caller's reaction to", value));

const child = runScript(`
  promise.then((value) => console.log("1. the child's reaction to", value));
  resolve(42);
`, { globals: { promise, resolve } });

console.log(child.stdout.trim());
console.log("2. the child has returned");
