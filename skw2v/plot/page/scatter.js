// The points, written straight into a picture's pixels. That takes a few milliseconds for 100,000
// of them, many times less than a canvas's own circles, and needs no WebGL.

const DIAMETERS = [2.4, 9];
const MAX_PIXEL_RATIO = 2;
const BORDER = DIAMETERS[1] * MAX_PIXEL_RATIO; // Around the picture, so that no dot needs cutting.
const N_DEPTHS = 64;
const [WHITE, FADING, HAZE] = [0xffffff, 0.84, 0.35];

const pictureOf = remembered((width, height) => new ImageData(width + 2 * BORDER, height + 2 * BORDER));

/** Each row's colour, and its layer: 0 if it is not selected, 1 if its cell is missing, else 2. */
const paintOf = remembered((map, column, isSelected) => {
  const colors = column?.colors ?? Uint32Array.of(readColor(map.palette[0]));
  const faded = colors.map((color) => mixColors(color, WHITE, FADING));
  const [colorOfRow, layers] = [new Uint32Array(isSelected.length), new Uint8Array(isSelected.length)];
  for (let row = 0; row < layers.length; row++) {
    const code = column ? column.codes[row] : 0;
    colorOfRow[row] = (isSelected[row] ? colors : faded)[code];
    layers[row] = !isSelected[row] ? 0 : column?.isMissing[code] ? 1 : 2;
  }
  return { colorOfRow, layers };
});

function scatterView(map, canvas) {
  const draw = remembered((column, { isShown, isSelected }, screen, size, deviceRatio) => {
    const ratio = Math.min(deviceRatio, MAX_PIXEL_RATIO);
    const [width, height] = [size.width, size.height].map((side) => Math.round(side * ratio));
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    const picture = pictureOf(width, height);
    const pixels = new Uint32Array(picture.data.buffer).fill(0xffffffff);

    const { colorOfRow, layers } = paintOf(map, column, isSelected);
    const rows = map.shuffledRows.filter((row) => screen.isInView[row] && isShown[row]);
    const spacing = Math.min(size.width, size.height) / Math.sqrt(rows.length);
    const diameter = clamp((map.labels ? 0.35 : 0.45) * spacing, ...DIAMETERS);
    // Dots that say nothing by their colour give way to the words that lie on them.
    const opacity = !column && (map.labels || map.texts) && rows.length > 400 ? 0.5 : 0.85;
    const dot = dotOf((diameter * ratio) / 2, opacity, picture.width);
    const depthOf = map.is3d ? depths(screen.nearness, rows) : () => N_DEPTHS - 1;

    const piles = Array.from({ length: 3 * N_DEPTHS }, () => []);
    for (const row of rows) piles[layers[row] * N_DEPTHS + depthOf(row)].push(row);
    piles.forEach((pile, place) => {
      const haze = HAZE * (1 - (place % N_DEPTHS) / (N_DEPTHS - 1));
      for (const row of pile) {
        const x = Math.floor(screen.xs[row] * ratio) + BORDER;
        const y = Math.floor(screen.ys[row] * ratio) + BORDER;
        stamp(
          pixels,
          y * picture.width + x,
          dot,
          haze ? mixColors(colorOfRow[row], WHITE, haze) : colorOfRow[row],
        );
      }
    });
    canvas.getContext("2d").putImageData(picture, -BORDER, -BORDER);
  });
  return (state) => {
    const screen = screenOf(map, state.camera, state.size);
    draw(map.columns[state.colorBy], selectionOf(map, state), screen, state.size, devicePixelRatio);
  };
}

/** Give a function from a row to its depth, where 0 is the farthest. */
function depths(nearness, rows) {
  const [far, near] = [Math.min, Math.max].map((pick) =>
    rows.reduce((end, row) => pick(end, nearness[row]), nearness[rows[0]]),
  );
  return (row) => N_DEPTHS - 1 - Math.round(((N_DEPTHS - 1) * (near - nearness[row])) / (near - far || 1));
}

/** A disc with a soft edge: its pixels' offsets, and their opacities out of 256. */
function dotOf(radius, opacity, rowLength) {
  const [offsets, opacities, reach] = [[], [], Math.ceil(radius)];
  for (let y = -reach; y <= reach; y++) {
    for (let x = -reach; x <= reach; x++) {
      const cover = Math.min(radius + 0.5 - Math.hypot(x, y), 1);
      if (cover <= 0) continue;
      offsets.push(y * rowLength + x);
      opacities.push(Math.round(256 * opacity * cover));
    }
  }
  return { offsets, opacities };
}

/** Blend a dot in. A pixel is 0xAABBGGRR, so one product serves both red and blue. */
function stamp(pixels, centre, { offsets, opacities }, color) {
  const [blueRed, green] = [((color & 0xff) << 16) | (color >> 16), color & 0xff00];
  for (let place = 0; place < offsets.length; place++) {
    const at = centre + offsets[place];
    const over = opacities[place];
    const outer = Math.imul(pixels[at] & 0xff00ff, 256 - over) + Math.imul(blueRed, over);
    const middle = (pixels[at] & 0xff00) * (256 - over) + green * over;
    pixels[at] = 0xff000000 | ((outer >>> 8) & 0xff00ff) | ((middle >>> 8) & 0xff00);
  }
}
