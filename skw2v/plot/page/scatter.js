// The points as plotly.js draws them.

const MAX_SVG_POINTS = 2000; // Up to here, the page needs no WebGL.
const CLOSE_SIZE = 7;
const VIRIDIS = [
  ...["#440154", "#472d7b", "#3b528b", "#2c728e", "#21918c"],
  ...["#28ae80", "#5ec962", "#addc30", "#fde725"],
];

const knownValues = map.values?.filter((value) => value !== null) ?? [];
const valueRange = knownValues.length
  ? [Math.min, Math.max].map((pick) => knownValues.reduce((a, b) => pick(a, b)))
  : null;

class Scatter {
  farSize = Math.max(2.5, Math.min(8, 350 / Math.sqrt(xs.length)));
  size = this.farSize;

  constructor(plot) {
    this.plot = plot;
  }

  draw(layout) {
    return Plotly.newPlot(
      this.plot,
      this.traces(),
      { margin: { l: 0, r: 0, t: 0, b: 0 }, showlegend: false, hovermode: false, ...layout },
      { scrollZoom: !zs, doubleClick: false, displayModeBar: false, showAxisDragHandles: false },
    );
  }

  /** Draw the points of the classes that are shown. The layout, and so the view, stays. */
  update() {
    const [{ x, y, z, marker }] = this.traces();
    const changes = { x: [x], y: [y], "marker.color": [marker.color] };
    return Plotly.restyle(this.plot, zs ? { ...changes, z: [z] } : changes);
  }

  /**
   * Enlarge the dots of a close view, and tell whether they changed. There are only two sizes,
   * since a change redraws them all.
   */
  resize(nInView) {
    const size = nInView <= MAX_SVG_POINTS ? Math.max(this.farSize, CLOSE_SIZE) : this.farSize;
    if (size === this.size) return false;
    this.size = size;
    Plotly.restyle(this.plot, { "marker.size": this.markerSize() });
    return true;
  }

  markerSize() {
    return zs ? Math.max(1.2, this.size / 2.6) : this.size;
  }

  // All classes are in one trace: with a trace each, the last would be painted over the others.
  traces() {
    const rows = shuffledRows.filter(isShown);
    if (map.classes) return [this.trace(rows, { color: rows.map(classColor) })];
    // Dots that say nothing by their colour give way to the words that lie on them.
    const opacity = (map.labels || map.texts) && !zs && xs.length > 400 ? 0.45 : 0.8;
    if (!map.values) return [this.trace(rows, { color: map.plainColor, opacity })];
    const known = rows.filter((row) => map.values[row] !== null);
    const missing = rows.filter((row) => map.values[row] === null);
    const [low, high] = valueRange ?? [];
    const scale = {
      color: known.map((row) => (high > low ? (map.values[row] - low) / (high - low) : 0.5)),
      colorscale: VIRIDIS.map((color, stop) => [stop / (VIRIDIS.length - 1), color]),
      cmin: 0,
      cmax: 1,
    };
    return [this.trace(missing, { color: map.missingColor }), this.trace(known, scale)];
  }

  trace(rows, marker) {
    const column = (numbers) => Float64Array.from(rows, (row) => numbers[row]);
    return {
      type: zs ? "scatter3d" : xs.length > MAX_SVG_POINTS ? "scattergl" : "scatter",
      mode: "markers",
      x: column(xs),
      y: column(ys),
      z: zs && column(zs),
      hoverinfo: "skip",
      marker: { size: this.markerSize(), opacity: 0.8, ...marker },
    };
  }
}
