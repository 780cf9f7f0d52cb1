// Where the points are in the window. Lengths there are in pixels, from the map's upper left corner.
//
// A camera is { centre, span, axes }. `span` is the length of the window's shorter side in the map,
// or null to show all of it. `axes` point right, up and back; a flat map is seen from above.

const N_AROUND = 60; // A view of one point has about this many others near it.
const MARGIN = 44; // The room above and below a whole map, where the buttons and the status are.
const SPANS = [8, 2 ** 28]; // Coordinates are whole numbers, up to 2 ** 23.

const mix = (a, p, b, q) => a.map((each, axis) => p * each + q * b[axis]);
const unit = (a) => a.map((each) => each / Math.hypot(...a));
const cross = ([a, b, c], [d, e, f]) => [b * f - c * e, c * d - a * f, a * e - b * d];
const placeOf = (map, row) => [0, 1, 2].map((axis) => map.coordinates[axis]?.[row] ?? 0);
const scaleOf = ({ span }, { width, height }) => Math.min(width, height) / span;

function axesFrom(back, up) {
  const right = unit(cross(up, back));
  return [right, cross(unit(back), right), unit(back)];
}

function firstCamera(map) {
  const axes = map.is3d ? axesFrom([1, 1, 0.7], [0, 0, 1]) : axesFrom([0, 0, 1], [0, 1, 0]);
  return { centre: null, span: null, axes };
}

/** Give a camera that shows the whole map its centre and span, for a window of this size. */
const settled = remembered((map, camera, size) =>
  camera.span === null ? framing(map, camera, size, map.allRows) : camera,
);

function framing(map, { axes }, size, rows) {
  const [xs, ys, zs] = map.coordinates;
  const ends = axes.map(([a, b, c]) => {
    let [low, high] = [Infinity, -Infinity];
    for (const row of rows) {
      const along = a * xs[row] + b * ys[row] + (zs ? c * zs[row] : 0);
      [low, high] = [Math.min(low, along), Math.max(high, along)];
    }
    return [low, high];
  });
  const centre = axes.reduce(
    (sum, axis, at) => mix(sum, 1, axis, (ends[at][0] + ends[at][1]) / 2),
    [0, 0, 0],
  );
  const room = [0.9 * size.width, Math.max(size.height - 2 * MARGIN, size.height / 2)];
  const lengthOfPixel = Math.max(...room.map((length, at) => (ends[at][1] - ends[at][0]) / length));
  return { axes, centre, span: clamp(lengthOfPixel * Math.min(size.width, size.height), ...SPANS) };
}

/** Give a function from a place in the map to its x, y and nearness in the window. */
function projection(camera, size) {
  const [[midX, midY, midZ], [right, up, back]] = [camera.centre, camera.axes];
  const scale = scaleOf(camera, size);
  const along = (axis, x, y, z) =>
    scale * (axis[0] * (x - midX) + axis[1] * (y - midY) + axis[2] * (z - midZ));
  return (x, y, z = 0) => [
    size.width / 2 + along(right, x, y, z),
    size.height / 2 - along(up, x, y, z),
    along(back, x, y, z),
  ];
}

const holds = ({ width, height }, x, y, margin = 0) =>
  x >= margin && x <= width - margin && y >= margin && y <= height - margin;

/** Every row's place in the window, and the rows that lie within it. */
const screenOf = remembered((map, camera, size) => {
  const project = projection(settled(map, camera, size), size);
  const [xs, ys, nearness] = [0, 1, 2].map(() => new Float32Array(map.allRows.length));
  const [across, up, deep] = map.coordinates;
  const isInView = new Uint8Array(xs.length);
  for (let row = 0; row < xs.length; row++) {
    const place = project(across[row], up[row], deep?.[row]);
    xs[row] = place[0];
    ys[row] = place[1];
    nearness[row] = place[2];
    isInView[row] = holds(size, place[0], place[1]);
  }
  return { xs, ys, nearness, isInView, project };
});

function panned(camera, size, right, down) {
  const step = mix(camera.axes[0], -right, camera.axes[1], down);
  return { ...camera, centre: mix(camera.centre, 1, step, 1 / scaleOf(camera, size)) };
}

/** Zoom about a place in the window, which stays where it is. */
function zoomed(camera, size, factor, x = size.width / 2, y = size.height / 2) {
  const [right, down] = [size.width / 2 - x, size.height / 2 - y];
  const centred = { ...panned(camera, size, right, down), span: clamp(camera.span / factor, ...SPANS) };
  return panned(centred, size, -right, -down);
}

function turned(camera, size, across, down) {
  const [right, up, back] = camera.axes;
  return { ...camera, axes: axesFrom(mix(back, 1, mix(right, -across, up, down), 3 / size.height), up) };
}

/** Look at a row from close by, but never from farther than before. */
function closeTo(map, camera, row) {
  const squares = new Float64Array(map.allRows.length);
  for (const axis of map.coordinates) axis.forEach((at, other) => (squares[other] += (at - axis[row]) ** 2));
  const reach =
    Math.sqrt(squares.sort()[N_AROUND] ?? Infinity) || Math.sqrt(squares.find(Boolean) ?? Infinity);
  return {
    ...camera,
    centre: placeOf(map, row),
    span: Math.min(camera.span, Math.max(2.2 * reach, SPANS[0])),
  };
}

/** Move a row to the middle, unless it is well in view. A view of the whole map always has it. */
function revealing(map, camera, size, row) {
  if (row === null || camera.span === null) return camera;
  const [x, y] = projection(camera, size)(...placeOf(map, row));
  return holds(size, x, y, MARGIN / 2) ? camera : { ...camera, centre: placeOf(map, row) };
}

/** The corners of a drawn region. A straight stroke stands for the box that it crosses. */
function cornersOf(outline) {
  const [[x0, y0], [x1, y1]] = [outline[0], outline.at(-1)];
  const squaredLength = (x1 - x0) ** 2 + (y1 - y0) ** 2;
  const isStraight = outline.every(
    ([x, y]) => Math.abs((x - x0) * (y1 - y0) - (y - y0) * (x1 - x0)) < 0.1 * squaredLength,
  );
  return isStraight
    ? [
        [x0, y0],
        [x1, y0],
        [x1, y1],
        [x0, y1],
      ]
    : outline;
}

/** Tell whether the corners wind around a place. */
function encloses(corners, x, y) {
  let turns = 0;
  for (let at = 0, from = corners.at(-1); at < corners.length; from = corners[at++]) {
    const to = corners[at];
    if (from[1] > y === to[1] > y) continue;
    if (x < from[0] + ((y - from[1]) * (to[0] - from[0])) / (to[1] - from[1])) turns += to[1] > y ? 1 : -1;
  }
  return turns !== 0;
}
