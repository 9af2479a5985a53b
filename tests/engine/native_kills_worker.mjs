// Runs random programs from the seed that it is sent, until it is terminated.
import { program } from "./native_programs.mjs";
import { exercise } from "./native_world.mjs";

globalThis.onmessage = async ({ data: seed }) => {
  for (; ; seed++) {
    const source = program(seed);
    globalThis.postMessage(seed);
    await exercise(source, seed, 460);
  }
};
