// Both wait in the middle of a task. Under spin the agent's loop goes on; under pause it does not.
import { pause, spin } from "weft:agents";

queueMicrotask(() => console.log("a job ran during spin"));
spin(new Promise((resolve) => setTimeout(resolve, 10)));
console.log("spin is over");

queueMicrotask(() => console.log("a job had to wait for pause"));
pause(10);
console.log("pause is over");
