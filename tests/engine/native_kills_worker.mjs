// Runs random programs from the seed that it is sent, until it is terminated.
import { program } from "./native_programs.mjs";
import { exercise } from "./native_world.mjs";

onmessage = async ({ data: seed }) => {
  for (; ; seed++) {
    const source = program(seed);
    postMessage(seed);
    await exercise(source, seed, 460);
  }
};
