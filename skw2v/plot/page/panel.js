// The panel beside the map: its clusters, the rows that are selected, or one point in full.

const N_TELLING_WORDS = 12;
const N_COMPARED = 6; // Further columns are folded away.
const WORK_SLICE = 20; // Milliseconds

function panelView(map, act) {
  const [listBox, pointBox] = [byId("selection"), byId("point")];
  const tellingWords = map.words && new TellingWords(map);
  if (tellingWords) setTimeout(() => inSlices(tellingWords.readAhead()));
  const swatchOf = (column, row) => swatch(column?.colors[column.codes[row]]);

  const listOf = remembered((selection) => {
    const list = element("ul", { id: "rows" });
    const more = button("Show more", () => {
      const first = list.children.length;
      act("listMore");
      list.children[first].firstChild.focus();
    });
    const parts = selection.isNarrowed
      ? summary(map, act, selection, tellingWords)
      : overview(map, act, selection);
    refill(listBox, selection.isNarrowed ? [...parts, list, more] : parts);
    listBox.scrollTop = 0;
    return { list, more };
  });
  const emptied = remembered((list) => list.replaceChildren());
  const drawList = (selection, column, nListed) => {
    const { list, more } = listOf(selection);
    emptied(list, column);
    const item = (row) =>
      listItem(shorten(nameOf(map, row), 200), () => act("readListed", row), swatchOf(column, row));
    list.append(...selection.rows.slice(list.children.length, nListed).map(item));
    more.hidden = nListed >= selection.rows.length;
    return list;
  };
  const drawPoint = remembered((row, column, selection) => {
    refill(
      pointBox,
      pointParts(map, act, row, selection, (other) => swatchOf(column, other)),
    );
    pointBox.scrollTop = 0;
  });

  return (state) => {
    const [selection, column] = [selectionOf(map, state), map.columns[state.colorBy]];
    const list = drawList(selection, column, state.nListed);
    const isReading = state.point !== null;
    if (isReading) drawPoint(state.point, column, selection);
    if (isReading === !pointBox.hidden) return;
    // The list stays in its place under the point, and so keeps how far it is scrolled.
    const hadFocus = byId("panel").contains(document.activeElement);
    pointBox.hidden = !isReading;
    listBox.style.visibility = isReading ? "hidden" : "";
    const opened = list.children[selection.rows.indexOf(state.opened)]?.firstChild;
    if (hadFocus) (isReading ? pointBox : (opened ?? listBox)).focus({ preventScroll: true });
  };
}

const heading = (text) => element("h3", {}, text);

function overview(map, act, { rows }) {
  const clusters = clusterList(map, act, 0, rows);
  const hint =
    "Click a point to read it. Search, filter or select a region to list its points and save them.";
  return [clusters && element("h2", {}, "Clusters"), clusters, minor(hint, "p")];
}

function clusterList(map, act, depth, rows) {
  const level = map.levels[depth];
  if (!level) return null;
  const sizes = tally(level, rows);
  const codes = [...sizes.keys()].filter((code) => sizes[code]);
  codes.sort((a, b) => level.isMissing[a] - level.isMissing[b] || sizes[b] - sizes[a]);
  const item = (code) =>
    listItem(
      nameOfCode(level, code),
      () => act("selectCluster", depth, code),
      null,
      minor(count(sizes[code])),
    );
  return element("ul", { id: "clusters" }, ...codes.slice(0, MAX_LISTED_CATEGORIES).map(item));
}

function summary(map, act, selection, tellingWords) {
  const { rows, region, matches } = selection;
  const nWhole = matches ? rows.filter((row) => matches.isWhole[row]).length : 0;
  const wholeOnly = () => act("endWord");
  const clusters = clusterList(map, act, region?.depth ?? 0, rows);
  const hasParts = clusters?.children.length > 1;
  const differences = compare(map, rows).map(differenceItem);
  const folded = (title, list) => element("details", {}, element("summary", {}, title), list);
  return [
    element(
      "div",
      { className: "head top" },
      element("h2", { dir: "auto" }, region?.title ?? (matches ? "Matches" : "Filtered")),
      rows.length && button("Save as CSV", () => download(csvOf(map, rows))),
    ),
    minor(countOf(map, selection), "p"),
    nWhole &&
      nWhole < rows.length &&
      button(`Only the ${count(nWhole)} with the whole word`, wholeOnly, "link"),
    tellingWords && rows.length && wordsBox(tellingWords, selection, act),
    differences.length && heading(`Against the other ${count(map.allRows.length - rows.length)}`),
    element("ul", { className: "differences" }, ...differences.slice(0, N_COMPARED)),
    differences.length > N_COMPARED &&
      folded(
        "The other columns",
        element("ul", { className: "differences" }, ...differences.slice(N_COMPARED)),
      ),
    hasParts && region?.depth && heading("Clusters within it"),
    hasParts && (region?.depth ? clusters : folded(`In ${clusters.children.length} clusters`, clusters)),
    rows.length && heading(map.words ? "Texts" : "Points"),
  ];
}

