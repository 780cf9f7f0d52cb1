// The map, as _html.py writes it. It never changes. A row is a point's place in it.

function readMap(data) {
  const allRows = data.coordinates[0].map((_, row) => row);
  const columns = data.columns.map((column) => readColumn(column, data));
  const levels = columns
    .filter((column) => column.role === "cluster")
    .map((column, depth) => ({ ...column, centres: data.centres[depth] }));
  const neighbors = data.neighbors ? unpack(data.neighbors).map((row) => row - 1) : [];
  const is3d = data.coordinates.length === 3;
  return { ...data, allRows, shuffledRows: shuffled(allRows), columns, levels, neighbors, is3d };
}

/** Give a column with its cells, which are compressed if they are many numbers or dates. */
async function inflated({ deflated, ...column }) {
  if (!deflated) return column;
  const bytes = Uint8Array.from(atob(deflated), (letter) => letter.charCodeAt(0));
  const stream = new Response(bytes).body.pipeThrough(new DecompressionStream("deflate"));
  return { ...column, ...(await new Response(stream).json()) };
}

function unpack({ width, digits }) {
  const numbers = new Int32Array(digits.length / width);
  for (let at = 0; at < digits.length; at++) {
    const place = Math.floor(at / width);
    numbers[place] = 64 * numbers[place] + digits.charCodeAt(at) - 63;
  }
  return numbers;
}

/** A fixed random order. Drawn in it, no class hides another; its start is a sample. */
function shuffled(rows) {
  const order = [...rows];
  for (let last = order.length - 1, seed = 1; last > 0; last--) {
    seed = (seed * 48271) % 2147483647;
    const other = seed % (last + 1);
    [order[last], order[other]] = [order[other], order[last]];
  }
  return order;
}

function nameOf(map, row) {
  const [first] = map.columns.filter(({ role, isScale }) => role === "given" && !isScale);
  const cell = first && cellOf(first, row);
  return map.labels?.[row] || map.texts?.[row] || (cell ? `${cell} (row ${row})` : `row ${row}`);
}

/** A point's nearest points in the data, nearest first. */
function neighborsOf(map, row) {
  const k = map.neighbors.length / map.allRows.length;
  return [...map.neighbors.slice(k * row, k * (row + 1))].filter((other) => other >= 0);
}

/** Give a function that repeats its last result for as long as its arguments are the same. */
function remembered(compute) {
  let last, result;
  return (...inputs) => {
    if (!last || inputs.some((input, place) => input !== last[place])) result = compute(...inputs);
    last = inputs;
    return result;
  };
}

function maskOf(map, rows) {
  const mask = new Uint8Array(map.allRows.length);
  for (const row of rows) mask[row] = 1;
  return mask;
}

const clamp = (value, low, high) => Math.max(low, Math.min(value, high));
const count = (number) => number.toLocaleString("en");
const countPoints = (number) => `${count(number)} ${number === 1 ? "point" : "points"}`;

function shorten(text, length) {
  const letters = [
    ...text
      .trim()
      .replace(/\s+/g, " ")
      .slice(0, 2 * length + 2),
  ];
  return letters.length > length ? letters.slice(0, length - 1).join("") + "…" : letters.join("");
}
