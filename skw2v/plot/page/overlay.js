// The canvas above the points: the names of clusters, labels that never overlap, and what is marked.

const MAX_LABELS = 400;
const MAX_TRIES = 2000;
const MAX_RINGS = 200;
const TEXT_ROOM = 80; // Texts are written once each point in view has a square of this side.
const NAME_ROOM = 160; // A name needs a square of this side for the map to stay readable.
const NAME_LINE_LENGTH = 20;
const [INK, MATCH_COLOR, ACCENT] = ["#16202e", "#c00000", "#1a5fb4"];
// The first letter decides, as it does for dir="auto".
const RIGHT_TO_LEFT =
  /^\P{L}*[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\u{10800}-\u{10fff}\u{1e800}-\u{1efff}]/u;

/** `covers` are the elements that lie on the map, under which nothing is written. */
function overlayView(map, canvas, covers) {
  const draw = remembered((...inputs) => new Overlay(map, canvas, covers).draw(...inputs));
  return (state) => {
    const screen = screenOf(map, state.camera, state.size);
    draw(
      screen,
      state.size,
      selectionOf(map, state),
      state.point,
      state.outline,
      state.isDrawing,
      devicePixelRatio,
    );
  };
}

/** One drawing, and the room that it has used so far. */
class Overlay {
  written = new Set();

  constructor(map, canvas, covers) {
    Object.assign(this, { map, canvas, pen: canvas.getContext("2d"), boxes: covers.map(boxOf) });
  }

  draw(screen, size, { rows, isShown, isSelected, matches }, point, outline) {
    const { map, canvas, pen } = Object.assign(this, { screen, size });
    canvas.width = size.width * devicePixelRatio;
    canvas.height = size.height * devicePixelRatio;
    pen.scale(devicePixelRatio, devicePixelRatio);
    Object.assign(pen, { textAlign: "center", textBaseline: "middle", lineJoin: "round" });

    const selected = rows.filter((row) => screen.isInView[row]);
    const ringed = matches && selected.length <= MAX_RINGS ? selected : [];
    const areWords = map.labels && !map.areLabelsTexts;
    for (const row of ringed) this.ring(row, 6, MATCH_COLOR, 1.2);
    if (point !== null) {
      const neighbors = neighborsOf(map, point);
      this.link(point, neighbors);
      this.writeLabels([point], INK, 12);
      if (areWords) this.writeLabels(neighbors, ACCENT, 10);
    }
    if (areWords) this.writeLabels(ringed, MATCH_COLOR);
    this.writeNames(namedClusters(map, isShown));
    const inView = map.allRows.filter((row) => screen.isInView[row] && isShown[row]);
    if (areWords || inView.length * TEXT_ROOM ** 2 <= size.width * size.height) {
      this.writeLabels(selected, areWords ? "#222" : "#4a5361");
      this.writeLabels(
        inView.filter((row) => !isSelected[row]),
        "#8a919c",
      );
    }
    if (outline) {
      const path = new Path2D(`M${cornersOf(outline).join("L")}Z`);
      Object.assign(pen, { strokeStyle: ACCENT, fillStyle: `${ACCENT}22`, lineWidth: 1.5 });
      pen.fill(path);
      pen.stroke(path);
    }
  }

  ring(row, radius, strokeStyle, lineWidth) {
    const { pen, screen } = this;
    Object.assign(pen, { strokeStyle, lineWidth });
    pen.beginPath();
    pen.arc(screen.xs[row], screen.ys[row], radius, 0, 2 * Math.PI);
    pen.stroke();
  }

  /** Join a point to its nearest in the data, each with its rank. A long line is the map's fault. */
  link(point, neighbors) {
    const { pen, screen } = this;
    const { xs, ys } = screen;
    Object.assign(pen, {
      strokeStyle: `${ACCENT}aa`,
      lineWidth: 1.2,
      font: "600 10px system-ui, sans-serif",
    });
    pen.stroke(
      new Path2D(neighbors.map((row) => `M${xs[point]},${ys[point]}L${xs[row]},${ys[row]}`).join("")),
    );
    for (const [rank, row] of [...neighbors.entries()].reverse()) {
      this.ring(row, 7.5, "#fff", 2);
      pen.fillStyle = ACCENT;
      pen.fill();
      pen.fillStyle = "#fff";
      pen.fillText(rank + 1, xs[row], ys[row] + 0.5);
    }
    this.ring(point, 8, "#fff", 6);
    this.ring(point, 8, INK, 3);
    for (const row of [point, ...neighbors])
      this.boxes.push({ x: xs[row], y: ys[row], width: 16, height: 16 });
  }

  /** Name the clusters of the finest level that has room, and those of the level above it. */
  writeNames(named) {
    const { map, screen, size: view, pen } = this;
    const levels = map.levels.map((level, depth) =>
      named[depth]
        .map((code) => [level.cells[code], ...screen.project(...level.centres[code])])
        .filter(([, x, y]) => holds(view, x, y)),
    );
    const most = (view.width * view.height) / NAME_ROOM ** 2;
    const finest = Math.max(
      0,
      levels.findLastIndex((names) => names.length <= most),
    );
    const coarser = new Set();
    levels.slice(Math.max(0, finest - 1), finest + 1).forEach((names, isFiner) => {
      const isTight = Math.min(view.width, view.height) < 500 || names.length > most;
      const size = isFiner ? 12 : isTight ? 13 : 16;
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
        this.write(lines, spots, width, height, size, isFiner ? "#3b475a" : INK);
        if (!isFiner) coarser.add(name);
      }
    });
  }

  writeLabels(rows, color, gap = 6) {
    const { map, screen, pen, written } = this;
    const labels = map.labels ?? map.texts;
    // Labels would hide the shape of a large map, or of one in depth, so it gets fewer.
    const most = map.is3d || map.allRows.length > 20_000 ? MAX_LABELS / 4 : MAX_LABELS;
    let tries = MAX_TRIES;
    pen.font = "12px system-ui, sans-serif";
    for (const row of labels ? rows : []) {
      if (!labels[row] || !screen.isInView[row] || written.has(row)) continue;
      if (written.size >= most || !tries--) return;
      const [text, x, y] = [shorten(labels[row], 40), screen.xs[row], screen.ys[row]];
      const width = pen.measureText(text).width + 4;
      const [across, up] = [gap + width / 2, gap + 7];
      const spots = [
        [x + across, y],
        [x - across, y],
        [x, y - up],
        [x, y + up],
      ];
      if (this.write([text], spots, width, 14, 12, color)) written.add(row);
    }
  }

  /** Write lines about the first of the spots that is free. Tell whether one was. */
  write(lines, spots, width, height, size, color) {
    const { pen, size: view, boxes } = this;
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
