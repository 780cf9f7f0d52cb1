// The map's data, and what the other scripts ask about a point. A row is a point's place in it.

const map = JSON.parse(document.getElementById("data").textContent);
const [xs, ys, zs] = map.coordinates;
const allRows = xs.map((_, row) => row);
const hiddenClasses = new Set();

const isShown = (row) => !hiddenClasses.size || !hiddenClasses.has(map.classes.codes[row]);
const className = (row) => map.classes?.names[map.classes.codes[row]];
const classColor = (row) => map.classes?.colors[map.classes.codes[row]];
const nameOf = (row) => map.labels?.[row] || map.texts?.[row] || className(row) || `row ${row}`;
const clusterOf = (level, row) => level.clusterOfPart[map.parts[row]];

// The rows in a fixed random order. Drawn in it, no class hides another; its start is a sample.
const shuffledRows = [...allRows];
for (let last = xs.length - 1, state = 1; last > 0; last--) {
  state = (state * 48271) % 2147483647;
  const other = state % (last + 1);
  [shuffledRows[last], shuffledRows[other]] = [shuffledRows[other], shuffledRows[last]];
}

// A value has the fewest digits that tell it from every other number of its precision.
const areFloat32 = map.values?.every((value) => value === null || Math.fround(value) === value);
function spell(value) {
  if (value === null) return "";
  if (!areFloat32 || Number.isInteger(value)) return String(value);
  for (let digits = 1; ; digits++) {
    const short = Number(value.toPrecision(digits));
    if (Math.fround(short) === value) return String(short);
  }
}

/** The name of each field beside the label and the text, and a function from a row to its cell. */
const fields = map.columns.map(([name, cells]) => [name, (row) => cells[row]]);
if (map.classes || map.values) {
  const isTaken = (name) => fields.some(([other]) => other === name);
  let name = map.legendTitle || (map.classes ? "class" : "value");
  while (isTaken(name)) name = `map ${name}`;
  const cellOf = map.classes ? className : (row) => spell(map.values[row]);
  if (!map.legendTitle || !isTaken(map.legendTitle)) fields.unshift([name, cellOf]);
}

const count = (number) => number.toLocaleString("en");
const countPoints = (number) => `${count(number)} ${number === 1 ? "point" : "points"}`;

function shorten(text, length) {
  const letters = [...text.trim().replace(/\s+/g, " ").slice(0, 2 * length + 2)];
  return letters.length > length ? letters.slice(0, length - 1).join("") + "…" : letters.join("");
}

/** Make an element. Strings among its children become text, never markup. */
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter(Boolean));
  return made;
}
