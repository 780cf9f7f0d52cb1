// The page's state is one value, which is replaced and never changed. Here are the actions that
// give the next one, and what follows from it. The views draw it, and keep nothing of their own.

const ROWS_AT_ONCE = 50;

function firstState(map, size) {
  return {
    colorBy: map.colorBy, // A column's place, or null.
    filters: {}, // By the column's place. Rows that fail one are hidden.
    unfolded: [], // The columns whose filters are open.
    query: "",
    region: null, // { title, rows }, and for a cluster the `depth` of those within it.
    nListed: ROWS_AT_ONCE,
    point: null, // The row that is being read.
    opened: null, // The row of the list from which the reading began.
    hover: null, // { row, x, y }
    isDrawing: false, // Whether a drag draws a region,
    outline: null, // and what it has drawn so far.
    sheet: null, // What a small window shows beside the map: "filters", "panel" or nothing.
    camera: firstCamera(map),
    size,
  };
}

function next(map, state, action, ...details) {
  return { ...state, ...ACTIONS[action](map, state, ...details) };
}

/** Another selection has another list. */
const NEW_LIST = { nListed: ROWS_AT_ONCE, point: null, opened: null };
const withRegion = (region) => ({ ...NEW_LIST, region, isDrawing: false, outline: null, sheet: "panel" });

const isRange = ({ low, high }) => low !== null || high !== null;

function withFilter(map, state, at, filter) {
  const filters = { ...state.filters, [at]: filter };
  const column = map.columns[at];
  const isOpen = column.isScale && filter?.keepsMissing && !isRange(filter);
  if (!filter || isOpen || (!column.isScale && !passingCodes(column, filter).includes(false)))
    delete filters[at];
  return { ...NEW_LIST, filters };
}

const moving =
  (move) =>
  (map, { camera, size }, ...details) => ({
    camera: move(settled(map, camera, size), size, ...details),
    hover: null,
  });

/** Each takes the map, the state and its own details, and gives what changes. */
const ACTIONS = {
  colorBy: (map, state, colorBy) => ({ colorBy }),
  unfold: (map, { unfolded }, at, isOpen) => ({
    unfolded: unfolded.filter((other) => other !== at).concat(isOpen ? at : []),
  }),
  toggleCategory(map, state, at, code) {
    const { codes, isOnly } = state.filters[at] ?? { codes: [], isOnly: false };
    const toggled = codes.includes(code) ? codes.filter((other) => other !== code) : [...codes, code];
    return withFilter(map, state, at, { codes: toggled, isOnly });
  },
  /** Show a category alone, or all again if it is alone. */
  isolateCategory(map, state, at, code) {
    const passing = passingCodes(map.columns[at], state.filters[at]);
    const isAlone = passing.every((passes, other) => passes === (other === code));
    return withFilter(map, state, at, isAlone ? undefined : { codes: [code], isOnly: true });
  },
  /** Set the "low" or "high" end of a range. A new range leaves out the rows with no value. */
  setEnd(map, state, at, end, value) {
    const column = map.columns[at];
    const isOpen = !Number.isFinite(value) || (end === "low" ? value <= column.low : value >= column.high);
    const before = state.filters[at] ?? { low: null, high: null };
    const filter = { ...before, [end]: isOpen ? null : value };
    const keepsMissing = isRange(filter) ? isRange(before) && before.keepsMissing : true;
    return withFilter(map, state, at, { ...filter, keepsMissing });
  },
  toggleMissing(map, state, at) {
    const filter = state.filters[at] ?? { low: null, high: null, keepsMissing: true };
    return withFilter(map, state, at, { ...filter, keepsMissing: !filter.keepsMissing });
  },
  dropFilter: (map, state, at) => withFilter(map, state, at, undefined),

  search: (map, state, query) => ({ ...NEW_LIST, query }),
  addTerm: (map, { query }, term) => ({ ...NEW_LIST, query: withTerm(query, term) }),
  endWord: (map, { query }) => ({ ...NEW_LIST, query: `${query} ` }),
  goToMatch(map, state, step) {
    const { rows } = selectionOf(map, state);
    if (!findMatches(map, state.query) || !rows.length) return {};
    const from = Math.max(rows.indexOf(state.point), Math.min(0, -step));
    const point = rows[(from + step + rows.length) % rows.length];
    const camera = closeTo(map, settled(map, state.camera, state.size), point);
    return { point, opened: point, camera, hover: null, sheet: "panel" };
  },

  toggleDrawing: (map, { isDrawing }) => ({ isDrawing: !isDrawing, sheet: null }),
  trace: (map, state, outline) => ({ outline }),
  enclose(map, { camera, size, outline }) {
    const [{ xs, ys, isInView }, corners] = [screenOf(map, camera, size), cornersOf(outline)];
    const rows = map.allRows.filter((row) => isInView[row] && encloses(corners, xs[row], ys[row]));
    return withRegion({ title: "Selected region", rows });
  },
  selectView(map, { camera, size }) {
    const { isInView } = screenOf(map, camera, size);
    return withRegion({ title: "In view", rows: map.allRows.filter((row) => isInView[row]), isView: true });
  },
  /** List the matches or the region, or without either the points in view. */
  list(map, state) {
    const hasOwn = findMatches(map, state.query) || (state.region && !state.region.isView);
    return hasOwn ? { point: null, sheet: "panel" } : ACTIONS.selectView(map, state);
  },
  selectCluster(map, { camera, size }, depth, code) {
    const level = map.levels[depth];
    const rows = map.allRows.filter((row) => level.codes[row] === code);
    const region = { title: nameOfCode(level, code), rows, depth: depth + 1 };
    return { ...withRegion(region), camera: framing(map, camera, size, rows) };
  },
  dropRegion: () => ({ ...NEW_LIST, region: null }),
  deselect: () => ({ ...withRegion(null), query: "", sheet: null }),
  clear: () => ({ ...ACTIONS.deselect(), filters: {} }),

  listMore: (map, { nListed }) => ({ nListed: nListed + ROWS_AT_ONCE }),
  read: (map, { camera, size }, point) => ({
    point,
    camera: revealing(map, camera, size, point),
    sheet: "panel",
  }),
  readListed: (map, state, row) => ({ ...ACTIONS.read(map, state, row), opened: row }),
  back: () => ({ point: null }),
  /** Read the point at a place, or where there is none put the panel away. */
  tap(map, state, x, y, reach) {
    const point = nearestRow(map, state, x, y, reach);
    return { point, opened: null, outline: null, sheet: point === null ? null : "panel" };
  },
  hover(map, state, x, y) {
    const row = x === undefined ? null : nearestRow(map, state, x, y, 12);
    return { hover: row === null ? null : { row, x, y } };
  },
  toggleSheet: (map, { sheet }, part) => ({ sheet: sheet === part ? null : part }),

  pan: moving(panned),
  drag: (map, ...rest) => moving(map.is3d ? turned : panned)(map, ...rest),
  zoom: moving(zoomed),
  showAll: (map, { camera }) => ({ camera: { ...camera, span: null }, hover: null }),
  showNeighbors: (map, { camera, size, point }) => ({
    camera: zoomed(framing(map, camera, size, [point, ...neighborsOf(map, point)]), size, 0.8),
  }),
  resize: (map, { camera, point }, size) => ({
    size,
    camera: revealing(map, camera, size, point),
    hover: null,
  }),
};

