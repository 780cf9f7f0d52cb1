// Colouring, filtering and comparing by a column. It has each distinct cell once, and a row's code
// is its cell's place among them. In a column with a scale, each cell has a value, or else NaN.

const [MINUTE, DAY] = [60_000, 86_400_000];
const MAX_BARS = 30;
const VIRIDIS = [
  ...["#440154", "#472d7b", "#3b528b", "#2c728e", "#21918c"],
  ...["#28ae80", "#5ec962", "#addc30", "#fde725"],
];

/** Colours are numbers, 0xRRGGBB. */
const readColor = (text) => parseInt(text.slice(1), 16);
const cssColor = (color) => `#${color.toString(16).padStart(6, "0")}`;
const STOPS = VIRIDIS.map(readColor);

function mixColors(first, second, share) {
  const mix = (shift) => ((first >> shift) & 255) * (1 - share) + ((second >> shift) & 255) * share;
  return (Math.round(mix(16)) << 16) | (Math.round(mix(8)) << 8) | Math.round(mix(0));
}

function scaleColor(share) {
  const place = (Number.isNaN(share) ? 0.5 : clamp(share, 0, 1)) * (STOPS.length - 1);
  return mixColors(STOPS[Math.floor(place)], STOPS[Math.ceil(place)], place % 1);
}

function readColumn({ name, kind, role, cells, plain, codes }, { palette, missingColor }) {
  const isScale = kind === "number" || kind === "date";
  const scale = isScale ? readScale(kind, role, plain ?? cells) : {};
  const isMissing = cells.map((cell, code) => (isScale ? Number.isNaN(scale.values[code]) : cell === null));
  const last = isMissing.lastIndexOf(false);
  const colors = Uint32Array.from(cells, (_, code) => {
    if (isMissing[code]) return readColor(missingColor);
    if (isScale) return scaleColor(shareOf(scale, scale.values[code]));
    return kind === "ordered" ? scaleColor(code / last) : readColor(palette[code % palette.length]);
  });
  return { name, kind, role, cells, codes: unpack(codes), isScale, isMissing, colors, ...scale };
}

/** Give the values, their ends, and a round step between them that is fine enough for a slider. */
function readScale(kind, role, cells) {
  const read = kind === "date" ? readDate : Number;
  const values = Float64Array.from(cells, (cell) => (cell?.trim() ? read(cell) : NaN)).map((value) =>
    Number.isFinite(value) ? value : NaN,
  );
  const known = values.filter(Number.isFinite);
  const ends = role === "preservation" ? [0, 1] : known.length ? known : [0];
  const [low, high] = [Math.min, Math.max].map((pick) => ends.reduce((a, b) => pick(a, b)));
  const round = 10 ** Math.floor(Math.log10((high - low) / 100 || 1));
  const areMultiples = (unit) => known.every((value) => value % unit === 0);
  if (kind === "date") {
    return { values, low, high, step: high - low > 3 * DAY || areMultiples(DAY) ? DAY : MINUTE };
  }
  const coarser = [1, 0.5, 0.1].find((unit) => known.every((value) => Number.isInteger(value * (1 / unit))));
  return { values, low, high, step: Math.max(round, coarser ?? 0) };
}

/** Read ISO 8601 as if it were in UTC, so that the reader's own zone moves no date. */
function readDate(text) {
  const [, day, time] = text.match(/^\s*(\d{4}-[-\d]+)(?:[T ]([\d:.]+))?/) ?? [];
  return Date.parse(time ? `${day}T${time}Z` : day);
}

const shareOf = ({ low, high }, value) => (value - low) / (high - low);
const cellOf = (column, row) => column.cells[column.codes[row]] ?? "";

function nameOfCode({ cells, role }, code) {
  if (role === "cluster") return cells[code] === null ? "(no cluster)" : cells[code] || "(no name)";
  return cells[code] ?? "(missing)";
}

function spellValue({ kind, step }, value) {
  if (kind === "number") return String(value);
  return new Date(value)
    .toISOString()
    .slice(0, step === DAY ? 10 : 16)
    .replace("T", " ");
}

/** The value that is so many steps along a column's slider, and the other way round. */
const valueAt = ({ low, step }, steps) => Number(((Math.floor(low / step) + steps) * step).toPrecision(15));
function stepsTo({ kind, low, step }, value) {
  const steps = value / step - Math.floor(low / step);
  return kind === "date" ? Math.floor(steps) : Math.ceil(steps - 1e-6);
}

/** Count the rows of each code. */
function tally({ cells, codes }, rows) {
  const counts = new Int32Array(cells.length);
  for (const row of rows) counts[codes[row]]++;
  return counts;
}

/** Count the rows in each bar. A bar holds whole steps, or some would stand out by that alone. */
function histogram(column, counts) {
  const nSteps = stepsTo(column, column.high) + 1 || 1;
  const width = Math.ceil(nSteps / MAX_BARS);
  const bars = Array(Math.ceil(nSteps / width)).fill(0);
  column.values.forEach((value, code) => {
    const bar = clamp(Math.floor(stepsTo(column, value) / width), 0, bars.length - 1);
    if (!column.isMissing[code]) bars[bar] += counts[code];
  });
  return bars.map((size, bar) => {
    const [first, end] = [bar * width, Math.min((bar + 1) * width, nSteps)];
    const steps = end - first;
    return { density: size / steps, steps, from: valueAt(column, first), to: valueAt(column, end - 1) };
  });
}

