// plotly.js draws the points, and gives pan, zoom, hover and the legend. This script adds the
// search, and labels that never overlap, on a canvas above the points.

const MAX_SVG_POINTS = 2000; // Up to here, the page needs no WebGL.
const MAX_LABELS = 400;
const MAX_TRIES = 2000;
const MAX_RINGS = 2000;
const MAX_LABELS_3D = 10;
const CLOSE_SIZE = 6;
const LINE = 14;
const MATCH_COLOR = "#c00000";

const map = JSON.parse(document.getElementById("data").textContent);
const [plot, canvas, search, status] = ["#plot", "#labels", "input", "output"].map((selector) =>
  document.querySelector(selector),
);
const [xs, ys, zs] = map.coordinates;
const allRows = xs.map((_, row) => row);
const className = (row) => map.classes?.names[map.classes.codes[row]];
const nameOf = (row) => map.labels?.[row] || className(row) || "";
const hint = `${xs.length.toLocaleString("en")} points. Drag to ${zs ? "turn" : "pan"}, scroll to zoom.`;

// plotly reads some HTML in its strings.
const asText = (text) => text.replace(/[&<>]/g, (sign) => `&#${sign.charCodeAt(0)};`);
const shorten = (text, length) => {
  const letters = [...text.trim().replace(/\s+/g, " ")];
  return letters.length > length ? letters.slice(0, length - 1).join("") + "…" : letters.join("");
};

// Points

const farSize = Math.max(2.5, Math.min(8, 350 / Math.sqrt(xs.length)));

function hoverText(row) {
  const value = map.values && String(Number(map.values[row]?.toPrecision(6)));
  const lines = [map.labels?.[row], className(row), value].filter(Boolean);
  return lines.map((line) => asText(shorten(line, 120))).join("<br>") || `row ${row}`;
}

function trace(rows, marker, name) {
  const column = (numbers) => rows.map((row) => numbers[row]);
  return {
    type: zs ? "scatter3d" : xs.length > MAX_SVG_POINTS ? "scattergl" : "scatter",
    mode: "markers",
    x: column(xs),
    y: column(ys),
    z: zs && column(zs),
    text: rows.map(hoverText),
    hoverinfo: "text",
    name: asText(shorten(name ?? "", 40)) || " ",
    showlegend: name !== undefined,
    marker: { size: zs ? farSize / 2 : farSize, opacity: 0.8, ...marker },
  };
}

function traces() {
  const { classes, values } = map;
  if (classes?.listed) {
    const rowsOf = (code) => allRows.filter((row) => classes.codes[row] === code);
    return classes.names.map((name, code) =>
      trace(rowsOf(code), { color: classes.colors[code] }, name),
    );
  }
  if (classes) return [trace(allRows, { color: classes.codes.map((code) => classes.colors[code]) })];
  // Dots that say nothing by their colour give way to the labels that lie on them.
  const opacity = map.labels && !zs && xs.length > MAX_LABELS ? 0.3 : 0.8;
  if (!values) return [trace(allRows, { color: map.plainColor, opacity })];
  const known = allRows.filter((row) => values[row] !== null);
  const missing = allRows.filter((row) => values[row] === null);
  const scale = {
    color: known.map((row) => values[row]),
    colorscale: "Viridis",
    colorbar: { title: { text: asText(map.legendTitle), side: "right" }, len: 0.7, thickness: 14 },
  };
  return [trace(missing, { color: map.missingColor }), trace(known, scale)];
}

const isShown = (row) =>
  !map.classes?.listed || plot.data[map.classes.codes[row]].visible !== "legendonly";

// Small dots get lost in a close view. There are only two sizes, since a change redraws them all.
function resizeDots() {
  const [[left, right], [bottom, top]] = [plot.layout.xaxis.range, plot.layout.yaxis.range];
  const inView = allRows.filter(
    (row) => xs[row] >= left && xs[row] <= right && ys[row] >= bottom && ys[row] <= top,
  );
  const size = inView.length <= MAX_SVG_POINTS ? Math.max(farSize, CLOSE_SIZE) : farSize;
  if (size !== plot.data[0].marker.size) Plotly.restyle(plot, { "marker.size": size });
}

// Labels

