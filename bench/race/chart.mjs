// Results as an SVG: a panel of bars for each table, each from zero on its own scale.
import { caption, figure } from "./report.mjs";

const COLUMNS = 2;
const PANEL = { width: 440, heading: 46, gap: 22, label: 130, bar: 230 };
const ROW = 22;
const MARGIN = 20;
const COLOR = { weft: "#2563c9", peer: "#a9b0bb", text: "#1c2128", muted: "#59636e" };

/** @type {(x: number, y: number, content: string, attributes?: string) => string} */
const text = (x, y, content, attributes = "") =>
  `<text x="${x}" y="${y}" ${attributes}>${content.replaceAll("&", "&amp;").replaceAll("<", "&lt;")}</text>`;

/** @param {import("./race.mjs").Table} table */
function panel(table) {
  const longest = Math.max(...table.rows.map((row) => row.median));
  const bars = table.rows.flatMap(({ label, median }, i) => {
    const y = PANEL.heading + i * ROW;
    const width = Math.max(1, Math.round((PANEL.bar * median) / (longest || 1)));
    const color = label.startsWith("weft") ? COLOR.weft : COLOR.peer;
    return [
      text(PANEL.label - 8, y + 12, label, 'text-anchor="end"'),
      `<rect x="${PANEL.label}" y="${y}" width="${width}" height="16" fill="${color}"/>`,
      text(PANEL.label + width + 6, y + 12, figure(median)),
    ];
  });
  return [
    text(0, 14, table.title, 'font-size="15" font-weight="600"'),
    text(0, 32, caption(table), `fill="${COLOR.muted}"`),
    ...bars,
  ].join("\n");
}

/** @param {import("./race.mjs").Table[]} tables @param {string} footnote @returns {string} */
export function drawChart(tables, footnote) {
  const parts = [];
  let y = MARGIN;
  for (let first = 0; first < tables.length; first += COLUMNS) {
    const line = tables.slice(first, first + COLUMNS);
    parts.push(...line.map((table, i) => `<g transform="translate(${MARGIN + i * PANEL.width} ${y})">\n${panel(table)}\n</g>`));
    y += PANEL.heading + ROW * Math.max(...line.map((table) => table.rows.length)) + PANEL.gap;
  }
  const [width, height] = [COLUMNS * PANEL.width + 2 * MARGIN, y + MARGIN];
  return `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" viewBox="0 0 ${width} ${height}"
font-family="system-ui, sans-serif" font-size="13" fill="${COLOR.text}">
<rect width="100%" height="100%" fill="#fff"/>
${parts.join("\n")}
${text(MARGIN, y + 4, footnote, `font-size="11" fill="${COLOR.muted}"`)}
</svg>
`;
}
