// Results as text.

/** @param {number} value */
export const figure = (value) => value.toLocaleString("en-US", { maximumSignificantDigits: 3 });

/** @param {import("./race.mjs").Table} table */
export const caption = ({ unit, better }) => `${unit}, ${better} is better`;

/** @param {import("./race.mjs").Table} table @returns {string} in Markdown */
export function formatTable(table) {
  const [first] = table.rows;
  const cells = [
    ["", "median", "range", `${first.label} / this`],
    ...table.rows.map(({ label, median, samples }) => [
      label,
      figure(median),
      `${figure(Math.min(...samples))} to ${figure(Math.max(...samples))}`,
      median ? (first.median / median).toFixed(2) : "",
    ]),
  ];
  const widths = cells[0].map((_, i) => Math.max(...cells.map((row) => row[i].length)));
  cells.splice(1, 0, widths.map((width, i) => (i ? ":" : "-").padStart(width, "-")));
  const lines = cells.map((row) => row.map((cell, i) => (i ? cell.padStart(widths[i]) : cell.padEnd(widths[i]))));
  return `${table.title} (${caption(table)})\n\n${lines.map((row) => `| ${row.join(" | ")} |`).join("\n")}`;
}
