// Puts the page together. An event becomes an action, which gives the next state, which is drawn.

const stored = JSON.parse(byId("data").textContent);
const map = readMap({ ...stored, columns: await Promise.all(stored.columns.map(inflated)) });
const [area, search, status] = [byId("map"), byId("search"), document.querySelector("output")];
const isTouch = matchMedia("(pointer: coarse)").matches;

document.title = document.querySelector("h1").textContent = map.title;
const hasColumns = map.columns.some(({ role }) => role === "given");
search.hidden = !map.labels && !map.texts && !hasColumns;
document.body.classList.toggle("plain", !hasColumns);
byId("options").hidden = byId("sheet").hidden = !map.columns.length;

// A frame that is hidden has no size.
const measure = () => ({ width: Math.max(area.clientWidth, 1), height: Math.max(area.clientHeight, 1) });
let state = { ...firstState(map, measure()), query: search.value };
let frame;

const drawStatus = remembered((selection, point, isDrawing) => {
  const { rows, matches, isNarrowed } = selection;
  const place = matches ? rows.indexOf(point) : -1;
  const moves = ` Drag to ${map.is3d ? "turn" : "pan"}, ${isTouch ? "pinch" : "scroll"} to zoom.`;
  const hint = !isNarrowed ? moves : matches && rows.length ? " Enter goes to the next." : "";
  if (isDrawing) status.value = "Draw around the points to select.";
  else if (place < 0)
    status.replaceChildren(countOf(map, selection), element("span", { className: "hint" }, hint));
  else
    status.replaceChildren(
      `${count(place + 1)} of ${count(rows.length)}: `,
      usersText(shorten(nameOf(map, point), 80)),
    );
});

function frameView(state) {
  if (search.value !== state.query) search.value = state.query;
  document.body.dataset.sheet = state.sheet ?? "";
  area.classList.toggle("drawing", state.isDrawing);
  byId("lasso").setAttribute("aria-pressed", state.isDrawing);
  byId("sheet").setAttribute("aria-expanded", state.sheet === "filters");
  drawStatus(selectionOf(map, state), state.point, state.isDrawing);
}

const views = [
  frameView,
  ...[filtersView, activeView, panelView].map((view) => view(map, act)),
  tooltipView(map, byId("tooltip")),
];
const canvases = [
  scatterView(map, byId("points")),
  overlayView(map, byId("labels"), [byId("active"), byId("zoom"), status]),
];

function act(action, ...details) {
  state = next(map, state, action, ...details);
  for (const draw of views) draw(state);
  // Of the many moves that keys and fingers make, a frame draws the last.
  frame ||= requestAnimationFrame(paint);
}

function paint() {
  cancelAnimationFrame(frame);
  frame = 0;
  for (const draw of canvases) draw(state);
}

addControls(area, act, () => state);
search.addEventListener("input", () => act("search", search.value));
search.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && !event.isComposing) act("goToMatch", event.shiftKey ? -1 : 1);
});
addEventListener("keydown", (event) => event.key === "Escape" && act("deselect"));
byId("lasso").onclick = () => act("toggleDrawing");
byId("list").onclick = () => {
  act("list");
  byId("selection").focus();
  // On a phone, the summary would fill the sheet.
  [...(byId("rows")?.children ?? [])].slice(0, 3).at(-1)?.scrollIntoView({ block: "nearest" });
};
byId("sheet").onclick = () => act("toggleSheet", "filters");
byId("close").onclick = () => {
  act("toggleSheet", state.sheet);
  area.focus({ focusVisible: false });
};
byId("closer").onclick = () => act("zoom", ZOOM_STEP);
byId("farther").onclick = () => act("zoom", 1 / ZOOM_STEP);
byId("whole").onclick = () => act("showAll");

// This comes just before the browser paints, which would stretch the old picture.
function fitWindow() {
  const size = measure();
  if (size.width !== state.size.width || size.height !== state.size.height) act("resize", size);
  paint();
}
for (const draw of views) draw(state);
fitWindow();
new ResizeObserver(fitWindow).observe(area);
document.body.dataset.ready = "";
