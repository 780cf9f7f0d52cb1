// The canvas above the points: the names of clusters, labels that never overlap, and what is marked.

const MAX_LABELS = 400;
const MAX_TRIES = 2000;
const MAX_RINGS = 200;
const MAX_TEXT_LABELS = 200; // Texts are written beside their points once so few are in view.
const NAME_ROOM = 140; // A name needs a square of this side for the map to stay readable.
const NAME_LINE_LENGTH = 20;
const MATCH_COLOR = "#c00000";
// The first letter decides, as it does for dir="auto".
const RIGHT_TO_LEFT = /^\P{L}*[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\u{10800}-\u{10fff}\u{1e800}-\u{1efff}]/u;

class Overlay {
  marked = null; // The rows that stand out, or null if all do.
  current; // The row that is being read.
  outline = null; // The region that is being drawn.

  /** `covers` are the elements that lie on the map, under which nothing is written. */
  constructor(canvas, view, scatter, covers) {
    Object.assign(this, { canvas, view, scatter, covers, pen: canvas.getContext("2d") });
    this.labelled = allRows.filter((row) => map.labels?.[row]);
    this.countClusters();
  }

  /** Find the clusters that are left to name: those that mostly are not hidden. */
  countClusters() {
    this.named = map.clusters.map((level) => {
      const balance = level.names.map(() => 0);
      for (const row of allRows) balance[clusterOf(level, row)] += isShown(row) ? 1 : -1;
      return level.names.flatMap((name, cluster) => (name && balance[cluster] >= 0 ? [cluster] : []));
    });
  }

  draw() {
    const { canvas, view, pen } = this;
    canvas.width = view.width * devicePixelRatio;
    canvas.height = view.height * devicePixelRatio;
    pen.scale(devicePixelRatio, devicePixelRatio);
    Object.assign(pen, { textAlign: "center", textBaseline: "middle", lineJoin: "round" });
    this.boxes = this.covers.map(boxOf);
    this.written = new Set();
    const current = this.current === undefined ? [] : [this.current];
    const marked = this.marked ?? [];
    if (this.marked) this.veilAllBut(marked);
    const markedInView = view.rowsWhere(undefined, marked);
    const areFew = markedInView.length <= MAX_RINGS;
    if (areFew) this.ring(markedInView, 6, 1.2);
    this.ring(current, 9, 3);
    this.writeLabels(current, MATCH_COLOR);
    if (areFew && map.labels) this.writeLabels(markedInView, MATCH_COLOR);
    this.writeNames();
    if (map.labels) {
      this.writeLabels(markedInView, "#222");
      this.writeLabels(this.labelled, this.marked ? "#767676" : "#222");
    } else if (map.texts) {
      const rows = [];
      view.each(allRows, (row) => rows.push(row) <= MAX_TEXT_LABELS);
      if (rows.length <= MAX_TEXT_LABELS) this.writeLabels(rows, "#555");
    }
    if (this.outline) {
      Object.assign(pen, { strokeStyle: "#1a5fb4", fillStyle: "#1a5fb422", lineWidth: 1.5 });
      pen.fill(this.outline);
      pen.stroke(this.outline);
    }
  }

  // To fade the other points in plotly would take as long as to draw the map afresh.
  veilAllBut(rows) {
    const { pen, view } = this;
    const side = this.scatter.size + 1;
    pen.fillStyle = "#ffffffc8";
    pen.fillRect(0, 0, view.width, view.height);
    Object.assign(pen, { fillStyle: "#000", globalCompositeOperation: "destination-out" });
    view.each(rows, (_, x, y) => {
      if (side < 5) return pen.clearRect(x - side / 2, y - side / 2, side, side); // Much faster.
      pen.beginPath();
      pen.arc(x, y, side / 2, 0, 2 * Math.PI);
      pen.fill();
    });
    pen.globalCompositeOperation = "source-over";
  }

  ring(rows, radius, lineWidth) {
    const { pen } = this;
    Object.assign(pen, { strokeStyle: MATCH_COLOR, lineWidth });
    this.view.each(rows, (_, x, y) => {
      pen.beginPath();
      pen.arc(x, y, radius, 0, 2 * Math.PI);
      pen.stroke();
    });
  }

