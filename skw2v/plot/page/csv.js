// Saving rows as a table that a spreadsheet reads as text.

const NUMBER = /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i;

function csvCell(text) {
  // A spreadsheet would run such a cell as a formula, even between quotes.
  const isFormula = /^\s*[-+=@＝＋－＠]|^[\t\r]/.test(text) && !NUMBER.test(text);
  return `"${isFormula ? "'" : ""}${text.replaceAll('"', '""')}"`;
}

function saveRows(rows) {
  const finest = map.clusters.at(-1);
  const ours = (name, cellOf) => {
    while (fields.some(([other]) => other === name)) name = `map ${name}`;
    return [name, cellOf];
  };
  const columns = [
    ours("row", String),
    map.labels && ours("label", (row) => map.labels[row]),
    map.texts && ours("text", (row) => map.texts[row]),
    ...fields,
    finest && ours("cluster", (row) => finest.names[clusterOf(finest, row)]),
  ].filter(Boolean);
  const line = (cells) => cells.map(csvCell).join(",") + "\r\n";
  const lines = rows.map((row) => line(columns.map(([, cellOf]) => cellOf(row))));
  // Excel reads UTF-8 only after a byte-order mark.
  const table = ["\ufeff", line(columns.map(([name]) => name)), lines.join("")];
  const href = URL.createObjectURL(new Blob(table, { type: "text/csv" }));
  element("a", { href, download: "selection.csv" }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
