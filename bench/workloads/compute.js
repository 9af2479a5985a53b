// Pure computation, where an interpreter loses to a JIT. Prints the milliseconds that each kernel
// takes, the best of three rounds, as JSON.
const kernels = {
  mandelbrot() {
    let inside = 0;
    for (let y = -1; y < 1; y += 0.005) {
      for (let x = -2; x < 1; x += 0.005) {
        let re = 0, im = 0, steps = 0;
        for (; steps < 100 && re * re + im * im < 4; steps++) {
          const next = re * re - im * im + x;
          im = 2 * re * im + y;
          re = next;
        }
        if (steps === 100) inside++;
      }
    }
    return inside;
  },
  calls() {
    /** @type {(n: number) => number} */
    const fibonacci = (n) => (n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2));
    return fibonacci(32);
  },
  objects() {
    const orders = Array.from({ length: 200_000 }, (_, id) => ({ id, total: (id * 7919) % 10007 }));
    return orders
      .filter(({ id }) => id % 3)
      .map((order) => ({ ...order, tax: order.total / 5 }))
      .sort((a, b) => a.total - b.total)
      .reduce((sum, { tax }) => sum + tax, 0);
  },
  json() {
    const rows = Array.from({ length: 1000 }, (_, id) => ({ id, name: `user ${id}`, tags: ["a", "b"] }));
    let count = 0;
    for (let i = 0; i < 100; i++) count += JSON.parse(JSON.stringify(rows)).length;
    return count;
  },
};

/** @type {Record<string, number>} */
const best = {};
for (const [name, run] of Object.entries(kernels)) {
  for (let round = 0; round < 3; round++) {
    const start = performance.now();
    if (!(run() > 0)) throw new Error(`${name} computed nothing`);
    best[`${name}_ms`] = Math.min(best[`${name}_ms`] ?? Infinity, performance.now() - start);
  }
}
console.log(JSON.stringify(best));
