// Puts the page together, and keeps what is selected. plotly.js draws the points, and in a flat
// map pans and zooms them with the mouse.

const byId = (id) => document.getElementById(id);
const [area, search, status] = [byId("map"), byId("search"), document.querySelector("output")];
const isTouch = matchMedia("(pointer: coarse)").matches;
const hint = `${countPoints(xs.length)}. Drag to ${zs ? "turn" : "pan"}, ${isTouch ? "pinch" : "scroll"} to zoom.`;

let selection = null; // Its rows and its title; `chosen` has those of hidden classes too.
let resizing;

const scatter = new Scatter(byId("plot"));
const view = new (zs ? SolidView : FlatView)(byId("plot"), () => {
  byId("tooltip").hidden = true;
  overlay.draw();
  clearTimeout(resizing);
  resizing = setTimeout(resizeDots, 400);
});
const overlay = new Overlay(byId("labels"), view, scatter, [byId("zoom"), status]);
const panel = new Panel(byId("panel"), {
  selectCluster(depth, cluster) {
    const level = map.clusters[depth];
    const rows = allRows.filter((row) => clusterOf(level, row) === cluster);
    select(rows, { title: level.names[cluster] || "A cluster", depth: depth + 1 });
    view.fit(rows);
  },
  read(row) {
    read(row);
    if (!view.rowsWhere(undefined, [row]).length) view.goTo(row);
  },
  search(word) {
    search.value = word;
    runSearch();
  },
  back: () => show(selection),
  clear,
});

// A redraw in the middle of a drag would end it.
function resizeDots() {
  if (document.querySelector(".dragcover")) resizing = setTimeout(resizeDots, 400);
  else if (scatter.resize(view.rowsWhere().length)) overlay.draw();
}

function show(newSelection) {
  selection = newSelection;
  Object.assign(overlay, { marked: selection?.rows.length ? selection.rows : null, current: undefined });
  if (selection) panel.showRows(selection);
  else panel.showOverview();
  const size = selection?.rows.length;
  if (!selection) status.value = hint;
  else if (!selection.isSearch) status.value = `${countPoints(size)} selected.`;
  else status.value = size ? `${count(size)} found. Enter goes to the next.` : "None found.";
  overlay.draw();
}

function select(chosen, about) {
  search.value = "";
  setLasso(false);
  show({ ...about, chosen, rows: chosen.filter(isShown) });
  setSheet("panel");
}

function clear() {
  search.value = "";
  setLasso(false);
  show(null);
  setSheet("");
}

function read(row) {
  overlay.current = row;
  overlay.draw();
  panel.showPoint(row, Boolean(selection));
  setSheet("panel");
}

function runSearch() {
  const rows = find(search.value);
  show(rows && { rows, title: search.value.trim(), isSearch: true });
}

function goToMatch(step) {
  if (!selection?.isSearch || !selection.rows.length) return;
  const { rows } = selection;
  const from = rows.indexOf(overlay.current);
  const place = (Math.max(from, Math.min(0, -step)) + step + rows.length) % rows.length;
  const name = element("bdi", {}, shorten(nameOf(rows[place]), 80));
  status.replaceChildren(`${count(place + 1)} of ${count(rows.length)}: `, name);
  read(rows[place]);
  view.goTo(rows[place]);
}

function setLasso(isOn) {
  byId("lasso").setAttribute("aria-pressed", area.classList.toggle("selecting", isOn));
}

/** Choose what a small window shows over the map: "legend" and all below it, "panel" or "". */
function setSheet(part) {
  byId("side").dataset.sheet = part;
  byId("sheet").setAttribute("aria-expanded", part === "legend");
}

const listView = () => select(view.rowsWhere(), { title: "In view" });

document.title = document.querySelector("h1").textContent = map.title;
search.hidden = !map.labels && !map.texts && !map.classes && !map.columns.length;
drawLegend(byId("legend"), () => {
  scatter.update();
  overlay.countClusters();
  if (selection?.isSearch) runSearch();
  else show(selection && { ...selection, rows: selection.chosen.filter(isShown) });
});
await scatter.draw({ ...view.layout(), width: view.width, height: view.height });
view.listen();
show(null);

addControls(area, view, {
  point: (row, x, y) => showTooltip(byId("tooltip"), row, x, y),
  read(row) {
    if (row !== undefined) return read(row);
    if (overlay.current !== undefined) show(selection);
    setSheet("");
  },
  trace(outline) {
    overlay.outline = outline;
    overlay.draw();
  },
  enclose: (rows) => select(rows, { title: "Selected region" }),
  listView,
});
search.addEventListener("input", runSearch);
search.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && !event.isComposing) goToMatch(event.shiftKey ? -1 : 1);
});
addEventListener("keydown", (event) => event.key === "Escape" && clear());
byId("lasso").onclick = () => {
  setLasso(!area.classList.contains("selecting"));
  if (area.classList.contains("selecting")) status.value = "Draw around the points to select.";
  else show(selection);
  setSheet("");
};
byId("list").onclick = listView;
byId("sheet").onclick = () => setSheet(byId("side").dataset.sheet === "legend" ? "" : "legend");
byId("closer").onclick = () => view.zoom(ZOOM_STEP);
byId("farther").onclick = () => view.zoom(1 / ZOOM_STEP);
byId("whole").onclick = () => view.fit(allRows);
if (search.value) runSearch(); // It was typed while the points were being drawn.
document.body.dataset.ready = "";
