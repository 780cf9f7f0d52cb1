// Writing rows as a table that a spreadsheet reads as text.

const NUMBER = /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i;

function csvCell(text) {
  // A spreadsheet would run such a cell as a formula, even between quotes.
  const isFormula = /^\s*[-+=@＝＋－＠]|^[\t\r]/.test(text) && !NUMBER.test(text);
  return `"${isFormula ? "'" : ""}${text.replaceAll('"', '""')}"`;
}

function csvOf(map, rows) {
  const given = map.columns.filter(({ role }) => role === "given");
  const ours = (name, cell) => {
    while (given.some((column) => column.name === name)) name = `map ${name}`;
    return [name, cell];
  };
  const finest = map.levels.at(-1);
  const columns = [
    ours("row", String),
    map.labels && ours("label", (row) => map.labels[row]),
    map.texts && ours("text", (row) => map.texts[row]),
    ...given.map((column) => [column.name, (row) => cellOf(column, row)]),
    finest && ours("cluster", (row) => cellOf(finest, row)),
  ].filter(Boolean);
  const line = (cells) => cells.map(csvCell).join(",") + "\r\n";
  const lines = rows.map((row) => line(columns.map(([, cell]) => cell(row))));
  // Excel reads UTF-8 only after a byte-order mark.
  return "\ufeff" + line(columns.map(([name]) => name)) + lines.join("");
}
