// What the corpora of Node's modules share. They run both in weft and in Node.
export const pick = (random, choices) => choices[random(choices.length)];

export const textOf = (random, parts, most) => Array.from({ length: random(most) }, () => pick(random, parts)).join("");

const json = (value) => JSON.stringify(value, (_, each) =>
  (each?.type === "Buffer" ? each.data.join(" ") : typeof each === "bigint" || typeof each === "undefined" ? String(each) : each));

// The input, and then what a call gives or the code of what it throws.
export function line(input, call) {
  const before = json(input);
  try {
    return `${before} ${json(call())}`;
  } catch (error) {
    return `${before} ${error.name} ${error.code}`;
  }
}