function maskOfFilters(map, filters, but) {
  const isShown = new Uint8Array(map.allRows.length).fill(1);
  for (const [at, filter] of Object.entries(filters)) {
    if (Number(at) === but) continue;
    const [{ codes }, passing] = [map.columns[at], passingCodes(map.columns[at], filter)];
    for (let row = 0; row < codes.length; row++) isShown[row] &= passing[codes[row]];
  }
  return isShown;
}

/**
 * The selection is the rows that pass the filters, match the search and lie in the region. The
 * `candidates` do the last two.
 */
const selectionOf = (map, { filters, query, region }) =>
  select(map, filters, findMatches(map, query), region);
const select = remembered((map, filters, matches, region) => {
  const isShown = maskOfFilters(map, filters);
  const isInRegion = region && maskOf(map, region.rows);
  const found = matches?.rows ?? map.allRows;
  const candidates = region ? found.filter((row) => isInRegion[row]) : found;
  const rows = candidates.filter((row) => isShown[row]);
  return {
    ...{ rows, candidates, isShown, matches, region, filters, isSelected: maskOf(map, rows) },
    isNarrowed: Boolean(matches || region || Object.keys(filters).length),
    nHidden: candidates.length - rows.length,
    nOutside: found.length - candidates.length,
  };
});

/** Count the rows of each code that would be selected but for this column's own filter. */
function countsOf(map, { rows, candidates, filters }, at) {
  const isShown = filters[at] && maskOfFilters(map, filters, at);
  return tally(map.columns[at], isShown ? candidates.filter((row) => isShown[row]) : rows);
}

function nearestRow(map, state, x, y, reach) {
  const [{ xs, ys, isInView }, { isShown }] = [
    screenOf(map, state.camera, state.size),
    selectionOf(map, state),
  ];
  let [best, least] = [null, reach ** 2];
  for (let row = 0; row < xs.length; row++) {
    const distance = (xs[row] - x) ** 2 + (ys[row] - y) ** 2;
    if (distance < least && isInView[row] && isShown[row]) [best, least] = [row, distance];
  }
  return best;
}

/** For each level, the clusters to name: those that the filters have not thinned far more than others. */
const namedClusters = remembered((map, isShown) => {
  const rows = map.allRows.filter((row) => isShown[row]);
  return map.levels.map((level) => {
    const [shown, all] = [tally(level, rows), tally(level, map.allRows)];
    const isLeft = (code) => shown[code] && 2 * shown[code] * isShown.length >= all[code] * rows.length;
    return level.cells
      .flatMap((name, code) => (name && isLeft(code) ? code : []))
      .sort((a, b) => all[b] - all[a]);
  });
});

/** Say how many rows are selected, and where the others that match have gone. */
function countOf(map, { rows, matches, region, isNarrowed, nHidden, nOutside }) {
  if (!isNarrowed) return `${countPoints(rows.length)}.`;
  if (!matches && !region) return `${count(rows.length)} of ${countPoints(map.allRows.length)} shown.`;
  const others = [
    nHidden && `${count(nHidden)} hidden by filters`,
    matches && nOutside && `${count(nOutside)} outside the region`,
  ].filter(Boolean);
  const found = rows.length ? `${count(rows.length)} found` : others.length ? "None shown" : "None found";
  return `${[matches ? found : `${countPoints(rows.length)} selected`, ...others].join("; ")}.`;
}
