// Where plotly.js has the points on the screen, and moving its axes or its camera. Lengths on the
// screen are in pixels, from the map's upper left corner.

const N_AROUND = 60; // A view of one point has about this many others near it.
const BUTTONS = 48; // The room above and below a whole map, where the buttons and the status are.
const MIN_SIDE = 100; // A frame that is hidden has no size, but plotly needs one.

/** The middle of the rows, and half their extent along each axis. */
function extent(rows) {
  const ends = map.coordinates.map((axis) =>
    [Math.min, Math.max].map((pick) => rows.reduce((end, row) => pick(end, axis[row]), axis[rows[0]])),
  );
  return [ends.map(([low, high]) => (low + high) / 2), ends.map(([low, high]) => (high - low) / 2)];
}

class View {
  constructor(plot, onMove) {
    Object.assign(this, { plot, onMove });
    this.measure();
  }

  measure() {
    [this.width, this.height] = [this.plot.clientWidth, this.plot.clientHeight].map((side) =>
      Math.max(side, MIN_SIDE),
    );
  }

  /** Follow the moves that plotly makes itself. While a drag lasts, only its events have them. */
  listen() {
    const follow = (change) => {
      if (this.pending) return;
      this.read?.(change ?? {});
      this.onMove();
    };
    for (const event of ["plotly_relayouting", "plotly_relayout"]) this.plot.on(event, follow);
    new ResizeObserver(() => this.resize()).observe(this.plot);
  }

  /** Show as much as before in a window of another size, or all in one that was hidden till now. */
  resize() {
    const [width, height] = [this.width, this.height];
    this.measure();
    if (this.width === width && this.height === height) return;
    if (Math.min(width, height) === MIN_SIDE) this.frame(...extent(allRows));
    else if (!zs) this.magnify(Math.min(this.width, this.height) / Math.min(width, height));
    Plotly.relayout(this.plot, { width: this.width, height: this.height, ...this.changes() });
  }

  /** Pass a move to plotly. Of the many that keys and fingers make, a frame draws the last. */
  commit() {
    this.pending ||= requestAnimationFrame(() => {
      this.pending = 0;
      Plotly.relayout(this.plot, this.changes());
    });
  }

  /** Call `visit(row, x, y)` for the rows that are shown and in view, until it returns false. */
  each(rows, visit) {
    const project = this.projection();
    for (const row of rows) {
      const [x, y] = project(xs[row], ys[row], zs?.[row]);
      if (this.holds(x, y) && isShown(row) && visit(row, x, y) === false) return;
    }
  }

  holds(x, y) {
    return x >= 0 && x <= this.width && y >= 0 && y <= this.height;
  }

  rowsWhere(accepts = () => true, rows = allRows) {
    const found = [];
    this.each(rows, (row, x, y) => void (accepts(x, y) && found.push(row)));
    return found;
  }

  nearest(toX, toY, reach) {
    let [best, least] = [undefined, reach ** 2];
    this.each(allRows, (row, x, y) => {
      const distance = (x - toX) ** 2 + (y - toY) ** 2;
      if (distance < least) [best, least] = [row, distance];
    });
    return best;
  }

  goTo(row) {
    const distances = Float64Array.from(xs, (x, other) =>
      Math.sqrt((x - xs[row]) ** 2 + (ys[other] - ys[row]) ** 2 + (zs ? zs[other] - zs[row] : 0) ** 2),
    ).sort();
    const reach = distances[Math.min(N_AROUND, xs.length - 1)] || distances.find(Boolean) || 1;
    const centre = map.coordinates.map((axis) => axis[row]);
    this.frame(centre, centre.map(() => reach));
    this.commit();
  }

  zoom(factor, x = this.width / 2, y = this.height / 2) {
    this.pan(this.width / 2 - x, this.height / 2 - y);
    this.magnify(factor);
    this.pan(x - this.width / 2, y - this.height / 2);
  }

  fit(rows) {
    this.frame(...extent(rows));
    this.commit();
  }
}

class FlatView extends View {
  layout() {
    this.frame(...extent(allRows));
    const { "xaxis.range": across, "yaxis.range": up } = this.changes();
    // The ranges keep the two scales equal. plotly's scaleanchor would too, but with it every move
    // takes as long as drawing the map afresh.
    return {
      dragmode: "pan",
      xaxis: { visible: false, range: across },
      yaxis: { visible: false, range: up },
    };
  }