// A filter of categories is { codes, isOnly }: it hides those codes, or all others. A filter of a
// scale is { low, high, keepsMissing }, where an end may be null. Undefined lets every row pass.

function passingCodes(column, filter) {
  if (!filter) return column.cells.map(() => true);
  if (!column.isScale) {
    const listed = new Set(filter.codes);
    return column.cells.map((_, code) => listed.has(code) === filter.isOnly);
  }
  // The last day counts up to its end.
  const [low, high] = [filter.low ?? -Infinity, filter.high ?? Infinity];
  const end = column.kind === "date" ? high + column.step - 1 : high;
  return column.cells.map((_, code) =>
    column.isMissing[code] ? filter.keepsMissing : column.values[code] >= low && column.values[code] <= end,
  );
}

function describeFilter(column, filter) {
  if (!column.isScale) {
    const passing = passingCodes(column, filter);
    const [kept, hidden] = [true, false].map((is) =>
      passing.flatMap((each, code) => (each === is ? code : [])),
    );
    const list = (codes) => codes.map((code) => shorten(nameOfCode(column, code), 24)).join(", ");
    if (Math.min(kept.length, hidden.length) > 2) return `${count(kept.length)} of ${count(passing.length)}`;
    return kept.length <= hidden.length ? list(kept) || "none" : `not ${list(hidden)}`;
  }
  const [low, high] = [filter.low, filter.high].map((end) => end !== null && spellValue(column, end));
  if (!low && !high) return "not missing";
  if (low && high) return low === high ? low : `${low} to ${high}`;
  return low ? `from ${low}` : `up to ${high}`;
}

/**
 * Say how the rows differ from the rest in each column, the largest difference first. `places` puts
 * both on a line from 0 to 1, and `strength` is their distance in standard deviations.
 */
function compare(map, rows) {
  if (!rows.length || rows.length === map.allRows.length) return [];
  return map.columns
    .filter((column) => column.role !== "cluster")
    .map((column) => {
      const [inside, all] = [tally(column, rows), tally(column, map.allRows)];
      const outside = all.map((size, code) => size - inside[code]);
      const compareKind = column.isScale ? compareValues : compareCategories;
      return { name: column.name, ...compareKind(column, inside, outside, all) };
    })
    .sort((a, b) => b.strength - a.strength);
}

function compareValues(column, inside, outside, all) {
  const { values, isMissing, kind } = column;
  const mean = (counts, of = (value) => value) => {
    let [sum, size] = [0, 0];
    for (let code = 0; code < counts.length; code++) {
      if (!isMissing[code]) [sum, size] = [sum + counts[code] * of(values[code]), size + counts[code]];
    }
    return sum / size;
  };
  const centre = mean(all);
  const deviation = Math.sqrt(mean(all, (value) => (value - centre) ** 2));
  const pair = [inside, outside].map((counts) => (kind === "date" ? median(column, counts) : mean(counts)));
  const size = Math.min(deviation || Infinity, Math.max(...pair.map((each) => Math.abs(each) || 0))) || 1;
  const digits = clamp(1 - Math.floor(Math.log10(size)), 0, 20);
  const spell = (value) => {
    if (Number.isNaN(value)) return "missing";
    if (kind === "date") return spellValue(column, value);
    const useGrouping = Math.abs(value) >= 10_000; // A year has no comma.
    return value.toLocaleString("en", {
      minimumFractionDigits: digits,
      maximumFractionDigits: digits,
      useGrouping,
    });
  };
  return {
    text: `${spell(pair[0])}, against ${spell(pair[1])}`,
    places: pair.map((value) => shareOf(column, value)),
    strength: Math.abs(pair[0] - pair[1]) / deviation || 0,
  };
}

function median({ values, isMissing, codes }, counts) {
  const found = new Float64Array(codes.length);
  let size = 0;
  counts.forEach((times, code) => isMissing[code] || found.fill(values[code], size, (size += times)));
  return found.subarray(0, size).sort()[(size - 1) >> 1] ?? NaN;
}

/** Find the category whose share has gained the most. */
function compareCategories(column, inside, outside, all) {
  const [nInside, nOutside] = [inside, outside].map((counts) => counts.reduce((a, b) => a + b));
  const gain = (code) => (inside[code] ? inside[code] / nInside - outside[code] / nOutside : -1);
  const best = inside.reduce((most, _, code) => (gain(code) > gain(most) ? code : most), 0);
  if (nInside > 1 && all.every((size) => size < 2)) return { text: "all differ", places: [], strength: 0 };
  const places = [inside[best] / nInside, outside[best] / nOutside];
  const share = all[best] / (nInside + nOutside);
  const [ours, theirs] = places.map((each) => `${(100 * each).toFixed(each > 0 && each < 0.01 ? 1 : 0)}%`);
  return {
    category: nameOfCode(column, best),
    text: `${ours}, against ${theirs}`,
    places,
    // Some category of many always gains by chance, so a rare one counts for little.
    strength: gain(best) / Math.max(Math.sqrt(share * (1 - share)), 0.3),
  };
}
