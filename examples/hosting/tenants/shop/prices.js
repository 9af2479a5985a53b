export const prices = new Map([
  ["tea", 4],
  ["coffee", 5],
]);