  read(change) {
    const [[left, right], [bottom, top]] = ["xaxis", "yaxis"].map((axis) =>
      this.plot.layout[axis].range.map((end, side) => change[`${axis}.range[${side}]`] ?? end),
    );
    [this.x, this.y] = [(left + right) / 2, (bottom + top) / 2];
    this.scale = this.width / (right - left);
  }

  changes() {
    const range = (middle, length) => [-0.5, 0.5].map((side) => middle + (side * length) / this.scale);
    return { "xaxis.range": range(this.x, this.width), "yaxis.range": range(this.y, this.height) };
  }

  projection() {
    const { x: midX, y: midY, scale, width, height } = this;
    return (x, y) => [width / 2 + (x - midX) * scale, height / 2 - (y - midY) * scale];
  }

  frame([x, y], [across, up]) {
    const [halfWidth, halfHeight] = [0.45 * this.width, Math.max(this.height / 2 - BUTTONS, 10)];
    const scale = Math.min(halfWidth / (across || 1), halfHeight / (up || 1));
    Object.assign(this, { x, y, scale });
  }

  pan(right, down) {
    this.x -= right / this.scale;
    this.y += down / this.scale;
    this.commit();
  }

  drag(right, down) {
    this.pan(right, down);
  }

  magnify(factor) {
    this.scale *= factor;
  }
}

const HALF_ANGLE = Math.PI / 8; // plotly's camera sees this far up and down,
const NEAREST = 0.01; // and nothing nearer than this, in sides of the scene.
const mix = (a, p, b, q) => a.map((each, axis) => p * each + q * b[axis]);
const unit = (a) => a.map((each) => each / Math.hypot(...a));
const cross = ([a, b, c], [d, e, f]) => [b * f - c * e, c * d - a * f, a * e - b * d];

/** The scene is a cube of side 1 about the origin. The camera is `distance` from its `centre`. */
class SolidView extends View {
  layout() {
    const [middle, halves] = extent(allRows);
    Object.assign(this, { middle, side: 2.1 * Math.max(...halves, 1) });
    this.aim([1, 1, 0.7], [0, 0, 1]);
    this.frame(middle, halves);
    const [xaxis, yaxis, zaxis] = middle.map((at) => ({
      visible: false,
      range: [at - this.side / 2, at + this.side / 2],
    }));
    const camera = this.changes()["scene.camera"];
    const scene = { xaxis, yaxis, zaxis, camera, aspectmode: "cube", hovermode: false };
    // plotly's own camera controls glide on after their last event, which the names cannot follow.
    return { scene: { ...scene, dragmode: false } };
  }

  aim(back, up) {
    this.back = unit(back);
    this.right = unit(cross(up, back));
    this.up = cross(this.back, this.right);
  }

  changes() {
    const [eye, center, up] = [this.eye(), this.centre, this.up].map(([x, y, z]) => ({ x, y, z }));
    return { "scene.camera": { eye, center, up } };
  }

  eye() {
    return mix(this.centre, 1, this.back, this.distance);
  }

  focalLength() {
    return this.height / 2 / Math.tan(HALF_ANGLE);
  }

  projection() {
    const { right, up, back, side, width, height } = this;
    const [eyeX, eyeY, eyeZ] = mix(this.middle, 1, this.eye(), side);
    const focalLength = this.focalLength();
    const along = (axis, x, y, z) => axis[0] * (x - eyeX) + axis[1] * (y - eyeY) + axis[2] * (z - eyeZ);
    return (x, y, z) => {
      const depth = -along(back, x, y, z);
      const scale = depth > NEAREST * side ? focalLength / depth : NaN;
      return [width / 2 + along(right, x, y, z) * scale, height / 2 - along(up, x, y, z) * scale];
    };
  }

  frame(centre, halves) {
    this.centre = mix(centre, 1 / this.side, this.middle, -1 / this.side);
    const narrowing = Math.max(1, this.height / this.width);
    const distance = (narrowing * Math.max(...halves)) / this.side / Math.tan(HALF_ANGLE);
    this.distance = Math.max(1.35 * distance, 2 * NEAREST);
  }

  pan(right, down) {
    const step = this.distance / this.focalLength();
    this.centre = mix(this.centre, 1, mix(this.right, -right, this.up, down), step);
    this.commit();
  }

  /** Turn the map. */
  drag(right, down) {
    const turn = mix(this.right, -right, this.up, down);
    this.aim(mix(this.back, 1, turn, 3 / this.height), this.up);
    this.commit();
  }

  magnify(factor) {
    this.distance = Math.max(this.distance / factor, 2 * NEAREST);
  }
}