function differenceItem({ name, category, text, places }) {
  const marks = places.map((place, side) => {
    const style = `left: ${100 * place}%`;
    return Number.isFinite(place) && element("span", { className: side ? "theirs" : "ours", style });
  });
  const line = element("div", { className: "line", ariaHidden: "true" }, ...marks.reverse());
  const [ours, theirs] = text
    .split(/ (?=against)/)
    .map((half) => element("span", { className: "half" }, half));
  const parts = [
    usersText(shorten(name, 60), "name"),
    " ",
    category && usersText(shorten(category, 60)),
    category && " ",
  ];
  return element("li", {}, element("div", {}, ...parts, ours, " ", theirs), line);
}

/** Run a generator in slices, between which the page responds. Give up once it is not wanted. */
function inSlices(steps, finish, isWanted = () => true) {
  let step;
  for (const end = performance.now() + WORK_SLICE; !step?.done; step = steps.next()) {
    if (performance.now() > end) return setTimeout(() => isWanted() && inSlices(steps, finish, isWanted));
  }
  finish?.(step.value);
}

function wordsBox(tellingWords, { isSelected }, act) {
  const box = element("div", { id: "words", ariaBusy: "true" });
  const fill = (words) => {
    if (words.length) box.append(heading("Telling words"));
    box.append(...words.map((word) => button(word, () => act("addTerm", word))));
    box.removeAttribute("aria-busy");
  };
  inSlices(tellingWords.of(isSelected, N_TELLING_WORDS), fill, () => box.isConnected);
  return box;
}

function pointParts(map, act, row, { isNarrowed, isShown }, swatchOf) {
  const clusters = new Set(map.levels.map((level) => cellOf(level, row)).filter(Boolean));
  const entries = map.columns
    .filter(({ role }) => role !== "cluster")
    .map((each) => [each.name, cellOf(each, row)]);
  if (clusters.size) entries.push(["in clusters", [...clusters].join(" › ")]);
  const neighbors = neighborsOf(map, row).map((other, rank) => {
    const mark = element("span", { className: "rank" }, String(rank + 1));
    const after = isShown[other] ? swatchOf(other) : minor("hidden");
    return listItem(shorten(nameOf(map, other), 200), () => act("read", other), mark, after);
  });
  const back = button(isNarrowed ? "Back to the list" : "Back", () => act("back"));
  const show = button("Zoom to them", () => act("showNeighbors"), "link");
  return [
    element("div", { className: "head top" }, back, minor(`row ${row}`)),
    map.labels?.[row] && element("p", { id: "label", dir: "auto" }, map.labels[row]),
    map.texts?.[row] && element("p", { id: "text", dir: "auto" }, map.texts[row]),
    element(
      "dl",
      {},
      ...entries.flatMap(([name, cell]) => [element("dt", {}, usersText(name)), element("dd", {}, cell)]),
    ),
    neighbors.length && element("div", { className: "head" }, heading("Nearest in the data"), show),
    element("ul", { id: "neighbors" }, ...neighbors),
  ];
}

function download(table) {
  const href = URL.createObjectURL(new Blob([table], { type: "text/csv" }));
  element("a", { href, download: "selection.csv" }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** Say what a point is, beside the pointer and within the map. */
function tooltipView(map, tooltip) {
  const draw = remembered((hover, column, size) => {
    tooltip.hidden = !hover;
    if (!hover) return;
    const { row, x, y } = hover;
    const line = (text, className) => text && element("div", { dir: "auto", className }, text);
    const lines = [
      line(shorten(map.labels?.[row] ?? "", 3000), "label"),
      line(shorten(map.texts?.[row] ?? "", 600), "text"),
      line(column && shorten(nameOfCode(column, column.codes[row]), 200), "minor"),
    ].filter(Boolean);
    tooltip.replaceChildren(...(lines.length ? lines : [`row ${row}`]));
    tooltip.classList.toggle("long", tooltip.textContent.length > 1000);
    const place = (at, length, whole) =>
      at + 14 + length <= whole ? at + 14 : Math.max(0, at - 14 - length);
    tooltip.style.left = `${place(x, tooltip.offsetWidth, size.width)}px`;
    tooltip.style.top = `${place(y, tooltip.offsetHeight, size.height)}px`;
  });
  return (state) => draw(state.hover, map.columns[state.colorBy], state.size);
}
