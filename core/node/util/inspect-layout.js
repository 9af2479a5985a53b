// How util.inspect() puts an object's items on lines. Snapshots hold this output, so the breaks are Node's.
import { stripVTControlCharacters } from "./colors.js";

/** @typedef {import("./inspect.js").Walk} Walk */

const WIDE = /[\p{Emoji_Presentation}\u1100-\u115f\u2e80-\u303e\u3041-\ua4cf\uac00-\ud7a3\uf900-\ufaff\ufe30-\ufe6f\uff01-\uff60\uffe0-\uffe6\u{20000}-\u{3fffd}]/u;
const UNSEEN = /[\p{Cc}\p{Cf}\p{Me}\p{Mn}]/u;

/** @param {Walk} walk @param {string} text */
const plain = (walk, text) => (walk.colors ? stripVTControlCharacters(text) : text);

/** The columns that it takes on a terminal. @param {Walk} walk @param {string} styled */
export function widthOf(walk, styled) {
  const text = plain(walk, styled);
  if (!/[^ -~]/.test(text)) return text.length;
  let width = 0;
  for (const char of text.normalize()) width += UNSEEN.test(char) ? 0 : WIDE.test(char) ? 2 : 1;
  return width;
}

/** How many columns make these cells roughly a square. @param {Walk} walk @param {number[]} widths @param {number} count */
function columnsFor(walk, widths, count) {
  const cell = widths.reduce((a, b) => Math.max(a, b), 0) + 2;
  const total = widths.reduce((sum, width) => sum + width + 2, 0);
  const uneven = total / cell <= 5 && cell > 8;
  if (uneven || cell * 3 + walk.indent >= walk.breakLength) return 1;
  // A character is taken to be 2.5 times as high as it is wide.
  const typical = Math.max(cell - 3 - Math.sqrt(cell - total / count), 1);
  const square = Math.round(Math.sqrt(2.5 * typical * widths.length) / typical);
  return Math.min(square, Math.floor((walk.breakLength - walk.indent) / cell), +walk.compact * 4, 15);
}

/** The rows of a table of many short items. @param {Walk} walk @param {string[]} items @param {any} list their source */
function tabulate(walk, items, list) {
  const cells = walk.maxArrayLength < items.length ? items.slice(0, -1) : items;
  const widths = cells.map((cell) => widthOf(walk, cell));
  const columns = columnsFor(walk, widths, items.length);
  if (columns <= 1) return items;
  const widest = Array(columns).fill(0);
  widths.forEach((width, i) => (widest[i % columns] = Math.max(widest[i % columns], width)));
  const numeric = items.every((_, i) => typeof list[i] === "number" || typeof list[i] === "bigint");
  const rows = [];
  for (let start = 0; start < cells.length; start += columns) {
    rows.push(cells.slice(start, start + columns).map((cell, column, row) => {
      const padding = " ".repeat(widest[column] - widths[start + column]);
      if (column === row.length - 1) return numeric ? padding + cell : cell;
      return numeric ? `${padding}${cell}, ` : `${cell}, ${padding}`;
    }).join(""));
  }
  return [...rows, ...items.slice(cells.length)];
}

/** @param {Walk} walk @param {string[]} items @param {number} used @param {string} base */
function fits(walk, items, used, base) {
  const total = items.reduce((sum, item) => sum + plain(walk, item).length + 1, used);
  return total <= walk.breakLength && !base.includes("\n");
}

/**
 * @param {Walk} walk @param {string[]} items
 * @param {{ base: string, open: string, close: string, list?: unknown }} frame
 * @param {number} level of the object
 */
export function layOut(walk, items, { base, open, close, list }, level) {
  const margin = `\n${" ".repeat(walk.indent)}`;
  if (walk.compact === true) {
    const start = base ? `${open} ${base}` : open;
    if (fits(walk, items, 0, base)) return `${start} ${items.join(", ")} ${close}`;
    return `${start}${start.length === 1 ? " " : `${margin}  `}${items.join(`,${margin}  `)} ${close}`;
  }
  const start = base ? `${base} ${open}` : open;
  let rows = items;
  if (typeof walk.compact === "number" && walk.compact >= 1) {
    if (list && items.length > 6) rows = tabulate(walk, items, list);
    const shallow = walk.lastLevel - level < walk.compact;
    if (shallow && rows === items && fits(walk, items, items.length + walk.indent + open.length + base.length + 10, base)) {
      const line = items.join(", ");
      if (!line.includes("\n")) return `${start} ${line} ${close}`;
    }
  }
  return `${start}${margin}  ${rows.join(`,${margin}  `)}${margin}${close}`;
}