  /** Name the clusters of the finest level that has room, and those of the level above it. */
  writeNames() {
    const { view, pen } = this;
    const project = view.projection();
    const levels = map.clusters.map((level, depth) =>
      this.named[depth]
        .map((cluster) => [level.names[cluster], ...project(...level.centres[cluster])])
        .filter(([, x, y]) => view.holds(x, y)),
    );
    const most = (view.width * view.height) / NAME_ROOM ** 2;
    const finest = Math.max(0, levels.findLastIndex((names) => names.length <= most));
    const coarser = new Set();
    levels.slice(Math.max(0, finest - 1), finest + 1).forEach((names, isFiner) => {
      const size = (isFiner ? 13 : 17) - (Math.min(view.width, view.height) < 500 ? 3 - isFiner : 0);
      pen.font = `bold ${size}px system-ui, sans-serif`;
      for (const [name, x, y] of names) {
        if (isFiner && coarser.has(name)) continue;
        const lines = wrap(name);
        const width = Math.max(...lines.map((line) => pen.measureText(line).width)) + size;
        const height = (1.15 * lines.length + 0.4) * size;
        const within = (at, length, whole) => Math.max(length / 2, Math.min(at, whole - length / 2));
        const spots = [0, -0.5, 0.5, -1, 1].map((shift) => [
          within(x, width, view.width),
          within(y + shift * height, height, view.height),
        ]);
        this.write(lines, spots, width, height, size, isFiner ? "#2c3a55" : "#111");
        if (!isFiner) coarser.add(name);
      }
    });
  }

  writeLabels(rows, color) {
    // Labels would hide the shape of a large map, or of one in depth, so it gets fewer.
    const most = zs || xs.length > 10 * MAX_SVG_POINTS ? MAX_LABELS / 4 : MAX_LABELS;
    let tries = MAX_TRIES;
    this.pen.font = "12px system-ui, sans-serif";
    this.view.each(rows, (row, x, y) => {
      if (this.written.size >= most || !tries--) return false;
      const label = map.labels?.[row] || (map.labels ? "" : map.texts?.[row]);
      if (!label || this.written.has(row)) return true;
      const text = shorten(label, 40);
      const width = this.pen.measureText(text).width + 4;
      const gap = row === this.current ? 11 : 6;
      const [across, up] = [gap + width / 2, gap + 7];
      const spots = [[x + across, y], [x - across, y], [x, y - up], [x, y + up]];
      if (this.write([text], spots, width, 14, 12, color)) this.written.add(row);
      return true;
    });
  }

  /** Write lines about the first of the spots that is free. Tell whether one was. */
  write(lines, spots, width, height, size, color) {
    const { pen, view, boxes } = this;
    const isFree = ([x, y]) =>
      Math.abs(2 * x - view.width) + width <= view.width + 1 &&
      Math.abs(2 * y - view.height) + height <= view.height + 1 &&
      boxes.every(
        (box) =>
          2 * Math.abs(x - box.x) >= width + box.width || 2 * Math.abs(y - box.y) >= height + box.height,
      );
    const spot = spots.find(isFree);
    if (!spot) return false;
    const [x, y] = spot;
    boxes.push({ x, y, width, height });
    pen.direction = RIGHT_TO_LEFT.test(lines[0]) ? "rtl" : "ltr";
    Object.assign(pen, { fillStyle: color, strokeStyle: "#fff", lineWidth: size / 3 });
    lines.forEach((line, place) => {
      const at = y + 1.15 * size * (place - (lines.length - 1) / 2);
      pen.strokeText(line, x, at);
      pen.fillText(line, x, at);
    });
    return true;
  }
}

function boxOf({ offsetLeft, offsetTop, offsetWidth: width, offsetHeight: height }) {
  return { x: offsetLeft + width / 2, y: offsetTop + height / 2, width, height };
}

/** Break a name into lines, between its phrases. */
function wrap(name) {
  const lines = [];
  for (const phrase of name.split(", ").map((each) => shorten(each, 40))) {
    const fits = lines.length && lines.at(-1).length + phrase.length < NAME_LINE_LENGTH;
    lines.push(fits ? `${lines.pop()}, ${phrase}` : phrase);
  }
  return lines.map((line, place) => (place < lines.length - 1 ? `${line},` : line));
}