function drawLabels([left, right], [bottom, top]) {
  const area = plot.querySelector(".nsewdrag").getBoundingClientRect();
  const { width, height } = area;
  const origin = plot.getBoundingClientRect();
  canvas.style.cssText = `left: ${area.left - origin.left}px; top: ${area.top - origin.top}px;
    width: ${width}px; height: ${height}px`;
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  Object.assign(pen, { font: "12px system-ui, sans-serif", textBaseline: "top", lineJoin: "round" });

  function* inView(rows, limit) {
    for (const row of rows) {
      const x = ((xs[row] - left) / (right - left)) * width;
      const y = ((top - ys[row]) / (top - bottom)) * height;
      if (x < 0 || x > width || y < 0 || y > height || !isShown(row)) continue;
      if (limit-- === 0) return;
      yield [row, x, y];
    }
  }

  const boxes = [];
  const written = new Set();
  const isFree = (x, y, length) =>
    x >= 0 && y >= 0 && x + length <= width && y + LINE <= height &&
    boxes.every((box) => x > box.x + box.length || x + length < box.x || Math.abs(y - box.y) >= LINE);

  function write(rows, color) {
    // Labels would hide the shape of a large map, so it gets fewer.
    const most = xs.length > 10 * MAX_SVG_POINTS ? MAX_LABELS / 4 : MAX_LABELS;
    Object.assign(pen, { fillStyle: color, strokeStyle: "#fff", lineWidth: 3 });
    for (const [row, x, y] of inView(rows, MAX_TRIES)) {
      if (boxes.length >= most) return;
      if (!map.labels?.[row] || written.has(row)) continue;
      const text = shorten(map.labels[row], 40);
      const length = pen.measureText(text).width + 4;
      const spot = [
        [x + 7, y - LINE / 2],
        [x - 5 - length, y - LINE / 2],
        [x - length / 2, y - 5 - LINE],
        [x - length / 2, y + 6],
      ].find((corner) => isFree(...corner, length));
      if (!spot) continue;
      pen.strokeText(text, ...spot);
      pen.fillText(text, ...spot);
      boxes.push({ x: spot[0], y: spot[1], length });
      written.add(row);
    }
  }

  Object.assign(pen, { strokeStyle: MATCH_COLOR, lineWidth: 2 });
  for (const [, x, y] of inView(matches, MAX_RINGS)) {
    pen.beginPath();
    pen.arc(x, y, 6, 0, 2 * Math.PI);
    pen.stroke();
  }
  write(matches.slice(current, current + 1), MATCH_COLOR);
  write(matches, MATCH_COLOR);
  write(labelledRows, matches.length ? "#767676" : "#222");
}

// While a drag lasts, plotly reports the ranges only in its events.
function redraw(change = {}) {
  const range = (axis) =>
    plot.layout[axis].range.map((end, side) => change[`${axis}.range[${side}]`] ?? end);
  drawLabels(range("xaxis"), range("yaxis"));
}

// Search

const labelledRows = allRows.filter((row) => map.labels?.[row]);
const fold = (text) => text.normalize("NFC").toLowerCase();
let foldedNames;
let matches = [];
let current = -1;

function find() {
  foldedNames ??= allRows.map((row) => fold(nameOf(row)));
  const query = fold(search.value.trim());
  const found = allRows.filter((row) => query && foldedNames[row].includes(query) && isShown(row));
  const rank = (row) => (foldedNames[row] === query ? 0 : foldedNames[row].startsWith(query) ? 1 : 2);
  matches = found.sort((a, b) => rank(a) - rank(b));
  current = -1;
  const count = `${matches.length.toLocaleString("en")} found.`;
  status.value = !query ? hint : matches.length ? `${count} Enter goes to the next.` : "None found.";
  if (zs) annotate(matches.slice(0, MAX_LABELS_3D));
  else redraw();
}

function goToNext() {
  if (!matches.length) return;
  current = (current + 1) % matches.length;
  const row = matches[current];
  status.value = `${current + 1} of ${matches.length.toLocaleString("en")}: ${nameOf(row)}`;
  if (zs) return annotate([row]);
  // Zoom until about a hundred points are in view.
  const distances = Float64Array.from(xs, (x, other) => Math.hypot(x - xs[row], ys[other] - ys[row]));
  const reach = distances.sort()[Math.min(60, xs.length - 1)] || distances.at(-1) || 1;
  Plotly.relayout(plot, {
    "xaxis.range": [xs[row] - reach, xs[row] + reach],
    "yaxis.range": [ys[row] - reach, ys[row] + reach],
  });
}

function annotate(rows) {
  const annotations = rows.map((row) => ({
    ...{ x: xs[row], y: ys[row], z: zs[row] },
    ...{ text: asText(shorten(nameOf(row), 40)), bgcolor: "#fff", font: { color: MATCH_COLOR } },
  }));
  Plotly.relayout(plot, { "scene.annotations": annotations });
}

// The page

document.title = document.querySelector("h1").textContent = map.title;
status.value = hint;
search.hidden = !map.labels && !map.classes;
const bare = () => ({ title: { text: "" }, showticklabels: false, showspikes: false, zeroline: false });
await Plotly.newPlot(
  plot,
  traces(),
  {
    margin: { l: 0, r: 0, t: 0, b: 0 },
    dragmode: zs ? "orbit" : "pan",
    hovermode: "closest",
    hoverlabel: { bgcolor: "#fff", align: "left" },
    showlegend: Boolean(map.classes?.listed),
    legend: { title: { text: asText(map.legendTitle) }, itemsizing: "constant", y: 0.5 },
    ...(zs
      ? { scene: { xaxis: bare(), yaxis: bare(), zaxis: bare(), aspectmode: "data" } }
      : { xaxis: { visible: false }, yaxis: { visible: false, scaleanchor: "x" } }),
  },
  {
    responsive: true,
    scrollZoom: true,
    doubleClick: "autosize",
    displaylogo: false,
    displayModeBar: true,
    modeBarButtons: [zs ? ["resetCameraDefault3d"] : ["zoomIn2d", "zoomOut2d", "autoScale2d"]],
  },
);
if (!zs) {
  plot.querySelector(".hoverlayer").ownerSVGElement.before(canvas); // Under the tooltips.
  plot.on("plotly_relayout", resizeDots);
  plot.on("plotly_afterplot", () => redraw());
  plot.on("plotly_relayout", () => redraw());
  plot.on("plotly_relayouting", redraw);
  redraw();
}
plot.on("plotly_restyle", ([change]) => "visible" in change && find());
search.addEventListener("input", find);
search.addEventListener("keydown", (event) => event.key === "Enter" && goToNext());
document.body.dataset.ready = "";
