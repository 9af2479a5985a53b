// Each request keeps a CPU busy for a good fraction of a second.
export default {
  fetch() {
    let sum = 0;
    for (let i = 0; i < 1e7; i++) sum += i % 7;
    return new Response(`${sum}\n`);
  },
};
