// A sandbox has a heap of its own, and limits that it cannot catch.
import { runScript } from "weft:sandbox";

const limits = { sandbox: true, timeoutMs: 2000, memoryMb: 4 };

console.log(runScript("prices.map((price) => price * 2)", { ...limits, globals: { prices: [1, 2] } }).result);
console.log(runScript("for (const all = []; ; ) all.push([])", limits).error?.message);
console.log(runScript("for (;;) try { for (;;); } catch {}", { ...limits, timeoutMs: 20 }).error?.message);
