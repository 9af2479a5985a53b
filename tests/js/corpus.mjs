// What the seeded corpora share. They run both in weft and in Node.

// A source of whole numbers below its argument, which is 2 ** 32 at the most.
export function seeded(seed) {
  return (limit) => {
    seed = (Math.imul(seed, 1664525) + 1013904223) | 0;
    const mixed = Math.imul(seed ^ (seed >>> 15), 0x2c1b3c6d);
    return ((mixed ^ (mixed >>> 13)) >>> 0) % limit;
  };
}

export function attempt(body) {
  try {
    return body();
  } catch (error) {
    return error.name;
  }
}
